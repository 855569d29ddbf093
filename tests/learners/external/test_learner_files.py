"""A mistake in a learner file is reported with its key and line."""

import dataclasses
import re
from pathlib import Path

import pytest
from shell import FORMATS

from reductions_cli.errors import DataError
from reductions_cli.learners.external.command_lines import merge_args
from reductions_cli.learners.external.spec import KNOWN_PLACEHOLDERS, Spec, read_spec

LINES = [
    "version: 1",
    "name: mine",
    "format: libsvm",
    "output: label",
    'train: [fit, "{train}", "{model}"]',
    'predict: [ask, "{test}", "{model}"]',
]


def read_with(number, line):
    Path("mine.yaml").write_text("\n".join([*LINES[: number - 1], line, *LINES[number:]]))
    return read_spec(Path("mine.yaml"))


@pytest.mark.parametrize(
    ("number", "line", "said"),
    [
        (1, "version: 2", "`version`.*upgrade"),
        (1, "about: nothing", "`version` is missing"),
        (3, "format: xml", "`format`.*one of vw"),
        (4, "ouput: label", "Did you mean `output`"),
        (5, "train: fit {train} {model}", "`train`.*never a shell string"),
        (5, "train: [fit, {train}]", "`train`.*quotes"),
        (5, 'train: [fit, "{trian}"]', "`train`.*Did you mean {train}"),
        (5, 'train: [fit, "--flags={args}"]', "`train`.*inside a word"),
        (5, "train: []", "`train` must be a list"),
        (6, 'predict: [ask, "{model}", "{args}"]', "`predict` cannot use {args}"),
        (6, 'predict: [ask, "{test}"]', "`predict` must use {model}"),
        (7, "name: again", "`name` is given twice"),
        (7, "labels: [1, 1]", "`labels`.*two different"),
        (7, "weights: file", "`weights: file` and {weights}"),
        (7, "args: [-c, 1]", "`args` would be ignored"),
        (7, "scale: maybe", "`scale`.*true, false"),
        (7, "answer_pattern: '(.*)'", "`answer_pattern` needs a group"),
        (7, "refused_args: {'(': why}", "`refused_args` is not a regular expression"),
        (7, "about: !!python/name:os.system x", "`about`.*no YAML tag"),
        (7, "about: a: b", "not valid YAML"),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_line(number, line, said):
    with pytest.raises(DataError, match=f"^mine.yaml:{number}: .*{said}"):
        read_with(number, line)


def test_words_keep_their_spelling():
    assert read_with(7, "labels: [no, 010]").labels == ("no", "010")


@pytest.mark.parametrize(
    ("defaults", "given", "merged"),
    [
        ("-s 0 -B -1", "-s 2", "-B -1 -s 2"),
        ("-s 0 -B -1", "-B 1", "-s 0 -B 1"),
        ("--passes 10 -b 20", "--passes=3", "-b 20 --passes=3"),
        ("eta=0.1 max_depth=6", "eta=1", "max_depth=6 eta=1"),
    ],
)
def test_the_users_flags_replace_only_their_namesakes(defaults, given, merged):
    assert merge_args(tuple(defaults.split()), tuple(given.split())) == tuple(merged.split())


def test_the_specification_has_every_key_and_placeholder():
    rows = set(re.findall(r"^\| `(.+?)` \|", (FORMATS / "learner.md").read_text(), re.MULTILINE))
    assert {field.name for field in dataclasses.fields(Spec)} <= rows
    assert {f"{{{name}}}" for name in KNOWN_PLACEHOLDERS} <= rows

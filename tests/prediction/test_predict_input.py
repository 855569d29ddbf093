"""What `predict` and `train` make of doubtful labels, bad lines and a closed output."""

import subprocess
from pathlib import Path

import pytest
from known import task
from shell import FORMATS, sh

from reductions_cli import log
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.datasets.plain_input import open_examples
from reductions_cli.errors import DataError, UsageError
from reductions_cli.formats.source import Source
from reductions_cli.reductions.problems import Problem

MODEL = FORMATS / "examples" / "v2.filter-tree.model"
TEST = FORMATS / "examples" / "v1.test.vw"


def source_of(text):
    log.start_run()
    Path("f").write_text(text)
    return Source.of(["f"])


@pytest.mark.parametrize(
    ("problem", "labels", "lists", "allowed", "warns"),
    [
        (Problem.BANDIT, ["1 3", "3", "1"], None, ["13", "3", "1"], False),
        (Problem.BANDIT, ["3", "1 3"], None, ["3", "13"], False),
        (Problem.BANDIT, ["3", "1"], None, ["123", "123"], True),
        (Problem.BANDIT, ["3 2", "1 0.5"], None, ["123", "123"], True),
        (Problem.BANDIT, ["3", "1"], True, ["3", "1"], False),
        (Problem.COST, ["3", "1"], None, ["123", "123"], True),
        (Problem.COST, ["3", "1:0 2:1"], None, ["3", "12"], False),
        (Problem.COST, ["3", "1:0 2:1"], False, ["123", "123"], False),
    ],
)
def test_lists_bind_the_answer_and_true_classes_do_not(
    problem, labels, lists, allowed, warns, capsys
):
    source = source_of("".join(f"{label} |f a\n" for label in labels))
    reader = ExampleReader(
        source,
        task(problem, ["1", "2", "3"]).rule(),
        None,
        Vocabulary([b"f|a"], grows=False),
        False,
        lists=lists,
    )
    rows = [row for part in reader.read(1) for row in part.allowed]
    assert [
        "".join(name for name, on in zip("123", row, strict=True) if on) for row in rows
    ] == allowed
    assert ("--labels allowed" in capsys.readouterr().err) == warns


def test_a_log_with_no_probabilities_is_told_so():
    with pytest.raises(DataError, match="cost: this log has no probabilities"):
        open_examples(source_of("1:0 |f a\n2:1 |f a\n"), LabelOptions())


@pytest.mark.parametrize(("copies", "warns"), [(1, True), (3, False)])
def test_classes_that_look_like_amounts_get_a_warning(copies, warns, capsys):
    open_examples(
        source_of("".join(f"{7 * n} |f a\n" for n in range(200)) * copies), LabelOptions()
    )
    assert ("--task mean or quantile" in capsys.readouterr().err) == warns


@pytest.mark.parametrize("classes", ["1000000000", "0..1000000000", "9" * 30])
def test_too_many_classes_are_refused_before_any_input_is_read(classes):
    with pytest.raises(UsageError, match="over 10,000"):
        open_examples(Source.of(["absent"]), LabelOptions(classes=classes))


@pytest.mark.parametrize(
    "command",
    [
        f"predict {MODEL} {TEST}",
        f"reductions convert {TEST}",
        f"reductions inspect {TEST}",
        f"reduce costing {FORMATS}/../sample_data/spam.test.vw.gz",
    ],
)
def test_writing_to_a_closed_output_fails(command):
    assert "standard output is closed" in sh(f"{command} >&-", status=1).err


def test_an_empty_line_among_examples_is_reported():
    assert "<stdin>:2: an empty line" in sh(f"predict {MODEL}", stdin="|f a\n\n|f a\n").err


def test_a_co_process_that_skips_bad_lines_answers_a_line_for_each_line():
    good = TEST.read_bytes().splitlines()[0]
    answer = sh(f"predict {MODEL}", stdin=good).stdout
    lines = [b"# hello", b"oops", good, b"|f a:nan", b"", b"|f \0", b"1,2 |f a", good]
    expected = [answer if line == good else b"\n" for line in lines]
    command = ["timeout", "60", "predict", MODEL, "--line-buffered", "--skip-bad-lines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        for line, reply in zip(lines, expected, strict=True):
            child.stdin.write(line + b"\n")
            child.stdin.flush()
            assert child.stdout.readline() == reply
    assert child.returncode == 0
    at_once = sh(f"predict {MODEL} --line-buffered --skip-bad-lines", stdin=b"\n".join(lines[:-1]))
    assert at_once.stdout == b"".join(expected[:-1])
    assert "<stdin>:4: " in at_once.err

"""Learner files: what a program reads and prints, and the commands that run it."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from reductions_cli.errors import DataError, printable, show
from reductions_cli.io.opening import read_chunks
from reductions_cli.learners.external import spec_values as read
from reductions_cli.learners.external.spec_values import Fault

VERSION = 1
Words = tuple[str, ...]
PLACEHOLDER = re.compile(r"\{([a-z_]+(?::\w+)?)\}")
_EVERYWHERE = {"model", "folder", "here", "python", "features"}
_PLACEHOLDERS = {
    "train": _EVERYWHERE | {"train", "weights", "seed", "args", "variant"},
    "predict": _EVERYWHERE | {"test", "predictions"},
    "abilities": {"here", "python", "args", "variant"},
}
KNOWN_PLACEHOLDERS = set().union(*_PLACEHOLDERS.values())


@dataclass(frozen=True)
class Spec:
    """The keys of a learner file, as formats/learner.md gives them."""

    name: str
    format: str
    output: str
    train: Words
    predict: Words
    labels: Words = ("-1", "1")
    weights: str = "none"
    args: Words = ()
    tune: tuple[tuple[Words, ...], ...] = ()
    refused_args: Mapping[str, str] = field(default_factory=dict)
    probability_args: str = ""
    ordered_args: str | None = None
    variant: str = ""
    weighted_variants: Words | None = None
    abilities: Words = ()
    for_probabilities: Mapping[str, Any] | None = None
    programs: Mapping[str, tuple[Words, ...]] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    depends_on: Words = ()
    hints: Mapping[str, str] = field(default_factory=dict)
    answer_pattern: str = ""
    model_suffix: str | None = None
    scale: bool = False
    centre: bool = True
    shuffle: bool = False
    linear: bool = False
    pad: bool = False
    relative_paths: bool = False
    min_test_rows: int = 0
    verify: bool = True
    about: str = ""
    install: str = ""


def _check_placeholders(key: str, node: yaml.Node) -> None:
    for item in node.value:
        for name in PLACEHOLDER.findall(item.value):
            if name in KNOWN_PLACEHOLDERS - _PLACEHOLDERS[key]:
                raise Fault(item, f"cannot use {{{name}}}, which belongs to another command.")
            if name == "args" and item.value != "{args}":
                raise Fault(item, 'has {args} inside a word. Give it a place of its own: "{args}".')
            # Braces are also awk's and Python's, so only a near miss counts as a mistake.
            close = difflib.get_close_matches(name, _PLACEHOLDERS[key], 1, 0.75)
            if close and close[0] != name and not re.search(r"\s", item.value):
                raise Fault(item, f"has {{{name}}}. Did you mean {{{close[0]}}}?")


_READERS: dict[str, Callable[[yaml.Node], Any]] = {
    "version": read.text,
    "name": read.name,
    "format": read.one_of("vw", "libsvm", "csv", "arff", "fasttext"),
    "labels": read.labels,
    "weights": read.one_of("none", "inline", "file"),
    "output": read.one_of("label", "score", "probability"),
    "answer_pattern": read.answer_pattern,
    "programs": read.programs,
    "tune": read.ways,
    "for_probabilities": lambda node: _read_keys(
        node, ("args", "train", "predict", "answer_pattern")
    ),
    **dict.fromkeys(("train", "predict", "abilities"), read.command),
    "min_test_rows": read.row_count,
    **dict.fromkeys(("probability_args", "ordered_args"), read.pattern),
    "environment": read.environment,
    **dict.fromkeys(("refused_args", "hints"), read.texts_by_pattern),
    **dict.fromkeys(("args", "weighted_variants", "depends_on"), read.words),
    **dict.fromkeys(("scale", "centre"), read.flag),
    **dict.fromkeys(("shuffle", "linear", "pad", "relative_paths", "verify"), read.flag),
    **dict.fromkeys(("variant", "model_suffix", "about", "install"), read.text),
}


def _read_keys(node: yaml.Node, allowed: Words) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key_node, value in read.pairs(node):
        key = read.text(key_node)
        if key not in allowed:
            close = difflib.get_close_matches(key, allowed, 1)
            remedy = f"Did you mean `{close[0]}`?" if close else f"Keys: {', '.join(allowed)}."
            raise Fault(key_node, f"`{printable(key)}` is not a key. {remedy}")
        if key in values:
            raise Fault(key_node, f"`{key}` is given twice. Keep one.")
        try:
            values[key] = _READERS[key](value)
            if key in _PLACEHOLDERS:
                _check_placeholders(key, value)
        except Fault as fault:
            fault.args = (f"`{key}` {fault}",)
            raise
    return values


def uses(command: Words, placeholder: str) -> bool:
    return any(f"{{{placeholder}}}" in word for word in command)


def _read(root: yaml.Node) -> Spec:
    if not isinstance(root, yaml.MappingNode):
        raise Fault(root, "a learner file is lines of `key: value`, starting with `version: 1`.")
    nodes = {read.text(key): value for key, value in root.value}
    if "version" in nodes and read.text(nodes["version"]) != str(VERSION):
        raise Fault(
            nodes["version"],
            f"`version` is {show(read.text(nodes['version']))}, and this program reads {VERSION}. "
            "If the file is newer, upgrade reductions.",
        )
    values = _read_keys(root, tuple(_READERS))
    needed = [f.name for f in fields(Spec) if f.default is f.default_factory is MISSING]
    for key in ("version", *needed):
        if key not in values:
            raise Fault(root, f"`{key}` is missing. A learner needs version, {', '.join(needed)}.")
    del values["version"]
    spec = Spec(**values)
    if (spec.weights == "file") != uses(spec.train, "weights"):
        place = nodes.get("weights", nodes["train"])
        raise Fault(place, "`weights: file` and {weights} in `train` go together, or not at all.")
    if spec.weights == "inline" and spec.format == "fasttext":
        raise Fault(nodes["weights"], "`weights` cannot be inline in fasttext lines. Use none.")
    if spec.ordered_args is not None and spec.format not in ("vw", "fasttext"):
        raise Fault(nodes["ordered_args"], "`ordered_args` needs the format vw or fasttext.")
    if not uses(spec.predict, "model") and uses(spec.train, "model"):
        raise Fault(nodes["predict"], "`predict` must use {model}, or it cannot find the model.")
    for key, word in (("args", "args"), ("tune", "args"), ("variant", "variant")):
        if values.get(key) and not uses(spec.train, word):
            raise Fault(nodes[key], f"`{key}` would be ignored. Put {{{word}}} in `train`.")
    return spec


def read_spec(path: Path) -> Spec:
    name = printable(str(path))
    try:
        root = yaml.compose(b"".join(read_chunks(str(path))), yaml.SafeLoader)
        if root is None:
            raise DataError(f"{name}: the learner file is empty. Start it with `version: 1`.")
        return _read(root)
    except Fault as fault:
        raise DataError(f"{name}:{fault.line}: {fault}") from fault
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise DataError(
            f"{name}:{line}: this is not valid YAML: {error.problem}. "
            "Put quotes round any word with braces, commas or colons."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise DataError(f"{name}: this is not YAML text. Save it as UTF-8.") from error

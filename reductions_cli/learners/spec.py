"""Learner files: what a program reads and prints, and the commands that run it."""

import difflib
import re
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from reductions_cli.errors import DataError, printable, show
from reductions_cli.text.opening import read_chunks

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
    variant: str = ""
    weighted_variants: Words | None = None
    abilities: Words = ()
    for_probabilities: Mapping[str, Any] | None = None
    programs: Mapping[str, tuple[Words, ...]] = field(default_factory=dict)
    answer_pattern: str = ""
    model_suffix: str | None = None
    scale: bool = False
    shuffle: bool = False
    linear: bool = False
    pad: bool = False
    about: str = ""
    install: str = ""


class _Fault(Exception):
    def __init__(self, node: yaml.Node, message: str) -> None:
        super().__init__(message)
        self.line = node.start_mark.line + 1


def _text(node: yaml.Node) -> str:
    """Scalars keep their spelling: YAML would make 010 eight, and `no` false."""
    if not isinstance(node, yaml.ScalarNode):
        raise _Fault(node, 'must hold plain text. Put quotes round braces or colons: "{train}".')
    if not node.tag.startswith("tag:yaml.org,2002:") or "python" in node.tag or "\0" in node.value:
        raise _Fault(node, "must hold plain text, with no YAML tag or zero byte.")
    return str(node.value)


def _words(node: yaml.Node) -> Words:
    if not isinstance(node, yaml.SequenceNode):
        raise _Fault(node, 'must be a list, never a shell string: [program, -q, "{train}"].')
    return tuple(map(_text, node.value))


def _command(node: yaml.Node) -> Words:
    if not (words := _words(node)) or not words[0]:
        raise _Fault(node, "is empty. Start it with the program's name.")
    return words


def _one_of(*choices: str) -> Callable[[yaml.Node], str]:
    def read(node: yaml.Node) -> str:
        if _text(node) not in choices:
            raise _Fault(node, f"is {show(_text(node))}, and must be one of {', '.join(choices)}.")
        return _text(node)

    return read


def _flag(node: yaml.Node) -> bool:
    return _one_of("true", "false", "yes", "no")(node) in ("true", "yes")


def _name(node: yaml.Node) -> str:
    if not re.fullmatch(r"\w[\w.+ -]*", _text(node)):
        raise _Fault(node, "must be letters, digits, dots and dashes, such as my-svm.")
    return _text(node)


def _labels(node: yaml.Node) -> Words:
    words = tuple(map(_text, node.value)) if isinstance(node, yaml.SequenceNode) else ()
    if (
        len(set(words)) != 2
        or len(words) != 2
        or not all(re.fullmatch(r"[^\s,|]+", w) for w in words)
    ):
        raise _Fault(node, "must be two different words, the negative one first: [-1, 1].")
    return words


def _pattern(node: yaml.Node) -> str:
    try:
        if "answer" not in re.compile(_text(node)).groupindex:
            raise _Fault(node, "needs a group that finds the answer: (?P<answer>...).")
    except re.error as error:
        raise _Fault(node, f"is not a regular expression: {error}.") from error
    return _text(node)


def _pairs(node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(node, "must be lines of `key: value`.")
    return list(node.value)


def _programs(node: yaml.Node) -> dict[str, tuple[Words, ...]]:
    programs = {}
    for name, ways in _pairs(node):
        if not isinstance(ways, yaml.SequenceNode):
            raise _Fault(ways, "must give each program a list of ways to start it: [[vw], [vw8]].")
        programs[_text(name)] = tuple(map(_command, ways.value))
    return programs


def _check_placeholders(key: str, node: yaml.Node) -> None:
    for item in node.value:
        for name in PLACEHOLDER.findall(item.value):
            if name in KNOWN_PLACEHOLDERS - _PLACEHOLDERS[key]:
                raise _Fault(item, f"cannot use {{{name}}}, which belongs to another command.")
            # Braces are also awk's and Python's, so only a near miss counts as a mistake.
            close = difflib.get_close_matches(name, _PLACEHOLDERS[key], 1, 0.75)
            if close and close[0] != name and not re.search(r"\s", item.value):
                raise _Fault(item, f"has {{{name}}}. Did you mean {{{close[0]}}}?")


_READERS: dict[str, Callable[[yaml.Node], Any]] = {
    "version": _text,
    "name": _name,
    "format": _one_of("vw", "libsvm", "csv", "arff", "fasttext"),
    "labels": _labels,
    "weights": _one_of("none", "inline", "file"),
    "output": _one_of("label", "score", "probability"),
    "answer_pattern": _pattern,
    "programs": _programs,
    "for_probabilities": lambda node: _read_keys(
        node, ("args", "train", "predict", "answer_pattern")
    ),
    **dict.fromkeys(("train", "predict", "abilities"), _command),
    **dict.fromkeys(("args", "weighted_variants"), _words),
    **dict.fromkeys(("scale", "shuffle", "linear", "pad"), _flag),
    **dict.fromkeys(("variant", "model_suffix", "about", "install"), _text),
}


def _read_keys(node: yaml.Node, allowed: Words) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key_node, value in _pairs(node):
        key = _text(key_node)
        if key not in allowed:
            close = difflib.get_close_matches(key, allowed, 1)
            remedy = f"Did you mean `{close[0]}`?" if close else f"Keys: {', '.join(allowed)}."
            raise _Fault(key_node, f"`{printable(key)}` is not a key. {remedy}")
        if key in values:
            raise _Fault(key_node, f"`{key}` is given twice. Keep one.")
        try:
            values[key] = _READERS[key](value)
            if key in _PLACEHOLDERS:
                _check_placeholders(key, value)
        except _Fault as fault:
            fault.args = (f"`{key}` {fault}",)
            raise
    return values


def uses(command: Words, placeholder: str) -> bool:
    return any(f"{{{placeholder}}}" in word for word in command)


def _read(root: yaml.Node) -> Spec:
    if not isinstance(root, yaml.MappingNode):
        raise _Fault(root, "a learner file is lines of `key: value`, starting with `version: 1`.")
    nodes = {_text(key): value for key, value in root.value}
    if "version" in nodes and _text(nodes["version"]) != str(VERSION):
        raise _Fault(
            nodes["version"],
            f"`version` is {show(_text(nodes['version']))}, and this program reads {VERSION}. "
            "If the file is newer, upgrade reductions.",
        )
    values = _read_keys(root, tuple(_READERS))
    needed = [f.name for f in fields(Spec) if f.default is f.default_factory is MISSING]
    for key in ("version", *needed):
        if key not in values:
            raise _Fault(root, f"`{key}` is missing. A learner needs version, {', '.join(needed)}.")
    del values["version"]
    spec = Spec(**values)
    if (spec.weights == "file") != uses(spec.train, "weights"):
        place = nodes.get("weights", nodes["train"])
        raise _Fault(place, "`weights: file` and {weights} in `train` go together, or not at all.")
    if spec.weights == "inline" and spec.format == "fasttext":
        raise _Fault(nodes["weights"], "`weights` cannot be inline in fasttext lines. Use none.")
    if not uses(spec.predict, "model") and uses(spec.train, "model"):
        raise _Fault(nodes["predict"], "`predict` must use {model}, or it cannot find the model.")
    return spec


def read_spec(path: Path) -> Spec:
    name = printable(str(path))
    try:
        root = yaml.compose(b"".join(read_chunks(str(path))), yaml.SafeLoader)
        if root is None:
            raise DataError(f"{name}: the learner file is empty. Start it with `version: 1`.")
        return _read(root)
    except _Fault as fault:
        raise DataError(f"{name}:{fault.line}: {fault}") from fault
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise DataError(
            f"{name}:{line}: this is not valid YAML: {error.problem}. "
            "Put quotes round any word with braces, commas or colons."
        ) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise DataError(f"{name}: this is not YAML text. Save it as UTF-8.") from error

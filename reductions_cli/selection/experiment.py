"""The experiment file, as formats/experiment.md specifies it."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from reductions_cli.errors import DataError, listing, printable, show
from reductions_cli.io.opening import read_chunks
from reductions_cli.io.safe_yaml import load_yaml
from reductions_cli.reductions.problems import Problem
from reductions_cli.tasks.base import LabelOptions

VERSION = 1
_LARGEST = 1 << 20
_DATA_KEYS = ("name", "train", "test", "folds", "task", "classes", "positive", "stacks", "learners")


@dataclass(frozen=True)
class StackChoice:
    name: str
    words: str | None  # None is the stack that `train` would choose
    one_classifier: bool
    place: str


@dataclass(frozen=True)
class LearnerChoice:
    name: str
    learner: str
    args: tuple[str, ...]
    place: str


@dataclass(frozen=True)
class DataSet:
    name: str
    train: str
    test: str | None
    folds: int  # where there is no test file
    reading: LabelOptions
    stacks: list[StackChoice]
    learners: list[LearnerChoice]


@dataclass(frozen=True)
class Experiment:
    folder: Path
    data: list[DataSet]
    seeds: list[int]


_Named = TypeVar("_Named", StackChoice, LearnerChoice, DataSet)


def read_experiment(path: str) -> Experiment:
    name, text = printable(path), b""
    for chunk in read_chunks(path):
        text += chunk
        if len(text) > _LARGEST:
            raise DataError(f"{name}: this is too large to be an experiment. Give a YAML file.")
    try:
        load_yaml(text)  # refuses aliases and deep nesting
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = printable(" ".join(str(getattr(error, "problem", None) or error).split()))
        raise DataError(
            f"{name}{f':{mark.line + 1}' if mark else ''}: this is not plain YAML ({cause}). "
            "Check the indents, and put quotes around text with a colon."
        ) from error
    if root is None:
        raise DataError(f"{name}: it is empty. Give it `version: {VERSION}` and `data:`.")
    return _Reader(name, Path(path).parent).experiment(root)


class _Reader:
    """Reads YAML's nodes, which know their lines, and in which `no` and `1.10` stay as typed."""

    def __init__(self, name: str, folder: Path) -> None:
        self._name, self._folder = name, folder

    def _place(self, node: yaml.Node) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def _fault(self, node: yaml.Node, text: str) -> DataError:
        return DataError(f"{self._place(node)}: {text}")

    def _keys(self, node: yaml.Node, known: Sequence[str], *needed: str) -> dict[str, Any]:
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, f"keys were expected here. Give `{needed[0]}: ...`.")
        found = {}
        for key_node, value in node.value:
            if (key := self._text(key_node)) not in known:
                raise self._fault(
                    key_node, f"{show(key)} is not a key here. Use {listing(known, 9)}."
                )
            if key in found:
                raise self._fault(key_node, f"`{key}` is given twice. Keep one.")
            found[key] = value
        if missing := [key for key in needed if key not in found]:
            raise self._fault(node, f"`{missing[0]}` is missing. Add it.")
        return found

    def _text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode) or not node.value or "\0" in node.value:
            raise self._fault(node, "one value was expected here. Give a word, or text in quotes.")
        return str(node.value)

    def _optional(self, keys: Mapping[str, yaml.Node], key: str) -> str | None:
        return self._text(keys[key]) if key in keys else None

    def _one_of(self, node: yaml.Node, choices: Sequence[str]) -> str:
        if (text := self._text(node)) not in choices:
            raise self._fault(node, f"{show(text)} is not allowed here. Give {listing(choices)}.")
        return text

    def _whole(self, node: yaml.Node, least: int) -> int:
        text = self._text(node)
        if not (text.isdecimal() and len(text) < 19 and int(text) >= least):
            raise self._fault(node, f"{show(text)} must be a whole number, {least} or more.")
        return int(text)

    def _items(self, node: yaml.Node) -> list[yaml.Node]:
        if not isinstance(node, yaml.SequenceNode) or not node.value:
            raise self._fault(node, "a list was expected here. Write [a, b], or a `- ` per line.")
        return list(node.value)

    def _named(self, node: yaml.Node, read: Callable[[yaml.Node], _Named]) -> list[_Named]:
        found: dict[str, _Named] = {}
        for item in self._items(node):
            each = read(item)
            if found.setdefault(each.name, each) is not each:
                raise self._fault(item, f"two are called {show(each.name)}. Give each a `name`.")
        return list(found.values())

    def _file(self, node: yaml.Node) -> str:
        path = os.path.join(self._folder, self._text(node)).removeprefix("./")
        if not os.path.isfile(path):
            raise self._fault(
                node, f"there is no file {printable(path)}. Paths start from this file's folder."
            )
        return os.path.abspath(path) if path == "-" else path

    def experiment(self, root: yaml.Node) -> Experiment:
        pairs = root.value if isinstance(root, yaml.MappingNode) else []
        for version in (value for key, value in pairs if key.value == "version"):
            if self._whole(version, 1) > VERSION:
                raise self._fault(version, f"this program reads version {VERSION}. Upgrade it.")
        known = ("version", "data", "stacks", "learners", "seeds")
        top = self._keys(root, known, "version", "data")
        seeds = [self._whole(n, 0) for n in self._items(top["seeds"])] if "seeds" in top else [0]
        if len(set(seeds)) < len(seeds):
            raise self._fault(top["seeds"], "a seed is listed twice. List each once.")
        data = self._named(top["data"], lambda node: self._data(node, top))
        return Experiment(self._folder, data, seeds)

    def _data(self, node: yaml.Node, top: Mapping[str, yaml.Node]) -> DataSet:
        keys = {**top, **self._keys(node, _DATA_KEYS, "train")}
        if ("test" in keys) == ("folds" in keys):
            raise self._fault(node, "give either `test: FILE` or, to cross-validate, `folds: 5`.")
        task = Problem(self._one_of(keys["task"], list(Problem))) if "task" in keys else None
        stacks = [StackChoice("default", None, False, self._place(node))]
        learners = [LearnerChoice("default", "default", (), self._place(node))]
        return DataSet(
            self._optional(keys, "name") or self._text(keys["train"]),
            self._file(keys["train"]),
            self._file(keys["test"]) if "test" in keys else None,
            self._whole(keys["folds"], 2) if "folds" in keys else 1,
            LabelOptions(task, self._optional(keys, "classes"), self._optional(keys, "positive")),
            self._named(keys["stacks"], self._stack) if "stacks" in keys else stacks,
            self._named(keys["learners"], self._learner) if "learners" in keys else learners,
        )

    def _long_form(self, node: yaml.Node, key: str, *others: str) -> dict[str, Any]:
        short = isinstance(node, yaml.ScalarNode)
        return {key: node} if short else self._keys(node, (key, "name", *others), key)

    def _stack(self, node: yaml.Node) -> StackChoice:
        keys = self._long_form(node, "stack", "one_classifier")
        words, flag = self._text(keys["stack"]), keys.get("one_classifier")
        one = flag is not None and self._one_of(flag, ("true", "false")) == "true"
        name = self._optional(keys, "name") or words + ", one classifier" * one
        return StackChoice(name, None if words == "default" else words, one, self._place(node))

    def _learner(self, node: yaml.Node) -> LearnerChoice:
        keys = self._long_form(node, "learner", "args")
        learner, args = self._text(keys["learner"]), self._optional(keys, "args") or ""
        name = self._optional(keys, "name") or f"{learner} {args}".strip()
        try:
            words = tuple(shlex.split(args))
        except ValueError as error:
            raise self._fault(node, f"`args` cannot be split into words: {error}.") from error
        if "/" in learner or learner.partition(":")[0].endswith((".yaml", ".yml")):
            learner = os.path.join(self._folder.absolute(), learner)
        return LearnerChoice(name, learner, words, self._place(node))

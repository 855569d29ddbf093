"""This module reads the experiment file, which formats/experiment.md specifies."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Required, TypedDict, TypeVar

from msgspec import Meta

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import UsageError, show
from reductions_cli.formats.table_options import TABLE_KEYWORDS, TableOptions
from reductions_cli.reductions.problems import Problem
from reductions_cli.selection.experiment import (
    DEFAULT,
    DataSet,
    Experiment,
    LearnerChoice,
    StackChoice,
)
from reductions_cli.text.typed_yaml import Location, one_of, read_yaml

VERSION = 2
_Item = TypeVar("_Item")
_Text = Annotated[str, Meta(min_length=1, description="a word, or text in quotes")]
_TABLE_KEYS = {keyword.replace("_", "-") for keyword in TABLE_KEYWORDS}
_List = Annotated[list[_Item], Meta(min_length=1)]


class _StackKeys(TypedDict, total=False):
    stack: Required[_Text]
    name: _Text
    one_classifier: bool


class _LearnerKeys(TypedDict, total=False):
    learner: Required[_Text]
    name: _Text
    args: _Text


class _Choices(TypedDict, total=False):
    stacks: _List[_Text | _StackKeys]
    learners: _List[_Text | _LearnerKeys]


class _DataKeys(_Choices, total=False):
    name: _Text
    train: Required[_Text]
    test: _Text
    folds: Annotated[int, Meta(ge=2, description="a whole number, 2 or more")]
    task: Annotated[str, one_of(*(problem.value for problem in Problem))]
    classes: _Text
    positive: _Text
    valid: _Text
    table: dict[Annotated[str, one_of(*sorted(_TABLE_KEYS))], bool | _Text | _List[_Text]]


class _FileKeys(_Choices, total=False):
    data: Required[_List[_DataKeys]]
    seeds: _List[Annotated[int, Meta(description="a whole number, 0 or more")]]


_Named = TypeVar("_Named", StackChoice, LearnerChoice, DataSet)


def read_experiment(path: str) -> Experiment:
    """Return the experiment in a file. A fault's message names its line."""
    top, root = read_yaml(path, _FileKeys, VERSION, most_bytes=1 << 20)
    folder = Path(path).parent
    seeds = top.get("seeds", [0])
    if len(set(seeds)) < len(seeds):
        raise root["seeds"].error("a seed is listed twice. List each once.")
    data = [_data(keys, root["data"][n], top, root, folder) for n, keys in enumerate(top["data"])]
    return Experiment(path, folder, _distinct(data, root["data"]), seeds)


def _distinct(items: list[_Named], at: Location) -> list[_Named]:
    for index, item in enumerate(items):
        if any(item.name == earlier.name for earlier in items[:index]):
            raise at[index].error(f"two are called {show(item.name)}. Give each a `name`.")
    return items


def _data(keys: _DataKeys, at: Location, top: _Choices, root: Location, folder: Path) -> DataSet:
    if ("test" in keys) == ("folds" in keys):
        raise at.error("give either `test: FILE` or, to cross-validate, `folds: 5`.")
    # A data set's own lists replace the file's.
    stacks_at = at["stacks"] if "stacks" in keys else root["stacks"]
    learners_at = at["learners"] if "learners" in keys else root["learners"]
    stacks = [
        _stack(given, stacks_at[index])
        for index, given in enumerate(keys.get("stacks") or top.get("stacks") or [DEFAULT])
    ]
    learners = [
        _learner(given, learners_at[index], folder)
        for index, given in enumerate(keys.get("learners") or top.get("learners") or [DEFAULT])
    ]
    task = Problem(keys["task"]) if "task" in keys else None
    return DataSet(
        name=keys.get("name", keys["train"]),
        train=_file(keys["train"], at["train"], folder),
        test=_file(keys["test"], at["test"], folder) if "test" in keys else None,
        folds=keys.get("folds", 1),
        reading=LabelOptions(task, keys.get("classes"), keys.get("positive")),
        stacks=_distinct(stacks, stacks_at),
        learners=_distinct(learners, learners_at),
        table=_table(keys.get("table", {}), at["table"], folder),
        valid=_file(keys["valid"], at["valid"], folder) if "valid" in keys else None,
    )


def _table(keys: Mapping[str, Any], at: Location, folder: Path) -> TableOptions:
    given = {key.replace("-", "_"): value for key, value in keys.items()}
    for key in keys.keys() & {"schema", "cost-matrix"}:
        given[key.replace("-", "_")] = _file(str(keys[key]), at[key], folder)
    if "encoder" in keys and (folder / str(keys["encoder"])).is_dir():
        given["encoder"] = folder / str(keys["encoder"])
    try:
        return TableOptions.of(given)
    except UsageError as error:
        raise at.error(str(error)) from error


def _file(name: str, at: Location, folder: Path) -> str:
    path = os.path.join(folder, name).removeprefix("./")
    if not os.path.isfile(path):
        raise at.error(f"there is no file {path}. Paths start from this file's folder.")
    return os.path.abspath(path) if path == "-" else path


def _stack(given: str | _StackKeys, at: Location) -> StackChoice:
    keys = _StackKeys(stack=given) if isinstance(given, str) else given
    words = keys["stack"]
    one_classifier = keys.get("one_classifier", False)
    name = keys.get("name", f"{words}, one classifier" if one_classifier else words)
    return StackChoice(name, None if words == DEFAULT else words, one_classifier, str(at))


def _learner(given: str | _LearnerKeys, at: Location, folder: Path) -> LearnerChoice:
    keys = _LearnerKeys(learner=given) if isinstance(given, str) else given
    learner = keys["learner"]
    args = keys.get("args", "")
    name = keys.get("name", f"{learner} {args}".strip())
    try:
        words = tuple(shlex.split(args))
    except ValueError as error:
        raise at.error(f"`args` cannot be split into words: {error}.") from error
    if "/" in learner or learner.partition(":")[0].endswith((".yaml", ".yml")):
        learner = os.path.join(folder.absolute(), learner)
    return LearnerChoice(name, learner, words, str(at))

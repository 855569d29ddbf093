"""An experiment lists the data sets, stacks, learners and seeds that `compare` combines."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import DataError, UsageError, printable, show
from reductions_cli.formats.table_options import TableOptions

DEFAULT = "default"  # the stack or the learner that `train` would choose
DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class StackChoice:
    """This is one stack to try."""

    name: str
    words: str | None  # None is the stack that `train` would choose
    one_classifier: bool
    location: str  # where the user gave it, for messages


@dataclass(frozen=True)
class LearnerChoice:
    """This is one learner to try, with its settings."""

    name: str
    learner: str
    args: tuple[str, ...]
    location: str  # where the user gave it, for messages


@dataclass(frozen=True)
class DataSet:
    """This is one data set, with how to read it and what to try on it."""

    name: str
    train: str
    test: str | None
    folds: int  # where there is no test file
    reading: LabelOptions
    stacks: list[StackChoice]
    learners: list[LearnerChoice]
    table: TableOptions
    valid: str | None


@dataclass(frozen=True)
class Experiment:
    """This is all that one run of `compare` tries."""

    path: str  # of its file or its first data set, by which an interrupted run is found again
    folder: Path  # from which the paths in its stacks start
    data: list[DataSet]
    seeds: list[int]


@dataclass(frozen=True)
class Study:
    """This is what the flags of `compare` ask for. The defaults stand for flags not given."""

    stacks: Sequence[str]
    learners: Sequence[str]
    folds: int | None
    seeds: int | None
    reading: LabelOptions
    table: TableOptions

    @property
    def is_empty(self) -> bool:
        """Return whether no flag was given."""
        if self.stacks or self.learners or self.folds or self.seeds:
            return False
        return self.reading == LabelOptions() and self.table == TableOptions.of({})

    def on(self, paths: Sequence[str]) -> Experiment:
        """Return the experiment that cross-validates every stack and learner on these files."""
        _refuse_repeats("the file", paths)
        _refuse_repeats("the stack", self.stacks)
        _refuse_repeats("the learner", self.learners)
        for path in paths:
            _check_can_be_read_again(path)
        stacks = [
            StackChoice(words, None if words == DEFAULT else words, False, f"stack {show(words)}")
            for words in self.stacks or [DEFAULT]
        ]
        learners = [
            LearnerChoice(name, name, (), f"learner {show(name)}")
            for name in self.learners or [DEFAULT]
        ]
        folds = self.folds or DEFAULT_FOLDS
        data = [
            DataSet(path, path, None, folds, self.reading, stacks, learners, self.table, None)
            for path in paths
        ]
        return Experiment(paths[0], Path(), data, list(range(self.seeds or 1)))


def _refuse_repeats(noun: str, names: Sequence[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise UsageError(f"{noun} {show(name)} is given twice. Give it once.")


def _check_can_be_read_again(path: str) -> None:
    if path != "-" and not os.path.exists(path):
        raise DataError(f"{printable(path)}: there is no such file. Check the path.")
    if path == "-" or not os.path.isfile(path):
        raise UsageError(
            f"{printable(path)} is not a regular file, and every trial reads the data again. "
            "Save the data in a file, and give that."
        )

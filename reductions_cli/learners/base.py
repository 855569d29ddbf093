"""The interface that every binary learner implements, and the types that it takes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeVar

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.data.word_weights import are_word_pieces
from reductions_cli.model.classifiers import Files as Files
from reductions_cli.model.classifiers import JobResult
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.reductions.problems import Problem

Prepared = TypeVar("Prepared")
Loaded = TypeVar("Loaded")
LabelsOf = Callable[[int], Labels]  # a leaf's examples
FitLeaves = Callable[[Sequence[int]], Iterator[JobResult]]  # in any order, and none for a constant
PredictTogether = Callable[[Matrix], Floats]  # from scaled rows, to a row for each classifier


@dataclass(frozen=True)
class FeatureTable:
    """The features that all subproblems share. It may not fit in memory, so it comes in blocks."""

    names: Sequence[bytes]
    height: int
    blocks: Callable[[], Iterator[Matrix]]
    digest: bytes = b""  # tells these blocks from any others, if that is known without a pass
    design: SamplingDesign = INDEPENDENT
    words: Bools | None = None  # the columns that are weighted by tf-idf, if any
    unscaled: Callable[[], Iterator[Matrix]] | None = None  # a training table's rows as they came

    @classmethod
    def of(cls, names: Sequence[bytes], matrix: Matrix) -> "FeatureTable":
        return cls(names, len(matrix), lambda: iter([matrix]))

    @cached_property
    def word_pieces(self) -> Bools:
        """The columns that are character n-grams, and so repeat what the words say."""
        return are_word_pieces(self.names)


@dataclass(frozen=True)
class Subproblem:
    """Binary examples with both labels, over rows of a table. A row may appear more than once."""

    rows: Ints  # ascending
    yes: Bools
    weights: Floats  # with mean 1, as many learners' regularisation depends on their scale
    seed: int


class Schedule:
    """Directs the fitting of one model's subproblems. This one fits them as they come."""

    def run(self, leaves: Sequence[int], labels: LabelsOf, fit: FitLeaves) -> Iterator[JobResult]:
        """The results to keep for a set of leaves. It may `fit` in steps, or fit a leaf again."""
        return fit(leaves)

    def complete(self, subproblem: Subproblem) -> Subproblem:
        """A subproblem as `Learner.fit` will get it. A subclass's fields join its cache key."""
        return subproblem


@dataclass(frozen=True)
class Call:
    """The context of one call to a learner: how to name it, stop it and keep its files."""

    about: str  # the subproblem, for messages
    stop: threading.Event
    timeout: float | None = None
    keep: Path | None = None  # where a failed call leaves its files


@dataclass(frozen=True)
class Abilities:
    takes_weights: bool
    gives_probabilities: bool
    scale: bool = False  # needs features of like size
    shuffle: bool = False  # learns online, so sorted examples hurt
    linear: bool = False  # cannot combine two features by itself
    interactive: bool = True  # its answers can be had before the next subproblems are made
    ordered: bool = False  # reads the order of a row's words, as for n-grams
    validates: bool = False  # holds rows out, as the table's `design` directs
    centre: bool = True  # if not, scaling keeps each value's sign, as counts need


@dataclass(frozen=True)
class Validated:
    """A classifier's loss on its validation set, beside the best constant's."""

    gain: float  # as a share of the constant's loss
    standard_errors: float  # in that gain


class Learner(ABC, Generic[Prepared, Loaded]):
    """A binary learner. It can be pickled, and called from several threads at once."""

    abilities: Abilities
    record: LearnerRecord

    def for_probabilities(self) -> Self:
        """This learner, set to give probabilities where yes or no will not do."""
        return self

    def for_problem(self, problem: Problem) -> Self:
        return self.for_probabilities() if problem is Problem.PROBABILITY else self

    def for_noisy_labels(self, examples: int) -> "Learner[Prepared, Loaded]":
        """This learner, set for labels that are nearly all noise, as pseudo-outcomes are."""
        return self

    def query_abilities(self) -> None:
        """Before training, ask a program what it can do with the chosen settings."""

    def own_files(self) -> Files:
        """The scripts beside the learner's file, which must be sent to other machines."""
        return {}

    def with_own_files(self, files: Files, folder: Path) -> "Learner[Prepared, Loaded]":
        """A copy of this learner for another machine, with `files` written to `folder`."""
        return self

    @abstractmethod
    def check_installed(self) -> None:
        """Raise LearnerError, with how to install it, unless it can run here."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A cache key that changes whenever the same subproblem might train differently."""

    @abstractmethod
    def prepare(self, table: FeatureTable, folder: Path) -> Prepared:
        """Convert a table once for all later calls. `folder` is scratch space until they end."""

    @abstractmethod
    def fit(self, table: Prepared, subproblem: Subproblem, call: Call) -> Files: ...

    def schedule(self) -> Schedule:
        """What directs the fitting of one model's subproblems."""
        return Schedule()

    def validation(self, files: Files) -> Validated | None:
        """How a classifier did on its validation set, if the learner held one out."""
        return None

    @abstractmethod
    def load(self, files: Files) -> Loaded: ...

    @abstractmethod
    def predict(
        self, table: Prepared, classifier: Loaded, call: Call, rows: Ints | None = None
    ) -> Floats:
        """Predict every row, or the ascending `rows`: 0 or 1, or the probability of yes."""

    def load_together(
        self, names: Sequence[bytes], classifiers: Mapping[int, Files]
    ) -> PredictTogether | None:
        """Load a model's classifiers, to answer a few rows with all of them in this thread.

        The answers come in the mapping's order. None if it needs `prepare` and `predict`.
        """
        return None

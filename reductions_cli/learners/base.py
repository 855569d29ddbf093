"""This is the interface that every binary learner implements, with the types that it takes."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, Literal, Self, TypeVar

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import RawRows, RawTable
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.data.word_weights import are_character_ngrams
from reductions_cli.model.classifiers import Files as Files
from reductions_cli.model.classifiers import JobResult, StoredClassifier
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack

Prepared = TypeVar("Prepared")
Loaded = TypeVar("Loaded")
LabelsOf = Callable[[int], Labels]  # a leaf's examples
FitLeaves = Callable[[Sequence[int]], Iterator[JobResult]]  # in any order, and none for a constant
Serve = Callable[["FeatureTable", "Call"], Floats]  # gives a row for each classifier
RawForm = Literal["text", "frame"]  # of raw features: for a program, or for a Python object
PredictTogether = Callable[[Matrix], Floats]  # from scaled rows, to a row for each classifier


@dataclass(frozen=True)
class FeatureTable:
    """These are the features that all subproblems share. They come in blocks, to save memory."""

    names: Sequence[bytes]
    height: int
    blocks: Callable[[], Iterator[Matrix]]
    digest: bytes = b""  # tells these blocks from any others, if that is known without a pass
    design: SamplingDesign = INDEPENDENT
    words: Bools | None = None  # the columns that are weighted by tf-idf, if any
    unscaled: Callable[[], Iterator[Matrix]] | None = None  # a training table's rows as they came
    raw: RawTable | None = None  # if there is one, the learner gets it in place of the blocks

    @classmethod
    def of(
        cls, names: Sequence[bytes], matrix: Matrix, raw: RawRows | None = None
    ) -> "FeatureTable":
        """Return the table of one matrix, with any raw features of its rows."""
        raw_table = None if raw is None else RawTable.of(raw)
        return cls(names, len(matrix), lambda: iter([matrix]), raw=raw_table)

    @cached_property
    def character_ngrams(self) -> Bools:
        """Return the columns that are character n-grams, and so repeat what the words say."""
        return are_character_ngrams(self.names)


@dataclass(frozen=True)
class Subproblem:
    """These binary examples have both labels. Each is a row of a table, which may recur."""

    rows: Ints  # ascending
    yes: Bools
    weights: Floats  # with mean 1, as many learners' regularisation depends on their scale
    seed: int

    def as_soft_labels(self) -> tuple[Ints, Floats, Floats]:
        """Return each row once, the share of its weight that says yes, and all of its weight."""
        rows, which = np.unique(self.rows, return_inverse=True)
        weights = np.bincount(which, self.weights).astype(np.float64, copy=False)
        return rows, np.bincount(which, self.weights * self.yes) / weights, weights


class Schedule:
    """This directs the fitting of one model's subproblems. This one fits them as they come."""

    def run(self, leaves: Sequence[int], labels: LabelsOf, fit: FitLeaves) -> Iterator[JobResult]:
        """Yield the results to keep for some leaves. It may `fit` in steps, or fit a leaf again."""
        return fit(leaves)

    def complete(self, subproblem: Subproblem) -> Subproblem:
        """Return a subproblem as `Learner.fit` will get it.

        A subclass's fields join its cache key.
        """
        return subproblem


@dataclass(frozen=True)
class Call:
    """This is the context of one call to a learner: how to name it, stop it and keep its files."""

    about: str  # the subproblem, for messages
    stop: threading.Event
    timeout: float | None = None
    keep: Path | None = None  # where a failed call leaves its files


@dataclass(frozen=True)
class Abilities:
    """This says what a learner can do, and what it needs done to its features."""

    takes_weights: bool
    gives_probabilities: bool
    scale: bool = False  # needs features of like size
    shuffle: bool = False  # learns online, so sorted examples hurt
    linear: bool = False  # cannot combine two features by itself
    interactive: bool = True  # it can predict before the next subproblems are made
    ordered: bool = False  # reads the order of a row's words, as for n-grams
    validates: bool = False  # holds rows out, as the table's `design` directs
    centre: bool = True  # if not, scaling keeps each value's sign, as counts need
    encoded: bool = True  # it can take encoded features
    raw: RawForm | None = None  # it takes the user's own cells, in this form
    learns_soft_labels: bool = True  # from a row that comes twice, as a weighted no and a yes
    # Those of the abilities above that need no test, as ours know them or have been tested.
    verified: frozenset[str] = frozenset()


ALL_VERIFIED = frozenset({"takes_weights", "gives_probabilities", "learns_soft_labels"})


def squashed_margins(margins: Floats) -> Floats:
    """Return numbers from 0 to 1 in the margins' order, which are above a half where those are."""
    squashed: Floats = 0.5 + np.arcsinh(margins) / 1500
    return np.where(margins > 0, np.maximum(squashed, np.nextafter(0.5, 1)), squashed)


@dataclass(frozen=True)
class Validated:
    """This is a classifier's loss on its validation set, beside the best constant's."""

    gain: float  # as a share of the constant's loss
    standard_errors: float  # in that gain


class Learner(ABC, Generic[Prepared, Loaded]):
    """This is a binary learner. It can be pickled, and called from several threads at once."""

    abilities: Abilities
    record: LearnerRecord

    def for_probabilities(self) -> Self:
        """Return this learner, set to give probabilities where yes or no will not do."""
        return self

    def for_problem(self, problem: Problem) -> Self:
        """Return this learner, set for subproblems of this kind."""
        return self.for_probabilities() if problem is Problem.PROBABILITY else self

    def for_stack(self, stack: Stack) -> Self:
        """Return this learner, set to train a stack's subproblems, or refuse that stack."""
        return self.for_problem(stack.makes)

    def with_margins(self) -> Self | None:
        """Return this learner, set to predict `squashed_margins`, if it has scores to give."""
        return None

    def for_noisy_labels(self, examples: int) -> "Learner[Prepared, Loaded]":
        """Return this learner, set for labels that are nearly all noise, as pseudo-outcomes are."""
        return self

    def query_abilities(self) -> None:
        """Ask a program, before training, what it can do with the chosen settings."""

    def own_files(self) -> Files:
        """Return the scripts beside the learner's file, which must be sent to other machines."""
        return {}

    def with_own_files(self, files: Files, folder: Path) -> "Learner[Prepared, Loaded]":
        """Return a copy of this learner for another machine, with `files` written to `folder`."""
        return self

    @abstractmethod
    def check_installed(self) -> None:
        """Raise LearnerError, with how to install it, unless it can run here."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return a cache key that changes whenever the same subproblem might train differently."""

    @abstractmethod
    def prepare(self, table: FeatureTable, folder: Path) -> Prepared:
        """Convert a table once for all later calls. `folder` is scratch space until they end."""

    @abstractmethod
    def fit(self, table: Prepared, subproblem: Subproblem, call: Call) -> Files:
        """Train on one subproblem, and return the classifier as named files."""

    def schedule(self) -> Schedule:
        """Return what directs the fitting of one model's subproblems."""
        return Schedule()

    def validation(self, files: Files) -> Validated | None:
        """Return how a classifier did on its validation set, if the learner held one out."""
        return None

    @abstractmethod
    def load(self, files: Files) -> Loaded:
        """Return a classifier from its files, ready to predict."""

    @abstractmethod
    def predict(
        self, table: Prepared, classifier: Loaded, call: Call, rows: Ints | None = None
    ) -> Floats:
        """Predict every row, or the ascending `rows`: 0 or 1, or the probability of yes."""

    def keep_running(self, classifiers: Mapping[int, StoredClassifier]) -> Serve | None:
        """Return a predictor whose programs stay running between calls, if it has such programs.

        The predictions come in the mapping's order.
        """
        return None

    def load_together(
        self, names: Sequence[bytes], classifiers: Mapping[int, Files]
    ) -> PredictTogether | None:
        """Load a model's classifiers, to predict a few rows with all of them in this thread.

        The predictions come in the mapping's order. None says to use `prepare` and `predict`.
        """
        return None

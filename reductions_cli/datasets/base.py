"""The interface of the readers: a dataset, which yields batches that are not yet `Examples`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary, as_matrix
from reductions_cli.errors import BadLine, DataError, count
from reductions_cli.formats.batch import Batch
from reductions_cli.limits import Limits

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer


class Dataset(ABC):
    """Examples that can be read more than once, and what is done about the bad ones."""

    interactive = False  # its writer waits for each prediction, so nothing may look ahead
    has_lists = False  # its batches have `members`
    is_experiment = False  # it is a table with a treatment and an outcome
    featurizer: Featurizer | None = None  # of the table that it is, or was made from

    def __init__(self, name: str, skip_bad_lines: bool, limits: Limits) -> None:
        self.name = name
        self.skip_bad_lines = skip_bad_lines
        self.limits = limits
        self._waiting: list[tuple[int, str, BadLine]] | None = None
        self._skipped = 0
        self._first_skipped: list[str] = []

    @abstractmethod
    def batches(self, *, last: bool) -> Iterator[Batch]:
        """Read from the start. Only the `last` reading may use a pipe up."""

    def batches_to_predict(self) -> Iterator[Batch]:
        """The last reading, with a warning where predictions will not line up with the lines."""
        return self.batches(last=True)

    @abstractmethod
    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        """A batch's features as numbers, in one part or more. A bad row is rejected and empty."""

    def matrix(self, batch: Batch, vocabulary: Vocabulary) -> Matrix:
        def reject(index: int, fault: BadLine) -> None:
            self.reject(batch.name, batch.numbers[index], fault)

        parts = self.entries(batch.features, vocabulary, reject)
        return Matrix.join([as_matrix(entries, vocabulary) for entries in parts])

    def without_bad_features(self, batch: Batch) -> Batch:
        """A skipped line must not take a row number, or it would change later random draws."""
        if not self.skip_bad_lines:
            return batch
        bad = set()

        def reject(index: int, fault: BadLine) -> None:
            bad.add(index)
            self.reject(batch.name, batch.numbers[index], fault)

        list(self.entries(batch.features, Vocabulary(grows=False), reject))
        if bad and batch.members is not None:  # a bad row spoils its list
            lists = Lists.of_members(batch.members).of_row
            bad = set(np.flatnonzero(np.isin(lists, lists[list(bad)])).tolist())
        return batch.take([index for index in range(len(batch)) if index not in bad])

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:  # noqa: B027
        """Compare it with the `trained` rows of a model that has the `known` features."""

    def reject(self, name: str, line: int, fault: BadLine) -> None:
        if self._waiting is not None:
            self._waiting.append((line, name, fault))
            return
        message = f"{name}:{line}: {fault}"
        if not self.skip_bad_lines:
            raise DataError(message)
        self._skipped += 1
        if len(self._first_skipped) < 3:
            self._first_skipped.append(message)

    @contextmanager
    def faults_in_order(self) -> Iterator[None]:
        """For several passes over one block: the first fault reported is that of the first line."""
        faults = self._waiting = list[tuple[int, str, BadLine]]()
        try:
            yield
        finally:
            self._waiting = None
        for line, name, fault in sorted(faults, key=lambda each: each[0]):
            self.reject(name, line, fault)

    def report_skipped(self) -> None:
        if self._skipped:
            shown = "".join(f"\n  {message}" for message in self._first_skipped)
            log.warn(f"skipped {count(self._skipped, 'bad line')}, starting with:{shown}")


class Derived(Dataset):
    """A dataset that is read from another, which counts the bad lines of both."""

    def __init__(self, origin: Dataset) -> None:
        super().__init__(origin.name, origin.skip_bad_lines, origin.limits)
        self.origin = origin
        self.featurizer = origin.featurizer
        self.has_lists = origin.has_lists

    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        return self.origin.entries(features, vocabulary, reject)

    def reject(self, name: str, line: int, fault: BadLine) -> None:
        self.origin.reject(name, line, fault)

    def report_skipped(self) -> None:
        self.origin.report_skipped()


class Subset(Derived):
    """Some lines of a dataset of one file. Messages still name that file and its lines."""

    def __init__(self, whole: Dataset, line_numbers: Ints) -> None:
        super().__init__(whole)
        self._numbers = line_numbers

    def batches(self, *, last: bool) -> Iterator[Batch]:
        for batch in self.origin.batches(last=last):
            yield batch.take(np.flatnonzero(np.isin(batch.numbers, self._numbers)).tolist())

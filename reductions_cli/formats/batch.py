"""A batch is some rows of one file, with their labels, tags and features.

Lines give a `TextBatch`. Tables and matrices give an `ArrayBatch`, which holds no VW text.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.data.spans import taken
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary, as_matrix
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True, eq=False)
class Batch(ABC):
    """These are some rows of one file. A label codec reads their labels."""

    name: str  # of the file
    numbers: Sequence[int]  # of their lines
    tags: Sequence[bytes]
    # Each row's list, where lists are read. A batch then holds whole ones.
    members: Array | None = field(default=None, kw_only=True)
    # A table's own rows, where they are to be given back beside their predictions.
    records: Sequence[Any] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def examples(self) -> int:
        """Return the number of its examples, of which a list is one."""
        return len(self) if self.members is None else len(Lists.of_members(self.members))

    def take(self, rows: Sequence[int]) -> Self:
        """Return some of the rows, which must be given in order."""
        if len(rows) == len(self):
            return self
        return replace(
            self._with_contents_of(rows),
            numbers=[self.numbers[row] for row in rows],
            tags=taken(self.tags, rows),
            members=None if self.members is None else self.members[np.array(rows, np.int64)],
            records=[self.records[row] for row in rows] if self.records else (),
        )

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return this batch with later ones of the same file joined to it."""
        if not others:
            return self
        parts = [self, *others]
        members = [part.members for part in parts if part.members is not None]
        return replace(
            self._with_contents_of_all(parts),
            numbers=[number for part in parts for number in part.numbers],
            tags=[tag for part in parts for tag in part.tags],
            members=np.concatenate(members) if members else None,
            records=[record for part in parts for record in part.records],
        )

    def parts(self, most_rows: int) -> Iterator[Self]:
        """Yield the rows in smaller batches. A list is never divided."""
        if self.members is not None:
            for part in Lists.of_members(self.members).parts(most_rows):
                yield self.take(range(part.start, part.stop))
            return
        for start in range(0, len(self), most_rows):
            yield self.take(range(start, min(start + most_rows, len(self))))

    def without(self, faults: Mapping[int, BadLine], bad_lines: BadLines) -> Self:
        """Reject the rows that have a fault, and return the others."""
        if not faults:
            return self
        for row in sorted(faults):
            bad_lines.reject(self.name, self.numbers[row], faults[row])
        return self.take([row for row in range(len(self)) if row not in faults])

    def matrix(self, vocabulary: Vocabulary, bad_lines: BadLines) -> Matrix:
        """Return the features as numbers. A row with a bad one is rejected, and is empty."""

        def reject(row: int, fault: BadLine) -> None:
            bad_lines.reject(self.name, self.numbers[row], fault)

        parts = self._entries(vocabulary, reject)
        return Matrix.join([as_matrix(entries, vocabulary) for entries in parts])

    def without_bad_features(self, bad_lines: BadLines) -> Self:
        """Return the sound rows. A skipped one must not take a number, which keys random draws."""
        return self

    @abstractmethod
    def labelled(self) -> Self:
        """Return the rows that have a label."""

    @abstractmethod
    def label_kind(self) -> Problem:
        """Return whether the labels look like a bandit log's, like costs, or else like classes."""

    @abstractmethod
    def lacks_propensities(self) -> bool:
        """Return whether every label is one action and its cost, with no propensity."""

    @abstractmethod
    def label_hashes(self) -> Ints:
        """Return a number for each row, which is the same where the labels are."""

    @abstractmethod
    def feature_texts(self) -> Sequence[bytes]:
        """Return each row's features as a filter writes them, after the first bar of a VW line."""

    @abstractmethod
    def raw_rows(self) -> RawRows:
        """Return each row's raw features."""

    @abstractmethod
    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]: ...

    @abstractmethod
    def _with_contents_of(self, rows: Sequence[int]) -> Self: ...

    @abstractmethod
    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self: ...


class FileCounter:
    """This numbers the files that batches come from. One may be given twice, or have no name."""

    def __init__(self) -> None:
        self._number = -1
        self._name: str | None = None
        self._last_line = 0

    def of(self, batch: Batch) -> Ints:
        """Return the file of each row of the next batch."""
        if batch:
            if batch.name != self._name or batch.numbers[0] <= self._last_line:
                self._number += 1
            self._name = batch.name
            self._last_line = batch.numbers[-1]
        return np.full(len(batch), self._number, np.int32)

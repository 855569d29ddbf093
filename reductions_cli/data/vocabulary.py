"""The numbering of features by name."""

import copy
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import BadLine

Reject = Callable[[int, BadLine], None]


class Vocabulary:
    """Numbers for features' full names, in the order that they were met."""

    def __init__(
        self, names: Sequence[bytes] = (), *, grows: bool = True, ordered: bool = False
    ) -> None:
        """If `ordered`, rows read through it keep their features' order and repeats."""
        self.ordered = ordered
        self.numbers = {name: number for number, name in enumerate(names)}
        self.grows = grows
        self.seen = self.unknown = 0  # entries read, and those left out for their name

    def uncounted(self) -> "Vocabulary":
        """The same numbers, for a reader that counts its own entries."""
        other = copy.copy(self)
        other.seen = other.unknown = 0
        return other

    def __len__(self) -> int:
        return len(self.numbers)

    def number(self, name: bytes) -> int:
        """-1 for a new name, unless this vocabulary grows."""
        if self.grows:
            return self.numbers.setdefault(name, len(self.numbers))
        return self.numbers.get(name, -1)

    def numbers_of(self, names: Iterable[bytes]) -> Ints:
        known = self.numbers
        if not self.grows:
            return np.fromiter(map(known.get, names, repeat(-1)), np.int64)
        return np.array([known.setdefault(name, len(known)) for name in names], np.int64)


class Entries(NamedTuple):
    """Features as they were written: in order, with their repeats and zeros."""

    height: int
    rows: Ints
    columns: Ints  # -1 for a name that the vocabulary does not have
    values: Floats


def as_matrix(entries: Entries, vocabulary: Vocabulary) -> Matrix:
    height, rows, columns, values = entries
    known = columns >= 0
    vocabulary.seen += int(np.count_nonzero(values != 0))
    if not known.all():
        vocabulary.unknown += int(np.count_nonzero(values[~known]))
        rows, columns, values = rows[known], columns[known], values[known]
    if vocabulary.ordered:
        return Matrix.in_order(height, *(each[values != 0] for each in (rows, columns, values)))
    return Matrix.from_entries(height, rows, columns, values)

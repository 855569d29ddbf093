"""A vocabulary numbers features by their names."""

import copy
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.privacy import concealed, is_concealed
from reductions_cli.errors import BadLine

Reject = Callable[[int, BadLine], None]


class Vocabulary:
    """A vocabulary numbers features' full names in the order that they were met.

    One that does not grow also finds the names that it holds in their concealed form.
    """

    def __init__(
        self, names: Sequence[bytes] = (), *, grows: bool = True, ordered: bool = False
    ) -> None:
        """If `ordered`, rows read through it keep their features' order and repeats."""
        self.ordered = ordered
        self.numbers = {name: number for number, name in enumerate(names)}
        self.grows = grows
        self._concealing = tuple(
            {name.partition(b"|")[0] + b"|" for name in names if is_concealed(name)}
        )
        self.seen = 0  # entries read
        self.unknown = 0  # those left out for their name

    def uncounted(self) -> "Vocabulary":
        """Return the same numbers, for a reader that counts its own entries."""
        other = copy.copy(self)
        other.seen = 0
        other.unknown = 0
        return other

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, name: object) -> bool:
        return name in self.numbers or (isinstance(name, bytes) and self._find(name) >= 0)

    def _find(self, name: bytes) -> int:
        number = self.numbers.get(name, -1)
        if number < 0 and name.startswith(self._concealing):
            return self.numbers.get(concealed(name), -1)
        return number

    def number(self, name: bytes) -> int:
        """Return a name's number. That of a new name is -1, unless this vocabulary grows."""
        if self.grows:
            return self.numbers.setdefault(name, len(self.numbers))
        return self._find(name)

    def numbers_of(self, names: Iterable[bytes]) -> Ints:
        """Return the `number` of each name."""
        known = self.numbers
        if self.grows:
            return np.array([known.setdefault(name, len(known)) for name in names], np.int64)
        if not self._concealing:
            return np.fromiter(map(known.get, names, repeat(-1)), np.int64)
        names = list(names)
        numbers = np.fromiter(map(known.get, names, repeat(-1)), np.int64)
        for at in np.flatnonzero(numbers < 0).tolist():
            numbers[at] = self._find(names[at])
        return numbers


class Entries(NamedTuple):
    """These are features as they were written: in order, with their repeats and zeros."""

    height: int
    rows: Ints
    columns: Ints  # -1 for a name that the vocabulary does not have
    values: Floats


def as_matrix(entries: Entries, vocabulary: Vocabulary) -> Matrix:
    """Return the known entries as a matrix, and count the others in the vocabulary."""
    height, rows, columns, values = entries
    known = columns >= 0
    vocabulary.seen += int(np.count_nonzero(values != 0))
    if not known.all():
        vocabulary.unknown += int(np.count_nonzero(values[~known]))
        rows = rows[known]
        columns = columns[known]
        values = values[known]
    if vocabulary.ordered:
        nonzero = values != 0
        return Matrix.in_order(height, rows[nonzero], columns[nonzero], values[nonzero])
    return Matrix.from_entries(height, rows, columns, values)

"""This module has a sparse matrix of features. Importing scipy's would slow every command."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints, ranges
from reductions_cli.randomness import scramble


@dataclass(frozen=True, eq=False)
class Matrix:
    """This matrix is in compressed sparse row (CSR) form."""

    starts: Ints  # row i is entries starts[i] to starts[i + 1]
    columns: Ints
    values: Floats

    @classmethod
    def from_lengths(cls, lengths: Ints, columns: Ints, values: Floats) -> "Matrix":
        """Return the matrix whose rows have so many of these entries each, in turn."""
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), columns, values)

    @classmethod
    def empty(cls, height: int) -> "Matrix":
        """Return a matrix of so many rows, with no entries."""
        return cls(np.zeros(height + 1, np.int64), np.zeros(0, np.int32), np.zeros(0))

    @classmethod
    def from_entries(
        cls, height: int, rows: Ints, columns: Ints, values: Floats, keep_zeros: bool = False
    ) -> "Matrix":
        """Put entries in order, add up the repeated ones and drop the zeros."""
        column_bits = int(columns.max(initial=0)).bit_length()
        keys: Ints = rows.astype(np.int64, copy=False) << column_bits | columns
        if (keys[1:] <= keys[:-1]).any():
            keys, order = _sorted_with_order(keys, rows, height << column_bits)
            values = values.take(order)
            is_new = np.concatenate([[True], keys[1:] != keys[:-1]])
            if not is_new.all():
                firsts = np.flatnonzero(is_new)
                repeats = np.flatnonzero(~is_new)
                more = values.take(repeats)
                keys = keys.take(firsts)
                values = values.take(firsts)
                np.add.at(values, repeats - np.arange(1, len(repeats) + 1), more)
        if not keep_zeros and not (nonzero := values != 0).all():
            keys = keys[nonzero]
            values = values[nonzero]
        starts = np.searchsorted(keys, np.arange(height + 1) << column_bits)
        return cls(starts, (keys & ((1 << column_bits) - 1)).astype(np.int32), values)

    @classmethod
    def in_order(cls, height: int, rows: Ints, columns: Ints, values: Floats) -> "Matrix":
        """Return a matrix that has each row's entries in the order given, with their repeats."""
        order = np.argsort(rows, kind="stable")
        return cls.from_lengths(np.bincount(rows, minlength=height), columns[order], values[order])

    @classmethod
    def join(cls, parts: Sequence["Matrix"]) -> "Matrix":
        """Return the matrices one below another."""
        if len(parts) < 2:
            return parts[0] if parts else cls.empty(0)
        return cls.from_lengths(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        """Return the number of entries in each row."""
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """Return the row of each entry."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "Matrix":
        """Return some of the rows, in the order given."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        entries = ranges(self.starts[rows], lengths)
        return Matrix.from_lengths(lengths, self.columns[entries], self.values[entries])

    def only(self, entries: Bools) -> "Matrix":
        """Return the same rows, with only some of the entries."""
        starts = np.concatenate([[0], np.cumsum(entries)])[self.starts]
        return Matrix(starts, self.columns[entries], self.values[entries])

    def blocks(self, rows: int) -> Iterator["Matrix"]:
        """Yield at least one block, with up to so many rows each."""
        for first in range(0, max(1, len(self)), rows):
            starts = self.starts[first : first + rows + 1]
            entries = slice(starts[0], starts[-1])
            yield Matrix(starts - starts[0], self.columns[entries], self.values[entries])

    def dense(self, width: int) -> Floats:
        """Return the matrix as an array of so many columns."""
        table = np.zeros(len(self) * width)
        table[self.rows * width + self.columns] = self.values
        return table.reshape(len(self), width)

    def entry_hashes(self) -> Array:
        """Return a hash of each entry's column and value."""
        return scramble(self.columns, self.values.astype(np.float64).view(np.uint64))

    def fingerprints(self) -> Array:
        """Return 64 bits for each row, which are the same for rows with the same entries."""
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(self.entry_hashes())])
        return np.diff(totals[self.starts])


def _sorted_with_order(keys: Ints, rows: Ints, bound: int) -> tuple[Ints, Ints]:
    """Sort keys below `bound` stably. It overwrites them, to be much faster than argsort."""
    places = np.arange(len(keys))
    if bound <= 3 * len(keys):  # dense rows: each key has a cell, unless it is repeated
        cells = np.full(bound, -1, np.int32)
        cells[keys] = places
        filled = np.flatnonzero(cells >= 0)
        if len(filled) == len(keys):
            return filled, cells[filled]
    place_bits = len(keys).bit_length()
    if bound << place_bits < 2**63:
        keys <<= place_bits
        keys |= places
        keys = _sorted_by_row(keys, rows)
        return keys >> place_bits, keys & ((1 << place_bits) - 1)
    order = np.argsort(keys, kind="stable")
    return keys[order], order


def _sorted_by_row(keys: Ints, rows: Ints) -> Ints:
    """Sort the keys.

    Where rows come in order and are of like length, sorting each is many times as fast.
    """
    lengths = np.bincount(rows)
    if len(lengths) * lengths.max() > 4 * len(keys) or (rows[1:] < rows[:-1]).any():
        keys.sort()
        return keys
    used = np.arange(lengths.max()) < lengths[:, None]
    table = np.full(used.shape, np.iinfo(np.int64).max)
    table[used] = keys
    table.sort()
    return table[used]

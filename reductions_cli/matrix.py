"""A sparse matrix of features, in compressed rows. Importing scipy's would slow every command."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.randomness import scramble


@dataclass(frozen=True)
class Matrix:
    starts: Ints  # row i is entries starts[i] to starts[i + 1]
    columns: Ints
    values: Floats

    @classmethod
    def from_lengths(cls, lengths: Ints, columns: Ints, values: Floats) -> "Matrix":
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), columns, values)

    @classmethod
    def from_entries(
        cls, height: int, rows: Ints, columns: Ints, values: Floats, keep_zeros: bool = False
    ) -> "Matrix":
        """Put entries in order, add up the repeated ones and drop the zeros."""
        keys = rows.astype(np.int64) << 32 | columns
        if (keys[1:] <= keys[:-1]).any():
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            keys, values = keys[firsts], np.add.reduceat(values[order], firsts)
        if not keep_zeros and not values.all():
            keys, values = keys[values != 0], values[values != 0]
        lengths = np.bincount(keys >> 32, minlength=height)
        return cls.from_lengths(lengths, (keys & 0xFFFFFFFF).astype(np.int32), values)

    @classmethod
    def join(cls, parts: Sequence["Matrix"]) -> "Matrix":
        return cls.from_lengths(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "Matrix":
        lengths = self.starts[rows + 1] - self.starts[rows]
        shift = self.starts[rows] - (np.cumsum(lengths) - lengths)
        entries = np.arange(lengths.sum()) + np.repeat(shift, lengths)
        return Matrix.from_lengths(lengths, self.columns[entries], self.values[entries])

    def dense(self, width: int) -> Floats:
        table = np.zeros((len(self), width))
        table[self.rows, self.columns] = self.values
        return table

    def fingerprints(self) -> Array:
        """64 bits for each row, the same for rows with the same entries."""
        bits = scramble(self.columns, self.values.astype(np.float64).view(np.uint64))
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(bits)])
        return np.diff(totals[self.starts])

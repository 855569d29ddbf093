"""Parsed features on disk, so that training data need not fit in memory."""

import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO

import numpy as np

from reductions_cli.arrays import Growing, Ints
from reductions_cli.data.matrix import Matrix

_ENTRY = np.dtype([("column", "<i4"), ("value", "<f8")])
_BLOCK_ENTRIES = 1 << 18


class RowStore:
    """Add every row, then read any of them in any order."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._lengths = Growing()
        self._lengths.add(np.zeros(1, np.int64))

    def close(self) -> None:
        self._file.close()
        vars(self).pop("_starts", None)

    def add(self, matrix: Matrix) -> None:
        entries = np.empty(len(matrix.values), _ENTRY)
        entries["column"], entries["value"] = matrix.columns, matrix.values
        self._file.write(entries.data)
        self._lengths.add(matrix.lengths.astype(np.int64))

    @cached_property
    def _starts(self) -> Ints:
        self._file.flush()
        starts, self._lengths = self._lengths.whole(), Growing()
        return np.cumsum(starts, out=starts)

    def blocks(self, places: Ints) -> Iterator[Matrix]:
        """Where blocks end depends on these rows alone, so sums over them always agree."""
        first = 0
        while first < len(places):
            ahead = places[first : first + 16_384]
            sizes = np.cumsum(self._starts[ahead + 1] - self._starts[ahead])
            count = max(1, int(np.searchsorted(sizes, _BLOCK_ENTRIES)))
            yield self._take(ahead[:count])
            first += count

    def _take(self, places: Ints) -> Matrix:
        starts, ends = self._starts[places], self._starts[places + 1]
        breaks = np.flatnonzero(starts[1:] != ends[:-1])
        run_starts = starts[np.concatenate([[0], breaks + 1])] * _ENTRY.itemsize
        run_sizes = ends[np.concatenate([breaks, [-1]])] * _ENTRY.itemsize - run_starts
        descriptor = self._file.fileno()
        runs = zip(run_sizes.tolist(), run_starts.tolist(), strict=True)
        entries = np.frombuffer(b"".join([os.pread(descriptor, *run) for run in runs]), _ENTRY)
        return Matrix.from_lengths(ends - starts, entries["column"].copy(), entries["value"].copy())

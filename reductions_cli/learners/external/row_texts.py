"""Rows of text, in memory while they are few and then on disk, where any can be read alone."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from reductions_cli.arrays import Array, Growing, Ints, objects
from reductions_cli.text.spans import Spans, lengths_of

_IN_MEMORY = 32 << 20  # bytes
_OBJECT_BYTES = 50  # what Python adds to each row
_ROWS_AT_ONCE, _BYTES_AT_ONCE = 16_384, 1 << 20
_MOST_WASTE = 8  # times the bytes wanted, that one read may take to save many


class RowTexts:
    def __init__(self, blocks: Iterable[list[bytes]], path: Path) -> None:
        self._path = path
        held: list[bytes] = []
        lengths, size = Growing(), 0
        lengths.add(np.zeros(1, np.int64))
        with open(path, "wb") as file:
            for rows in blocks:
                lengths.add(each := lengths_of(rows).astype(np.int64))
                size += int(each.sum()) + _OBJECT_BYTES * len(rows)
                held += rows
                if size > _IN_MEMORY:
                    file.write(b"".join(held))
                    held = []
        self._held: Array | None = None if size > _IN_MEMORY else objects(held)
        self._starts = lengths.whole()
        np.cumsum(self._starts, out=self._starts)

    def pieces(self, rows: Ints) -> Iterator[tuple[slice, list[bytes]]]:
        """The text of ascending `rows`, a slice of them at a time."""
        first = 0
        while first < len(rows):
            ahead = rows[first : first + _ROWS_AT_ONCE]
            sizes = np.cumsum(self._starts[ahead + 1] - self._starts[ahead])
            count = max(1, int(np.searchsorted(sizes, _BYTES_AT_ONCE)))
            yield slice(first, first + count), self._take(ahead[:count])
            first += count

    def _take(self, rows: Ints) -> list[bytes]:
        if self._held is not None:
            return list(self._held[rows].tolist())
        starts, ends = self._starts[rows], self._starts[rows + 1]
        first, reach = int(starts[0]), int(ends[-1] - starts[0])
        with open(self._path, "rb", buffering=0) as file:
            if reach <= _MOST_WASTE * (ends - starts).sum():
                text = os.pread(file.fileno(), reach, first)
                return list(Spans(text, starts - first, ends - first))
            reads = zip((ends - starts).tolist(), starts.tolist(), strict=True)
            return [os.pread(file.fileno(), *read) for read in reads]

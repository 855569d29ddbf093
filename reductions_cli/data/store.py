"""A store keeps data in memory while it is small, and then spills it to disk."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from typing import IO

import numpy as np

from reductions_cli.arrays import Growing, Ints, ranges
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.spans import Spans

IN_MEMORY = 16 << 20  # bytes
_RECORDS_AT_ONCE = 16_384
_MOST_WASTE = 8  # times the bytes wanted, that one read may take to save many
_ENTRY = np.dtype([("column", "<i4"), ("value", "<f8")])
_BLOCK_ENTRIES = 1 << 18
_LOW_BITS = 32  # of an offset, which are kept for each record. The higher ones seldom change


class Store:
    """A store holds records of bytes. Add them all, then read any of them, from any thread."""

    def __init__(self) -> None:
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._low_offsets = Growing()
        self._low_offsets.add(np.zeros(1, np.uint32))
        self._carries: list[int] = []  # the records at whose start the higher bits go up by one
        self._count = 0
        self._size = 0

    def add(self, data: bytes | memoryview, lengths: Ints) -> None:
        """Append records of these lengths, which `data` holds end to end."""
        ends = self._size + np.cumsum(lengths, dtype=np.int64)
        size = self._size + int(lengths.sum())
        for high in range((self._size >> _LOW_BITS) + 1, (size >> _LOW_BITS) + 1):
            self._carries.append(self._count + 1 + int(ends.searchsorted(high << _LOW_BITS)))
        self._low_offsets.add((ends & ((1 << _LOW_BITS) - 1)).astype(np.uint32))
        self._count += len(lengths)
        self._size = size
        self._memory += data
        if self._file or len(self._memory) > IN_MEMORY:
            if not self._file:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.write(self._memory)
            self._file.flush()
            self._memory = bytearray()

    def _starts(self, indexes: Ints) -> Ints:
        high = np.searchsorted(self._carries, indexes, "right").astype(np.int64)
        starts: Ints = (high << _LOW_BITS) + self._low_offsets.whole()[indexes]
        return starts

    def _read(self, start: int, size: int) -> bytes:
        if self._file:
            return os.pread(self._file.fileno(), size, start)
        return bytes(memoryview(self._memory)[start : start + size])

    def __getitem__(self, index: int) -> bytes:
        start, end = self._starts(np.arange(index, index + 2)).tolist()
        return self._read(start, end - start)

    def pieces(self, indexes: Ints, most_bytes: int) -> Iterator[tuple[slice, Spans]]:
        """Yield these records, a slice at a time.

        The slices depend on nothing but their lengths.
        """
        first = 0
        while first < len(indexes):
            ahead = indexes[first : first + _RECORDS_AT_ONCE]
            starts = self._starts(ahead)
            ends = self._starts(ahead + 1)
            count = max(1, int(np.searchsorted(np.cumsum(ends - starts), most_bytes)))
            yield slice(first, first + count), self._take(starts[:count], ends[:count])
            first += count

    def _take(self, starts: Ints, ends: Ints) -> Spans:
        first = int(starts.min())
        reach = int(ends.max() - starts.min())
        if reach <= _MOST_WASTE * (ends - starts).sum():
            return Spans(self._read(first, reach), starts - first, ends - first)
        return Spans.of(list(map(self._read, starts.tolist(), (ends - starts).tolist())))


class RowStore:
    """This keeps the rows of a feature matrix in a store."""

    def __init__(self) -> None:
        self._store = Store()
        self.height = 0

    def add(self, matrix: Matrix) -> bytes:
        """Append some rows, and return their entries as they were stored."""
        entries = np.empty(len(matrix.values), _ENTRY)
        entries["column"] = matrix.columns
        entries["value"] = matrix.values
        stored = entries.tobytes()
        self._store.add(stored, matrix.lengths * _ENTRY.itemsize)
        self.height += len(matrix)
        return stored

    def blocks(self, rows: Ints | None = None) -> Iterator[Matrix]:
        """Yield these rows, or all of them, in blocks of a bounded size."""
        rows = np.arange(self.height, dtype=np.int32) if rows is None else rows
        for _, spans in self._store.pieces(rows, _BLOCK_ENTRIES * _ENTRY.itemsize):
            entries = np.frombuffer(spans.text, _ENTRY)
            lengths = spans.lengths // _ENTRY.itemsize
            if (spans.starts[1:] != spans.ends[:-1]).any():
                entries = entries.take(ranges(spans.starts // _ENTRY.itemsize, lengths))
            yield Matrix.from_lengths(lengths, entries["column"].copy(), entries["value"].copy())

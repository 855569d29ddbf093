"""This module caches on disk the blocks that the fast reader has parsed, for later passes."""

import os
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.features.columns import Column

Key = tuple[int, int, int]  # a block's file, first line and size
_MOST_BYTES = 1 << 30  # what does not fit is parsed again


class Spool:
    """This holds what the first pass over a source has found out."""

    def __init__(self) -> None:
        self.json_keys: dict[int, list[str]] = {}  # by file
        self.code_pages: dict[int, str] = {}  # by file, for those that are not UTF-8
        self._size = 0
        self._kept: dict[Key, tuple[int, list[int]]] = {}  # the height, and the pieces' bounds

    @cached_property
    def _descriptor(self) -> int:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, descriptor)
        return descriptor

    def keep(self, key: Key, columns: Sequence[Column]) -> None:
        """Store a block's columns, if there is room."""
        pieces = []
        for column in columns:
            lengths = np.diff(column.bounds)
            kind = np.uint8 if lengths.max() < 256 else np.int32
            pieces += [lengths.astype(kind).tobytes(), column.text]
        bounds = np.cumsum([self._size, *map(len, pieces)]).tolist()
        if bounds[-1] <= _MOST_BYTES:
            with suppress(OSError):  # a full disk only costs time
                written = sum(map(partial(os.pwrite, self._descriptor), pieces, bounds))
                if self._size + written == bounds[-1]:
                    self._kept[key] = (len(columns[0]), bounds)
                    self._size = bounds[-1]

    def columns(self, key: Key) -> Sequence[Column] | None:
        """Return a block's columns, or None if they were not stored."""
        return _Columns(self, *self._kept[key]) if key in self._kept else None

    def read(self, start: int, end: int) -> bytes:
        """Return some of the stored bytes."""
        return os.pread(self._descriptor, end - start, start)


class _Columns(Sequence[Column]):
    """These columns are each read when asked for, as a pass over the labels needs few."""

    def __init__(self, spool: Spool, height: int, bounds: list[int]) -> None:
        self._spool = spool
        self._height = height
        self._bounds = bounds

    def __len__(self) -> int:
        return len(self._bounds) // 2

    def __getitem__(self, index: Any) -> Any:
        at = 2 * range(len(self))[index]
        start, middle, end = self._bounds[at : at + 3]
        kind = np.uint8 if middle - start == self._height else np.int32
        lengths: Array = np.frombuffer(self._spool.read(start, middle), kind)
        return Column.of_bytes(lengths, self._spool.read(middle, end))

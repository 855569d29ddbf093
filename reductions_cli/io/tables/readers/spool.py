"""Blocks that the fast reader has parsed, kept in a temporary file for the later passes."""

import os
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reductions_cli.arrays import Array

if TYPE_CHECKING:
    from reductions_cli.io.tables.arrow_columns import ArrowColumn

Key = tuple[int, int, int]  # a block's file, first line and size
_MOST_BYTES = 1 << 30  # what does not fit is parsed again


class Spool:
    def __init__(self) -> None:
        self._size = 0
        self._kept: dict[Key, tuple[int, list[int]]] = {}  # the height, and the pieces' bounds

    @cached_property
    def _descriptor(self) -> int:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, descriptor)
        return descriptor

    def keep(self, key: Key, columns: Sequence["ArrowColumn"]) -> None:
        pieces = []
        for lengths, text in (column.packed() for column in columns):
            pieces += [
                lengths.astype(np.uint8 if lengths.max() < 256 else np.int32).tobytes(),
                text,
            ]
        bounds = np.cumsum([self._size, *map(len, pieces)]).tolist()
        if bounds[-1] <= _MOST_BYTES:
            with suppress(OSError):  # a full disk only costs time
                written = [
                    os.pwrite(self._descriptor, *at) for at in zip(pieces, bounds, strict=False)
                ]
                if self._size + sum(written) == bounds[-1]:
                    self._kept[key], self._size = (len(columns[0]), bounds), bounds[-1]

    def columns(self, key: Key) -> Sequence["ArrowColumn"] | None:
        return _Columns(self, *self._kept[key]) if key in self._kept else None

    def read(self, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, end - start, start)


class _Columns(Sequence["ArrowColumn"]):
    """Each is read when it is asked for, as a pass over the labels needs few."""

    def __init__(self, spool: Spool, height: int, bounds: list[int]) -> None:
        self._spool, self._height, self._bounds = spool, height, bounds

    def __len__(self) -> int:
        return len(self._bounds) // 2

    def __getitem__(self, index: Any) -> Any:
        from reductions_cli.io.tables.arrow_columns import ArrowColumn

        at = 2 * range(len(self))[index]
        start, middle, end = self._bounds[at : at + 3]
        kind = np.uint8 if middle - start == self._height else np.int32
        lengths: Array = np.frombuffer(self._spool.read(start, middle), kind)
        return ArrowColumn.of(lengths, self._spool.read(middle, end))

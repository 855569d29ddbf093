"""Blocks of features that took work to make, kept for the passes that follow."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

from reductions_cli.data.matrix import Matrix

_IN_MEMORY = 32 << 20  # bytes; the rest wait on disk


class BlockFile:
    def __init__(self, blocks: Iterable[Matrix]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._held: list[Matrix] = []
        self._spilled: list[tuple[int, int]] = []  # each block's rows and entries
        digest, size = hashlib.sha256(), 0
        for block in blocks:
            arrays = (
                np.ascontiguousarray(block.starts, np.int64),
                np.ascontiguousarray(block.values, np.float64),
                np.ascontiguousarray(block.columns, np.int32),
            )
            for array in arrays:
                digest.update(array.data)
                size += array.nbytes
            if size <= _IN_MEMORY:
                self._held.append(block)
            else:
                self._file.writelines(array.data for array in arrays)
                self._spilled.append((len(block), len(block.values)))
        self._file.flush()
        self.digest = digest.digest()

    def blocks(self) -> Iterator[Matrix]:
        yield from self._held
        offset = 0
        for rows, entries in self._spilled:
            head = 8 * (rows + 1)
            data = os.pread(self._file.fileno(), head + 12 * entries, offset)
            offset += len(data)
            yield Matrix(
                np.frombuffer(data, np.int64, rows + 1),
                np.frombuffer(data, np.int32, entries, head + 8 * entries),
                np.frombuffer(data, np.float64, entries, head),
            )

"""Writing a learner's training and test files, from features that are spelled only once."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from reductions_cli.arrays import Array, Ints, objects
from reductions_cli.learners.base import Subproblem, Table
from reductions_cli.learners.formats import FORMATS, spell
from reductions_cli.learners.spec import Spec

_IN_MEMORY = 32 << 20  # bytes of spelled features; the rest wait on disk
_WEIGHT = b"%.7g"
_LINES_PER_WRITE = 16_384


class SpelledTable:
    def __init__(self, spec: Spec, table: Table, folder: Path) -> None:
        self.format = FORMATS[spec.format](spec, table.names)
        self.height, self.width, self.folder = table.height, len(table.names), folder
        self.test_name = f"test.{self.format.suffix}"
        self._inline = spec.weights == "inline"
        self._blocks: list[Array | int] = []  # the rows, or their size on disk
        self._lock = threading.Lock()
        self._test_file: Path | None = None
        size = 0
        with open(folder / "rows", "wb") as spill:
            for block in table.blocks():
                rows = self.format.rows(block)
                size += sum(map(len, rows)) + 50 * len(rows)
                spills = size > _IN_MEMORY
                self._blocks.append(spill.write(b"\n".join(rows)) if spills else objects(rows))

    def _rows(self) -> Iterator[Array]:
        with open(self.folder / "rows", "rb") as spill:
            for block in self._blocks:
                yield objects(spill.read(block).split(b"\n")) if isinstance(block, int) else block

    def write(self, file: IO[bytes], examples: Subproblem) -> None:
        file.write(self.format.header())
        first_row, padding = 0, self.format.padding()
        for rows in self._rows():
            start, end = np.searchsorted(examples.rows, [first_row, first_row + len(rows)])
            for first in range(start, end, _LINES_PER_WRITE):
                part = slice(first, min(first + _LINES_PER_WRITE, end))
                lines = self._around(examples.yes[part], examples.weights[part])
                lines[:, 1] = rows[examples.rows[part] - first_row]
                lines[0, 1] += padding
                file.write(b"".join(lines.ravel().tolist()))
                padding = b""
            first_row += len(rows)

    def _around(self, yes: Array, weights: Array) -> Array:
        """A row for each example: what comes before its features, a gap, and what comes after."""
        keys = np.where(yes, 1.0, -1.0) * (weights if self._inline else 1)
        distinct, which = np.unique(keys, return_inverse=True)
        parts = np.empty((len(distinct), 3), object)
        parts[:, ::2] = [
            self.format.around(
                self.format.labels[key > 0], _WEIGHT % abs(key) if self._inline else None
            )
            for key in distinct.tolist()
        ]
        return parts[which]

    def write_weights(self, file: IO[bytes], examples: Subproblem) -> None:
        for first in range(0, len(examples.weights), _LINES_PER_WRITE):
            weights = examples.weights[first : first + _LINES_PER_WRITE]
            file.write(b"".join(spell(weights, _WEIGHT + b"\n").tolist()))

    def write_test(self, file: IO[bytes], rows: Ints | None = None) -> None:
        """Every row, or these. Most programs insist on a label, so each says no."""
        rows = np.arange(self.height) if rows is None else rows
        self.write(file, Subproblem(rows, np.zeros(len(rows), bool), np.ones(len(rows)), 0))

    def test_file(self) -> Path:
        """One file that every classifier answers."""
        with self._lock:
            if self._test_file is None:
                path = self.folder / self.test_name
                with open(path, "wb") as file:
                    self.write_test(file)
                self._test_file = path
            return self._test_file

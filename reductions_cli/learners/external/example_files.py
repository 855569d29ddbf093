"""Write a learner's training and test files, from features that are formatted only once."""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from reductions_cli.arrays import Array, Ints, objects
from reductions_cli.data.spans import lengths_of
from reductions_cli.data.store import Store
from reductions_cli.learners.base import FeatureTable, Subproblem
from reductions_cli.learners.external.raw_formats import format_of
from reductions_cli.learners.external.spec import Spec
from reductions_cli.text import formatting

_WEIGHT_DIGITS = 7
_WEIGHTS_PER_WRITE = 16_384
_BYTES_PER_WRITE = 1 << 20
_MOST_HELD = 16 << 20
_BYTES_PER_OBJECT = 48
_WEIGHT_MARK = b"\0"  # stands for a weight


class FormattedTable:
    """This holds each row's features as a learner's text, which all subproblems share."""

    def __init__(self, spec: Spec, table: FeatureTable, folder: Path) -> None:
        self.format = format_of(spec, table)
        self.height = table.height
        self.width = len(self.format.names)
        self.folder = folder
        self.test_name = f"test.{self.format.suffix}"
        self._weights = spec.weights
        self._inline = self.format.has_weights
        self._rows = Store()
        held: list[bytes] = []
        size = 0
        for rows in self.format.texts(table):
            text = b"".join(rows)
            self._rows.add(text, lengths_of(rows))
            size += len(text) + _BYTES_PER_OBJECT * len(rows)
            if size <= _MOST_HELD:
                held += rows
        # A small table's rows also stay as objects, which saves cutting them out for each file.
        self._held = objects(held) if size <= _MOST_HELD else None
        self._held_at_once = max(1, _BYTES_PER_WRITE * len(held) // max(1, size))
        self._lock = threading.Lock()
        self._test_written = False
        self._before_weight, self._after_weight = self._patterns()

    def _patterns(self) -> tuple[Array, Array]:
        """Return a line for each label, with %s for its features, cut where its weight goes."""
        lines = []
        for label in self.format.labels:
            around = self.format.around(label, _WEIGHT_MARK if self._inline else None)
            lines.append(b"%s".join(part.replace(b"%", b"%%") for part in around))
        before, _, after = zip(*(line.partition(_WEIGHT_MARK) for line in lines), strict=True)
        return formatting.of_words(before), formatting.of_words(after)

    def write_training(self, examples: Subproblem, path: Path, weights_path: Path) -> None:
        """Write a training file and, for a learner that reads one, a file of weights."""
        with open(path, "wb") as file:
            self.write(file, examples)
        if self._weights == "file":
            with open(weights_path, "wb") as file:
                for first in range(0, len(examples.weights), _WEIGHTS_PER_WRITE):
                    weights = examples.weights[first : first + _WEIGHTS_PER_WRITE]
                    file.write(
                        formatting.joined(formatting.significant(weights, _WEIGHT_DIGITS), b"\n")
                    )

    def write(self, file: IO[bytes], examples: Subproblem) -> None:
        """Write some examples in the learner's format."""
        file.write(self.format.header())
        for part, rows in self._pieces(examples.rows):
            if not part.start:
                rows[0] += self.format.padding()
            label = examples.yes[part].astype(np.int64)
            columns = [self._before_weight.take(label, axis=0)]
            if self._inline:
                columns.append(formatting.significant(examples.weights[part], _WEIGHT_DIGITS))
                columns.append(self._after_weight.take(label, axis=0))
            file.write(formatting.joined(*columns) % tuple(rows))

    def _pieces(self, rows: Ints) -> Iterator[tuple[slice, list[bytes]]]:
        """Yield runs of `rows`, each with its rows' text."""
        if self._held is None:
            for part, spans in self._rows.pieces(rows, _BYTES_PER_WRITE):
                yield part, list(spans)
        else:
            for first in range(0, len(rows), self._held_at_once):
                part = slice(first, first + self._held_at_once)
                yield part, self._held.take(rows[part]).tolist()

    def write_test(self, path: Path, rows: Ints | None = None) -> None:
        """Write every row, or `rows`. Most programs insist on a label, so each is negative."""
        rows = np.arange(self.height) if rows is None else rows
        with open(path, "wb") as file:
            self.write(file, Subproblem(rows, np.zeros(len(rows), bool), np.ones(len(rows)), 0))

    def test_file(self) -> Path:
        """Return the path of the test file that all classifiers share.

        It is written on first use.
        """
        with self._lock:
            if not self._test_written:
                self.write_test(self.folder / self.test_name)
                self._test_written = True
        return self.folder / self.test_name

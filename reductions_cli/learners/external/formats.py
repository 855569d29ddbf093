"""These are the text formats that learners read.

A row's features are formatted once for all subproblems. Each adds its own label and weight.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints, objects
from reductions_cli.data.classes import as_bytes, as_text, unescape
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError
from reductions_cli.features.names import unique_names
from reductions_cli.learners.base import FeatureTable
from reductions_cli.learners.external.spec import Spec
from reductions_cli.text import formatting

_WIDEST_DENSE = 20_000
_WIDEST_DENSE_ARFF = 500
_DENSE_CELLS = 1 << 18  # formatted at a time
FASTTEXT_LABEL = "__label__"


_NEEDS_QUOTES = re.compile(rb'[",\n\r]')
_JSON_NUMBER = re.compile(rb"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def csv_cell(text: bytes) -> bytes:
    """Return a cell with the quotes that RFC 4180 asks for, and no other change."""
    return b'"%s"' % text.replace(b'"', b'""') if _NEEDS_QUOTES.search(text) else text


def _plain_name(feature: bytes) -> str:
    """Return a feature's name without its namespace, if that is the usual one."""
    return unescape(as_text(feature.removeprefix(b"f|").removeprefix(b"|")))


def _join_rows(starts: Ints, names: Array, *values: Array | bytes) -> list[bytes]:
    """Return each row's entries, joined. An entry is its name, then its formatted value."""
    return formatting.by_row(starts, b"%s", *values, fill=names.tolist())


class Format(ABC):
    """This writes rows in one format."""

    suffix: str
    before_weight = b" "

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        self.spec = spec
        self.names = names
        self.labels = [label.encode() for label in spec.labels]
        self.has_weights = spec.weights == "inline"
        # Scaled values need few digits. Raw ones may be dates or identifiers.
        self._digits = 6 if spec.scale and spec.centre else 15

    def header(self) -> bytes:
        """Return the text before a file's first row."""
        return b""

    def padding(self) -> bytes:
        """Return text to add to a file's first row, for a learner that counts features by the
        highest.
        """
        return b""

    def texts(self, table: FeatureTable) -> Iterator[list[bytes]]:
        """Yield the text of each row's features, a block at a time."""
        return map(self.rows, table.blocks())

    def test_lines(self, table: FeatureTable) -> bytes:
        """Return a few rows as the lines of a test file, without its header."""
        before, after = self.around(self.labels[0], b"1" if self.has_weights else None)
        padding = self.padding()
        return b"".join(
            before + row + padding + after for rows in self.texts(table) for row in rows
        )

    @abstractmethod
    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's features as text."""

    def around(self, label: bytes, weight: bytes | None) -> tuple[bytes, bytes]:
        """Return what goes before a row's features, and after them."""
        return label + self.before_weight + weight if weight else label, b"\n"

    def _formatted(self, values: Floats) -> Array:
        return formatting.significant(values, self._digits)

    def _dense_rows(self, matrix: Matrix, before: bytes, after: bytes) -> list[bytes]:
        width = len(self.names)
        rows = []
        step = max(1, _DENSE_CELLS // width)
        for first in range(0, len(matrix), step):
            part = matrix.take(np.arange(first, min(first + step, len(matrix))))
            cells = formatting.beside(before, self._formatted(part.dense(width).ravel()), after)
            rows += formatting.joined(cells.reshape(len(part), -1), b"\n").split(b"\n")[:-1]
        return rows


class Vw(Format):
    """This writes VW lines.

    Features keep their namespaces and names, so that flags like -q work.
    """

    suffix = "vw"

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        super().__init__(spec, names)
        parts = [name.replace(b":", b"^").partition(b"|") for name in names]
        numbers: dict[bytes, int] = {}
        self._namespaces = np.array([numbers.setdefault(p[0], len(numbers)) for p in parts], int)
        self._within = objects([b" %s:" % name for _, _, name in parts])
        self._opening = objects([b" |%s %s:" % (namespace, name) for namespace, _, name in parts])

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's namespaces and features."""
        opens = np.diff(self._namespaces[matrix.columns], prepend=-1) != 0
        opens[matrix.starts[:-1][matrix.lengths > 0]] = True
        names = self._within[matrix.columns]
        names[opens] = self._opening[matrix.columns[opens]]
        rows = _join_rows(matrix.starts, names, self._formatted(matrix.values))
        return [row or b" |" for row in rows]


class Libsvm(Format):
    """This writes libsvm lines, whose features are numbered from 1."""

    suffix = "libsvm"
    before_weight = b":"

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        super().__init__(spec, names)
        self._indexes = objects([b" %d:" % (column + 1) for column in range(len(names))])

    def padding(self) -> bytes:
        """Return a feature beyond the last, if the learner file asks for one."""
        return b" %d:0" % (len(self.names) + 1) if self.spec.pad else b""

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's NUMBER:VALUE pairs."""
        values = self._formatted(matrix.values)
        return _join_rows(matrix.starts, self._indexes[matrix.columns], values)


class Csv(Format):
    """This writes a cell for every feature."""

    suffix = "csv"
    has_header = False  # unless the learner file says

    def column_names(self) -> list[str]:
        """Return the features' names for the header."""
        return list(map(_plain_name, self.names))

    def header(self) -> bytes:
        """Return the columns' names, if the learner reads any."""
        if not (self.has_header if self.spec.header is None else self.spec.header):
            return b""
        own = ["label", "weight"] if self.has_weights else ["label"]
        names = unique_names([*own, *self.column_names()])[len(own) :]
        before, after = self.around(b"label", b"weight" if self.has_weights else None)
        return before + b",".join(csv_cell(as_bytes(name)) for name in names) + after

    def around(self, label: bytes, weight: bytes | None) -> tuple[bytes, bytes]:
        """Return the label at one end of the row, with any weight beside it."""
        if self.spec.label_column == "last":
            return b"", b",%s,%s\n" % (weight, label) if weight else b",%s\n" % label
        return b"%s,%s," % (label, weight) if weight else label + b",", b"\n"

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's cells."""
        if len(self.names) > _WIDEST_DENSE:
            raise LearnerError(
                f"{self.spec.name} reads csv, which would spell out {len(self.names):,} features "
                "on every line. Use a learner with a sparse format, such as libsvm or vw."
            )
        return [row[1:] for row in self._dense_rows(matrix, b",", b"")]


class JsonLines(Format):
    """This writes a JSON object for each row, without the features that are 0."""

    suffix = "jsonl"

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        super().__init__(spec, names)
        self.has_weights = True
        self.labels = [
            label if _JSON_NUMBER.fullmatch(label) else json.dumps(label.decode()).encode()
            for label in self.labels
        ]
        keys = unique_names(map(_plain_name, names))
        self._keys = objects([b", %s: " % json.dumps(key).encode() for key in keys])

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's object of features."""
        values = self._formatted(matrix.values)
        return [
            b"{%s}" % row[2:]
            for row in _join_rows(matrix.starts, self._keys[matrix.columns], values)
        ]

    def around(self, label: bytes, weight: bytes | None) -> tuple[bytes, bytes]:
        """Return the object that holds the label, the weight and the features."""
        return b'{"label": %s, "weight": %s, "features": ' % (label, weight), b"}\n"


class Arff(Format):
    """This writes Weka's format, which is sparse if the table is wide."""

    suffix = "arff"

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        super().__init__(spec, names)
        self._sparse = len(names) > _WIDEST_DENSE_ARFF
        self._indexes = objects([b"%d " % column for column in range(len(names))])

    def header(self) -> bytes:
        """Return the declarations of the features and the label."""
        features = (b"@attribute f%d numeric\n" % (column + 1) for column in range(len(self.names)))
        label = b"@attribute label {%s}\n" % b",".join(self.labels)
        return b"".join([b"@relation subproblem\n", *features, label, b"@data\n"])

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's values."""
        if not self._sparse:
            return self._dense_rows(matrix, b"", b",")
        values = self._formatted(matrix.values)
        return _join_rows(matrix.starts, self._indexes[matrix.columns], values, b",")

    def around(self, label: bytes, weight: bytes | None) -> tuple[bytes, bytes]:
        """Return what surrounds a row, whose label and weight come last."""
        end = b",{%s}\n" % weight if weight else b"\n"
        if self._sparse:
            return b"{", b"%d %s}%s" % (len(self.names), label, end)
        return b"", label + end


class FastText(Format):
    """This writes fastText lines. It reads only words, so values are binned."""

    suffix = "txt"

    def __init__(self, spec: Spec, names: Sequence[bytes]) -> None:
        super().__init__(spec, names)
        prefix = FASTTEXT_LABEL.encode()
        self.labels = [prefix + label.removeprefix(prefix) for label in self.labels]
        self._words = objects([b" f%d_" % (column + 1) for column in range(len(names))])

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return a word for each feature and its bin."""
        bins = self._formatted(np.floor(2 * np.arcsinh(2 * matrix.values)) + 0.0)  # never -0
        return _join_rows(matrix.starts, self._words[matrix.columns], bins)


FORMATS: dict[str, type[Format]] = {
    "vw": Vw,
    "libsvm": Libsvm,
    "csv": Csv,
    "jsonl": JsonLines,
    "arff": Arff,
    "fasttext": FastText,
}

"""These are the text formats that learners read.

A row's features are formatted once for all subproblems. Each adds its own label and weight.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints, objects
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError
from reductions_cli.learners.external.spec import Spec
from reductions_cli.text import formatting

_WIDEST_DENSE = 20_000
_WIDEST_DENSE_ARFF = 500
_DENSE_CELLS = 1 << 18  # formatted at a time
FASTTEXT_LABEL = "__label__"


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
    before_weight = b","

    def rows(self, matrix: Matrix) -> list[bytes]:
        """Return each row's cells, each after a comma."""
        if len(self.names) > _WIDEST_DENSE:
            raise LearnerError(
                f"{self.spec.name} reads csv, which would spell out {len(self.names):,} features "
                "on every line. Use a learner with a sparse format, such as libsvm or vw."
            )
        return self._dense_rows(matrix, b",", b"")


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
    "arff": Arff,
    "fasttext": FastText,
}

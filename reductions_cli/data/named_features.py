"""These features carry their own names, before a vocabulary numbers them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.vocabulary import Entries, Vocabulary, as_matrix


class NamedMatrix(NamedTuple):
    """This is a matrix with names for its own columns."""

    names: Sequence[bytes]  # `namespace|name`
    matrix: Matrix

    @classmethod
    def of(cls, height: int, parts: Iterable["FeaturePart"]) -> "NamedMatrix":
        """Return the parts side by side, as a matrix of so many rows."""
        names: list[bytes] = []
        rows: list[Ints] = [np.zeros(0, np.int64)]
        columns = rows.copy()
        values = list[Floats]([np.zeros(0)])
        for part in parts:
            rows.append(part.rows)
            columns.append(part.columns + len(names))
            values.append(part.values)
            names += part.names
        return cls(
            names,
            Matrix.from_entries(
                height, np.concatenate(rows), np.concatenate(columns), np.concatenate(values)
            ),
        )

    @classmethod
    def join(cls, parts: Sequence["NamedMatrix"]) -> "NamedMatrix":
        """Return the matrices one below another, with only the names that are used."""
        vocabulary = Vocabulary()
        matrices = [as_matrix(part.entries(vocabulary), vocabulary) for part in parts]
        return cls(list(vocabulary.numbers), Matrix.join(matrices))

    def entries(self, vocabulary: Vocabulary) -> Entries:
        """Return the entries, with the vocabulary's numbers for their columns."""
        matrix = self.matrix
        numbers = np.full(len(self.names), -1, np.int64)
        used = np.flatnonzero(np.bincount(matrix.columns, minlength=len(self.names)))
        numbers[used] = vocabulary.numbers_of(map(self.names.__getitem__, used.tolist()))
        return Entries(len(matrix), matrix.rows, numbers[matrix.columns], matrix.values)


class FeaturePart(NamedTuple):
    """This holds some named features of a batch, as a list of entries."""

    names: list[bytes]
    rows: Ints
    columns: Ints
    values: Floats
    is_dense: bool = False  # it has one entry for each row, in order, which may be 0

    @classmethod
    def numbers(cls, name: bytes, values: Array) -> "FeaturePart":
        """Return one numeric feature, with a value for each row."""
        rows = np.arange(len(values))
        columns = np.zeros(len(values), np.int32)
        return cls([name], rows, columns, values.astype(np.float64), is_dense=True)

    @classmethod
    def indicators(cls, names: list[bytes], codes: Ints) -> "FeaturePart":
        """Return features of which each row has the one at its code, or none if that is -1."""
        values = (codes >= 0).astype(np.float64)
        return cls(names, np.arange(len(codes)), np.maximum(codes, 0), values, is_dense=True)

    def take(self, rows: Ints) -> "FeaturePart":
        """Return some of the rows of a dense part."""
        assert self.is_dense
        columns = self.columns.take(rows)
        values = self.values.take(rows)
        return FeaturePart(self.names, np.arange(len(rows)), columns, values, is_dense=True)

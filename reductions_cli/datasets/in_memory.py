"""These datasets are held by Python: a numpy or scipy matrix, and one VW line."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.design_features import GROUP
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import FeaturePart, NamedMatrix
from reductions_cli.data.raw_rows import HeldRows
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import DataError
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.vw.lines import split_block
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.limits import Limits

_BATCH_ENTRIES = 1 << 20


class MatrixDataset(Dataset):
    """This is a matrix, whose columns are features named by their number."""

    def __init__(
        self,
        matrix: Any,
        labels: LabelArrays | None = None,
        groups: Ints | None = None,
        raw: HeldRows | None = None,
    ) -> None:
        """`matrix` is a 2-D array or a CSR matrix of finite numbers. `groups` are from 1.

        With `raw`, the learner gets those rows, and the matrix only tells them apart.
        """
        self._groups = groups
        self._raw = raw
        self.is_raw = raw is not None
        super().__init__("X", BadLines(), Limits(features=max(matrix.shape[1], Limits().features)))
        self._matrix = matrix
        self._labels = labels

    def batches(self, *, last: bool) -> Iterator[ArrayBatch]:
        """Yield the rows, with a bounded number of entries in each batch."""
        height = self._matrix.shape[0]
        step = max(1, _BATCH_ENTRIES * height // max(1, self._matrix.size))
        for first in range(0, height, step):
            rows = range(first, min(first + step, height))
            make_raw = None if self._raw is None else partial(self._raw.take, np.asarray(rows))
            features = LazyFeatures(len(rows), partial(self._named, rows), make_raw)
            batch = ArrayBatch.of_features(self.name, range(first + 1, rows.stop + 1), features)
            if self._labels is not None:
                batch = replace(batch, labels=self._labels.take(np.asarray(rows)))
            yield batch

    def _named(self, rows: range) -> NamedMatrix:
        part = self._matrix[rows.start : rows.stop]
        if isinstance(part, np.ndarray):
            filled = part != 0
            lengths = filled.sum(axis=1)
            columns = np.nonzero(filled)[1]
            values = part[filled]
        else:
            lengths = np.diff(part.indptr)
            columns = part.indices
            values = part.data
        used, columns = (
            np.unique(columns, return_inverse=True)
            if part.shape[1] > len(columns)
            else (np.arange(part.shape[1]), columns)
        )
        digits = len(str(part.shape[1]))  # so that the names sort as the columns do
        names = [b"f|%0*d" % (digits, column) for column in used.tolist()]
        matrix = Matrix.from_lengths(lengths, columns, values.astype(np.float64))
        if self._groups is None:
            return NamedMatrix(names, matrix)
        features = FeaturePart(names, matrix.rows, matrix.columns, matrix.values)
        groups = FeaturePart.numbers(GROUP, self._groups[rows.start : rows.stop])
        return NamedMatrix.of(len(rows), [features, groups])


class OneLine(Dataset):
    """This is the VW line that `predict_one` was given."""

    def __init__(self, line: str, limits: Limits) -> None:
        super().__init__("<line>", BadLines(), limits)
        self._block = Block(self.name, 1, as_bytes(line.rstrip("\r\n")) + b"\n")
        if len(self._block.lines()) > 1 or not self._block.text.strip():
            raise DataError("give one VW line, or for several examples use `predict`.")

    def batches(self, *, last: bool) -> Iterator[TextBatch]:
        """Yield its one batch."""
        yield split_block(self._block, self.bad_lines)

"""Datasets that Python holds: a numpy or scipy matrix, and one VW line."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from reductions_cli.data.classes import as_bytes
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.spans import taken
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import DataError
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.vw.fast_features import read_entries
from reductions_cli.formats.vw.lines import Block, split_block
from reductions_cli.limits import Limits

_BATCH_ENTRIES = 1 << 20


class MatrixDataset(Dataset):
    """The rows of a matrix, whose columns are features named by their number."""

    def __init__(self, matrix: Any, labels: LabelArrays | None = None) -> None:
        """`matrix` is a 2-D array or a CSR matrix, of finite numbers."""
        super().__init__("X", False, Limits(features=max(matrix.shape[1], Limits().features)))
        self._matrix = matrix
        self._labels = labels

    def batches(self, *, last: bool) -> Iterator[Batch]:
        height = self._matrix.shape[0]
        step = max(1, _BATCH_ENTRIES * height // max(1, self._matrix.size))
        for first in range(0, height, step):
            rows = range(first, min(first + step, height))
            blank: Sequence[bytes] = [b""] * len(rows)
            labels = blank if self._labels is None else taken(self._labels, rows)
            features = LazyFeatures(len(rows), partial(self._named, rows))
            yield Batch(self.name, range(first + 1, rows.stop + 1), labels, blank, features)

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
        return NamedMatrix(names, Matrix.from_lengths(lengths, columns, values.astype(np.float64)))

    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        assert isinstance(features, LazyFeatures)
        yield features.entries(vocabulary)


class OneLine(Dataset):
    def __init__(self, line: str, limits: Limits) -> None:
        super().__init__("<line>", False, limits)
        self._block = Block(self.name, 1, as_bytes(line.rstrip("\r\n")) + b"\n")
        if len(self._block.lines()) > 1 or not self._block.text.strip():
            raise DataError("give one VW line, or for several examples use `predict`.")

    def batches(self, *, last: bool) -> Iterator[Batch]:
        yield split_block(self._block, self)

    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        return read_entries(features, vocabulary, reject)

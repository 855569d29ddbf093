"""This module holds the table in memory, and picks the columns that trees may split on."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.duplicates import Repeats, find_repeats
from reductions_cli.data.feature_kinds import vector_blocks
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import FeatureTable
from reductions_cli.learners.builtin.constants import TABLE
from reductions_cli.learners.builtin.soft_examples import SoftExamples
from reductions_cli.learners.builtin.target_statistics import find_categories
from reductions_cli.system.startup import without_optional_imports

if TYPE_CHECKING:
    from lightgbm import Dataset


class MemoryTable:
    """This is a dense array if the table is narrow, and a sparse matrix if not."""

    def __init__(self, table: FeatureTable, settings: dict[str, Any]) -> None:
        width = len(table.names)
        if width <= TABLE.widest_dense:
            self.values: Any = np.zeros((table.height, width), np.float32)
            first = 0
            for block in table.blocks():
                self.values[block.rows + first, block.columns] = block.values
                first += len(block)
        else:
            from scipy.sparse import csr_matrix

            whole = Matrix.join(
                [replace(b, values=b.values.astype(np.float32)) for b in table.blocks()]
            )
            parts = whole.values, whole.columns, whole.starts
            self.values = csr_matrix(parts, shape=(table.height, width))
        self.is_sparse = width > TABLE.widest_dense
        self.design = table.design
        self.words = table.words
        self._table = table
        self._settings = settings
        self._shared: Binned | None = None
        self._lock = threading.Lock()

    def take(self, rows: Ints) -> Any:
        """Return some ascending rows, with no copy if they are all."""
        return self.values if len(rows) == self.values.shape[0] else self.values[rows]

    def repeats(self) -> Repeats | None:
        """Return the rows that have the same features, which are found once for all threads."""
        with self._lock:
            return self._repeats

    @cached_property
    def _repeats(self) -> Repeats | None:
        return find_repeats(self._table.blocks)

    def categories(self) -> Ints | None:
        """Return what `find_categories` gives, which is found once for all threads."""
        with self._lock:
            return self._categories

    @cached_property
    def _categories(self) -> Ints | None:
        return find_categories(self._table.names, self.values)

    @cached_property
    def places(self) -> Bools:
        """Return the columns that are components of a vector."""
        return vector_blocks(self._table.names) >= 0

    @cached_property
    def is_text(self) -> bool:
        """Return whether it has many rare features that are neither indicators nor centred.

        Vectors may stand beside them.
        """
        if not self.is_sparse or self._rare.sum() <= 3 * TABLE.most_rare:
            return False
        values = self.values.data
        values = values[~self.places[self.values.indices]] if self.places.any() else values
        return bool(values.min() >= 0 and (values != 1).mean() > 0.5)

    @cached_property
    def _counts(self) -> Ints:
        """Return the rows that have each feature, or 0 for n-grams and vectors' components."""
        counts = np.bincount(self.values.indices, minlength=self.values.shape[1])
        return np.where(self._table.character_ngrams | self.places, 0, counts)

    @cached_property
    def common(self) -> Bools:
        """Return the features that many rows have."""
        return np.asarray(self._counts >= TABLE.rare * self.values.shape[0])

    @cached_property
    def _rare(self) -> Bools:
        """Return the features that few rows have, but enough for a leaf."""
        return (self._counts >= min(4, max(1, self.values.shape[0] // 20))) & ~self.common

    @property
    def has_many_weak(self) -> bool:
        """Return whether it has many rare features or any vectors, which say little singly."""
        return self.is_sparse and bool(self._rare.sum() > TABLE.most_rare or self.places.any())

    def binned(self, sample: SoftExamples, training: Bools, derived: Floats | None) -> Binned:
        """Return the features for trees.

        Trees visit every feature, so of very many they get those that best fit the label, and
        then any `derived` columns. Any other table is binned once, for all subproblems.
        """
        columns = None
        if self.is_sparse:
            common = self.common
            rare = self._rare
            columns = common | rare
            most_common = max(TABLE.most_common, self.values.shape[0])
            if self.has_many_weak or common.sum() > most_common:
                values = self.take(sample.rows)
                scores = _correlations(values, sample.labels, sample.weights * training)
                columns = _best(scores, common, most_common)
                most_rare = TABLE.most_rare if derived is None else TABLE.most_rare_beside_score
                columns |= _best(scores, rare, most_rare)
                if not self.is_text:  # beside its own words, a vector is left to the linear model
                    columns |= _best(scores, self.places, TABLE.most_places)
                return Binned(values, sample.rows, columns, self._settings, derived)
        with self._lock:
            if self._shared is None:
                self._shared = Binned(self.values, None, columns, self._settings)
            return self._shared


def _best(scores: Floats, among: Bools, most: int) -> Bools:
    if among.sum() <= most:
        return among.copy()
    best = np.zeros(len(among), bool)
    best[np.argpartition(-scores * among, most)[:most]] = True
    return best


def with_columns(values: Any, columns: Floats) -> Any:
    """Return a sparse matrix with more columns."""
    from scipy.sparse import csr_matrix, hstack

    return hstack([values, csr_matrix(columns, dtype=np.float32)], "csr")


def _correlations(values: Any, labels: Floats, weights: Floats) -> Floats:
    """Return squared correlations up to a factor. A feature of one or two rows is shrunk."""
    residuals = weights * (labels - np.average(labels, weights=weights))
    signs = np.sign(values.data, dtype=np.float64)  # or scipy would copy them for each product
    present = type(values)((signs, values.indices, values.indptr), values.shape)
    sums = present.T @ residuals
    np.abs(present.data, out=present.data)
    scores: Floats = sums**2 / (present.T @ weights + 2)
    return scores


class Binned:
    """These are some `rows` and `columns` of a table in LightGBM's bins. None stands for all."""

    def __init__(
        self,
        values: Any,
        rows: Ints | None,
        columns: Bools | None,
        settings: dict[str, Any],
        derived: Floats | None = None,
    ) -> None:
        self._rows = rows
        self.columns = columns
        self._lock = threading.Lock()
        self._values = values if columns is None else values[:, np.flatnonzero(columns)]
        if derived is not None:
            self._values = with_columns(self._values, derived)
        self.width: int = self._values.shape[1]
        self.can_split = False  # LightGBM fails on a table in which no feature has two bins
        if columns is None:  # enough to place dense features' bins, in a quarter of the memory
            settings = settings | {"bin_construct_sample_cnt": 50_000}
        if self.width:
            self._bins = lightgbm_module().Dataset(self._values, params=settings).construct()
            self.can_split = any(self._bins.feature_num_bin(n) > 1 for n in range(self.width))

    def _indexes(self, rows: Ints) -> Ints:
        return rows if self._rows is None else np.searchsorted(self._rows, rows)

    def values(self, rows: Ints) -> Any:
        """Return the features of some rows."""
        return self._values[self._indexes(rows)]

    def column(self, number: int) -> Floats:
        """Return the values that a column has, in no order. A sparse one's zeros come once."""
        if isinstance(self._values, np.ndarray):
            return self._values[:, number]
        entries = slice(*self._by_column.indptr[number : number + 2])
        values: Floats = self._by_column.data[entries]
        return values if len(values) == self._values.shape[0] else np.append(values, 0)

    @cached_property
    def _by_column(self) -> Any:
        return self._values.tocsc()

    def subset(self, sample: SoftExamples, which: Bools) -> Dataset:
        """Return some of a sample's rows, with their labels, as LightGBM's dataset."""
        indexes: Any = self._indexes(sample.rows[which]).astype(np.int32)
        with self._lock:
            subset: Dataset = self._bins.subset([])
            subset.used_indices = indexes  # `subset` would make a Python object of each
            subset.construct()
        return subset.set_label(sample.labels[which]).set_weight(sample.weights[which])


@cache
def lightgbm_module() -> Any:
    """Import LightGBM, or raise LearnerError with the remedy."""
    try:
        with without_optional_imports():
            import lightgbm
    except OSError as error:
        raise LearnerError(
            f"LightGBM cannot be loaded ({error}). It needs the OpenMP library: "
            "apt-get install libgomp1, or brew install libomp."
        ) from error
    return lightgbm

"""The first pass draws a random sample of the rows. Evenly spaced ones could follow a cycle."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.features.column_values import read_distinct, read_values, read_vectors
from reductions_cli.features.columns import Column, as_numpy
from reductions_cli.features.dates import DAY
from reductions_cli.features.schema import TEXT_TYPES, Schema
from reductions_cli.formats.table_files.table import RowBatch
from reductions_cli.randomness import uniform
from reductions_cli.tables.layout import FileLayout

_SAMPLED_ROWS = 10_000
_SAMPLED_CELLS = 1 << 19
_WHOLE_VECTORS = 1_000  # rows whose vectors are kept with all their places
_LONGEST_CELL = 1_000  # characters that are kept of a sampled cell
_NOT_SAMPLED = ("tag", "ignore", "cost", "weight", "propensity")


class FileSample:
    """This keeps the rows whose random numbers are below a share, which halves as they grow."""

    def __init__(self, layout: FileLayout) -> None:
        self.layout = layout
        types = layout.schema.columns.types
        self.names = [name for name in layout.places if types[name] not in _NOT_SAMPLED]
        self._most = min(_SAMPLED_ROWS, max(500, _SAMPLED_CELLS // max(1, len(self.names))))
        self._share = 1.0
        self.rows = 0
        self._parts: list[tuple[Floats, RowBatch]] = []  # with each row's random number
        self.vectors: dict[str, tuple[Floats, Column]] = {}  # the same, but not cut short

    def add(self, rows: RowBatch) -> None:
        """Count a batch, and keep some of its rows."""
        self.rows += len(rows)
        if not self.layout.schema.columns.featurize:
            return
        columns = [rows.columns[self.layout.places[name]] for name in self.names]
        draws = uniform(np.arange(self.rows - len(rows), self.rows))
        self._keep(draws, RowBatch(rows.lines, columns))
        for name, column in zip(self.names, columns, strict=True):
            if column.kind == "numbers" or self.layout.schema.columns.types[name] == "vector":
                self._keep_vectors(name, draws, column)
        while sum(len(draws) for draws, _ in self._parts) > self._most:
            parts = self._parts
            self._parts = []
            self._share /= 2
            for part in parts:
                self._keep(*part)

    def _keep(self, draws: Floats, rows: RowBatch) -> None:
        if len(chosen := np.flatnonzero(draws < self._share)):
            lines = [rows.lines[row] for row in chosen.tolist()]
            columns = (each if self._share == 1 else each.take(chosen) for each in rows.columns)
            cut = [column.cut_short(_LONGEST_CELL) for column in columns]
            self._parts.append((draws[chosen], RowBatch(lines, cut)))

    def _keep_vectors(self, name: str, draws: Floats, column: Column) -> None:
        if name in self.vectors:
            kept_draws, kept = self.vectors[name]
            is_full = len(kept_draws) >= _WHOLE_VECTORS
            chosen = np.flatnonzero(draws < (kept_draws[-1] if is_full else 1))
            if not len(chosen):
                return
            draws = np.concatenate([kept_draws, draws[chosen]])
            column = Column.join([kept, column.take(chosen)])
        if len(lowest := np.argsort(draws)[:_WHOLE_VECTORS]):
            self.vectors[name] = draws[lowest], column.take(lowest)

    def with_schema(self, schema: Schema) -> "FileSample":
        """Return the same rows, to be read by another schema."""
        other = copy.copy(self)
        other.layout = replace(self.layout, schema=schema)
        return other

    @property
    def lines(self) -> list[int]:
        """Return the line number of each sampled row."""
        return [line for _, rows in self._parts for line in rows.lines]

    @cached_property
    def cells(self) -> dict[str, Column]:
        """Return the sampled cells by column. All rows must have been added."""
        return {
            name: Column.join([rows.columns[at] for _, rows in self._parts])
            for at, name in enumerate(self.names)
        }


@dataclass(frozen=True)
class TableSample:
    """This is the sample of all files. It has rows only if the schema says `featurize`."""

    schema: Schema
    files: list[FileSample]
    _numbers: dict[str, Floats] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        """Return the number of rows in the whole table."""
        return sum(file.rows for file in self.files)

    @property
    def layouts(self) -> list[FileLayout]:
        """Return each file's layout."""
        return [file.layout for file in self.files]

    def with_schema(self, schema: Schema) -> "TableSample":
        """Return the same rows, to be read by a schema that knows more about them."""
        return TableSample(schema, [file.with_schema(schema) for file in self.files], self._numbers)

    def has(self, name: str) -> bool:
        """Return whether every file has this column."""
        return all(name in file.names for file in self.files)

    def cells(self, name: str) -> Column:
        """Return a column's sampled cells."""
        return Column.join([file.cells[name] for file in self.files])

    def numbers(self, name: str) -> Floats:
        """Return a column of numbers, dates or durations, with NaN for a missing value."""
        if name not in self._numbers:
            parts = [read_values(name, file.cells[name], file.layout, {}) for file in self.files]
            self._numbers[name] = np.concatenate(parts)
        return self._numbers[name]

    def unit(self, name: str) -> float:
        """Return what a column's round numbers count."""
        return DAY if self.schema.columns.types[name] == "date" else 1

    def values(self, name: str) -> list[str | None]:
        """Return a column's categories as the model tells them apart, with None if missing."""
        values: list[str | None] = []
        for file in self.files:
            found, codes = read_distinct(file.cells[name], partial(file.layout.category, name), {})
            values += map(found.__getitem__, codes.tolist())
        return values

    def vectors(self, name: str) -> Floats:
        """Return some of a column's vectors, without its missing values."""
        parts: list[Floats] = [np.zeros((0, self.schema.columns.vector_lengths[name]))]
        for file in self.files:
            if name in file.vectors:
                parts.append(read_vectors(name, file.vectors[name][1], file.layout, {}))
        vectors: Floats = np.concatenate([part[~np.isnan(part[:, 0])] for part in parts])
        return vectors

    def is_missing(self, name: str) -> Bools:
        """Return which of a column's sampled cells are missing values."""
        if self.schema.columns.types[name] not in (*TEXT_TYPES, "vector"):
            return np.isnan(self.numbers(name))
        is_missing = []
        for file in self.files:
            if (cells := file.cells[name]).kind == "numbers":
                is_missing.append(as_numpy(cells.array.value_lengths()) == 0)
            else:
                found, codes = read_distinct(cells, file.layout.blanks.among_text, {})
                is_missing.append(np.array(found, bool)[codes])
        return np.concatenate(is_missing)

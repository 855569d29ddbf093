"""A random sample of the rows, drawn in the first pass. Evenly spaced ones could follow a cycle."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.features.columns import PackedColumn, take_cells
from reductions_cli.features.schema import TEXT_TYPES, Schema
from reductions_cli.io.tables.encoding.parsing import read_values
from reductions_cli.io.tables.plan import Plan
from reductions_cli.io.tables.table import Rows
from reductions_cli.randomness import uniform

_SAMPLED_ROWS = 10_000
_SAMPLED_CELLS = 1 << 19
_LONGEST_CELL = 1_000  # characters that are kept of a sampled cell
_NOT_SAMPLED = ("tag", "ignore", "cost", "weight", "propensity")
_YEAR = 350 * 86_400  # seconds, or near enough


class FileSample:
    """One file's rows whose random numbers are below a share, which halves when they are many."""

    def __init__(self, plan: Plan) -> None:
        self.plan, types = plan, plan.schema.columns
        self._names = [name for name in plan.places if types[name] not in _NOT_SAMPLED]
        self._most = min(_SAMPLED_ROWS, max(500, _SAMPLED_CELLS // max(1, len(self._names))))
        self._share, self._seen = 1.0, 0
        self._parts: list[tuple[Floats, Rows]] = []  # with each row's random number

    def add(self, rows: Rows) -> None:
        draws = uniform(np.arange(self._seen, self._seen + len(rows)))
        self._seen += len(rows)
        columns = [rows.columns[self.plan.places[name]] for name in self._names]
        self._keep(draws, Rows(rows.lines, columns))
        while sum(len(draws) for draws, _ in self._parts) > self._most:
            parts, self._parts, self._share = self._parts, [], self._share / 2
            for part in parts:
                self._keep(*part)

    def _keep(self, draws: Floats, rows: Rows) -> None:
        if len(chosen := np.flatnonzero(draws < self._share)):
            lines = [rows.lines[row] for row in chosen.tolist()]
            columns = [_cut(take_cells(column, chosen)) for column in rows.columns]
            self._parts.append((draws[chosen], Rows(lines, columns)))

    @property
    def lines(self) -> list[int]:
        return [line for _, rows in self._parts for line in rows.lines]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """By column, once all rows are added."""
        return {
            name: [cell for _, rows in self._parts for cell in rows.columns[at]]
            for at, name in enumerate(self._names)
        }


def _cut(cells: Sequence[str]) -> Sequence[str]:
    if isinstance(cells, PackedColumn) and np.diff(cells.bounds).max() <= _LONGEST_CELL:
        return cells
    return [cell[:_LONGEST_CELL] for cell in cells]


@dataclass(frozen=True)
class Sample:
    """The sampled columns, over all files. It has rows only if the schema says `featurize`."""

    schema: Schema
    files: list[FileSample]

    def has(self, name: str) -> bool:
        return all(name in file.cells for file in self.files)

    def cells(self, name: str) -> list[str]:
        return [cell for file in self.files for cell in file.cells[name]]

    def numbers(self, name: str) -> Floats:
        """Of a column of numbers or dates. NaN for a gap."""
        return np.concatenate([read_values(name, f.cells[name], f.plan, {}) for f in self.files])

    def values(self, name: str) -> list[str | None]:
        """Of a column of text, as the model tells them apart. None for a gap."""
        values: list[str | None] = []
        for file in self.files:
            values += map(cache(partial(file.plan.category, name)), file.cells[name])
        return values

    def gaps(self, name: str) -> Bools:
        is_text, gaps = self.schema.columns[name] in TEXT_TYPES, list[bool]()
        for file in self.files:
            cells, blanks = set(file.cells[name]), file.plan.blanks
            if not (is_text or blanks.numbers):
                cells = {cell for cell in cells if not cell[-1:].isdecimal()}
            blank = set(filter(blanks.among_text if is_text else blanks.among_numbers, cells))
            gaps += map(blank.__contains__, file.cells[name])
        return np.array(gaps, bool)

    def measure(self, names: Sequence[str]) -> None:
        """Give the schema the medians that fill gaps, and the dates too close for seasons."""
        for name, values in zip(names, map(self.numbers, names), strict=True):
            if len(known := np.sort(values[~np.isnan(values)])):
                self.schema.fills[name] = float(known[len(known) // 2])
                if self.schema.columns[name] == "date" and known[-1] - known[0] < _YEAR:
                    self.schema.short_spans.append(name)

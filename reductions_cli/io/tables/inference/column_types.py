"""Telling categories, free text, dates and row identifiers apart, from a sample of the rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.io.tables.columns import PackedColumn, take_cells
from reductions_cli.io.tables.encoding.dates import is_date, possible_orders
from reductions_cli.io.tables.encoding.features import read_dates, read_numbers
from reductions_cli.io.tables.encoding.words import count_words
from reductions_cli.io.tables.schema import FEATURE_TYPES, Schema
from reductions_cli.io.tables.table import Plan, Rows
from reductions_cli.randomness import uniform

_SAMPLED_ROWS = 10_000
_SAMPLED_CELLS = 1 << 19
_LONGEST_CELL = 1_000  # characters that are kept of a sampled cell
_LONG_TEXT = 250  # characters on average, from which pieces of words add more time than accuracy
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uid|uuid|index|row))$|[a-z](?:Id|ID)$")
_YEAR = 350 * 86_400  # seconds, or near enough
_FEWEST_IDENTIFIERS = 20


class _Drawn(NamedTuple):
    """The sampled rows of one batch, each with its random number."""

    draws: Floats
    rows: Rows

    def below(self, share: float) -> "_Drawn":
        chosen = np.flatnonzero(self.draws < share)
        lines = [self.rows.lines[row] for row in chosen.tolist()]
        columns = [take_cells(column, chosen) for column in self.rows.columns]
        return _Drawn(self.draws[chosen], Rows(lines, columns))


class RowSample:
    """Random rows of some columns of one file. Evenly spaced ones could fall in with a cycle."""

    def __init__(self, file: str, places: Mapping[str, int]) -> None:
        self.file, self._places = file, places
        self._most = min(_SAMPLED_ROWS, max(500, _SAMPLED_CELLS // max(1, len(places))))
        self._share, self._seen, self._size = 1.0, 0, 0
        self._parts: list[_Drawn] = []

    def add(self, rows: Rows) -> None:
        if not self._places:
            return
        draws = uniform(np.arange(self._seen, self._seen + len(rows)))
        self._seen += len(rows)
        columns = [rows.columns[at] for at in self._places.values()]
        draws, drawn = _Drawn(draws, Rows(rows.lines, columns)).below(self._share)
        if len(drawn):
            self._parts.append(_Drawn(draws, Rows(drawn.lines, list(map(_cut, drawn.columns)))))
            self._size += len(drawn)
        while self._size > self._most:
            self._share /= 2
            parts = (part.below(self._share) for part in self._parts)
            self._parts = [part for part in parts if len(part.rows)]
            self._size = sum(len(part.rows) for part in self._parts)

    @cached_property
    def lines(self) -> list[int]:
        return [line for part in self._parts for line in part.rows.lines]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """By column, once all rows are added."""
        return {
            name: list(chain.from_iterable(part.rows.columns[at] for part in self._parts))
            for at, name in enumerate(self._places)
        }


def _cut(cells: Sequence[str]) -> Sequence[str]:
    if isinstance(cells, PackedColumn) and cells.spans.lengths.max() <= _LONGEST_CELL:
        return cells[:]  # without the arrays that measuring it made
    return [cell[:_LONGEST_CELL] for cell in cells]


Sampled = Sequence[tuple[RowSample, Plan]]  # for each file


def refine_types(schema: Schema, guessed: Sequence[str], files: Sampled) -> list[str]:
    """Settle the columns of text, and those that were `guessed` to be numbers.

    Returns the columns that are left out as identifiers.
    """
    identifiers, guesses = [], set(guessed)
    for name in schema.named("text", "number", "words"):
        kind = schema.columns[name]
        counts = Counter[str]()
        for sample, plan in files:
            counts.update(sample.cells[name])
            for blank in plan.blanks.words:
                del counts[blank]
        if kind == "text" or name in guesses:
            if name in guesses and _are_dates(counts, kind):
                kind = "date"
            elif kind == "text":
                kind = "words" if _is_free_text(counts) else "category"
            if name in guesses and name != schema.time and _are_identifiers(name, counts, kind):
                identifiers.append(name)
        if kind == "words" and sum(map(len, counts)) > _LONG_TEXT * len(counts):
            schema.long_texts.append(name)
        schema.columns[name] = kind
    if schema.time and schema.time in schema.named("group"):
        raise UsageError(
            f"{show(schema.time)} is given to --group and --time. Pick one: with --time, rows of "
            "the same time already stay together."
        )
    if schema.time and schema.columns[schema.time] not in ("date", "number"):
        raise UsageError(
            f"--time is {show(schema.time)}, which is not a feature that holds dates or numbers. "
            f"Write them as 2024-01-31, or give --date {show(schema.time)} to find a bad one."
        )
    if len(identifiers) == len(schema.named(*FEATURE_TYPES)):  # there is nothing else to learn from
        if identifiers:
            log.warn(
                f"the only features look like row identifiers: {listing(identifiers)}. "
                "They may say nothing of new rows."
            )
        schema.columns |= {
            name: "words" for name in identifiers if schema.columns[name] != "number"
        }
        return []
    schema.columns |= dict.fromkeys(identifiers, "ignore")
    return identifiers


def _are_dates(counts: Counter[str], kind: str) -> bool:
    """A few other cells among dates will be errors. Numbers must all be dates, as 20240131 is."""
    cells = list(counts)[:: 1 + len(counts) // 200]
    if kind == "number":
        return len(cells) > 1 and all(map(is_date, cells))
    return bool(cells) and sum(counts[cell] for cell in cells if is_date(cell)) >= 0.9 * sum(
        map(counts.__getitem__, cells)
    )


def _is_free_text(counts: Counter[str]) -> bool:
    words = sum(map(count_words, counts)) / max(1, len(counts))
    varied = len(counts) > 0.3 * counts.total() or (len(counts) > 50 and words >= 3)
    return (words >= 1.5 and varied) or words >= 6


def _are_identifiers(name: str, counts: Counter[str], kind: str) -> bool:
    size = counts.total()
    if size < _FEWEST_IDENTIFIERS or len(counts) < 0.98 * size:
        return False
    if kind != "number":
        return kind == "category"
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 40 for cell in counts):
        return False
    # Whole numbers that measured something would have met by chance.
    numbers = list(map(int, counts))
    expected_repeats = size**2 / 2 / (max(numbers) - min(numbers) + 1)
    return bool(_ID_NAME.search(name)) or expected_repeats > 10 + 5 * (size - len(counts))


def date_orders(schema: Schema, sample: RowSample, given: str | None) -> dict[str, str]:
    """Whether each column's day comes first: by its own cells, the file's or the schema's."""
    shown: dict[str, dict[str, str]] = defaultdict(dict)  # by column, a cell for each order
    ambiguous: dict[str, str] = {}
    for name in schema.named("date"):
        for cell in dict.fromkeys(sample.cells[name]):
            if (orders := possible_orders(cell)) and len(orders) == 1:
                shown[name].setdefault(min(orders), cell)
            elif orders:
                ambiguous.setdefault(name, cell)

    def at(name: str, cell: str) -> str:
        line = sample.lines[sample.cells[name].index(cell)]
        return f"{sample.file}:{line}: column {show(name)} holds {show(cell)}"

    of_file, found = {order for cells in shown.values() for order in cells}, {}
    for name in [*shown, *ambiguous]:
        if len(own := shown.get(name, {})) > 1 and not given:
            raise DataError(
                f"{at(name, own['mdy'])}, which starts with its month, but {show(own['dmy'])} "
                "starts with its day. Write the dates alike."
            )
        order = given or next(iter(own), None) or (min(of_file) if len(of_file) == 1 else None)
        if not (order := order or schema.date_orders.get(name)):
            raise DataError(
                f"{at(name, ambiguous[name])}, and no date there shows whether the day or the "
                "month is first. Give --date-order dmy or --date-order mdy."
            )
        found[name] = order
    return found


def measure_columns(schema: Schema, files: Sampled, names: Sequence[str]) -> None:
    """Give the schema the medians that fill gaps, and the dates that are too close for seasons."""
    for name in names:
        read = read_dates if schema.columns[name] == "date" else read_numbers
        values = np.concatenate(
            [read(name, sample.cells[name], plan, {}) for sample, plan in files]
        )
        if len(known := np.sort(values[~np.isnan(values)])):
            schema.fills[name] = float(known[len(known) // 2])
            if read is read_dates and known[-1] - known[0] < _YEAR:
                schema.short_spans.append(name)

"""Parsing a column of a batch: each different cell once, with a fault for each bad row."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.spans import Spans
from reductions_cli.errors import BadLine, show
from reductions_cli.features.cells import all_match
from reductions_cli.features.columns import PackedColumn, distinct_cells, take_cells
from reductions_cli.features.dates import ORDERS, possible_orders, read_time
from reductions_cli.features.iso_dates import iso_times
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.tables.plan import Plan
from reductions_cli.io.tables.table import Rows

Faults = dict[int, BadLine]  # by the row's index in its batch
_PLAIN_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]+)?"
_SERIAL_DATE = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")


def read_distinct(
    cells: Sequence[Any],
    read: Callable[[Any], Any],
    faults: Faults,
    rows: Ints | None = None,
    failed: Any = "",
) -> tuple[list[Any], Ints]:
    """The values of the different cells, and each cell's index among them.

    A bad cell gives `failed`. With `rows`, only those cells are read.
    """
    different, codes = distinct_cells(cells if rows is None else take_cells(cells, rows))
    values, bad = [], {}
    for code, cell in enumerate(different):
        try:
            values.append(read(cell))
        except BadLine as fault:
            values.append(failed)
            bad[code] = fault.with_traceback(None)
    for index in np.flatnonzero(np.isin(codes, list(bad))).tolist() if bad else ():
        faults.setdefault(index if rows is None else int(rows[index]), bad[codes[index]])
    return values, codes


def map_cells(cells: Sequence[Any], read: Callable[[Any], str], faults: Faults) -> list[str]:
    """Each cell's text, which is empty for a bad one."""
    values, codes = read_distinct(cells, read, faults)
    return list(np.array(values, object)[codes].tolist())


def _with_rest(
    values: Floats, rest: Bools, cells: Sequence[str], read: Callable[[str], Any], faults: Faults
) -> Floats:
    """Complete the values that were read in bulk, cell by cell."""
    if len(rows := np.flatnonzero(rest)):
        found, codes = read_distinct(cells, read, faults, rows, None)
        values[rows] = np.array(found, np.float64)[codes]
    return values


def read_values(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    """A feature's numbers, or its dates as seconds since 1970. NaN for a gap."""
    if plan.schema.columns[name] == "date":
        return _read_dates(name, cells, plan, faults)
    return read_numbers(name, cells, plan, faults, plan.number_reader(name))


def read_numbers(
    name: str, cells: Sequence[str], plan: Plan, faults: Faults, read: Callable[[str], float | None]
) -> Floats:
    """Plain numbers in bulk, and the other cells by `read`."""
    mark = plan.marks[name]
    if isinstance(cells, PackedColumn):
        filled = cells.spans.lengths > 0
        only_digits = mark == "." and not cells.text.translate(None, b"-.0123456789")
        if only_digits and not plan.blanks.numbers and cells.spans.lengths.max() <= 30:
            with suppress(ValueError):  # as for 1.2.3
                return cells.floats(filled, mark)
        plain = cells.plain_numbers(mark, plan.blanks).plain
        return _with_rest(cells.floats(plain, mark), ~plain & filled, cells, read, faults)
    values, texts = np.full(len(cells), np.nan), list(filter(None, cells))
    if mark == "." and plan.blanks.words.isdisjoint(texts) and all_match(_PLAIN_NUMBER, texts):
        rows = slice(None) if len(texts) == len(cells) else np.fromiter(map(bool, cells), bool)
        values[rows] = np.array(texts, np.float64)
        return values
    return _with_rest(values, np.isnan(values), cells, read, faults)


def _read_dates(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    order = plan.date_orders.get(name)

    def read(cell: str) -> float | None:
        if plan.blanks.among_numbers(cell):
            return None
        if order is None and len(possible_orders(cell) or ()) > 1:
            problem = "whose day or month may be first. Give --date-order dmy or --date-order mdy"
        elif _SERIAL_DATE.fullmatch(cell):
            problem = "which looks like a spreadsheet's count of days. Format the column as dates"
        elif (seconds := read_time(cell, order or min(possible_orders(cell) or ORDERS))) is None:
            problem = "which is not a date like the others. Correct the cell"
            problem += plan.remedy("--category COLUMN if these are not dates")
        else:
            return seconds
        raise BadLine(f"column {show(name)} holds {show(cell)}, {problem}.")

    if isinstance(cells, PackedColumn):
        different, codes = cells.distinct()
        times = iso_times(different.spans)[codes]
    else:
        times = iso_times(Spans.of(list(map(as_bytes, cells))))
    for word in plan.blanks.numbers:  # such as 9999-12-31
        times[times == read_time(word, order)] = np.nan
    return _with_rest(times, np.isnan(times), cells, read, faults)


def sound_rows(rows: Rows, faults: Faults, file: str, dataset: Dataset) -> list[int]:
    """The indexes of the rows with no fault. The others are rejected."""
    for index in sorted(faults):
        dataset.reject(file, rows.lines[index], faults[index])
    return [index for index in range(len(rows)) if index not in faults]

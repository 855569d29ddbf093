"""This module reads a batch's column, in bulk or each different cell once, and notes bad rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.errors import BadLine
from reductions_cli.features.arrow_dates import bulk_times
from reductions_cli.features.cell_reader import CellReader, missing_in_vector
from reductions_cli.features.columns import NUMERIC, Column, as_numpy, distinct_cells
from reductions_cli.features.dates import read_time
from reductions_cli.limits import LARGEST

Faults = dict[int, BadLine]  # by the row's index in its batch


def read_distinct(
    cells: Sequence[Any],
    read: Callable[[Any], Any],
    faults: Faults,
    rows: Ints | None = None,
    failed: Any = "",
) -> tuple[list[Any], Ints]:
    """Return the values of the different cells, and each cell's index among them.

    A bad cell gives `failed`. If the cells are only some of a batch's, `rows` says which.
    """
    different, codes = distinct_cells(cells)
    values = []
    bad = {}
    for code, cell in enumerate(different):
        try:
            values.append(read(cell))
        except BadLine as fault:
            values.append(failed)
            bad[code] = fault.with_traceback(None)
    if bad:
        for index in np.flatnonzero(np.isin(codes, list(bad))).tolist():
            faults.setdefault(index if rows is None else int(rows[index]), bad[codes[index]])
    return values, codes


def _with_rest(
    values: Floats, rest: Bools, cells: Column, read: Callable[[str], Any], faults: Faults
) -> Floats:
    """Complete the values that were read in bulk, cell by cell."""
    if len(rows := np.flatnonzero(rest)):
        found, codes = read_distinct(cells.take(rows), read, faults, rows, None)
        values[rows] = np.array(found, np.float64)[codes]
    return values


def read_values(name: str, cells: Column, reader: CellReader, faults: Faults) -> Floats:
    """Return a feature's numbers, or its dates and durations in seconds. Missing ones are NaN."""
    read = reader.value_reader(name)
    if reader.schema.columns.types[name] != "date":
        return read_numbers(name, cells, reader, faults, read)
    times, zones = bulk_times(cells)
    for word in reader.blanks.numbers:  # such as 9999-12-31
        times[times == read_time(word, reader.date_orders.get(name))] = np.nan
    if name in reader.schema.profile.zones:
        for zone in np.unique(zones[~np.isnan(zones + times)]).tolist():
            times[zones == zone] += reader.clock_change(name, int(zone))
    return _with_rest(times, np.isnan(times), cells, read, faults)


def read_numbers(
    name: str,
    cells: Column,
    reader: CellReader,
    faults: Faults,
    read: Callable[[str], float | None],
) -> Floats:
    """Return stored and plain numbers in bulk, and the other cells by `read`."""
    mark = reader.marks[name]
    blanks = reader.blanks
    if cells.kind in NUMERIC:
        values = cells.stored_numbers()
        if blanks.numbers:
            values[cells.among(blanks.numbers)] = np.nan
        return _with_rest(values, np.abs(values) > LARGEST, cells, read, faults)
    filled = cells.spans.lengths > 0
    values = _plain_numbers(cells, filled, mark, reader)
    rest = np.isnan(values) & filled
    if reader.stored_schema and name not in reader.sure_marks:  # the other mark may fit better
        low, high = reader.bounds(name)
        rest |= (values < low) | (values > high)
    return _with_rest(values, rest, cells, read, faults)


def _plain_numbers(cells: Column, filled: Bools, mark: str, reader: CellReader) -> Floats:
    only_digits = mark == "." and not cells.text.translate(None, b"-.0123456789")
    if only_digits and not reader.blanks.numbers and cells.spans.lengths.max(initial=0) <= 30:
        with suppress(ValueError):  # as for 1.2.3
            return cells.floats(filled, mark)
    return cells.floats(cells.plain_numbers(mark, reader.blanks).plain, mark)


def read_vectors(name: str, cells: Column, reader: CellReader, faults: Faults) -> Floats:
    """Return a row of numbers for each cell. That of a missing value is all NaN."""
    length = reader.schema.columns.vector_lengths[name]
    vectors = np.full((len(cells), length), np.nan)
    if cells.kind != "numbers":
        found, codes = read_distinct(cells, lambda c: reader.vector(name, c), faults, failed=None)
        for row, code in enumerate(codes.tolist()):
            vectors[row] = found[code] or np.nan
        return vectors
    lengths = as_numpy(cells.array.value_lengths())
    for row in np.flatnonzero((lengths != length) & (lengths > 0)).tolist():
        try:
            reader.check_length(name, int(lengths[row]))
        except BadLine as fault:
            faults.setdefault(row, fault)
    rows = np.flatnonzero(lengths == length)
    vectors[rows] = as_numpy(cells.array.take(rows).flatten()).reshape(-1, length)
    for row in rows[~(np.abs(vectors[rows]) <= LARGEST).all(axis=1)].tolist():
        faults.setdefault(row, missing_in_vector(name))
        vectors[row] = np.nan
    return vectors

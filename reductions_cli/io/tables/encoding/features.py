"""A table's columns as named features."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.holdout import GROUP, TIME, group_number
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.errors import BadLine, show
from reductions_cli.io.tables.cells import (
    ANY_CASE,
    all_match,
    folded,
    number_in,
    number_remedy,
    tidy,
)
from reductions_cli.io.tables.columns import PackedColumn, distinct_cells, plain_cells, take_cells
from reductions_cli.io.tables.encoding.dates import (
    ORDERS,
    date_features,
    possible_orders,
    read_time,
)
from reductions_cli.io.tables.encoding.iso_dates import iso_times
from reductions_cli.io.tables.encoding.rows import Faults, read_distinct
from reductions_cli.io.tables.encoding.words import word_features
from reductions_cli.io.tables.escapes import escape
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Plan, Rows
from reductions_cli.text.spans import Spans

_PLAIN_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]+)?"
_SERIAL_DATE = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")
_WHOLE = re.compile(r"(-?[0-9]+)[.,]0")  # as a column of codes with gaps comes out of pandas


def table_features(
    rows: Rows, plan: Plan, schema: Schema, faults: Faults, folds: bool
) -> list[FeaturePart]:
    """If `folds`, with the features that carry each row's group and time."""
    parts: list[FeaturePart] = []
    texts: list[FeaturePart] = []  # last, as they have namespaces of their own
    for name in schema.features():
        kind, cells = schema.columns[name], rows.columns[plan.places[name]]
        prefix = as_bytes(escape(name))
        if kind == "words":
            cells = ["" if plan.blanks.among_text(cell) else cell for cell in cells]
            texts += word_features(prefix + b"=", cells, name not in schema.long_texts)
        elif kind in ("text", "category"):
            parts.append(_categories(name, cells, plan, schema))
        else:
            values = (read_dates if kind == "date" else read_numbers)(name, cells, plan, faults)
            gaps = np.isnan(values)
            if folds and name == schema.time:
                _reject_gaps(name, gaps, faults)
                texts.append(FeaturePart.numbers(TIME, np.where(gaps, 0, values)))
            values[gaps] = schema.fills.get(name, 0)
            if kind == "date":
                times, codes = np.unique(values, return_inverse=True)
                of_times = date_features(b"f|%s=" % prefix, times, name not in schema.short_spans)
                parts += (part.take(codes) for part in of_times)
            else:
                parts.append(FeaturePart.numbers(b"f|" + prefix, values))
            if schema.featurize and gaps.any():
                parts.append(FeaturePart.numbers(b"f|%s=missing" % prefix, gaps.astype(float)))
    for name in plan.places.keys() & schema.named("group") if folds else ():
        texts.append(FeaturePart.numbers(GROUP, group_numbers(name, rows, plan, faults)))
    return parts + texts


def read_numbers(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    """NaN for a gap."""
    mark, remedy = plan.marks.get(name, "."), number_remedy(plan.stored_schema)
    read = partial(number_in, column=name, mark=mark, blanks=plan.blanks, remedy=remedy)
    if isinstance(cells, PackedColumn):
        if mark == "." and not plan.blanks.numbers and _has_only_digits(cells.spans):
            with suppress(ValueError):  # as for 1.2.3
                return cells.floats(cells.spans.lengths > 0, mark)
        plain = plain_cells(cells, mark, plan.blanks).plain
        values = cells.floats(plain, mark)
        return _with_rest(values, ~plain & (cells.spans.lengths > 0), cells, read, faults)
    values, filled = np.full(len(cells), np.nan), list(filter(None, cells))
    if mark == "." and plan.blanks.words.isdisjoint(filled) and all_match(_PLAIN_NUMBER, filled):
        rows = slice(None) if len(filled) == len(cells) else np.fromiter(map(bool, cells), bool)
        values[rows] = np.array(filled, np.float64)
        return values
    return _with_rest(values, np.isnan(values), cells, read, faults)


def _has_only_digits(cells: Spans) -> bool:
    """With points and minus signs, and too few of them to be too large a number."""
    return not cells.text.translate(None, b"-.0123456789") and cells.lengths.max() <= 30


def _with_rest(
    values: Floats,
    rest: Bools,
    cells: Sequence[str],
    read: Callable[[str], float | None],
    faults: Faults,
) -> Floats:
    """Complete the values that were read in bulk, cell by cell."""
    if len(rows := np.flatnonzero(rest)):
        found, codes = read_distinct(take_cells(cells, rows), read, faults, None, rows)
        values[rows] = np.array(found, np.float64)[codes]
    return values


def read_dates(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    """Seconds since 1970, or NaN for a gap."""
    order = plan.date_orders.get(name)

    def read(cell: str) -> float | None:
        if plan.blanks.among_numbers(cell):
            return None
        if order is None and len(possible_orders(cell) or ()) > 1:
            problem = "whose day or month may be first. Give --date-order dmy or --date-order mdy"
        elif _SERIAL_DATE.fullmatch(cell):
            problem = "which looks like a spreadsheet's count of days. Format the column as dates"
        elif (seconds := read_time(cell, order or min(possible_orders(cell) or ORDERS))) is None:
            problem = (
                "which is not a date like the others. Correct the cell, or give --missing WORD if "
                "it means no value"
            ) + ("" if plan.stored_schema else ", or --category COLUMN if these are not dates")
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


def group_numbers(name: str, rows: Rows, plan: Plan, faults: Faults) -> Floats:
    cells, codes = distinct_cells(rows.columns[plan.places[name]])
    _reject_gaps(name, np.array([not cell.strip() for cell in cells])[codes], faults)
    return np.array([group_number(as_bytes(tidy(cell))) for cell in cells], np.float64)[codes]


def _reject_gaps(name: str, gaps: Bools, faults: Faults) -> None:
    for index in np.flatnonzero(gaps).tolist():
        fault = BadLine(f"column {show(name)} has no value, and every row needs one. Fill it in.")
        faults.setdefault(index, fault)


def category_value(cell: str, column: str, schema: Schema) -> str:
    """What follows `column=` in the name of a filled cell's feature."""
    text = tidy(cell)
    if schema.columns[column] == "category":
        whole = _WHOLE.fullmatch(text)
        text = whole[1] if whole else " ".join(text.split())
        text = text if schema.keep_case else folded(text) or text
    return text.lower() if text.lower() in ANY_CASE else escape(text)


def _categories(name: str, cells: Sequence[str], plan: Plan, schema: Schema) -> FeaturePart:
    def value(cell: str) -> str | None:
        if plan.blanks.among_text(cell):
            return "missing" if schema.featurize else None
        return category_value(cell, name, schema)

    distinct, codes = distinct_cells(cells)
    values, prefix = list(map(value, distinct)), f"f|{escape(name)}="
    known = np.array([each is not None for each in values])
    names = [as_bytes(prefix + (each or "")) for each in values]
    return FeaturePart.indicators(names, np.where(known[codes], codes, -1))

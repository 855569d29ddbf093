"""A table's columns as named features."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.holdout import GROUP, TIME, group_number
from reductions_cli.data.named_features import FeaturePart, NamedMatrix
from reductions_cli.errors import BadLine, show
from reductions_cli.io.tables.cells import ANY_CASE, NUMBER_REMEDY, all_match, number_in, tidy
from reductions_cli.io.tables.dates import ORDERS, date_features, possible_orders, read_time
from reductions_cli.io.tables.escapes import escape
from reductions_cli.io.tables.rows import Faults, map_cells
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Plan, Rows, distinct_cells
from reductions_cli.io.tables.words import word_features

_PLAIN_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]+)?"
_WHOLE = re.compile(r"(-?[0-9]+)[.,]0")  # as a column of codes with gaps comes out of pandas


def table_features(
    rows: Rows, plan: Plan, schema: Schema, faults: Faults, folds: bool
) -> NamedMatrix:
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
                parts += date_features(b"f|%s=" % prefix, values, name not in schema.short_spans)
            else:
                parts.append(FeaturePart.numbers(b"f|" + prefix, values))
            if schema.featurize and gaps.any():
                parts.append(FeaturePart.numbers(b"f|%s=missing" % prefix, gaps.astype(float)))
    for name in plan.places.keys() & schema.named("group") if folds else ():
        texts.append(FeaturePart.numbers(GROUP, group_numbers(name, rows, plan, faults)))
    return NamedMatrix.of(len(rows.lines), parts + texts)


def read_numbers(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    """NaN for a gap."""
    mark = plan.marks.get(name, ".")
    if mark == "." and plan.blanks.words.isdisjoint(cells) and all_match(_PLAIN_NUMBER, cells):
        return np.array(cells, np.float64)
    read = partial(number_in, column=name, mark=mark, blanks=plan.blanks, remedy=NUMBER_REMEDY)
    return np.array(map_cells(cells, read, faults, failed=None), np.float64)


def read_dates(name: str, cells: Sequence[str], plan: Plan, faults: Faults) -> Floats:
    """Seconds since 1970, or NaN for a gap."""
    order = plan.date_orders.get(name)

    def read(cell: str) -> float | None:
        if plan.blanks.among_numbers(cell):
            return None
        if order is None and len(possible_orders(cell) or ()) > 1:
            problem = "whose day or month may be first. Give --date-order dmy or --date-order mdy"
        elif (seconds := read_time(cell, order or min(possible_orders(cell) or ORDERS))) is None:
            problem = (
                "which is not a date like the others. Correct the cell, or give --missing WORD if "
                "it means no value, or --category COLUMN if these are not dates"
            )
        else:
            return seconds
        raise BadLine(f"column {show(name)} holds {show(cell)}, {problem}.")

    return np.array(map_cells(cells, read, faults, failed=None), np.float64)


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
        text = text if schema.keep_case else text.casefold()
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

"""A batch's columns as named features."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from reductions_cli.arrays import Bools
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.holdout import GROUP, TIME, group_number
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.errors import BadLine, show
from reductions_cli.features.cells import tidy
from reductions_cli.features.columns import distinct_cells
from reductions_cli.features.dates import date_features
from reductions_cli.features.escapes import escape
from reductions_cli.features.words import word_features
from reductions_cli.io.tables.encoding.parsing import Faults, read_distinct, read_values
from reductions_cli.io.tables.plan import Plan
from reductions_cli.io.tables.table import Rows


def table_features(rows: Rows, plan: Plan, faults: Faults, folds: bool) -> list[FeaturePart]:
    """If `folds`, with the features that carry each row's group and time."""
    schema = plan.schema
    parts: list[FeaturePart] = []
    texts: list[FeaturePart] = []  # last, as they have namespaces of their own
    for name in schema.features():
        kind, cells = schema.columns[name], rows.columns[plan.places[name]]
        prefix = as_bytes(escape(name))
        if kind == "words":
            cells = ["" if plan.blanks.among_text(cell) else cell for cell in cells]
            texts += word_features(prefix + b"=", cells, name not in schema.long_texts)
        elif kind in ("text", "category"):
            parts.append(_categories(name, cells, plan))
        else:
            values = read_values(name, cells, plan, faults)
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
    for name in plan.present("group") if folds else ():
        groups, of_row = distinct_cells(rows.columns[plan.places[name]])
        _reject_gaps(name, np.array([not cell.strip() for cell in groups])[of_row], faults)
        numbers = np.array([group_number(as_bytes(tidy(cell))) for cell in groups], np.float64)
        texts.append(FeaturePart.numbers(GROUP, numbers[of_row]))
    return parts + texts


def _reject_gaps(name: str, gaps: Bools, faults: Faults) -> None:
    for index in np.flatnonzero(gaps).tolist():
        fault = BadLine(f"column {show(name)} has no value, and every row needs one. Fill it in.")
        faults.setdefault(index, fault)


def _categories(name: str, cells: Sequence[str], plan: Plan) -> FeaturePart:
    """One-hot. Under version 1 of the schema, a gap has no feature."""
    values, codes = read_distinct(cells, partial(plan.category, name), {})
    prefix = f"f|{escape(name)}="
    names = [as_bytes(prefix + ("missing" if each is None else each)) for each in values]
    kept = np.array([plan.schema.featurize or each is not None for each in values])
    return FeaturePart.indicators(names, np.where(kept[codes], codes, -1))

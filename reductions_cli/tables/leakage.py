"""This module warns of target leakage: a column that alone nearly determines the label.

Each sampled row's label is predicted by that of its neighbour in the column's order. No row
predicts itself, so a column gains nothing from having many values.
"""

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.errors import listing, show
from reductions_cli.features.columns import distinct_cells
from reductions_cli.features.schema import TEXT_TYPES
from reductions_cli.randomness import scramble
from reductions_cli.tables.classes import positive_key
from reductions_cli.tables.sample import TableSample

# The share of a random neighbour's errors that is left. Honest columns often fit targets closely.
_LEFT_OF_CLASSES = 0.2
_LEFT_OF_TARGETS = 0.02
_FEWEST_ERRORS = 15  # that random neighbours must make, for their absence to mean anything


def warn_of_leaks(sample: TableSample) -> None:
    """Warn of each column that predicts the label too well to be known beforehand."""
    schema = sample.schema
    features = sample.schema.features()
    target = schema.column_of("label") or schema.column_of("amount")
    if target is None or not sample.has(target) or len(features) < 2:
        return
    if schema.columns.types[target] == "amount":
        targets = np.nan_to_num(sample.numbers(target))
        labels = [_Labels(targets, ordered=True), _Labels(1.0 * (targets > 0))]
    elif schema.labels.form == "amount":
        labels = [_Labels(sample.numbers(target), ordered=True)]
    elif schema.labels.positive is not None:
        positive = positive_key(schema)
        labels = [_Labels(_codes([key and str(key == positive) for key in sample.values(target)]))]
    else:
        labels = [_Labels(_codes(sample.values(target)))]
    rows = _independent_rows(sample, labels[0].values)
    leaks = []
    for name in (name for name in features if schema.columns.types[name] != "vector"):
        is_text = schema.columns.types[name] in TEXT_TYPES
        if schema.columns.types[name] == "words":
            values = np.where(sample.is_missing(name), np.nan, _codes(list(sample.cells(name))))
        else:
            values = _codes(sample.values(name)) if is_text else sample.numbers(name)
        is_missing = np.isnan(values)
        if is_missing.any() and any(each.follow(is_missing, rows) for each in labels):
            leaks.append(f"{show(name)} (by where it is empty)")
        elif any(each.follow(values, rows) for each in labels):
            leaks.append(show(name))
    if leaks:
        log.warn(
            f"{show(target)} is almost determined by column {listing(leaks)}, which may be target "
            "leakage. If that is known only afterwards, the model will fail on new rows: leave it "
            "out with --ignore."
        )


class _Labels:
    def __init__(self, values: Floats, ordered: bool = False) -> None:
        """Regression targets are `ordered`, and are compared by rank so that no outlier decides."""
        _, self._codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        self.values = values
        self._ordered = ordered
        self._ranks = (sizes.cumsum() - sizes / 2)[self._codes]

    def follow(self, column: Array, rows: Ints) -> bool:
        if len(rows) < _FEWEST_ERRORS:
            return False
        rows = rows[np.argsort(column[rows], kind="stable")]
        shares = np.bincount(self._codes[rows]) / len(rows)
        by_chance = (1 - shares @ shares) * len(rows)
        if by_chance < _FEWEST_ERRORS:
            return False
        if self._ordered:
            ranks = self._ranks[rows]
            return bool((np.diff(ranks) ** 2).mean() < _LEFT_OF_TARGETS * 2 * ranks.var())
        return bool(np.count_nonzero(np.diff(self._codes[rows])) < _LEFT_OF_CLASSES * by_chance)


def _codes(values: list[str | None]) -> Floats:
    """Return numbers in a random order, as the file's may follow the label.

    Missing ones are NaN.
    """
    distinct, codes = distinct_cells(values)
    numbers = scramble(np.arange(len(distinct))).astype(np.float64)
    numbers[[value is None for value in distinct]] = np.nan
    return numbers[codes]


def _independent_rows(sample: TableSample, labels: Floats) -> Ints:
    """Return the labelled rows, shuffled, with one of each group."""
    rows = np.flatnonzero(~np.isnan(labels))
    rows = rows[np.argsort(scramble(1, rows)[: len(rows)])]
    for name in filter(sample.has, sample.schema.named("group")):
        groups = distinct_cells(sample.cells(name))[1]
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    return rows

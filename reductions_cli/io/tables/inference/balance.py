"""Checking an experiment before training: its arms' sizes, and the balance of its columns."""

import math

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.features.columns import distinct_cells
from reductions_cli.features.schema import ORDERED_TYPES
from reductions_cli.io.tables.inference.arms import arm_propensities, refuse_continuous
from reductions_cli.io.tables.inference.sample import TableSample

_FEWEST_ROWS = 20  # in an arm, so that each fold has a few
_BINS = 8  # of a column of numbers
_FEWEST_EXPECTED = 5  # in a cell, for the chi-squared test to hold
_FALSE_ALARMS = 0.001  # of random trials, over all their columns


def check_experiment(sample: TableSample, file: str, estimates_propensities: bool) -> None:
    schema, rows = sample.schema, sample.files[0].layout.arm_rows
    (treatment,) = schema.named("label")
    if len(rows) < 2:
        found = f"only the arm {show(min(rows))}" if rows else "no arm"
        raise DataError(
            f"{file}: column {show(treatment)} has {found}, so there is nothing to compare. "
            "Give the rows of every arm."
        )
    if few := [f"{show(a)} ({count(n, 'row')})" for a, n in rows.items() if n < _FEWEST_ROWS]:
        refuse_continuous(schema, file)
        raise DataError(
            f"{file}: an arm needs {_FEWEST_ROWS} rows for its effect to be learnt, and these have "
            f"too few: {listing(few)}. Mend the spelling, add rows, or remove theirs."
        )
    if schema.named("propensity") or estimates_propensities:
        return
    total = sum(rows.values())
    for arm, stated in arm_propensities(schema, rows).items():
        if abs((share := rows.get(arm, 0) / total) - stated) > 0.01 + 4 * math.sqrt(stated / total):
            log.warn(
                f"{file}: by --propensity, {stated:.1%} of the rows should have the arm "
                f"{show(arm)}, and {share:.1%} do. Leave it out, or check for lost rows."
            )
            break
    if schema.featurize and (columns := _unbalanced(sample, treatment)):
        log.warn(
            f"{file}: the arms differ in column {listing(map(show, columns))}, beyond chance. "
            "If that was measured after the treatment, it may have been changed by it: leave it "
            "out with --ignore. If it came before, it predicts the arm, so the trial is not "
            "random: give --estimate-propensities."
        )


def _unbalanced(sample: TableSample, treatment: str) -> list[str]:
    """The columns that fail a chi-squared test of independence from the arm, the worst first."""
    from scipy.special import chdtrc  # LightGBM itself depends on scipy

    schema, (names, arms) = sample.schema, distinct_cells(sample.values(treatment))
    rows = np.flatnonzero(np.array([name is not None for name in names])[arms])
    for name in filter(sample.has, schema.named("group")):  # an arm may be given to a whole group
        rows = rows[np.unique(distinct_cells(sample.cells(name))[1][rows], return_index=True)[1]]
    arms = np.unique(arms[rows], return_inverse=True)[1]
    shares, chances = np.bincount(arms) / len(arms), {}
    for name in schema.named(*ORDERED_TYPES, "category", "text"):
        levels = _levels(sample, name)[rows]
        is_rare = np.bincount(levels)[levels] * shares.min() < _FEWEST_EXPECTED
        levels = np.where(is_rare, 0, levels + 1)
        seen = np.zeros((levels.max() + 1, len(shares)))
        np.add.at(seen, (levels, arms), 1)
        seen = seen[seen.sum(axis=1) * shares.min() >= _FEWEST_EXPECTED]
        if len(seen) > 1 < len(shares):
            expected = np.outer(seen.sum(axis=1), shares)
            freedom = (len(seen) - 1) * (len(shares) - 1)
            chances[name] = float(chdtrc(freedom, ((seen - expected) ** 2 / expected).sum()))
    failed = [name for name in chances if chances[name] * len(chances) < _FALSE_ALARMS]
    return sorted(failed, key=chances.__getitem__)


def _levels(sample: TableSample, name: str) -> Ints:
    """A category's values, or a number's quantiles. A value on an edge has a level of its own."""
    if sample.schema.columns[name] not in ORDERED_TYPES:
        return distinct_cells(sample.values(name))[1]
    values = np.nan_to_num(sample.numbers(name), nan=np.finfo(float).max)
    edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS, method="lower"))
    levels: Ints = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")
    return levels

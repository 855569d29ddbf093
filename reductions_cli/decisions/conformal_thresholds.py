"""This module finds the thresholds that keep a conformal guarantee, from a calibration set."""

import math

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.sampling_design import SamplingDesign

_STEPS = 200  # thresholds that are tested
_STARTS = 3


def rows_for_coverage(coverage: float) -> int:
    """Return the fewest calibration rows that can give this coverage."""
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def conformal_threshold(nonconformity: Floats, coverage: float, design: SamplingDesign) -> float:
    """Return the threshold of split conformal prediction (Vovk, Gammerman and Shafer 2005).

    A new row is as likely to take any rank among n exchangeable ones, so it is at most the
    ceil((n + 1) P)-th smallest with probability P or more. It is infinite if there are too few.
    Where rows come in units, it is the units that are exchangeable (Lee, Barber and Willett
    2023). The threshold then holds both for a row of a random unit and for a random row.
    """
    rows = len(nonconformity)
    by_row = _weighted_threshold(
        nonconformity, np.ones(rows), rows / (design.effective_units(rows) or 1), coverage
    )
    if design.units is None:
        return by_row
    weights = 1 / design.unit_totals(np.ones(rows))[design.units]
    return max(by_row, _weighted_threshold(nonconformity, weights, 1, coverage))


def _weighted_threshold(scores: Floats, weights: Floats, new: float, coverage: float) -> float:
    """Return the weighted quantile of the scores, if a unit of weight `new` scored above all."""
    order = np.argsort(scores)
    rank = np.searchsorted(weights[order].cumsum(), coverage * (weights.sum() + new) - 1e-9)
    return float(scores[order[rank]]) if rank < len(scores) else math.inf


def rows_for_error(error: float, confidence: float) -> int:
    """Return the fewest calibration rows that can show this error rate, if none is a mistake."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - error))


def selective_threshold(
    doubt: Floats, wrong: Bools, error: float, confidence: float, design: SamplingDesign
) -> float | None:
    """Return the most doubt below which predictions err at most so often, or None if there is none.

    Learn then Test (Angelopoulos and others 2021): ever more rows are answered, and each step is
    an exact binomial test. A sequence that starts among a few rows may stop there by bad luck, so
    there are several starts, each with a share of the risk. One that reaches the next passes its
    share on (Wiens 2003).
    """
    from scipy.special import betainc

    order = np.argsort(doubt, kind="stable")
    size = len(doubt)
    beyond = np.append(doubt[order], math.inf)
    wrong = wrong[order]
    share = (1 - confidence) / _STARTS
    per_unit = size / design.effective_units(size)
    first = min(size, math.ceil(2 * per_unit * rows_for_error(error, 1 - share)))

    def with_ties(sizes: Floats) -> Ints:
        """Return these numbers of rows, raised until rows that tie are answered together."""
        return np.searchsorted(beyond, beyond[sizes.round().astype(np.int64) - 1], "right")

    starts = with_ties(np.geomspace(first, max(first, size // 2), _STARTS))
    steps = with_ties(np.linspace(first, size, _STEPS))
    found = None
    level = 0.0
    for answered in np.union1d(starts, steps).tolist():
        level += share * int(np.count_nonzero(starts == answered))
        mistakes = wrong[:answered]
        effect = 1.0
        if design.units is not None:
            effect = answered / design.take(order[:answered]).effective_rows(mistakes)
        right = (~mistakes).sum() / effect
        mistaken = mistakes.sum() / effect
        # The chance of so few mistakes, if their rate were `error`.
        if right and betainc(right, mistaken + 1, 1 - error) <= level:
            found = float(beyond[answered])
        else:
            level = 0
    return found

"""This module gives estimates with 95% confidence intervals, under a sampling design.

Rows of one unit are not independent, so standard errors are cluster-robust. The interval is None
if the units are too few.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.sampling_design import SamplingDesign

Interval: TypeAlias = tuple[float, float] | None
Jumps: TypeAlias = tuple[float, float]  # how far a rare event lowers one value, and raises it

FEW_EVENTS = 30
_POOLED_SHARE = 0.15  # enough for rare outcomes in simulations, and little where arms do differ
_UPPER_TAIL = 0.975
_Z = NormalDist().inv_cdf(_UPPER_TAIL)


@dataclass(frozen=True)
class Estimate:
    """An estimate is a value with its 95% confidence interval."""

    value: float
    interval: Interval

    def negated(self) -> "Estimate":
        """Return the estimate of the negative, as of a reward from a cost."""
        if self.interval is None:
            return Estimate(0 - self.value, None)
        low, high = self.interval
        return Estimate(0 - self.value, (0 - high, 0 - low))


class _Spread(NamedTuple):
    """This describes the sampling distribution of a mean."""

    variance: float
    freedom: float  # the degrees of freedom of that variance
    skew: float  # the size of the events that make the long tail, which is negative if it is below


def _spread(values: Floats, design: SamplingDesign) -> _Spread | None:
    """Return how the mean of these values varies, or None if there are fewer than two units.

    The variance has Bell and McCaffrey's (2002) correction for few or large units.
    """
    rows = len(values)
    sizes = design.unit_totals(np.ones(rows))
    if len(sizes) < 2:
        return None
    totals = design.unit_totals(values - values.mean()) / np.sqrt(1 - sizes / rows)
    scale = float(np.abs(totals).max()) or 1.0  # or the fourth powers could overflow
    shares = totals / scale
    squares = float(shares @ shares)
    skew = scale * float((shares**3).sum()) / (squares or 1)
    freedom = math.inf
    if design.units is not None:
        # Satterthwaite's approximation, for a variance that rests on a few of the units.
        unevenness = float((shares**4).sum()) / (squares**2 or 1) - 1 / len(sizes)
        freedom = max(1, min(design.effective_units(rows) - 1, 2 / max(unevenness, 1e-12)))
    return _Spread(squares * (scale / rows) ** 2, freedom, skew)


def _critical_value(freedom: float) -> float:
    if math.isinf(freedom):
        return _Z
    from scipy.special import stdtrit

    return float(stdtrit(freedom, _UPPER_TAIL))


def _estimate(values: Floats, spread: _Spread, jumps: Jumps) -> Estimate:
    """Return the mean, with an interval whose sides allow for rare events of those sizes.

    Like Wilson's interval, each side takes the variance that the events would give at its end.
    """
    mean = float(values.mean())
    squared_margin = _critical_value(spread.freedom) ** 2 * spread.variance
    shifts = (_Z**2 * jump / len(values) / 2 for jump in jumps)
    below, above = (shift + math.sqrt(shift**2 + squared_margin) for shift in shifts)
    return Estimate(mean, (mean - below, mean + above))


def _with_skew(jumps: Jumps, spread: _Spread) -> Jumps:
    return max(jumps[0], -spread.skew), max(jumps[1], spread.skew)


def mean_of(values: Floats, design: SamplingDesign, jumps: Jumps = (0, 0)) -> Estimate:
    """Return the mean of values that are already weighted.

    The interval allows for rare events that move a value by its jump, even if none was seen.
    """
    spread = _spread(values, design)
    if spread is None:
        return Estimate(float(values.mean()), None)
    if design.units is not None and design.groups is None:  # an event befalls every duplicate
        unit_size = len(values) / design.effective_units(len(values))
        jumps = unit_size * jumps[0], unit_size * jumps[1]
    if design.units is not None or np.ptp(design.row_weights(len(values))) > 0:
        jumps = _with_skew(jumps, spread)  # as a few units or heavy rows may carry the mean
    return _estimate(values, spread, jumps)


def skewed_mean_of(
    values: Floats, design: SamplingDesign, pooled_variance: float, most_freedom: float = math.inf
) -> Estimate:
    """Return the mean, with an interval that reaches further on the side of the long tail.

    A small arm may have seen no rare event, so a row's variance is shrunk toward a pooled one.
    """
    spread = _spread(values, design)
    if spread is None or most_freedom < 1:
        return Estimate(float(values.mean()), None)
    own = float(values.var()) / len(values)
    design_effect = spread.variance / own if own and design.units is not None else 1.0
    variance = design_effect * (own + _POOLED_SHARE * (pooled_variance / len(values) - own))
    spread = _Spread(variance, min(spread.freedom, most_freedom), spread.skew)
    return _estimate(values, spread, _with_skew((0, 0), spread))


def either_way(jumps: Jumps) -> Jumps:
    """Return the jumps of a difference, in which either side may have had the event."""
    return max(jumps), max(jumps)


def loss_jumps(losses: Floats, least: Floats, most: Floats) -> Jumps:
    """Return a mistake's usual size, if there were too few mistakes for a normal interval."""
    mistakes = np.count_nonzero(losses > least)
    if mistakes >= min(FEW_EVENTS, len(losses) / 2):
        return 0, 0
    return 0, float((most - least).mean())


def rate_of(happened: Array, design: SamplingDesign) -> Estimate:
    """Return a weighted proportion, with Wilson's interval at the effective sample size."""
    weights = design.row_weights(len(happened))
    total = float(weights.sum())
    if not total:
        return Estimate(0.0, None)
    rate = min(float(weights @ happened) / total, 1.0)
    if design.units is not None and not design.units.any():
        return Estimate(rate, None)
    shrinkage = _Z**2 / design.effective_rows(happened)
    centre = (rate + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * rate * (1 - rate) + shrinkage**2 / 4) / (1 + shrinkage)
    return Estimate(rate, (max(min(centre - margin, rate), 0), min(max(centre + margin, rate), 1)))


def mean_over_seeds(values: Floats, design: SamplingDesign) -> Estimate:
    """Return the mean of a seeds-by-examples array, allowing for both sources of variance.

    Seeds are few, so the interval is Student's, with Welch and Satterthwaite's degrees of freedom.
    """
    by_example = values.mean(axis=0)
    by_seed = values.mean(axis=1)
    spread = _spread(by_example, design)
    if spread is None:
        return Estimate(float(values.mean()), None)
    variances = [spread.variance]
    freedoms = [min(spread.freedom, len(by_example) - 1)]
    if len(by_seed) > 1:
        variances.append(float(by_seed.var(ddof=1)) / len(by_seed))
        freedoms.append(len(by_seed) - 1)
    variance = sum(variances)
    if not variance:  # a width of 0 would claim certainty
        return Estimate(float(values.mean()), None)
    freedom = 1 / float(((np.array(variances) / variance) ** 2 / freedoms).sum())
    jumps: Jumps = (0, 0) if design.units is None else _with_skew((0, 0), spread)
    return _estimate(by_example, _Spread(variance, freedom, spread.skew), jumps)

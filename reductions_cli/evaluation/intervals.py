"""Estimates with 95% confidence intervals. The interval is None if the examples are too few."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from reductions_cli.arrays import Array, Floats

Interval: TypeAlias = tuple[float, float] | None
Jumps: TypeAlias = tuple[float, float]  # how far a rare event lowers one value, and raises it
FEW_EVENTS = 30
_POOLED_SHARE = 0.15  # enough for rare amounts in simulations, and little where arms do differ
_UPPER_TAIL = 0.975
_Z = NormalDist().inv_cdf(_UPPER_TAIL)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval


def mean_of(values: Floats, jumps: Jumps = (0, 0), variance: float | None = None) -> Estimate:
    """The mean, with a normal interval, which is too narrow where a few values dwarf the rest.

    Each side allows for rare events that move a value by its jump, even if none was seen. Like
    Wilson's interval, it takes the variance that they would give at its end.
    """
    mean, size = float(values.mean()), len(values)
    if size < 2:
        return Estimate(mean, None)
    squared = _Z**2 * (float(values.var(ddof=1)) if variance is None else variance) / size
    below, above = (h + math.sqrt(h**2 + squared) for h in (_Z**2 * j / size / 2 for j in jumps))
    return Estimate(mean, (mean - below, mean + above))


def skewed_mean_of(values: Floats, pooled_variance: float) -> Estimate:
    """The mean, with an interval that reaches further on the side of the values' long tail.

    A small arm may have seen no rare event, so the variance is shrunk toward a pooled one.
    """
    own = float(values.var())
    jump = float(((values - values.mean()) ** 3).mean()) / (own or 1)
    variance = own + _POOLED_SHARE * (pooled_variance - own)
    return mean_of(values, (max(-jump, 0), max(jump, 0)), variance)


def either_way(jumps: Jumps) -> Jumps:
    """For a difference, in which either side may have had the event."""
    return max(jumps), max(jumps)


def loss_jumps(losses: Floats, least: Floats, most: Floats) -> Jumps:
    """A mistake's usual size, if there were too few for a normal interval."""
    mistakes = np.count_nonzero(losses > least)
    return 0, float((most - least).mean()) if mistakes < min(FEW_EVENTS, len(losses) / 2) else 0


def rate_of(happened: Array, weights: Floats) -> Estimate:
    """A weighted proportion, with Wilson's interval at the effective sample size."""
    total = float(weights.sum())
    if not total:
        return Estimate(0.0, None)
    rate = min(float(weights @ happened) / total, 1.0)
    shrinkage = _Z**2 * float(((weights / total) ** 2).sum())
    centre = (rate + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * rate * (1 - rate) + shrinkage**2 / 4) / (1 + shrinkage)
    return Estimate(rate, (max(min(centre - margin, rate), 0), min(max(centre + margin, rate), 1)))


def mean_over_seeds(values: Floats) -> Estimate:
    """The mean of a seeds-by-examples array, with an interval for both sources of variance.

    Seeds are few, so it is Student's, with Welch and Satterthwaite's degrees of freedom.
    """
    from scipy.special import stdtrit  # LightGBM itself depends on scipy

    mean = float(values.mean())
    if values.shape[1] < 2:
        return Estimate(mean, None)
    samples = [means for means in (values.mean(axis=0), values.mean(axis=1)) if len(means) > 1]
    variances = np.array([means.var(ddof=1) / len(means) for means in samples])
    if not variances.any():  # a width of 0 would claim certainty
        return Estimate(mean, None)
    shares = variances / variances.sum()
    freedom = 1 / (shares**2 / [len(means) - 1 for means in samples]).sum()
    margin = float(stdtrit(freedom, _UPPER_TAIL)) * math.sqrt(variances.sum())
    return Estimate(mean, (mean - margin, mean + margin))

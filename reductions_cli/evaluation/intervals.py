"""Estimates with 95% confidence intervals. The interval is None if the examples are too few."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from reductions_cli.arrays import Array, Floats

Interval: TypeAlias = tuple[float, float] | None
_UPPER_TAIL = 0.975
_Z = NormalDist().inv_cdf(_UPPER_TAIL)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: Interval


def mean_of(values: Floats) -> Estimate:
    """The mean, with a normal interval, which is too narrow where a few values dwarf the rest."""
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, None)
    margin = _Z * float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(mean, (mean - margin, mean + margin))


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

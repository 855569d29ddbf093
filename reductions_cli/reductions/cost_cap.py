"""This module measures the scale of a cost problem, and truncates extreme costs."""

import math

import numpy as np

from reductions_cli.arrays import Floats

_BINS_PER_OCTAVE = 4
_OCTAVES = 300  # on either side of 1
_ORDINARY = 1000  # times the lower quartile
_MOST_OUTLIERS = 2  # so few extreme costs are more likely mistakes than a risk
_SINGLE_PRECISION = 2e-7  # in which many programs write their costs
_EXTREME = 5000  # times the mean of the ordinary ones


def excess(costs: Floats) -> Floats:
    """Return each cost minus its example's least. Only these differences affect the best choice."""
    return _without_rounding(costs, 1e-14)


def _without_rounding(costs: Floats, precision: float) -> Floats:
    """Return the excess, where a difference within this relative precision is a tie."""
    above: Floats = costs - np.nanmin(costs, axis=1, keepdims=True)
    above[above <= precision * np.abs(costs)] = 0
    return above


def has_common_offset(costs: Floats, times: float = 1) -> bool:
    """Return whether the least cost varies more between examples than costs do within them."""
    within = np.sqrt(np.nanmean(excess(costs) ** 2))
    return bool(np.nanmin(costs, axis=1).std() > times * within > 0)


def has_wide_range(costs: Floats) -> bool:
    """Return whether the largest difference in cost dwarfs the usual one."""
    above = excess(costs)
    return bool((above > 0).any() and np.nanmax(above) > 30 * np.median(above[above > 0]))


def truncate(costs: Floats, cap: float) -> Floats:
    """Clip costs so that none is more than `cap` above its example's least."""
    if math.isinf(cap):
        return costs
    above = excess(costs)
    rows = np.flatnonzero((above > cap).any(axis=1))
    # The extreme cost may be a reward, far below 0. Then it is the one that moves.
    least = np.nanmin(costs[rows], axis=1, keepdims=True)
    floor = np.minimum(np.nanmax(costs[rows], axis=1, keepdims=True), 0) - cap
    truncated = costs.copy()
    truncated[rows] = np.maximum(least, floor) + np.minimum(above[rows], cap)
    return truncated


class CostCap:
    """This chooses where to truncate costs (after Ionides 2008), from a histogram of fixed size."""

    def __init__(self) -> None:
        self._counts = np.zeros(2 * _OCTAVES * _BINS_PER_OCTAVE + 1, np.int64)
        self._examples = 0

    def add(self, costs: Floats) -> None:
        """Count a batch of costs."""
        above = _without_rounding(costs, _SINGLE_PRECISION)
        octaves = np.clip(np.log2(above[above > 0]), -_OCTAVES, _OCTAVES) + _OCTAVES
        bins = np.rint(octaves * _BINS_PER_OCTAVE).astype(np.int64)
        self._counts += np.bincount(bins, minlength=len(self._counts))
        self._examples += len(costs)

    def cap(self) -> float:
        """Return the cap, or inf if no cost is extreme.

        It grows with the data, so its bias fades.
        """
        bins = np.flatnonzero(self._counts)
        if not len(bins):
            return math.inf
        sizes = 2.0 ** (bins / _BINS_PER_OCTAVE - _OCTAVES)
        counts = self._counts[bins]
        # What is left of a sum that is 0 on paper, such as 0.1 + 0.2 - 0.3, is a tie too.
        counts = np.where(sizes > 1e-12 * min(sizes[-1], 1e3), counts, 0)
        quartile = sizes[np.searchsorted(counts.cumsum(), counts.sum() / 4)]
        mean = np.average(sizes, weights=np.where(sizes <= _ORDINARY * quartile, counts, 0))
        # However rare they are, the capped costs must still outweigh the ordinary ones on average.
        extreme = counts[sizes > _EXTREME * mean].sum()
        rarity = counts.sum() / extreme if extreme > _MOST_OUTLIERS else 0
        cap = float(f"{mean * max(30, math.sqrt(self._examples), 3 * rarity):.2g}")
        return cap if sizes[-1] > max(cap, _EXTREME * mean) else math.inf

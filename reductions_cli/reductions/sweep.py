"""The threshold sweep estimates a mean from predictions of yes or no.

Given a target u in [0, 1] and a mass m, ask "is u at least t?" with weight m|u - t|. The best
classifier says yes just when q = E[m u | x] / E[m | x] is at least t, so the yeses measure q.
"""

from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.labels import Labels


def sweep(labels: Labels, target: Array, mass: Floats, threshold: float | Floats) -> Labels:
    """Return the question "is the target at least the threshold?", with the sweep's weights."""
    return labels.relabel(target >= threshold, mass * np.abs(target - threshold))


def soft(labels: Labels, target: Floats, mass: Floats) -> Labels:
    """Return each example as a no and as a yes, weighted so that the probability of yes is q."""
    twice = labels.take(np.repeat(np.arange(len(labels)), 2))
    weights = np.column_stack([mass * (1 - target), mass * target])
    return twice.relabel(np.tile([False, True], len(labels)), weights.ravel())


@dataclass(frozen=True)
class Grid:
    """A grid has adjacent cells that start at `floor`, each with a threshold at its midpoint."""

    thresholds: Floats
    widths: Floats
    floor: float = 0.0

    @classmethod
    def between(cls, edges: Floats) -> "Grid":
        """Return the grid whose cells lie between these edges."""
        return cls((edges[:-1] + edges[1:]) / 2, np.diff(edges), float(edges[0]))

    def estimate(self, predictions: Floats) -> Floats:
        """Sum the widths of the cells that say yes. The predictions need not be monotone."""
        return np.clip(self.floor + predictions @ self.widths, 0, 1)

    def bound(self, regrets: Floats, mass: float) -> float:
        """Bound the sum of m(estimate - q)^2 by the learner's regret, plus the grid's error."""
        return float(2 * regrets @ self.widths + mass * self.widths.max() ** 2 / 4)


class TargetHistogram:
    """This histogram of targets in [0, 1] has fixed bins, and places the thresholds."""

    BINS = 4096

    def __init__(self) -> None:
        self.least = 1.0
        self.most = 0.0
        self.counts: Ints = np.zeros(self.BINS + 1, np.int64)

    def add(self, targets: Floats) -> None:
        """Count a batch of targets."""
        self.least = float(targets.min(initial=self.least))
        self.most = float(targets.max(initial=self.most))
        bins = np.rint(targets * self.BINS).astype(np.int64)
        self.counts += np.bincount(bins, minlength=self.BINS + 1)

    def range_edges(self, cells: int) -> Floats:
        """Return edges that are evenly spaced over the targets' range."""
        if self.least > self.most:
            return np.linspace(0, 1, cells + 1)
        return np.linspace(self.least, self.most, cells + 1)

    def quantile_edges(self, cells: int) -> Floats:
        """Return edges at interpolated quantiles, as a mean can lie where no single target does."""
        bins = np.flatnonzero(self.counts)
        if len(bins) < 2:
            return self.range_edges(cells)
        values = np.concatenate([[self.least], bins[1:-1] / self.BINS, [self.most]])
        ranks = np.cumsum(self.counts[bins]) - self.counts[bins] / 2
        edges: Floats = np.interp(np.linspace(ranks[0], ranks[-1], cells + 1), ranks, values)
        return edges

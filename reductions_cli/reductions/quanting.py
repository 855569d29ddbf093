"""Quanting (Langford, Oliveira and Zadrozny 2006): quantile regression -> weighted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.outliers import inlier_ranges
from reductions_cli.errors import UsageError
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import SEED, Option, Reduction, Site
from reductions_cli.reductions.problems import Problem

_SAMPLE = 8192  # labels from which the grid is placed


class Quanting(Reduction):
    """The label is an amount, and its median or another quantile is needed.

    A classifier for "is it at least t?", whose yeses weigh q and whose noes 1 - q, says yes just
    when the q-quantile is above t. The thresholds that answer yes add up to the estimate.
    """

    name = "quanting"
    takes = (Problem.QUANTILE,)
    options = (
        Option("quantile", float, 0.5, "The share of amounts below the answer.", above=0, most=1),
        Option("grid", int, 32, "Thresholds, one classifier each.", above=0, most=10_000),
        SEED,
    )
    example = (
        "seq 500 | awk '{ print $1 + $1 % 40, \"|f x:\" $1 }' "
        "| reduce quanting --quantile 0.9 --grid 8 | reductions train -o amounts.model"
    )
    makes = Problem.WEIGHTED
    needs_fit = True

    def __init__(self, site: Site, settings: Mapping[str, Any]) -> None:
        super().__init__(site, settings)
        self.quantile: float = self.settings["quantile"]
        if self.quantile == 1:
            raise UsageError("--quantile is 1, and must be below 1. Try 0.99.")
        self.makes_weights = self.quantile != 0.5 or None
        self.shape = (self.settings["grid"],)
        self.edges: Floats = np.zeros(self.fanout + 1)

    @property
    def thresholds(self) -> Floats:
        """In each cell, the amount whose pinball loss is the same for both of its edges."""
        return self.edges[:-1] + (1 - self.quantile) * np.diff(self.edges)

    def fit(self, batches: Iterable[Labels]) -> None:
        """Place the grid from a sample of the amounts, which does not depend on the batching."""
        least, most, sample = np.inf, -np.inf, np.zeros((2, 0))
        for labels in batches:
            least, most = labels.target.min(initial=least), labels.target.max(initial=most)
            sample = np.hstack([sample, [uniform(self.seed, labels.row), labels.target]])
            sample = sample[:, np.argsort(sample[0])[:_SAMPLE]]
        if sample.size:
            amounts = _clip_outliers(np.concatenate([[least, most], sample[1]]), self.quantile)
            self.edges = _edges(amounts, self.fanout)

    def encode(self, labels: Labels, branch: int) -> Labels:
        above = labels.target >= self.thresholds[branch]
        stakes = 2 * np.where(above, self.quantile, 1 - self.quantile)  # 1 for the median
        has_width = self.edges[branch] < self.edges[branch + 1]
        return labels.relabel(above, labels.weight * stakes * has_width)

    def decode(self, answers: Floats, node: int) -> Floats:
        amounts: Floats = self.edges[0] + answers @ np.diff(self.edges)
        return amounts

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """The learner's regret, plus the error of rounding each amount to a grid edge."""
        nearest = self.edges[np.searchsorted(self.thresholds, labels.target, "right")]
        off_grid = labels.weight @ np.abs(labels.target - nearest)
        return float(regrets @ np.diff(self.edges) / 2 + off_grid)

    def describe(self, node: int, branch: int) -> str:
        return f"at least {self.thresholds[branch]:.6g}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        return {"threshold": float(self.thresholds[branch])}

    def state(self) -> dict[str, Any]:
        return {"edges": self.edges.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state(state)
        self.edges = np.array(state["edges"], float).reshape(self.edges.shape)
        if not (np.isfinite(self.edges).all() and (np.diff(self.edges) >= 0).all()):
            raise ValueError("its thresholds are out of order")


def _clip_outliers(amounts: Floats, quantile: float) -> Floats:
    """Clip outliers too rare to be the quantile, as one wrong yes would add their cell's width."""
    (low,), (high,), _ = inlier_ranges(np.zeros(len(amounts), np.int64), amounts, 1)
    for beyond, tail in ((amounts < low, quantile), (amounts > high, 1 - quantile)):
        if beyond.sum() <= max(3, min(tail, 0.01) * len(amounts)):
            amounts = np.where(beyond, np.clip(amounts, low, high), amounts)
    return amounts


def _edges(amounts: Floats, cells: int) -> Floats:
    """Grid edges at observed amounts, with density proportional to the root of the amounts'.

    That makes the mean distance to an edge least. Plain quantiles would leave the tails, where a
    high or low quantile lies, to one wide cell each.
    """
    values, counts = np.unique(amounts, return_counts=True)
    if len(values) <= cells + 1:
        return np.pad(values, (0, cells + 1 - len(values)), mode="edge")
    gaps = np.sqrt(np.diff(values) * (counts[1:] + counts[:-1]))
    # No edge can stand inside a gap, so even an outlier's counts for just one cell.
    rising = np.sort(gaps)
    widths = np.cumsum(rising)[::-1][:cells] / np.arange(cells, 0, -1)
    width = widths[np.argmax(rising[::-1][:cells] <= widths)]
    reach = np.pad(np.cumsum(np.minimum(gaps, width)), (1, 0))
    indexes = np.interp(np.linspace(0, reach[-1], cells + 1), reach, np.arange(len(values)))
    return values[(indexes + 0.5).astype(np.int64)]

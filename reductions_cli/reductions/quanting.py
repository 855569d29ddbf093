"""Quanting (Langford, Oliveira and Zadrozny 2006) reduces quantile regression to two classes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.outliers import inlier_range
from reductions_cli.errors import UsageError, count, show
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option, grid_option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.survival import quantiles_of_curve, quantiles_of_steps
from reductions_cli.reductions.sweep import soft
from reductions_cli.reductions.target_sample import (
    TargetSample,
    checked_edges,
    is_skewed,
    share_of_cell,
    warn_of_sentinels,
)

_EVEN_SHARE = 0.4
_FEWEST_BEYOND = 5  # targets


class _Quantiles(Option):
    """This option keeps one quantile as a number, and several as text with commas, rising."""

    def numbers(self, value: Any) -> Floats:
        return np.unique(np.array(value.split(",") if isinstance(value, str) else value, float))

    def check(self, value: Any) -> Any:
        try:
            numbers = self.numbers(self.default if value is None else value).tolist()
        except (ValueError, TypeError):
            numbers = []
        if not numbers or not all(0 < number < 1 for number in numbers):
            raise UsageError(
                f"{self.flag} is {show(str(value))}, and must be above 0 and below 1. "
                "Try 0.99, or several with commas: 0.1,0.5,0.9."
            )
        return ",".join(map(str, numbers)) if len(numbers) > 1 else numbers[0]


QUANTILE = _Quantiles(
    "quantile", str, 0.5, "Predict this quantile of the target, or several, as in 0.1,0.5,0.9."
)


class Quanting(Reduction):
    """The label is a number, and its median or another quantile is needed.

    A classifier for "is it at least t?", with weight q on yes and 1 - q on no, says yes just
    when the q-quantile is above t. The thresholds that say yes add up to the estimate.
    With --soft, every quantile is read from one curve of the probability of exceeding t.
    """

    name = "quanting"
    takes = (Problem.QUANTILE,)
    options = (
        QUANTILE,
        Option("soft", bool, False, "Ask the learner for probabilities. A --grid of 8 will do."),
        grid_option(32),
        SEED,
    )
    example = (
        "seq 500 | awk '{ print $1 + $1 % 40, \"|f x:\" $1 }' | reduce quanting --quantile 0.9 "
        "--grid 8 | reductions train -o regression.model"
    )
    gives = PredictionType.NUMBERS
    needs_fit = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.quantiles = QUANTILE.numbers(self.settings["quantile"])
        self.has_curve = self.settings["soft"]
        self._cells = self.settings["grid"]
        self.makes = Problem.PROBABILITY if self.has_curve else Problem.WEIGHTED
        if self.has_curve or self.settings["quantile"] != 0.5:
            self.makes_weights = True
        one_grid = self.has_curve or len(self.quantiles) == 1
        self.shape = (self._cells,) if one_grid else (len(self.quantiles), self._cells)
        self.edges: Floats = np.zeros(self._cells + 1)
        self._discrete = False  # every target is an edge

    @property
    def grid_cells(self) -> int:
        """Return the number of cells for each quantile."""
        return int(self._cells)

    @property
    def thresholds(self) -> Floats:
        """Return, for each quantile and cell, the value that loses alike at both edges."""
        return (self.edges[:-1] + np.outer(1 - self.quantiles, np.diff(self.edges))).ravel()

    def fit(self, batches: Iterable[Labels]) -> None:
        """Place the cells' edges on a sample of the targets."""
        sample = TargetSample.of(batches, self.seed)
        if not sample.examples:
            return
        tail = min(self.quantiles[0], 1 - self.quantiles[-1])
        if sample.examples * tail < _FEWEST_BEYOND:
            log.warn(
                f"{count(sample.examples, 'example')} are too few for a quantile with {tail:.3g} "
                "of the targets beyond it, so it will cover less than it should. Give "
                f"{math.ceil(_FEWEST_BEYOND / tail - 1e-9):,} or more, or a --quantile nearer 0.5.",
                topic="few targets",
            )
        targets = _clip_outliers(sample.with_ends(), self.quantiles)
        warn_of_sentinels(targets)
        # Interpolation fails in a cell that holds most targets, over several orders of magnitude.
        even = _EVEN_SHARE if self.has_curve and is_skewed(targets) else 0.0
        self.edges = _edges(targets, self._cells, even)
        self._discrete = bool(np.isin(targets, self.edges).all())
        # A cell of no width lets the curve jump at a least target that is common, such as 0.
        jumps = np.mean(targets == self.edges[0]) > 0.05 and self._cells > 2
        if self.has_curve and jumps and not self._discrete:
            self.edges = np.pad(_edges(targets, self._cells - 1, even), (1, 0), mode="edge")

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the target reaches the threshold, or how much of the cell lies below it."""
        which, cell = divmod(branch, self._cells)
        quantile = self.quantiles[which]
        low, high = self.edges[cell : cell + 2]
        if self.has_curve:
            return soft(labels, share_of_cell(labels.target, low, high), labels.weight)
        above = labels.target >= self.thresholds[branch]
        weights = 2 * np.where(above, quantile, 1 - quantile)  # 1 for the median
        return labels.relabel(above, labels.weight * weights * (low < high))

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each example's quantile or, for several, a row of them."""
        if self.has_curve:
            targets = self.read_curve(predictions, self.quantiles)
        else:  # sorting never adds to the sum of the pinball losses
            each = self.edges[0] + predictions.reshape(-1, self._cells) @ np.diff(self.edges)
            targets = np.sort(each.reshape(len(predictions), len(self.quantiles)), axis=1)
        return targets if len(self.quantiles) > 1 else targets[:, 0]

    def read_curve(self, predictions: Floats, quantiles: Floats) -> Floats:
        """Return a column for each of any quantiles. It needs `has_curve`."""
        read = quantiles_of_steps if self._discrete else quantiles_of_curve
        return read(predictions, self.edges, quantiles)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Add the learner's regret to the error of rounding each target to an edge of the grid."""
        widths = np.diff(self.edges)
        mass = labels.weight.sum()
        nearest = (
            self.edges[np.searchsorted(thresholds, labels.target, "right")]
            for thresholds in self.thresholds.reshape(-1, self._cells)
        )
        off_grid = np.mean([labels.weight @ np.abs(labels.target - each) for each in nearest])
        if not self.has_curve:
            return float((regrets.reshape(-1, self._cells) @ widths).mean() / 2 + off_grid)
        # Interpolation moves a prediction from the best edge by at most one cell.
        moved = 0 if self._discrete else np.maximum(self.quantiles, 1 - self.quantiles).mean()
        return float(widths.max() * (np.sqrt(mass * regrets).sum() + mass * moved) + off_grid)

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's cell or threshold."""
        if self.has_curve:
            return f"the part from {self.edges[branch]:.6g} to {self.edges[branch + 1]:.6g}"
        question = f"at least {self.thresholds[branch]:.6g}"
        if len(self.shape) == 1:
            return question
        return f"quantile {self.quantiles[branch // self._cells]:g} {question}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Give the threshold, and the quantile if there are several, as numbers."""
        traits = {"threshold": float(self.thresholds[branch])}
        if len(self.shape) > 1:
            traits["quantile"] = float(self.quantiles[branch // self._cells])
        return traits

    def state(self) -> dict[str, Any]:
        """Return the cells' edges."""
        if self.has_curve:  # under another key, so that a version with no --soft refuses it
            return {"knots": self.edges.tolist(), "discrete": self._discrete}
        return {"edges": self.edges.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the cells' edges."""
        self.edges = checked_edges(state["knots" if self.has_curve else "edges"], self.edges)
        self._discrete = self.has_curve and bool(state["discrete"])


def _clip_outliers(targets: Floats, quantiles: Floats) -> Floats:
    """Clip outliers too rare to be a quantile, as one wrong yes would add their cell's width."""
    low, high = inlier_range(targets)
    for beyond, tail in ((targets < low, quantiles[0]), (targets > high, 1 - quantiles[-1])):
        if beyond.sum() <= max(3, min(tail, 0.01) * len(targets)):
            targets = np.where(beyond, np.clip(targets, low, high), targets)
    return targets


def _edges(targets: Floats, cells: int, even: float) -> Floats:
    """Return edges at observed targets, with a density proportional to the root of theirs.

    That makes the mean distance to an edge least. Plain quantiles would leave the tails, where a
    high or low quantile lies, to one wide cell each. They have only the share `even`.
    """
    values, counts = np.unique(targets, return_counts=True)
    if len(values) <= cells + 1:
        return np.pad(values, (0, cells + 1 - len(values)), mode="edge")
    gaps = np.sqrt(np.diff(values) * (counts[1:] + counts[:-1]))
    # No edge can stand inside a gap, so even an outlier's counts for just one cell.
    rising = np.sort(gaps)
    widths = np.cumsum(rising)[::-1][:cells] / np.arange(cells, 0, -1)
    width = widths[np.argmax(rising[::-1][:cells] <= widths)]
    reach = np.pad(np.cumsum(np.minimum(gaps, width)), (1, 0))
    reach += np.linspace(0, reach[-1], len(reach)) * even / (1 - even)
    indexes = np.interp(np.linspace(0, reach[-1], cells + 1), reach, np.arange(len(values)))
    return values[(indexes + 0.5).astype(np.int64)]

"""This stage reduces least-squares regression to probabilities, or to weighted problems."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.outliers import inlier_range
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option, grid_option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.sweep import soft, sweep
from reductions_cli.reductions.target_sample import (
    TargetSample,
    checked_edges,
    share_of_cell,
    warn_of_sentinels,
)

_FAR = 30  # times the range of all the other targets
_FEWEST_OTHERS = 10


class Mean(Reduction):
    """The label is a number, and its mean is needed, as in least-squares regression.

    A classifier for "is it at least t?", with weight |target - t|, says yes just when the mean is
    above t. With --soft, one probability is the mean's position in the range of the targets, and a
    long tail gets another.
    """

    name = "mean"
    takes: ClassVar[tuple[Problem, ...]] = (Problem.MEAN,)
    options: ClassVar[tuple[Option, ...]] = (
        Option("soft", bool, False, "Ask the learner for probabilities, in place of a grid."),
        grid_option(32),
        Option(
            "cells",
            int,
            1,
            "With --soft, cut the target's range into this many parts.",
            above=0,
            most=10_000,
        ),
        Option("keep_outliers", bool, False, "Do not clip extreme targets."),
        SEED,
    )
    example = (
        "seq 500 | awk '{ print $1 + $1 % 40, \"|f x:\" $1 }' | reduce mean --soft | reductions "
        "train -o regression.model"
    )
    gives = PredictionType.NUMBERS
    makes_weights = True
    needs_fit = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._soft: bool = self.settings["soft"]
        self.makes = Problem.PROBABILITY if self._soft else Problem.WEIGHTED
        # The low tail and the high tail each have a soft cell too.
        self.shape = (self.settings["cells"] + 2 if self._soft else self.settings["grid"],)
        self.edges: Floats = np.zeros(self.fanout + 1)

    def fit(self, batches: Iterable[Labels]) -> None:
        """Place the cells' edges on a sample of the targets, and clip extreme ones."""
        sample = TargetSample.of(batches, self.seed)
        if not sample.examples:
            return
        low = sample.least[0]
        high = sample.largest[-1]
        if not self.settings["keep_outliers"]:
            low, high = _range_without_outliers(sample)
        if (low, high) != (sample.least[0], sample.largest[-1]):
            log.warn(
                "a few targets are so extreme that they would outweigh all the others, so all are "
                f"clipped to between {low:g} and {high:g}. To keep them, use `{self.name} "
                "--keep-outliers`.",
                topic="extreme targets",
            )
        targets = np.clip(sample.with_ends(), low, high)
        warn_of_sentinels(targets)
        if self._soft:
            ordinary = np.clip(inlier_range(targets), low, high)
            inner = _sweep_edges(np.clip(targets, *ordinary), self.settings["cells"])[1:-1]
            self.edges = np.array([low, ordinary[0], *inner, ordinary[1], high])
        else:
            self.edges = _sweep_edges(targets, self.fanout)

    @property
    def grid_cells(self) -> int:
        """Return the number of thresholds, of which --soft has none."""
        return 0 if self._soft else self.fanout

    @property
    def _span(self) -> float:
        return float(self.edges[-1] - self.edges[0]) or 1.0

    def _clipped(self, labels: Labels) -> Floats:
        clipped: Floats = np.clip(labels.target, self.edges[0], self.edges[-1])
        return clipped

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask how much of the cell is below the target, or if the mean is above its middle."""
        low, high = self.edges[branch : branch + 2]
        mass = labels.weight if low < high else np.zeros(len(labels))
        if self._soft:
            return soft(labels, share_of_cell(labels.target, low, high), mass)
        return sweep(labels, self._clipped(labels), mass / self._span, (low + high) / 2)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Add up the cells' widths, each times its prediction."""
        targets: Floats = self.edges[0] + predictions @ np.diff(self.edges)
        return targets

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the squared error.

        The roots add: the learner's and the grid's, then that of clipping.
        """
        widths = np.diff(self.edges)
        if self._soft:
            error = float(widths @ np.sqrt(regrets))
        else:
            grid = labels.weight.sum() * widths.max() ** 2 / 4
            error = math.sqrt(2 * self._span * (regrets @ widths) + grid)
        clipping = math.sqrt(labels.weight @ (labels.target - self._clipped(labels)) ** 2)
        return (error + clipping) ** 2

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's cell or threshold."""
        low, high = self.edges[branch : branch + 2]
        if self._soft:
            return f"the part from {low:.6g} to {high:.6g}"
        return f"mean at least {(low + high) / 2:.6g}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Identify the cell, or give the threshold as a number."""
        if self._soft:
            return {f"row={branch}": 1}
        return {"threshold": float(self.edges[branch : branch + 2].mean())}

    def state(self) -> dict[str, Any]:
        """Return the cells' edges."""
        return {"edges": self.edges.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the cells' edges."""
        self.edges = checked_edges(state["edges"], self.edges)


def _range_without_outliers(sample: TargetSample) -> tuple[float, float]:
    """Leave out the few targets beyond a gap that dwarfs the rest. A long tail has no such gap."""
    few = min(max(3, sample.examples // 1000), len(sample.least) - 1)
    few = max(0, min(few, (sample.examples - _FEWEST_OTHERS) // 2))

    def end(inwards: Floats, other_end: float) -> float:
        gaps = np.abs(np.diff(inwards))
        others = np.abs(inwards[1:] - other_end)
        far = np.flatnonzero((gaps > _FAR * others) & (others > 0))
        return float(inwards[far[-1] + 1 if len(far) else 0])

    lows = sample.least[: few + 1]
    highs = sample.largest[::-1][: few + 1]
    return end(lows, highs[-1]), end(highs, lows[-1])


def _sweep_edges(targets: Floats, cells: int) -> Floats:
    """Return edges that lie between the targets too, as a mean can lie where no target does.

    Half of their density is the targets', and half is its root, which reaches into the tails.
    """
    values, counts = np.unique(targets, return_counts=True)
    if len(values) == 1:
        return np.full(cells + 1, values[0])
    masses = counts[1:] + counts[:-1]
    roots = np.sqrt(np.diff(values) * masses)
    reach = np.pad(np.cumsum(masses / masses.sum() + roots / roots.sum()), (1, 0))
    edges: Floats = np.interp(np.linspace(0, reach[-1], cells + 1), reach, values)
    return edges

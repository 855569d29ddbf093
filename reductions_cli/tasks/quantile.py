"""Quantile regression predicts one quantile of the target, or several."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.numeric import EstimatedQuantiles
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.quanting import QUANTILE
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.reductions.target_sample import is_skewed
from reductions_cli.tasks.base import Context, stage
from reductions_cli.tasks.regression import RegressionTask

# The survival curve's cells, by the share beyond the outermost quantile. Tails need more.
_CELLS = {0.25: 4, 0.09: 8, 0.04: 16, 0.0: 32}
_SKEWED_CELLS = 16


class Quantile(RegressionTask):
    """A prediction is a number or, for several quantiles, a row of them."""

    problem = Problem.QUANTILE
    _metric = "pinball"
    reports = ("coverage",)
    options = (QUANTILE,)

    @property
    def quantiles(self) -> Floats:
        """Return the quantiles that are wanted, rising."""
        return QUANTILE.numbers(self.settings["quantile"])

    @property
    def _cells(self) -> int:
        tail = min(self.quantiles[0], 1 - self.quantiles[-1])
        return next(cells for least, cells in _CELLS.items() if tail >= least)

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return Quanting, with a survival curve if the learner gives probabilities."""
        if not context.soft:
            return [stage("quanting")]
        cells = self._cells
        if context.labels is not None and is_skewed(context.labels.target):
            cells = max(cells, _SKEWED_CELLS)
        return [stage("quanting", soft=True, grid=cells)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return Quanting on finer grids, and with no curve."""
        if not context.soft:
            return [stage("quanting", grid=64)]
        candidates = [stage("quanting", soft=True, grid=times * self._cells) for times in (2, 4)]
        if len(self.quantiles) == 1:
            candidates.append(stage("quanting"))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that gives the quantiles."""
        return EstimatedQuantiles(self.stack, self.quantiles)

    def _columns(self, predictions: Array) -> Floats:
        return predictions.reshape(len(predictions), len(self.quantiles))

    def _pinball(self, labels: Labels, predictions: Array) -> Floats:
        errors = labels.target[:, None] - self._columns(predictions)
        weighted: Floats = labels.weight[:, None] * errors * (self.quantiles - (errors < 0))
        return weighted

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return each example's pinball loss, as a mean over the quantiles."""
        means: Floats = self._pinball(labels, predictions).mean(axis=1)
        return means

    def best_constant(self, labels: Labels) -> float | list[float]:
        """Return the targets' own weighted quantiles."""
        order = np.argsort(labels.target)
        below = np.cumsum(labels.weight[order])
        best: list[float] = labels.target[
            order[np.searchsorted(below, self.quantiles * below[-1])]
        ].tolist()
        return best if len(best) > 1 else best[0]

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Return each quantile's pinball loss and coverage."""
        covered = labels.weight @ (labels.target[:, None] <= self._columns(predictions))
        pinball = self._pinball(labels, predictions).mean(axis=0)
        rows = np.column_stack([self.quantiles, pinball, covered / (labels.weight.sum() or 1)])
        keys = "quantile", "pinball", "coverage"
        return {"quantiles": [dict(zip(keys, row, strict=True)) for row in rows.tolist()]}

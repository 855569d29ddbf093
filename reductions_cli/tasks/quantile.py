"""One quantile of an amount, or several."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.amounts import EstimatedQuantiles
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.amount_sample import is_skewed
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.quanting import QUANTILE
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.amounts import Amounts
from reductions_cli.tasks.base import Context, stage

# The survival curve's cells, by the share beyond the outermost quantile. Tails need more.
_CELLS = {0.25: 4, 0.09: 8, 0.04: 16, 0.0: 32}
_SKEWED_CELLS = 16


class Quantile(Amounts):
    """A prediction is a number or, for several quantiles, a row of them."""

    problem = Problem.QUANTILE
    _metric = "pinball"
    reports = ("coverage",)
    options = (QUANTILE,)

    @property
    def quantiles(self) -> Floats:
        return QUANTILE.numbers(self.settings["quantile"])

    @property
    def _cells(self) -> int:
        tail = min(self.quantiles[0], 1 - self.quantiles[-1])
        return next(cells for least, cells in _CELLS.items() if tail >= least)

    def default_stages(self, context: Context) -> list[StageRequest]:
        if not context.soft:
            return stage("quanting")
        skewed = context.labels is not None and is_skewed(context.labels.target)
        return stage("quanting", soft=True, grid=max(self._cells, _SKEWED_CELLS * skewed))

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        if not context.soft:
            return stage("quanting", grid=64)
        others = stage("quanting", soft=True, grid=2 * self._cells)
        others += stage("quanting", soft=True, grid=4 * self._cells)
        return others + stage("quanting") * (len(self.quantiles) == 1)

    def rule(self) -> DecisionRule:
        return EstimatedQuantiles(self.stack, self.quantiles)

    def _columns(self, predictions: Array) -> Floats:
        return predictions.reshape(len(predictions), len(self.quantiles))

    def _pinball(self, labels: Labels, predictions: Array) -> Floats:
        errors = labels.target[:, None] - self._columns(predictions)
        weighted: Floats = labels.weight[:, None] * errors * (self.quantiles - (errors < 0))
        return weighted

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        means: Floats = self._pinball(labels, predictions).mean(axis=1)
        return means

    def best_constant(self, labels: Labels) -> float | list[float]:
        order = np.argsort(labels.target)
        below = np.cumsum(labels.weight[order])
        best: list[float] = labels.target[
            order[np.searchsorted(below, self.quantiles * below[-1])]
        ].tolist()
        return best if len(best) > 1 else best[0]

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        covered = labels.weight @ (labels.target[:, None] <= self._columns(predictions))
        pinball = self._pinball(labels, predictions).mean(axis=0)
        rows = np.column_stack([self.quantiles, pinball, covered / (labels.weight.sum() or 1)])
        keys = "quantile", "pinball", "coverage"
        return {"quantiles": [dict(zip(keys, row, strict=True)) for row in rows.tolist()]}

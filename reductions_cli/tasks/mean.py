"""Least-squares regression predicts the mean of the target."""

import math
from typing import Any

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.numeric import Estimated
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, stage
from reductions_cli.tasks.regression import RegressionTask

_CELLS = 8  # which make most labels 0 or 1. More gain little, for more time


class MeanTask(RegressionTask):
    """This task predicts a number, and is judged by its squared error."""

    problem = Problem.MEAN
    _metric = "squared"

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return `mean`, with soft labels if the learner gives probabilities."""
        if context.soft and not (context.takes_weights or context.linear):
            # Costing samples a soft label as a no or a yes, which only a line averages well.
            return [stage("mean", soft=True, cells=_CELLS), stage("costing", rounds=2)]
        if context.soft and not context.learns_soft_labels:
            return [stage("mean", soft=True, cells=_CELLS)]
        return [stage("mean", soft=context.soft)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return a grid of thresholds, where it may beat the default."""
        if not context.soft:
            return [stage("mean", grid=64)]
        if context.linear:  # a line for each threshold can follow a curve
            return [stage("mean")]
        return []

    def rule(self) -> DecisionRule:
        """Return the rule that gives the estimate."""
        return Estimated(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return the squared errors, times their weights."""
        weighted: Floats = labels.weight * (labels.target - predictions) ** 2
        return weighted

    def best_constant(self, labels: Labels) -> float:
        """Return the targets' weighted mean."""
        return float(labels.weight @ labels.target / (labels.weight.sum() or 1))

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Return the root mean squared error."""
        squared = self.losses(labels, predictions).sum() / (labels.weight.sum() or 1)
        return {"rmse": math.sqrt(squared)}

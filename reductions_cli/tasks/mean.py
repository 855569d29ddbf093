"""The mean of an amount: least-squares regression."""

import math
from typing import Any

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.amounts import Estimated
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.amounts import Amounts
from reductions_cli.tasks.base import Context, stage


class MeanTask(Amounts):
    problem = Problem.MEAN
    _metric = "squared"

    def default_stages(self, context: Context) -> list[StageRequest]:
        return stage("mean", soft=context.soft)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        if not context.soft:
            return stage("mean", grid=64)
        return stage("mean") * context.linear  # a line for each threshold can follow a curve

    def rule(self) -> DecisionRule:
        return Estimated(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        weighted: Floats = labels.weight * (labels.target - predictions) ** 2
        return weighted

    def best_constant(self, labels: Labels) -> float:
        return float(labels.weight @ labels.target / (labels.weight.sum() or 1))

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        squared = self.losses(labels, predictions).sum() / (labels.weight.sum() or 1)
        return {"rmse": math.sqrt(squared)}

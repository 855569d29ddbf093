"""A quantile of an amount."""

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.amounts import Amounts
from reductions_cli.tasks.base import Context, stage


class Quantile(Amounts):
    problem = Problem.QUANTILE
    metric = "pinball"
    reports = ("coverage",)

    def default_stages(self, context: Context) -> list[StageRequest]:
        return stage("quanting")

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        return stage("quanting", grid=64)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        pinball = (labels.target - predictions) * (
            self.stack.quantile - (labels.target < predictions)
        )
        weighted: Floats = labels.weight * pinball
        return weighted

    def best_constant(self, labels: Labels) -> float:
        order = np.argsort(labels.target)
        below = np.cumsum(labels.weight[order])
        return float(labels.target[order[np.searchsorted(below, self.stack.quantile * below[-1])]])

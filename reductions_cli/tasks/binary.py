"""Two classes: yes or no, with or without weights, or the probability of yes."""

from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import ProbabilityOfYes, Threshold
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, Task, stage


class Binary(Task):
    problem = Problem.BINARY
    _metric = "error"
    reports: ClassVar[tuple[str, ...]] = ("profit", "by_class", "top")

    def encoder_targets(self, targets: Array) -> Array:
        return np.asarray(targets == 1)

    def default_stages(self, context: Context) -> list[StageRequest]:
        return []

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        weighted = context.labels is not None and context.labels.has_uneven_weights
        return stage("costing") + stage("costing", quantile=0.99) if weighted else []

    def rule(self) -> DecisionRule:
        return Threshold(self.stack)


class Weighted(Binary):
    problem = Problem.WEIGHTED
    _metric = "weighted"


class Probability(Binary):
    problem = Problem.PROBABILITY
    _metric = "squared"
    reports = ("calibration", "top")

    def default_stages(self, context: Context) -> list[StageRequest]:
        return [] if context.soft else stage("probe")

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        if context.has_trees:  # its own probabilities are as good, in a twentieth of the time
            return []
        return stage("probe") + ([] if context.soft else stage("probe", on_demand=True))

    def rule(self) -> DecisionRule:
        return ProbabilityOfYes(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """An example of an unseen class is as wrong as can be."""
        squared = np.where(labels.target == UNSEEN, 1, (predictions - labels.target) ** 2)
        weighted: Floats = labels.weight * squared
        return weighted

    def best_constant(self, labels: Labels) -> float:
        weights = self._class_weights(labels)
        return float(weights[1] / (weights.sum() or 1))

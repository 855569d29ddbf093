"""These tasks have two classes: yes or no, with or without weights, or the probability of yes."""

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
    """This task predicts yes or no, and is judged by its error rate."""

    problem = Problem.BINARY
    _metric = "error"
    reports: ClassVar[tuple[str, ...]] = ("profit", "by_class", "top")

    def encoder_targets(self, targets: Array) -> Array:
        """Return True for the positive class."""
        return np.asarray(targets == 1)

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return no stage, as the learner takes this problem itself."""
        return []

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return Costing, if the examples have unequal weights."""
        if context.labels is not None and context.labels.has_uneven_weights:
            return [stage("costing"), stage("costing", quantile=0.99)]
        return []

    def rule(self) -> DecisionRule:
        """Return the rule that says yes above a half."""
        return Threshold(self.stack)


class Weighted(Binary):
    """This task predicts yes or no, and a mistake costs its example's weight."""

    problem = Problem.WEIGHTED
    _metric = "weighted"


class Probability(Binary):
    """This task predicts the probability of yes, and is judged by its squared error."""

    problem = Problem.PROBABILITY
    _metric = "squared"
    reports = ("calibration", "top")

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return Probing, unless the learner gives probabilities."""
        return [] if context.soft else [stage("probe")]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return the forms of Probing that may beat the learner's own probabilities."""
        if context.has_trees:  # its own probabilities are as good, in a twentieth of the time
            return []
        if context.soft:
            return [stage("probe")]
        return [stage("probe"), stage("probe", on_demand=True)]

    def rule(self) -> DecisionRule:
        """Return the rule that gives the probability."""
        return ProbabilityOfYes(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return the squared errors. An example of an unseen class is as wrong as can be."""
        squared = np.where(labels.target == UNSEEN, 1, (predictions - labels.target) ** 2)
        weighted: Floats = labels.weight * squared
        return weighted

    def best_constant(self, labels: Labels) -> float:
        """Return the positive class's share of the weight."""
        weights = self._class_weights(labels)
        return float(weights[1] / (weights.sum() or 1))

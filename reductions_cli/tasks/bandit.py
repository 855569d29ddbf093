"""Logged bandit feedback. A target is the action taken, its cost and its propensity."""

from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import Cheapest
from reductions_cli.reductions.doubly_robust import DoublyRobust
from reductions_cli.reductions.effects import Effects
from reductions_cli.reductions.offset_tree import OffsetTree
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import FEW_CLASSES, MANY_CLASSES, Context, Task, stage
from reductions_cli.tasks.logs import Logged

_COST_MODEL_GRID = 5  # a rough cost model adds variance, and never bias


def _mean_cost(labels: Labels) -> float:
    weights = labels.weight if labels.weight.any() else None
    return float(np.average(labels.target[:, 1], weights=weights))


def _less(labels: Labels, offset: float) -> Labels:
    return replace(labels, target=labels.target - np.array([0, offset, 0]))


def _effects(context: Context) -> list[StageRequest]:
    """Without weights, a soft label would be drawn as a yes or a no, and lose its signal."""
    return stage("effects", soft=context.soft and context.takes_weights)


class Bandit(Task):
    problem = Problem.BANDIT
    _metric = "ips"  # inverse propensity scoring
    reports = ("off_policy",)

    def encodable(self, labels: Labels) -> Bools:
        return np.asarray(labels.target[:, 0] != UNSEEN)

    def strata(self, labels: Labels) -> Array:
        return np.zeros(len(labels))

    def default_stages(self, context: Context) -> list[StageRequest]:
        if self.stack.spec.arms and context.interactive and not self.stack.estimator:
            return _effects(context)
        if context.soft:
            return stage("oaa")
        if self.stack.estimator:
            return stage("filter-tree")
        return stage("offset-tree") if context.interactive else stage("oaa") + stage("probe")

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        few = len(self.stack.classes) <= MANY_CLASSES
        return (
            stage("oaa") * (context.soft and few)
            + stage("offset-tree")
            + stage("doubly-robust") * few
            + _effects(context) * (len(self.stack.classes) <= FEW_CLASSES)
        )

    def rule(self) -> DecisionRule:
        return Cheapest(self.stack)

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        return stage("oaa") + stage("probe", grid=_COST_MODEL_GRID) * (not context.soft)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """A log shows one action's cost. Divided by its propensity, its mean is unbiased."""
        actions, costs, propensities = labels.target.T
        weighted: Floats = labels.weight * np.where(predictions == actions, costs / propensities, 0)
        return weighted

    def logged(self, labels: Labels, predictions: Array) -> Logged:
        actions, costs, propensities = labels.target.T
        return Logged(1.0 * (predictions == actions), costs, propensities, labels.weight)

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        log = self.logged(labels, predictions)
        chosen = estimates[np.arange(len(labels)), predictions.astype(np.int64)]
        losses: Floats = chosen + log.agreement * (log.costs - chosen) / log.propensities
        return losses

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """Costs count from their mean, or their size would be all noise."""
        mean = _mean_cost(labels)
        losses: Floats = mean * labels.weight + self.losses(_less(labels, mean), predictions)
        return losses

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        taken = self.losses(labels, labels.target[:, 0]) * self.encodable(labels)
        other = 0 if len(self.stack.classes) > 1 else taken
        return np.minimum(taken, other), np.maximum(taken, other)

    def regret_problem(self, labels: Labels) -> tuple[Task, Labels]:
        first = self.stack.estimator or self.stack.tournament
        offset = first.offset if isinstance(first, OffsetTree | DoublyRobust | Effects) else 0
        return self, _less(labels, offset)

    def best_constant(self, labels: Labels) -> int | None:
        actions, costs, propensities = labels.target.T
        excess = labels.weight * (costs - _mean_cost(labels)) / propensities
        totals = {
            int(action): excess[actions == action].sum()
            for action in np.unique(actions[actions != UNSEEN])
        }
        return min(totals, key=totals.__getitem__, default=None)

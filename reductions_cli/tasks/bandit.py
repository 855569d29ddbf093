"""In logged bandit feedback, a target is the action taken, its cost and its propensity."""

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.policies import expected_under, probability_of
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
    return float(np.average(labels.logged.cost, weights=weights))


def _less(labels: Labels, offset: float) -> Labels:
    """Return the same log with `offset` taken off every cost."""
    logged = labels.logged
    return labels.with_logged(logged._replace(cost=logged.cost - offset))


def _effects(context: Context) -> StageRequest:
    """Return `effects`, with soft labels only if they can have weights.

    Otherwise each would be drawn as a yes or a no, and lose its signal.
    """
    return stage("effects", soft=context.soft and context.takes_weights)


class Bandit(Task):
    """This task learns the cheapest action from a log, and is judged by inverse propensities."""

    problem = Problem.BANDIT
    _metric = "ips"  # inverse propensity scoring
    reports = ("off_policy",)

    def encodable(self, labels: Labels) -> Bools:
        """Return the examples whose action the model knows."""
        return np.asarray(labels.logged.action != UNSEEN)

    def strata(self, labels: Labels) -> Array:
        """Return one stratum for all the examples."""
        return np.zeros(len(labels))

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return `effects` for an experiment, and else a cost model or the offset tree."""
        if self.stack.makes is Problem.COST:  # `doubly-robust` stands above
            return [stage("oaa" if context.soft else "filter-tree")]
        if self.stack.spec.arms and context.interactive:
            return [_effects(context)]
        if context.soft:
            return [stage("oaa")]
        if context.interactive:
            return [stage("offset-tree")]
        return [stage("oaa"), stage("probe")]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return each stage for a log that the number of actions allows."""
        actions = len(self.stack.classes)
        candidates = []
        if context.soft and actions <= MANY_CLASSES:
            candidates.append(stage("oaa"))
        candidates.append(stage("offset-tree"))
        if actions <= MANY_CLASSES:
            candidates.append(stage("doubly-robust"))
        if actions <= FEW_CLASSES:
            candidates.append(_effects(context))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that takes the cheapest action."""
        return Cheapest(self.stack)

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        """Return one against all, with Probing if the learner gives no probabilities."""
        if context.soft:
            return [stage("oaa")]
        return [stage("oaa"), stage("probe", grid=_COST_MODEL_GRID)]

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return the logged cost over its propensity where the policy agrees, which is unbiased."""
        actions, costs, propensities = labels.logged
        agreement = probability_of(predictions, actions)
        weighted: Floats = labels.weight * (agreement * costs / propensities) + 0.0
        return weighted

    def logged(self, labels: Labels, predictions: Array) -> Logged:
        """Return the log beside the policy's actions."""
        actions, costs, propensities = labels.logged
        return Logged(probability_of(predictions, actions), costs, propensities, labels.weight)

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        """Return the policy's estimated cost, corrected by the error on the logged action."""
        log = self.logged(labels, predictions)
        # An action that the policy does not know has no agreement, so any estimate will do for it.
        errors = log.costs - expected_under(np.maximum(labels.logged.action, 0), estimates)
        corrections = log.agreement * errors / log.propensities
        losses: Floats = expected_under(predictions, estimates) + corrections
        return losses

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return losses whose costs count from their mean, or their size would be all noise."""
        mean = _mean_cost(labels)
        losses: Floats = mean * labels.weight + self.losses(_less(labels, mean), predictions)
        return losses

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return the losses of agreeing with the log and of not agreeing, the lesser first."""
        taken = self.losses(labels, labels.logged.action) * self.encodable(labels)
        other = 0 if len(self.stack.classes) > 1 else taken
        return np.minimum(taken, other), np.maximum(taken, other)

    def regret_problem(self, labels: Labels) -> tuple[Task, Labels]:
        """Return the log with the costs that the first stage sees, which count from its offset."""
        stack = self.stack
        first = stack.find(DoublyRobust) or stack.find(OffsetTree) or stack.find(Effects)
        offset = first.offset if first else 0
        return self, _less(labels, offset)

    def best_constant(self, labels: Labels) -> int | None:
        """Return the action with the least estimated cost."""
        actions, costs, propensities = labels.logged
        excess = labels.weight * (costs - _mean_cost(labels)) / propensities
        totals = {
            int(action): excess[actions == action].sum()
            for action in np.unique(actions[actions != UNSEEN])
        }
        return min(totals, key=totals.__getitem__, default=None)

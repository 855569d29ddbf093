"""In a cost-sensitive problem, a target is a row of costs, with NaN for a class not allowed."""

from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import Cheapest
from reductions_cli.reductions.cost_cap import has_common_offset, has_wide_range
from reductions_cli.reductions.least_cost import MeanCosts
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import (
    FEW_CLASSES,
    MANY_CLASSES,
    MOST_PAIRED_CLASSES,
    Context,
    Task,
    stage,
)
from reductions_cli.tasks.multiclass import is_paired, tries_pairs, usual_code

_LEAST_EXPLAINED = 0.9  # of the costs' variance, by the cheapest class alone


def costs_go_by_class(costs: Floats) -> bool:
    """Return whether an example's cheapest choice nearly tells how much more the others cost."""
    above = costs - costs.min(axis=1, keepdims=True)
    means = MeanCosts(costs.shape[1])
    means.add(above)
    unexplained = ((above - means.matrix()[above.argmin(axis=1)]) ** 2).mean(axis=0).sum()
    return bool(unexplained <= (1 - _LEAST_EXPLAINED) * above.var(axis=0).sum())


class Cost(Task):
    """This task chooses a class, and is judged by that class's cost."""

    problem = Problem.COST
    _metric = "cost"
    reports: ClassVar[tuple[str, ...]] = ("by_class",)

    def encodable(self, labels: Labels) -> Bools:
        """Return the examples that have every cost, or all if training left classes out too."""
        return np.asarray(self.stack.spec.classes_left_out | ~np.isnan(labels.target).any(axis=1))

    def strata(self, labels: Labels) -> Array:
        """Return each example's cheapest class."""
        return np.asarray(np.nanargmin(labels.target, axis=1))

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return the stage that suits the learner, and the way in which the costs vary."""
        classes = len(self.stack.classes)
        left_out = self.stack.spec.classes_left_out
        costs = None if context.labels is None else context.labels.target
        shared = costs is not None and has_common_offset(costs)
        # Costing samples a wide range of costs thinly, and comparing needs fewer rows than a mean.
        thin = costs is not None and not context.takes_weights and has_wide_range(costs)
        if (thin or (shared and left_out)) and classes <= MOST_PAIRED_CLASSES:
            return [stage("wap")]
        if not context.soft:
            return [stage("secoc")]
        if costs is not None and not left_out and costs_go_by_class(costs):
            return [stage("least-cost", pairs=is_paired(classes, context))]
        return [stage("oaa", relative=shared and not left_out)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return each stage for costs that the learner and the number of classes allow."""
        classes = len(self.stack.classes)
        by_class = context.soft and not self.stack.spec.classes_left_out
        candidates = []
        if context.soft and classes <= MANY_CLASSES:
            candidates.append(stage("oaa"))
        if by_class and classes <= MANY_CLASSES:
            candidates.append(stage("least-cost"))
        if by_class and classes > 2 and tries_pairs(classes, context):
            candidates.append(stage("least-cost", pairs=True))
        if classes <= FEW_CLASSES:
            candidates.append(stage("wap"))
        if context.soft and classes > 2:
            candidates.append(stage("secoc", soft=True, code=usual_code(classes)))
        if classes > 2:
            candidates.append(stage("filter-tree"))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that takes the cheapest class."""
        return Cheapest(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return the cost of each chosen class, times its example's weight."""
        weighted: Floats = labels.weight * labels.target[np.arange(len(labels)), predictions]
        return weighted

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return each example's least and largest cost."""
        return np.nanmin(labels.target, axis=1), np.nanmax(labels.target, axis=1)

    def best_constant(self, labels: Labels) -> int | None:
        """Return the cheapest of the classes that every example allows, if there is one."""
        totals = labels.target.sum(axis=0)
        return None if np.isnan(totals).all() else int(np.nanargmin(totals))

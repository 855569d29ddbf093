"""A cost for each choice. A target is a row of costs, with NaN where a class is not allowed."""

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
    """Whether an example's cheapest choice nearly tells how much dearer the others are."""
    above = costs - costs.min(axis=1, keepdims=True)
    means = MeanCosts(costs.shape[1])
    means.add(above)
    unexplained = ((above - means.matrix()[above.argmin(axis=1)]) ** 2).mean(axis=0).sum()
    return bool(unexplained <= (1 - _LEAST_EXPLAINED) * above.var(axis=0).sum())


class Cost(Task):
    problem = Problem.COST
    _metric = "cost"
    reports: ClassVar[tuple[str, ...]] = ("by_class",)

    def encodable(self, labels: Labels) -> Bools:
        return np.asarray(self.stack.spec.classes_left_out | ~np.isnan(labels.target).any(axis=1))

    def strata(self, labels: Labels) -> Array:
        return np.asarray(np.nanargmin(labels.target, axis=1))

    def default_stages(self, context: Context) -> list[StageRequest]:
        classes = len(self.stack.classes)
        gaps = self.stack.spec.classes_left_out
        costs = None if context.labels is None else context.labels.target
        shared = costs is not None and has_common_offset(costs)
        # Costing samples a wide range of costs thinly, and comparing needs fewer rows than a mean.
        starved = costs is not None and not context.takes_weights and has_wide_range(costs)
        if (starved or (shared and gaps)) and classes <= MOST_PAIRED_CLASSES:
            return stage("wap")
        if not context.soft:
            return stage("secoc")
        if costs is not None and not gaps and costs_go_by_class(costs):
            return stage("least-cost", pairs=is_paired(classes, context))
        return stage("oaa", relative=shared and not gaps)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        classes = len(self.stack.classes)
        soft = context.soft
        by_class = soft and not self.stack.spec.classes_left_out
        paired = by_class and classes > 2 and tries_pairs(classes, context)
        return (
            stage("oaa") * (soft and classes <= MANY_CLASSES)
            + stage("least-cost") * (by_class and classes <= MANY_CLASSES)
            + stage("least-cost", pairs=True) * paired
            + stage("wap") * (classes <= FEW_CLASSES)
            + stage("secoc", soft=True, code=usual_code(classes)) * (soft and classes > 2)
            + stage("filter-tree") * (classes > 2)
        )

    def rule(self) -> DecisionRule:
        return Cheapest(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        weighted: Floats = labels.weight * labels.target[np.arange(len(labels)), predictions]
        return weighted

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        return np.nanmin(labels.target, axis=1), np.nanmax(labels.target, axis=1)

    def best_constant(self, labels: Labels) -> int | None:
        totals = labels.target.sum(axis=0)
        return None if np.isnan(totals).all() else int(np.nanargmin(totals))

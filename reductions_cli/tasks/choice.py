"""Here choices have their own features: a list has a row for each, and the cheapest is wanted.

A prediction is 1 on the row that is chosen, and 0 on the others.
"""

import math

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.numeric import CheapestInList
from reductions_cli.reductions.list_losses import is_log
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, stage
from reductions_cli.tasks.lists import ListTask
from reductions_cli.tasks.logs import Logged

_MOST_CROSSED = 16  # features on a row, so that it gains at most 64 products


class Choice(ListTask):
    """This task chooses one row of each list, and is judged by its cost."""

    problem = Problem.CHOICE
    _metric = "cost"
    reports = ("off_policy",)

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return a regression on the costs or, for a weaker learner with full costs, pairs."""
        has_trees = context.soft and not context.linear
        if has_trees or context.labels is None or is_log(context.labels):
            return [stage("choice-cost", soft=context.soft, cross=_crosses(context))]
        return [self._pairs(context)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return pairs, if all costs are known, and regressions on the costs."""
        candidates = []
        if not (context.labels and is_log(context.labels)):
            candidates.append(self._pairs(context))
        candidates.append(stage("choice-cost", soft=context.soft, cross=_crosses(context)))
        if _crosses(context) and not context.linear:
            candidates.append(stage("choice-cost", soft=context.soft, cross=False))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that takes each list's cheapest row."""
        return CheapestInList(self.stack)

    def _pairs(self, context: Context) -> StageRequest:
        linear = context.linear
        return stage("list-pairs", soft=context.soft, difference=linear, cross=linear)

    def metric(self, labels: Labels) -> str:
        """Return "ips" for a log, and otherwise "cost"."""
        return "ips" if is_log(labels) else "cost"

    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        """Return the log beside the policy's choices, or None if all costs are known."""
        if not is_log(labels):
            return None
        rows = labels.list_rows
        taken = ~np.isnan(rows.propensity)
        agreement = _shares(labels, predictions)[taken]
        return Logged(agreement, rows.value[taken], rows.propensity[taken], labels.weight[taken])

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        """Return the regression on each choice's cost."""
        return [stage("choice-cost", soft=context.soft, cross=context.linear)]

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        """Return each list's estimated cost, corrected where the log made the same choice."""
        rows = labels.list_rows
        corrected = estimates + np.nan_to_num((rows.value - estimates) / rows.propensity)
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * corrected)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return the cost of each list's choice or, for a log, its unbiased estimate."""
        if log := self.logged(labels, predictions):
            return log.agreement * log.costs / log.propensities
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * labels.list_rows.value)

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return losses in which a log's costs count from their mean, which has less noise."""
        if log := self.logged(labels, predictions):
            mean = float(log.costs.mean())
            return mean + log.agreement * (log.costs - mean) / log.propensities
        return self.losses(labels, predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return the least and the largest cost in each list."""
        costs = labels.list_rows.value
        starts = Lists.of_labels(labels).starts
        if is_log(labels):
            costs = np.nan_to_num(costs / labels.list_rows.propensity)
        return np.minimum.reduceat(costs, starts), np.maximum.reduceat(costs, starts)


def _crosses(context: Context) -> bool:
    """Return whether to add products of features.

    Where each user has a favourite, no one feature tells the cost, and a tree finds no split.
    """
    return context.linear or (context.features_per_row or math.inf) <= _MOST_CROSSED


def _shares(labels: Labels, predictions: Array) -> Floats:
    """Return the probability of each row's being chosen."""
    lists = Lists.of_labels(labels)
    shares: Floats = predictions / lists.sums(predictions)[lists.of_row]
    return shares

"""Choices with their own features: a list has a row for each, and the cheapest is wanted.

A prediction is 1 on the row that is chosen, and 0 on the others.
"""

import math

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, PROPENSITY, Lists
from reductions_cli.decisions.amounts import CheapestInList
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.list_losses import is_log
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, stage
from reductions_cli.tasks.lists import ListTask
from reductions_cli.tasks.logs import Logged

_MOST_CROSSED = 16  # features on a row, so that it gains at most 64 products


class Choice(ListTask):
    problem = Problem.CHOICE
    _metric = "cost"
    reports = ("off_policy",)

    def default_stages(self, context: Context) -> list[StageRequest]:
        if (
            (context.soft and not context.linear)
            or context.labels is None
            or is_log(context.labels)
        ):
            return stage("choice-cost", soft=context.soft, cross=_crosses(context))
        return self._pairs(context)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        costs = stage("choice-cost", soft=context.soft, cross=_crosses(context))
        if _crosses(context) and not context.linear:
            costs += stage("choice-cost", soft=context.soft, cross=False)
        return costs if context.labels and is_log(context.labels) else self._pairs(context) + costs

    def rule(self) -> DecisionRule:
        return CheapestInList(self.stack)

    def _pairs(self, context: Context) -> list[StageRequest]:
        linear = context.linear
        return stage("list-pairs", soft=context.soft, difference=linear, cross=linear)

    def metric(self, labels: Labels) -> str:
        return "ips" if is_log(labels) else "cost"

    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        if not is_log(labels):
            return None
        taken = ~np.isnan(labels.target[:, PROPENSITY])
        costs, propensities = labels.target[taken, AMOUNT:].T
        return Logged(
            _shares(labels, predictions)[taken], costs, propensities, labels.weight[taken]
        )

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        return stage("choice-cost", soft=context.soft, cross=context.linear)

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        costs, propensities = labels.target[:, AMOUNT:].T
        corrected = estimates + np.nan_to_num((costs - estimates) / propensities)
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * corrected)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        if log := self.logged(labels, predictions):
            return log.agreement * log.costs / log.propensities
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * labels.target[:, AMOUNT])

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """A log's costs count from their mean, or their size would be all noise."""
        if log := self.logged(labels, predictions):
            mean = float(log.costs.mean())
            return mean + log.agreement * (log.costs - mean) / log.propensities
        return self.losses(labels, predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        costs = labels.target[:, AMOUNT]
        starts = Lists.of_labels(labels).starts
        if is_log(labels):
            costs = np.nan_to_num(costs / labels.target[:, PROPENSITY])
        return np.minimum.reduceat(costs, starts), np.maximum.reduceat(costs, starts)


def _crosses(context: Context) -> bool:
    """Where each user has a favourite, no one feature tells the cost, and a tree finds no split."""
    return context.linear or (context.features_per_row or math.inf) <= _MOST_CROSSED


def _shares(labels: Labels, predictions: Array) -> Floats:
    """The probability of each row's being chosen."""
    lists = Lists.of_labels(labels)
    shares: Floats = predictions / lists.sums(predictions)[lists.of_row]
    return shares

"""Ranking and choices -> the mean of an amount, estimated for each row by itself."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, PROPENSITY, Lists
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.list_losses import dcg, discounts, gains, is_log
from reductions_cli.reductions.mean import Mean
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.row_maker import CROSS, RowMaker

_HEAVIEST = 100  # inverse propensity, so that one rare choice cannot drown the rest


class Pointwise(Mean, RowMaker):
    options = (CROSS, *Mean.options)

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.makes_rows = self.settings["cross"]

    @abstractmethod
    def amounts(self, labels: Labels) -> Labels:
        """The problem for `mean`."""

    def fit(self, batches: Iterable[Labels]) -> None:
        super().fit(map(self.amounts, batches))

    def encode(self, labels: Labels, branch: int) -> Labels:
        return super().encode(self.amounts(labels), branch)

    def squared_error(self, labels: Labels, regrets: Floats, node: int) -> float:
        bound = super().bound(self.amounts(labels), regrets, node)
        assert bound is not None
        return bound


class Gain(Pointwise):
    """Rows have grades, and each list must be ranked.

    Estimates each row's gain, 2^grade - 1, as `mean` does, and ranks by that (Cossock and Zhang
    2006). A row is scored without the rest of its list.
    """

    name = "gain"
    takes = (Problem.RANKING,)
    example = (
        'seq 500 | awk \'{ print $1 % 3, "qid:" int($1 / 10), "|f x:" $1 % 6 }\' '
        "| reduce gain --soft | reductions train -o ranker.model"
    )

    def amounts(self, labels: Labels) -> Labels:
        return labels.relabel(gains(labels), labels.weight)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """A list's DCG regret is at most sqrt(2 x its squared discounts x its squared errors)."""
        lists = Lists.of_labels(labels)
        true = gains(labels)
        ideal = dcg(lists, true, true)
        factors = 2 * lists.sums(discounts(lists) ** 2)[ideal > 0] / ideal[ideal > 0] ** 2
        return math.sqrt(factors.sum() * self.squared_error(labels, regrets, node))


class ChoiceCost(Pointwise):
    """Each choice has features of its own, and a cost or a place in a log.

    Estimates each choice's cost, as `mean` does, and takes the least. In a log, only the choice
    that was made is learnt from, weighted by its inverse propensity.
    """

    name = "choice-cost"
    takes = (Problem.CHOICE,)
    example = (
        'seq 200 | awk \'{ print "1:" $1 % 3, "|f a x:" $1 % 3 "\\n2:1 |f b\\n" }\' '
        "| reduce choice-cost --soft | reductions train -o choices.model"
    )

    def amounts(self, labels: Labels) -> Labels:
        costs = labels.target[:, AMOUNT]
        weights = labels.weight
        if is_log(labels):
            weights = weights * np.minimum(1 / labels.target[:, PROPENSITY], _HEAVIEST)
        return labels.relabel(costs, np.where(np.isnan(costs), 0, weights))

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """The choice made and the best one are misjudged by at least the regret between them."""
        if is_log(labels):
            return None
        blocks = len(Lists.of_labels(labels))
        return math.sqrt(2 * blocks * self.squared_error(labels, regrets, node))

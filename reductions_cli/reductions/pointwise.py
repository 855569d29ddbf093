"""These stages reduce ranking and choices to regression, on each row by itself."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.list_losses import dcg, discounts, gains, is_log
from reductions_cli.reductions.mean import Mean
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.row_maker import CROSS, RowMaker

_HEAVIEST = 100  # inverse propensity, so that one rare choice cannot drown the rest


class Pointwise(Mean, RowMaker):
    """A pointwise stage is `mean`, on a target that it takes from each row of a list."""

    options = (CROSS, *Mean.options)

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.makes_rows = self.settings["cross"]

    @abstractmethod
    def as_regression(self, labels: Labels) -> Labels:
        """Return the rows as a problem for `mean`."""

    def fit(self, batches: Iterable[Labels]) -> None:
        """Place the grid on the rows' targets."""
        super().fit(map(self.as_regression, batches))

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Encode the rows' targets as `mean` does."""
        return super().encode(self.as_regression(labels), branch)

    def squared_error(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Return the bound on the squared error of the rows' estimates."""
        bound = super().bound(self.as_regression(labels), regrets, node)
        assert bound is not None
        return bound


class Gain(Pointwise):
    """Rows have grades, and each list must be ranked.

    It estimates each row's gain, 2^grade - 1, as `mean` does, and ranks by that (Cossock and Zhang
    2006). A row is scored without the rest of its list.
    """

    name = "gain"
    takes = (Problem.RANKING,)
    example = (
        'seq 500 | awk \'{ print $1 % 3, "qid:" int($1 / 10), "|f x:" $1 % 6 }\' '
        "| reduce gain --soft | reductions train -o ranker.model"
    )

    def as_regression(self, labels: Labels) -> Labels:
        """Take each row's gain as its target."""
        return labels.relabel(gains(labels), labels.weight)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Bound the regret.

        A list's, in DCG, is at most sqrt(2 x squared discounts x squared errors).
        """
        lists = Lists.of_labels(labels)
        true = gains(labels)
        ideal = dcg(lists, true, true)
        factors = 2 * lists.sums(discounts(lists) ** 2)[ideal > 0] / ideal[ideal > 0] ** 2
        return math.sqrt(factors.sum() * self.squared_error(labels, regrets, node))


class ChoiceCost(Pointwise):
    """Each choice has features of its own, and costs or logged bandit feedback are given.

    It estimates each choice's cost, as `mean` does, and takes the least. In a log, only the choice
    that was made is learnt from, weighted by its inverse propensity.
    """

    name = "choice-cost"
    takes = (Problem.CHOICE,)
    example = (
        'seq 200 | awk \'{ print "1:" $1 % 3, "|f a x:" $1 % 3 "\\n2:1 |f b\\n" }\' '
        "| reduce choice-cost --soft | reductions train -o choices.model"
    )

    def as_regression(self, labels: Labels) -> Labels:
        """Take each known cost as a target, weighted in a log by its inverse propensity."""
        costs = labels.list_rows.value
        weights = labels.weight
        if is_log(labels):
            weights = weights * np.minimum(1 / labels.list_rows.propensity, _HEAVIEST)
        return labels.relabel(costs, np.where(np.isnan(costs), 0, weights))

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret: the chosen row and the best are misjudged by at least that much."""
        if is_log(labels):
            return None
        blocks = len(Lists.of_labels(labels))
        return math.sqrt(2 * blocks * self.squared_error(labels, regrets, node))

"""Weighted all pairs (Beygelzimer, Dani, Hayes, Langford and Zadrozny 2005): cost -> weighted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, last_result
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import SEED, StageContext
from reductions_cli.reductions.pairs import Pairing
from reductions_cli.reductions.problems import Problem


class WeightedAllPairs(Pairing):
    """Each choice has its own cost, and the learner does best on two at a time.

    One subproblem for each two classes asks which is cheaper. The class with most wins is the
    answer.
    """

    name = "wap"
    takes = (Problem.COST,)
    options = (SEED,)
    example = "reduce wap sample_data/satellite-costs.train.vw.gz | reductions train -o costs.model"
    makes = Problem.WEIGHTED
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._values = last_result(_values)

    def encode(self, labels: Labels, branch: int) -> Labels:
        first, second = self._values(labels.target)[:, self.pairs[branch]].T
        return labels.relabel(first < second, labels.weight * np.nan_to_num(np.abs(first - second)))

    def decode(self, answers: Floats, node: int) -> Floats:
        return self.votes(1 - answers)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """To beat the L cheapest takes L/2 wrong answers, which weigh 1/L for each unit of cost.

        This bounds loss by losses, not regret by regrets. Where classes are left out, their
        contests still vote, and nothing was learnt about those.
        """
        return None if self.context.classes_left_out else 2 * float(regrets.sum())

    def scores_are(self) -> str:
        return "shares of the contests lost, not costs. For costs, train with `oaa`"


def _values(costs: Floats) -> Floats:
    """The transformed costs: each rise in sorted cost is divided by the classes below it."""
    order = np.argsort(costs, axis=1)  # a class that is left out goes last, and stays NaN
    rises = np.diff(np.take_along_axis(costs, order, axis=1), axis=1)
    ranked = np.pad(np.cumsum(rises / np.arange(1, costs.shape[1]), axis=1), ((0, 0), (1, 0)))
    values = np.empty_like(costs)
    np.put_along_axis(values, order, ranked, axis=1)
    return values

"""Weighted all pairs (Beygelzimer, Dani, Hayes, Langford and Zadrozny 2005) reduces costs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, last_result
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.pairs import Pairing
from reductions_cli.reductions.problems import PredictionType, Problem


class WeightedAllPairs(Pairing):
    """Each choice has its own cost, and the learner does best on two at a time.

    One subproblem for each two classes asks which is cheaper. The class with most wins is the
    prediction.
    """

    name = "wap"
    takes = (Problem.COST,)
    options = (SEED,)
    example = "reduce wap sample_data/satellite-costs.train.vw.gz | reductions train -o costs.model"
    makes = Problem.WEIGHTED
    gives = PredictionType.COST_SCORES
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._values = last_result(_values)

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the first class is cheaper, weighted by their transformed costs."""
        first, second = self._values(labels.target)[:, self.pairs[branch]].T
        return labels.relabel(first < second, labels.weight * np.nan_to_num(np.abs(first - second)))

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each class's share of the defeats."""
        return self.votes(1 - predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the loss by the subproblems' losses, and not regret by regrets.

        To beat the L cheapest classes takes L/2 mistakes, which weigh 1/L for each unit of cost.
        Where classes are left out, their contests still vote, and nothing was learnt about those.
        """
        return None if self.context.classes_left_out else 2 * float(regrets.sum())

    def scores_are(self) -> str:
        """Say that the scores are votes."""
        return "shares of the contests lost, not costs. For costs, train with `oaa`"


def _values(costs: Floats) -> Floats:
    """Return the transformed costs: each rise in sorted cost is divided by the classes below it."""
    order = np.argsort(costs, axis=1)  # a class that is left out goes last, and stays NaN
    rises = np.diff(np.take_along_axis(costs, order, axis=1), axis=1)
    ranked = np.pad(np.cumsum(rises / np.arange(1, costs.shape[1]), axis=1), ((0, 0), (1, 0)))
    values = np.empty_like(costs)
    np.put_along_axis(values, order, ranked, axis=1)
    return values

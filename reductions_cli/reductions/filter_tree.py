"""The filter tree (Beygelzimer, Langford and Ravikumar 2009) plays classes off in pairs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import Predict, StageContext
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.tournament import SingleClassExamples, Tournament


class FilterTree(Tournament):
    """There are very many classes, or costs, and each example must be cheap.

    The classes play a knockout tournament, and each match learns from the winners of the round
    before. So it runs under `reductions train --stack`, and not as a filter.
    """

    name = "filter-tree"
    takes = (Problem.MULTICLASS, Problem.COST)
    options = (SEED,)
    example = "reductions train sample_data/satellite.train.vw.gz --stack filter-tree -o tree.model"

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._single_class = None
        if context.problem is Problem.MULTICLASS:
            self._single_class = SingleClassExamples(self)
            self.makes = Problem.BINARY
        else:
            self.makes = Problem.WEIGHTED
            self.makes_weights = True

    def best_classes(self, labels: Labels) -> Ints:
        """Return each example's class, or its cheapest one."""
        return labels.target if self._single_class else np.nanargmin(labels.target, axis=1)

    def enter(self, labels: Labels) -> Labels:
        """Return the examples before any match.

        With costs, a target holds the cost at each position, and then that of each match's winner.
        """
        if self._single_class:
            return self._single_class.enter(labels, labels.target, np.ones(len(labels)))
        unplayed = np.full((len(labels), self.fanout), np.nan)
        return labels.relabel(
            np.hstack([labels.target[:, self.class_order], unplayed]), labels.weight
        )

    def _sides(self, costs: Floats, branch: int) -> tuple[Floats, Floats]:
        """Return the costs of the left and the right class that meet in a match."""

        def winner(low: int, high: int) -> Floats:
            if high - low == 1:
                return costs[:, low]
            match = (low + high) // 2 - 1
            return costs[:, self.size + match]

        if self.size == 1:
            return costs[:, 0], costs[:, 0]
        return winner(self.low[branch], branch + 1), winner(branch + 1, self.high[branch])

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the right side is better, weighted by the difference in cost."""
        if self._single_class:
            return self._single_class.encode(labels, branch)
        left, right = self._sides(labels.target, branch)
        return labels.relabel(right < left, labels.weight * np.nan_to_num(np.abs(left - right)))

    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        """Record the winners of these matches."""
        if self._single_class:
            return self._single_class.play(labels, branches, predict)
        costs = labels.target.copy()
        for branch in branches:
            left, right = self._sides(costs, branch)
            right_won = np.isnan(left)  # a class that is left out gives the other a bye
            matters = np.abs(left - right) > 0
            right_won[matters] = predict(branch, labels.index[matters]) > 0.5
            costs[:, self.size + branch] = np.where(right_won, right, left)
        return labels.relabel(costs, labels.weight)

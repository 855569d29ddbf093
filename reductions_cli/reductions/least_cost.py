"""Bayes' decision rule reduces costs to probabilities, where costs depend on the class."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.one_against_all import OneAgainstAll
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.pairs import AllPairs
from reductions_cli.reductions.problems import PredictionType, Problem, onto_simplex


class MeanCosts:
    """This finds each choice's mean cost for each class.

    An example's class is its cheapest choice.
    """

    def __init__(self, classes: int) -> None:
        self._sums = np.zeros((classes, classes))
        self._sizes = np.zeros(classes)

    def add(self, costs: Floats) -> None:
        """Count a batch of costs."""
        # One row after another, so that the last bits do not depend on the chunks.
        np.add.at(self._sums, costs.argmin(axis=1), costs)
        np.add.at(self._sizes, costs.argmin(axis=1), 1)

    def matrix(self) -> Floats:
        """Return the costs, classes by choices. A class with no examples gets the overall mean."""
        overall = self._sums.sum(axis=0) / max(1, self._sizes.sum())
        sizes = self._sizes[:, None]
        return np.where(sizes > 0, self._sums / np.maximum(sizes, 1), overall)


class LeastCost(Reduction):
    """Each choice has its own cost, and the costs depend on the example's class.

    It learns the probability of each class, which is an example's cheapest choice, and takes
    the least expected cost. `predict --cost-matrix` changes the costs with no retraining.
    """

    name = "least-cost"
    takes = (Problem.COST,)
    options = (
        Option("pairs", bool, False, "Learn the probabilities by all pairs, not one against all."),
        SEED,
    )
    example = (
        "reduce least-cost sample_data/satellite-costs.train.vw.gz "
        "| reductions train -o costs.model"
    )
    makes = Problem.PROBABILITY
    gives = PredictionType.COSTS
    needs_fit = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        if context.classes_left_out:
            raise UsageError(
                "`least-cost` needs every class's cost on every example, and some examples "
                "leave classes out. Use `oaa`."
            )
        kind = AllPairs if self.settings["pairs"] else OneAgainstAll
        self._classes = kind(replace(context, problem=Problem.MULTICLASS), {"soft": True})
        self.shape = self._classes.shape
        self.matrix: Floats = np.zeros((0, 0))  # true classes by choices

    def fit(self, batches: Iterable[Labels]) -> None:
        """Estimate the cost matrix."""
        means = MeanCosts(len(self.context.classes))
        for labels in batches:
            means.add(labels.target)
        self.matrix = means.matrix()

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Pose the multiclass problem whose label is the cheapest choice."""
        return self._classes.encode(replace(labels, target=labels.target.argmin(axis=1)), branch)

    def probabilities(self, predictions: Floats) -> Floats:
        """Return each class's probability, from the branches' predictions."""
        return onto_simplex(self._classes.decode(predictions, 0))

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each choice's expected cost."""
        return self.probabilities(predictions) @ self.matrix

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret by the probabilities' error times the widest difference in cost.

        Costs that the class does not explain are added.
        """
        if self.settings["pairs"]:
            return None
        error = 2 * math.sqrt(self.fanout * labels.weight.sum() * regrets.sum())
        unexplained = labels.target - self.matrix[labels.target.argmin(axis=1)]
        widest = np.ptp(self.matrix, axis=1).max()
        return float(widest * error + labels.weight @ np.ptp(unexplained, axis=1))

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's classes."""
        return self._classes.describe(node, branch)

    def state(self) -> dict[str, Any]:
        """Return the cost matrix."""
        return {"matrix": self.matrix.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the cost matrix."""
        self.matrix = np.array(state["matrix"], float).reshape([len(self.context.classes)] * 2)
        if not np.isfinite(self.matrix).all():
            raise ValueError("its costs are not numbers")

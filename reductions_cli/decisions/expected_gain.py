"""This module finds the gain from acting on a row, where a table has the column of --amount."""

from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.matrix import Matrix
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.decisions.classes import Threshold
from reductions_cli.reductions.problems import Problem

_NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True)
class AmountsAndCosts:
    """This says where a row's features hold its amount and its action cost, if they do."""

    amount_column: int | None
    cost_column: int | None
    fixed_cost: float

    def gains(self, matrix: Matrix, probabilities: Floats) -> Floats:
        """Return probability x amount - action cost.

        With outcomes of 0 and 1, it is the true gain.
        """
        return probabilities * _values(matrix, self.amount_column) - self._costs(matrix)

    def implied_gains(self, matrix: Matrix, scores: Floats) -> Floats:
        """Return the expected gain, where the amount is not known beforehand.

        A weighted score estimates G / (G + L), where acting is expected to gain G and to lose L.
        L is about the action cost where few rows bring anything in, and G - L follows.
        """
        scores = np.minimum(scores, _NEARLY_ONE)
        return self._costs(matrix) * (2 * scores - 1) / (1 - scores)

    def _costs(self, matrix: Matrix) -> Floats:
        return _values(matrix, self.cost_column) + self.fixed_cost


class ExpectedGain(Threshold):
    """This rule ranks rows by the gain from acting.

    If it `decides`, it acts where that is positive.
    """

    ranks_by_gain = True

    def __init__(self, own: DecisionRule, amounts: AmountsAndCosts, decides: bool) -> None:
        super().__init__(own.stack)
        self._own = own
        self._amounts = amounts
        self._decides = decides
        self.gives_gains = amounts.amount_column is not None
        if decides:  # it poses the weighted problem, whose label is whether acting gained
            self.problem = Problem.WEIGHTED
        else:
            self.problem = own.problem
            self.decision_type = own.decision_type

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        """Return the model's own predictions, with their gains and any decisions by those."""
        found = self._own.apply(examples, leaf_predictions)
        amounts = self._amounts
        if not self.gives_gains:
            assert found.ranking_scores is not None
            implied = amounts.implied_gains(examples.matrix, found.ranking_scores)
            return replace(found, ranking_scores=implied)
        gains = amounts.gains(examples.matrix, found.scores)
        labels = examples.labels
        found = replace(found, ranking_scores=gains, expected_gains=gains)
        if labels is not None:
            true = amounts.gains(examples.matrix, 1.0 * (labels.target == 1)) * labels.weight
            found = replace(found, true_gains=true, true_classes=labels.target)
            labels = replace(labels, target=(true > 0).astype(np.int64), weight=np.abs(true))
        if not self._decides:
            return found
        return replace(found, examples=replace(examples, labels=labels), decisions=gains > 0)


def _values(matrix: Matrix, column: int | None) -> Floats:
    if column is None:
        return np.zeros(len(matrix))
    own = matrix.columns == column
    return np.bincount(matrix.rows[own], matrix.values[own], len(matrix)).astype(np.float64)

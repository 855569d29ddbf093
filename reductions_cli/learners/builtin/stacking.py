"""A linear score of the weak features is a feature for the trees (stacking; Wolpert 1992).

Trees learn thousands of categories, words or places of a vector one split at a time, and a
linear model all at once.
"""

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.learners.builtin.constants import STACKING
from reductions_cli.learners.builtin.linear import notable, pack_linear
from reductions_cli.learners.builtin.logistic import Logistic, linear_logits
from reductions_cli.learners.builtin.memory_table import MemoryTable
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.randomness import uniform


class RareScore:
    """This fits that score out of fold."""

    def __init__(
        self, table: MemoryTable, sample: SoftExamples, penalty: float, clock: Clock
    ) -> None:
        self._values = table.take(sample.rows)
        self._rare = ~table.common
        self._sample = sample
        self._penalty = penalty
        self._clock = clock
        draws = uniform(sample.seed, STACKING.folds, sample.rows)
        folds = sample.design.assign_folds(STACKING.folds, sample.labels, draws)
        # A score that had seen its row's label would seem better to the trees than it is.
        self._out_of_fold = np.zeros(len(sample))
        for held in (folds == fold for fold in range(STACKING.folds)):
            coefficients = self._fit(sample.training & ~held)
            self._out_of_fold[held] = linear_logits(self._values[held], coefficients)

    def _fit(self, rows: Bools) -> Floats:
        """Return the rare features' coefficients.

        The common ones are fitted too, and then dropped.
        """
        labels = self._sample.labels[rows]
        weights = self._sample.weights[rows]
        if not rows.any():
            return np.zeros(len(self._rare) + 1)
        coefficients = Logistic(self._values[rows], labels, weights, self._clock).fit(self._penalty)
        return np.where(np.append(self._rare, False), coefficients, 0)

    def of_rows(self, training: Bools) -> Floats:
        """Return the scores as a column. Rows that are not for `training` count as new."""
        scores = self._out_of_fold.copy()
        if not training.all():
            scores[~training] = linear_logits(self._values[~training], self._fit(training))
        return scores[:, None]

    def packed(self) -> tuple[bytes, Bools | None]:
        """Return the final score's bytes, and the columns that it uses."""
        coefficients = self._fit(self._sample.training)
        columns = notable(coefficients)
        return pack_linear(coefficients, columns=columns), columns

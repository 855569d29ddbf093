"""The gain from acting on a row, where a table has amounts."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import DataError, show
from reductions_cli.prediction.model import TrainedModel

_NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True)
class Stakes:
    """Where a row's features hold its amount and its action cost, if they do."""

    amount_column: int | None
    cost_column: int | None
    fixed_cost: float
    decides: bool  # the prediction is whether to act, and not the probability

    @classmethod
    def of(cls, model: TrainedModel) -> "Stakes | None":
        if not (model.featurizer and model.featurizer.schema.known_beforehand):
            return None
        from reductions_cli.features.escapes import escape

        schema, columns = model.featurizer.schema, {}
        for name in schema.known_beforehand:
            if (feature := as_bytes(f"f|{escape(name)}")) not in model.space.names:
                raise DataError(
                    f"column {show(name)} was 0 in every row that the model learnt from, so it "
                    "gives no gains. Train on rows where it is filled in."
                )
            columns[schema.columns[name]] = model.space.names.index(feature)
        return cls(
            columns.get("amount"),
            columns.get("action-cost"),
            schema.action_cost or 0.0,
            schema.decides,
        )

    def gains(self, matrix: Matrix, probabilities: Floats) -> Floats:
        """Probability x amount - action cost. With outcomes of 0 and 1, it is the true gain."""
        return probabilities * _values(matrix, self.amount_column) - self._costs(matrix)

    def implied_gains(self, matrix: Matrix, scores: Floats) -> Floats:
        """For an amount that is not known beforehand.

        A weighted score estimates G / (G + L), where acting is expected to gain G and to lose L.
        L is about the action cost where few rows bring anything in, and G - L follows.
        """
        scores = np.minimum(scores, _NEARLY_ONE)
        return self._costs(matrix) * (2 * scores - 1) / (1 - scores)

    def _costs(self, matrix: Matrix) -> Floats:
        return _values(matrix, self.cost_column) + self.fixed_cost


def _values(matrix: Matrix, column: int | None) -> Floats:
    if column is None:
        return np.zeros(len(matrix))
    own = matrix.columns == column
    return np.bincount(matrix.rows[own], matrix.values[own], len(matrix)).astype(np.float64)

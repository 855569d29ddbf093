"""What the tasks whose label is a number share."""

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.tasks.base import Task


class Amounts(Task):
    def encodable(self, labels: Labels) -> Bools:
        return np.ones(len(labels), bool)

    def strata(self, labels: Labels) -> Array:
        return np.zeros(len(labels))

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Of predictions within the range of these amounts and predictions."""
        seen = np.concatenate([labels.target, predictions.ravel()])
        ends = (
            self.losses(labels, np.full_like(predictions, end)) for end in (seen.min(), seen.max())
        )
        return np.zeros(len(labels)), np.maximum(*ends)

"""This module has what the tasks whose label is a number share."""

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.tasks.base import Task


class RegressionTask(Task):
    """A task of this kind has a number as its label, and no classes."""

    def encodable(self, labels: Labels) -> Bools:
        """Return True for every example, as no number is an unknown class."""
        return np.ones(len(labels), bool)

    def strata(self, labels: Labels) -> Array:
        """Return one stratum for all the examples."""
        return np.zeros(len(labels))

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return the extreme losses of predictions within the range of these and of the targets."""
        seen = np.concatenate([labels.target, predictions.ravel()])
        at_least = self.losses(labels, np.full_like(predictions, seen.min()))
        at_most = self.losses(labels, np.full_like(predictions, seen.max()))
        return np.zeros(len(labels)), np.maximum(at_least, at_most)

"""Labels as arrays, apart from their features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints

UNSEEN = -1  # the index of a class that the model does not know


@dataclass(frozen=True, eq=False)
class Labels:
    """Examples without their features. Every array has one entry for each example.

    A target is yes or no; a class's index; a row of costs, NaN where a class is left out; a logged
    row of an action's index, its cost and its propensity; an amount; or a tuple of class indexes.
    """

    target: Array
    weight: Floats
    row: Ints  # the example's number in the original data, which keys its randomness
    index: Ints  # of its features, wherever the caller keeps them
    node: Ints  # the subproblem that it belongs to

    @classmethod
    def of(cls, target: Array, weight: Floats | None = None, first_row: int = 1) -> "Labels":
        index = np.arange(len(target))
        weight = np.ones(len(target)) if weight is None else weight
        return cls(target, weight, index + first_row, index, np.zeros_like(index))

    @classmethod
    def join(cls, parts: Sequence["Labels"]) -> "Labels":
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def has_uneven_weights(self) -> bool:
        return bool((self.weight != self.weight[:1]).any())

    def _arrays(self) -> tuple[Array, ...]:
        return self.target, self.weight, self.row, self.index, self.node

    def take(self, which: Bools | Ints | slice) -> "Labels":
        return Labels(*(array[which] for array in self._arrays()))

    def relabel(self, target: Array, weight: Floats) -> "Labels":
        """The same examples with new labels, less those that now weigh nothing."""
        labels = replace(self, target=target, weight=weight)
        counts = weight > 0
        return labels if counts.all() else labels.take(counts)

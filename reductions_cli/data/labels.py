"""This module holds labels as arrays, apart from their features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints

UNSEEN = -1  # the index of a class that the model does not know


class LoggedFeedback(NamedTuple):
    """These are the fields of logged bandit feedback, with an entry for each example."""

    action: Ints  # the index of the class that was chosen
    cost: Floats
    propensity: Floats  # the probability with which it was chosen

    @classmethod
    def of(cls, target: Floats) -> "LoggedFeedback":
        """Return the fields of some targets. The costs and propensities are views of them."""
        action, cost, propensity = target.T[: len(cls._fields)]
        return cls(action.astype(np.int64), cost, propensity)


class ListRows(NamedTuple):
    """These are the fields of the rows of a ranking or choice problem."""

    list_number: Floats
    position: Floats  # in its list, from 0
    value: Floats  # a grade, or a cost. In a log, only the choice that was made has one
    propensity: Floats  # NaN, but for the choice that was made in a log

    @classmethod
    def of(cls, target: Floats) -> "ListRows":
        """Return the fields of some targets. Those of a ranking store no propensities."""
        list_number, position, value, *rest = target.T
        propensity = rest[0] if rest else np.full(len(target), np.nan)
        return cls(list_number, position, value, propensity)

    def label_table(self) -> Floats:
        """Return a row for each row's own label, without its place in its list."""
        return np.column_stack([self.value, self.propensity])


@dataclass(frozen=True, eq=False)
class Labels:
    """Labels are examples without their features. Every array has one entry for each example.

    A target is yes or no; a class's index; a row of costs, with NaN where a class is left out; a
    regression target; a tuple of class indexes; or a row that `logged` or `list_rows` names.
    """

    target: Array
    weight: Floats
    row: Ints  # the example's number in the original data, which keys its randomness
    index: Ints  # of its features, wherever the caller keeps them
    node: Ints  # the subproblem that it belongs to

    @classmethod
    def of(cls, target: Array, weight: Floats | None = None, first_row: int = 1) -> "Labels":
        """Return the labels of consecutive examples of the original problem."""
        index = np.arange(len(target))
        weight = np.ones(len(target)) if weight is None else weight
        return cls(target, weight, index + first_row, index, np.zeros_like(index))

    @classmethod
    def join(cls, parts: Sequence["Labels"]) -> "Labels":
        """Return the labels of several parts in turn."""
        return cls(*map(np.concatenate, zip(*(part._arrays() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.weight)

    @property
    def has_uneven_weights(self) -> bool:
        """Return whether any two examples differ in weight."""
        return bool((self.weight != self.weight[:1]).any())

    @property
    def logged(self) -> LoggedFeedback:
        """Return the fields of a bandit problem's targets."""
        return LoggedFeedback.of(self.target)

    def with_logged(self, logged: LoggedFeedback) -> "Labels":
        """Return the same examples of a bandit problem, with other feedback."""
        return replace(self, target=np.column_stack(logged))

    @property
    def list_rows(self) -> ListRows:
        """Return the fields of a ranking or choice problem's targets."""
        return ListRows.of(self.target)

    def _arrays(self) -> tuple[Array, ...]:
        return self.target, self.weight, self.row, self.index, self.node

    def take(self, which: Bools | Ints | slice) -> "Labels":
        """Return some of the examples."""
        return Labels(*(array[which] for array in self._arrays()))

    def relabel(self, target: Array, weight: Floats) -> "Labels":
        """Return the same examples with new labels, less those that now weigh nothing."""
        labels = replace(self, target=target, weight=weight)
        counts = weight > 0
        return labels if counts.all() else labels.take(counts)

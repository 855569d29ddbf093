"""The problems that people have: their labels, their answers and their losses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.randomness import uniform


class Problem(StrEnum):
    BINARY = "binary"
    WEIGHTED = "weighted"
    PROBABILITY = "probability"
    MULTICLASS = "multiclass"
    COST = "cost"
    BANDIT = "bandit"
    QUANTILE = "quantile"


# These share their labels, and differ only in the answer that is wanted.
TWO_CLASS = (Problem.BINARY, Problem.WEIGHTED, Problem.PROBABILITY)
# These are answered with a number, and the others with a class.
NUMERIC = (Problem.PROBABILITY, Problem.QUANTILE)


@dataclass(frozen=True)
class Labels:
    """Examples without their features. Every array has one entry for each example.

    A target is yes or no; a class's index; a row of costs, NaN where a class is left out; a logged
    row of an action's index, its cost and its probability; or an amount.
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

    def _arrays(self) -> tuple[Array, ...]:
        return self.target, self.weight, self.row, self.index, self.node

    def take(self, which: Bools | Ints | slice) -> "Labels":
        return Labels(*(array[which] for array in self._arrays()))

    def relabel(self, target: Array, weight: Floats) -> "Labels":
        """The same examples with new labels, less those that now weigh nothing."""
        labels = replace(self, target=target, weight=weight)
        counts = weight > 0
        return labels if counts.all() else labels.take(counts)


def decide(problem: Problem, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
    """Turn a stack's scores into answers. An example's key breaks its ties."""
    if problem in NUMERIC:
        return scores
    if problem in TWO_CLASS:
        return scores > 0.5
    merit = scores if problem is Problem.MULTICLASS else -scores
    if allowed is not None:
        merit = np.where(allowed, merit, -np.inf)
    # Sums that are equal on paper differ in their last bits. A huge rival must not widen that.
    top = merit.max(axis=1, keepdims=True)
    near_zero = 1e-12 * np.minimum(np.abs(scores).max(axis=1, keepdims=True), 1)
    best = merit >= top - 1e-14 * np.abs(top) - near_zero
    pick = (uniform(keys) * best.sum(axis=1)).astype(np.int64)
    chosen: Array = (best.cumsum(axis=1) > pick[:, None]).argmax(axis=1)
    return chosen


def losses(problem: Problem, labels: Labels, answers: Array, quantile: float = 0.5) -> Floats:
    """What each answer costs, times its example's weight.

    A log shows one action's cost. Divided by that action's probability, its mean is unbiased.
    """
    if problem is Problem.COST:
        each = labels.target[np.arange(len(labels)), answers]
    elif problem is Problem.BANDIT:
        actions, costs, propensities = labels.target.T
        each = np.where(answers == actions, costs / propensities, 0)
    elif problem is Problem.QUANTILE:
        each = (labels.target - answers) * (quantile - (labels.target < answers))
    elif problem is Problem.PROBABILITY:
        each = (answers - labels.target) ** 2
    else:
        each = answers != labels.target
    weighted: Floats = labels.weight * each
    return weighted


def onto_simplex(scores: Floats) -> Floats:
    """The nearest rows that are probabilities: none negative, and summing to 1."""
    falling = -np.sort(-scores, axis=1)
    shifts = (falling.cumsum(axis=1) - 1) / np.arange(1, scores.shape[1] + 1)
    probabilities: Floats = np.maximum(scores - shifts.max(axis=1, keepdims=True), 0)
    return probabilities

"""All pairs (Hastie and Tibshirani 1998) makes a binary subproblem for each two classes."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.errors import printable
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem, class_predictions_from

_MOST_CELLS = 1 << 20  # of the linear systems that are solved at once


def couple(beats: Floats) -> Floats:
    """Return class probabilities from pairwise ones, by method 2 of Wu, Lin and Weng (2004).

    They are the p that sums to 1 with the least sum of (r_ji p_i - r_ij p_j)^2.
    """
    rows, size, _ = beats.shape
    beats = np.clip(beats, 1e-7, 1 - 1e-7) * (1 - np.eye(size))
    system = np.ones((rows, size + 1, size + 1))
    system[:, :size, :size] = -beats * beats.swapaxes(1, 2)
    system[:, range(size), range(size)] = (beats**2).sum(axis=1)
    system[:, size, size] = 0
    sums_to_one = np.broadcast_to(np.eye(size + 1)[:, -1:], (rows, size + 1, 1))
    return np.linalg.solve(system, sums_to_one)[:, :size, 0]


def one_against_one(labels: Labels, first: int, second: int) -> Labels:
    """Return the examples of two classes, with yes for the first."""
    is_first = labels.target == first
    is_either = is_first | (labels.target == second)
    return labels.relabel(is_first, labels.weight * is_either)


class Pairing(Reduction):
    """A one-versus-one reduction has a branch for each pair. Yes is a win for the first."""

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.size = len(context.classes)
        self.shape = (max(1, self.size * (self.size - 1) // 2),)

    @cached_property
    def pairs(self) -> Ints:
        """Return each branch's two classes.

        A lone class is paired with itself, so there is a branch.
        """
        return np.array(np.triu_indices(self.size, min(1, self.size - 1))).T

    def votes(self, predictions: Floats) -> Floats:
        """Return each class's share of all the wins."""
        wins = np.zeros((self.size, len(predictions)))
        for (first, second), first_wins in zip(self.pairs, predictions.T, strict=True):
            wins[first] += first_wins
            wins[second] += 1 - first_wins
        return wins.T / self.fanout

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's two classes."""
        first, second = self.pairs[branch].tolist()
        classes = self.context.classes
        return f"class {printable(classes[first])} against class {printable(classes[second])}"


class AllPairs(Pairing):
    """There are many classes, and the learner is linear or slow on many examples.

    Each subproblem has the examples of just two classes, which are easier to tell apart than one
    from all the rest. The class with most wins is the prediction.
    """

    name = "pairs"
    takes = (Problem.MULTICLASS,)
    options = (
        Option("soft", bool, False, "Ask the learner for probabilities, and couple them."),
        SEED,
    )
    example = (
        "reduce pairs --soft sample_data/satellite.train.vw.gz "
        "| reductions train --learner liblinear -o satellite.model"
    )

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.makes = Problem.PROBABILITY if self.settings["soft"] else Problem.BINARY

    @property
    def gives(self) -> PredictionType:
        """Return class probabilities if its branches give probabilities, and else class scores."""
        return class_predictions_from(self.needs)

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask which of two classes is right, of the examples that have either."""
        return one_against_one(labels, *self.pairs[branch])

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return the shares of the wins, or couple the pairs' probabilities."""
        if self.makes is Problem.BINARY or self.size == 1:
            return self.votes(predictions)
        parts = np.array_split(predictions, 1 + len(predictions) * self.size**2 // _MOST_CELLS)
        return np.concatenate([self._coupled(part) for part in parts])

    def _coupled(self, predictions: Floats) -> Floats:
        first, second = self.pairs.T
        beats = np.zeros((len(predictions), self.size, self.size))
        beats[:, first, second] = predictions
        beats[:, second, first] = 1 - predictions
        return couple(beats)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the error: the right class loses only after a mistake.

        An abstention is half of one.
        """
        return 2 * float(regrets.sum()) if self.makes is Problem.BINARY else None

    def scores_are(self) -> str | None:
        """Say that the scores are votes, unless they are probabilities."""
        return "shares of the contests won" if self.makes is Problem.BINARY else None

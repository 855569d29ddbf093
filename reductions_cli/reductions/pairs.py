"""All pairs (Hastie and Tibshirani 1998): multiclass -> binary, a subproblem per pair."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.errors import printable
from reductions_cli.reductions.base import SEED, Option, Reduction, StageContext
from reductions_cli.reductions.problems import Problem

_MOST_CELLS = 1 << 20  # of the linear systems that are solved at once


def couple(beats: Floats) -> Floats:
    """Class probabilities from pairwise ones, by the second method of Wu, Lin and Weng (2004).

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


class Pairing(Reduction):
    """The base of one-versus-one reductions: a branch per pair. Yes is a win for the first."""

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.size = len(context.classes)
        self.shape = (max(1, self.size * (self.size - 1) // 2),)

    @cached_property
    def pairs(self) -> Ints:
        """Each branch's two classes. A lone class is paired with itself, so there is a branch."""
        return np.array(np.triu_indices(self.size, min(1, self.size - 1))).T

    def votes(self, answers: Floats) -> Floats:
        """Each class's share of all the wins."""
        wins = np.zeros((self.size, len(answers)))
        for (first, second), first_wins in zip(self.pairs, answers.T, strict=True):
            wins[first] += first_wins
            wins[second] += 1 - first_wins
        return wins.T / self.fanout

    def describe(self, node: int, branch: int) -> str:
        first, second = (
            printable(self.context.classes[each]) for each in self.pairs[branch].tolist()
        )
        return f"class {first} against class {second}"


class AllPairs(Pairing):
    """There are many classes, and the learner is linear or slow on many examples.

    Each subproblem has the examples of just two classes, which are easier to tell apart than one
    from all the rest. The class with most wins is the answer.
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

    def encode(self, labels: Labels, branch: int) -> Labels:
        first, second = (labels.target == each for each in self.pairs[branch])
        return labels.relabel(first, labels.weight * (first | second))

    def decode(self, answers: Floats, node: int) -> Floats:
        if self.makes is Problem.BINARY or self.size == 1:
            return self.votes(answers)
        parts = np.array_split(answers, 1 + len(answers) * self.size**2 // _MOST_CELLS)
        return np.concatenate([self._coupled(part) for part in parts])

    def _coupled(self, answers: Floats) -> Floats:
        first, second = self.pairs.T
        beats = np.zeros((len(answers), self.size, self.size))
        beats[:, first, second] = answers
        beats[:, second, first] = 1 - answers
        return couple(beats)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """The right class loses only after a wrong answer, or an abstention, which is half one."""
        return 2 * float(regrets.sum()) if self.makes is Problem.BINARY else None

    def scores_are(self) -> str | None:
        return "shares of the contests won" if self.makes is Problem.BINARY else None

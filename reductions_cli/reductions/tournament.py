"""Knockout tournaments among the classes, in which a classifier decides each match.

The classes sit in a row. A match is between the winners of two neighbouring runs of seats, and
branch b is the match whose right run starts at seat b + 1. Yes means that the right one wins.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import listing
from reductions_cli.reductions.base import Predict, StageContext
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.routing import (
    Ask,
    Router,
    Wanted,
    ask_each,
    checked_order,
    in_two_halves,
)


class Tournament(Router):
    """A binary tree of classifiers, trained bottom-up. A prediction asks log k of them."""

    adaptive = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.size = len(context.classes)
        self.shape = (max(1, self.size - 1),)
        self.seated: Ints = np.arange(self.size)  # the class in each seat
        self.low, self.high, self.depth = np.zeros((3, self.fanout), np.int64)
        runs = [(0, self.size, 0)]
        for low, high, depth in runs:
            if high - low > 1:
                middle = (low + high) // 2
                self.low[middle - 1] = low
                self.high[middle - 1] = high
                self.depth[middle - 1] = depth
                runs += [(low, middle, depth + 1), (middle, high, depth + 1)]

    @abstractmethod
    def enter(self, labels: Labels) -> Labels:
        """The examples before any match is played, in the form that `encode` takes."""

    @abstractmethod
    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        """The examples after one round, whose matches `predict` decides."""

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        if centres and (classes := self.best_classes(labels)) is not None:
            self.order_leaves(centres(classes))
        return self.enter(labels)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        latest = np.flatnonzero(self.depth == self.depth[trained[-1]])
        return self.play(labels, latest.tolist(), predict)

    def best_classes(self, labels: Labels) -> Ints | None:
        """Each example's best class, where its label tells."""
        return None

    def order_leaves(self, centres: Floats) -> None:
        """Put classes with like features side by side, so that the last matches are learnable."""
        for branch in np.argsort(self.depth, kind="stable").tolist():
            run = slice(self.low[branch], self.high[branch])
            if self.size > 1:
                self.seated[run] = self.seated[run][in_two_halves(centres[self.seated[run]])]

    def rounds(self) -> Iterator[Sequence[int]]:
        for depth in range(self.depth.max(), -1, -1):
            yield np.flatnonzero(self.depth == depth).tolist()

    def threshold(self, answers: Floats) -> Floats:
        """Round predictions to 0 or 1. The left side wins a match that had no examples."""
        return (answers > 0.5).astype(np.float64)

    def decode(self, answers: Floats, node: int) -> Floats:
        """Score classes by their defeats, later ones weighing more. The least is the winner."""
        defeats = np.zeros((len(answers), self.size))
        for branch, right_won in enumerate(answers.T[: self.size - 1, :, None]):
            stake = 0.5 ** self.depth[branch]
            defeats[:, self.low[branch] : branch + 1] += stake * right_won
            defeats[:, branch + 1 : self.high[branch]] += stake * (1 - right_won)
        defeats = defeats[:, np.argsort(self.seated)]
        return 1.0 * (defeats == 0) if self.context.problem is Problem.MULTICLASS else defeats

    def route(self, ask: Ask, rows: int, wanted: Wanted) -> Ints:
        """The winner for each row. A side with no class that is allowed loses."""
        allowed = wanted.allowed
        low = np.zeros(rows, np.int64)
        high = np.full(rows, self.size)
        if allowed is not None:
            before = np.pad(allowed[:, self.seated].cumsum(axis=1), ((0, 0), (1, 0)))
        while len(playing := np.flatnonzero(high - low > 1)):
            middle = (low[playing] + high[playing]) // 2
            right = ask_each(ask, middle - 1, playing) > 0.5
            if allowed is not None:
                right |= before[playing, low[playing]] == before[playing, middle]
                right &= before[playing, middle] < before[playing, high[playing]]
            low[playing[right]] = middle[right]
            high[playing[~right]] = middle[~right]
        return self.seated[low]

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """The sum of the matches' regrets, as the best class can be lost only at a match."""
        return float(regrets.sum())

    def describe(self, node: int, branch: int) -> str:
        runs = (
            self.seated[self.low[branch] : branch + 1],
            self.seated[branch + 1 : self.high[branch]],
        )
        left, right = (listing([self.context.classes[c] for c in run], 3) for run in runs)
        return f"match of {right} against {left}" if right else "the only class"

    def state(self) -> dict[str, Any]:
        return {"seated": self.seated.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.seated = checked_order(state["seated"], self.size)

    def scores_are(self) -> str:
        if self.context.problem is Problem.MULTICLASS:
            return "1 for the winner of the tournament. For probabilities, train with `oaa --soft`"
        return "defeats on the way to the final, not costs. For costs, train with `oaa`"


class SingleClassExamples:
    """Examples that concern one class each, and so take part only in that class's matches.

    A target holds the class's seat, the gain, and the depth of the match that put the class out.
    They are sorted by seat, so a match finds its examples without reading the others.
    """

    def __init__(self, tree: Tournament) -> None:
        self._tree = tree

    def enter(self, labels: Labels, classes: Array, gains: Floats) -> Labels:
        seats = np.argsort(self._tree.seated)[classes.astype(np.int64)]
        target = np.column_stack([seats, gains, np.zeros(len(labels))])
        return labels.relabel(target, labels.weight).take(np.argsort(seats, kind="stable"))

    def _playing(self, labels: Labels, branch: int) -> Ints:
        tree = self._tree
        start, end = np.searchsorted(labels.target[:, 0], [tree.low[branch], tree.high[branch]])
        _, gains, out = labels.target[start:end].T
        return int(start) + np.flatnonzero((out <= tree.depth[branch]) & (gains != 0))

    def encode(self, labels: Labels, branch: int) -> Labels:
        playing = labels.take(self._playing(labels, branch))
        seats, gains, _ = playing.target.T
        return playing.relabel((seats > branch) == (gains > 0), playing.weight * np.abs(gains))

    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        target = labels.target.copy()
        for branch in branches:
            playing = self._playing(labels, branch)
            lost = (target[playing, 0] > branch) != (predict(branch, labels.index[playing]) > 0.5)
            target[playing[lost], 2] = self._tree.depth[branch]
        return labels.relabel(target, labels.weight)

"""In a knockout tournament among the classes, a classifier decides each match.

The classes stand in a row. A match is between the winners of two neighbouring runs of positions,
and branch b is the match whose right run starts at position b + 1. Yes means that the right one
wins.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import listing
from reductions_cli.reductions.base import Predict, StageContext
from reductions_cli.reductions.problems import PREDICTION_FOR, PredictionType, Problem
from reductions_cli.reductions.routing import (
    Ask,
    Router,
    Wanted,
    ask_each,
    checked_order,
    in_two_halves,
)


class Tournament(Router):
    """A tournament is a binary tree of classifiers, trained bottom-up.

    A prediction asks log k of them.
    """

    adaptive = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.size = len(context.classes)
        self.shape = (max(1, self.size - 1),)
        self.class_order: Ints = np.arange(self.size)  # the class at each position
        # For each match: the positions from `low` to `high` feed it, and the final has depth 0.
        self.low = np.zeros(self.fanout, np.int64)
        self.high = np.zeros(self.fanout, np.int64)
        self.depth = np.zeros(self.fanout, np.int64)
        runs = [(0, self.size, 0)]
        for low, high, depth in runs:
            if high - low > 1:
                middle = (low + high) // 2
                self.low[middle - 1] = low
                self.high[middle - 1] = high
                self.depth[middle - 1] = depth
                runs += [(low, middle, depth + 1), (middle, high, depth + 1)]

    @property
    def gives(self) -> PredictionType:
        """Return scores that only tell the winner, and are neither probabilities nor costs."""
        return PREDICTION_FOR[self.context.problem]

    @abstractmethod
    def enter(self, labels: Labels) -> Labels:
        """Return the examples before any match is played, in the form that `encode` takes."""

    @abstractmethod
    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        """Return the examples after one round, whose matches `predict` decides."""

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        """Order the classes by their features, and enter the examples."""
        if centres and (classes := self.best_classes(labels)) is not None:
            self.order_leaves(centres(classes))
        return self.enter(labels)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Play the round that was just trained."""
        latest = np.flatnonzero(self.depth == self.depth[trained[-1]])
        return self.play(labels, latest.tolist(), predict)

    def replayed(self, labels: Labels, predict: Predict) -> Labels:
        """Return the examples after every round, as a match depends on those before it."""
        labels = self.enter(labels)
        for branches in self.rounds():
            labels = self.play(labels, branches, predict)
        return labels

    def joined(self, parts: Sequence[Labels]) -> Labels:
        """Return the examples sorted by their first column, as `SingleClassExamples` needs."""
        labels = Labels.join(parts)
        first_column = labels.target.T[0]
        return labels.take(np.argsort(first_column, kind="stable"))

    def best_classes(self, labels: Labels) -> Ints | None:
        """Return each example's best class, where its label tells."""
        return None

    def order_leaves(self, centres: Floats) -> None:
        """Put classes with like features side by side, so that the last matches are learnable."""
        for branch in np.argsort(self.depth, kind="stable").tolist():
            run = slice(self.low[branch], self.high[branch])
            if self.size > 1:
                self.class_order[run] = self.class_order[run][
                    in_two_halves(centres[self.class_order[run]])
                ]

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield the matches of each round, from the first to the final."""
        for depth in range(self.depth.max(), -1, -1):
            yield np.flatnonzero(self.depth == depth).tolist()

    def threshold(self, predictions: Floats) -> Floats:
        """Round predictions to 0 or 1. The left side wins a match that had no examples."""
        return (predictions > 0.5).astype(np.float64)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Score classes by their defeats, later ones weighing more. The least is the winner."""
        defeats = np.zeros((len(predictions), self.size))
        for branch, right_won in enumerate(predictions.T[: self.size - 1, :, None]):
            stake = 0.5 ** self.depth[branch]
            defeats[:, self.low[branch] : branch + 1] += stake * right_won
            defeats[:, branch + 1 : self.high[branch]] += stake * (1 - right_won)
        defeats = defeats[:, np.argsort(self.class_order)]
        return 1.0 * (defeats == 0) if self.context.problem is Problem.MULTICLASS else defeats

    def route(self, ask: Ask, rows: int, wanted: Wanted) -> Ints:
        """Return the winner for each row. A side with no class that is allowed loses."""
        allowed = wanted.allowed
        low = np.zeros(rows, np.int64)
        high = np.full(rows, self.size)
        if allowed is not None:
            before = np.pad(allowed[:, self.class_order].cumsum(axis=1), ((0, 0), (1, 0)))
        while (high - low > 1).any():
            playing = np.flatnonzero(high - low > 1)
            middle = (low[playing] + high[playing]) // 2
            right = ask_each(ask, middle - 1, playing) > 0.5
            if allowed is not None:
                right |= before[playing, low[playing]] == before[playing, middle]
                right &= before[playing, middle] < before[playing, high[playing]]
            low[playing[right]] = middle[right]
            high[playing[~right]] = middle[~right]
        return self.class_order[low]

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Add up the matches' regrets, as the best class can be lost only at a match."""
        return float(regrets.sum())

    def describe(self, node: int, branch: int) -> str:
        """Name the classes on each side of the match."""
        runs = (
            self.class_order[self.low[branch] : branch + 1],
            self.class_order[branch + 1 : self.high[branch]],
        )
        left, right = (listing([self.context.classes[c] for c in run], 3) for run in runs)
        return f"match of {right} against {left}" if right else "the only class"

    def state(self) -> dict[str, Any]:
        """Return the classes' order."""
        return {"seated": self.class_order.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the classes' order."""
        self.class_order = checked_order(state["seated"], self.size)

    def scores_are(self) -> str:
        """Say that the scores only tell the winner."""
        if self.context.problem is Problem.MULTICLASS:
            return "1 for the winner of the tournament. For probabilities, train with `oaa --soft`"
        return "defeats on the way to the final, not costs. For costs, train with `oaa`"


class _Entrants(NamedTuple):
    """These are the columns of a target that concerns one class. They are views of it."""

    position: Floats  # of the class
    gain: Floats  # from its winning, which is negative if it should lose
    lost_at: Floats  # the depth of the match that put it out, or 0

    @classmethod
    def of(cls, target: Floats) -> "_Entrants":
        return cls(*target.T)


class SingleClassExamples:
    """These examples concern one class each, and so take part only in that class's matches.

    They are sorted by the class's position, so a match finds its own without reading the others.
    """

    def __init__(self, tree: Tournament) -> None:
        self._tree = tree

    def enter(self, labels: Labels, classes: Array, gains: Floats) -> Labels:
        """Return examples that are for or against their class, by the sign of their gain."""
        positions = np.argsort(self._tree.class_order)[classes.astype(np.int64)]
        target = np.column_stack(_Entrants(positions.astype(float), gains, np.zeros(len(labels))))
        return labels.relabel(target, labels.weight).take(np.argsort(positions, kind="stable"))

    def _playing(self, labels: Labels, branch: int) -> Ints:
        """Return the examples whose class has reached this match."""
        tree = self._tree
        positions = _Entrants.of(labels.target).position
        start, end = np.searchsorted(positions, [tree.low[branch], tree.high[branch]])
        near = _Entrants.of(labels.target[start:end])
        return int(start) + np.flatnonzero((near.lost_at <= tree.depth[branch]) & (near.gain != 0))

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the right side should win this match."""
        playing = labels.take(self._playing(labels, branch))
        entrants = _Entrants.of(playing.target)
        right_should_win = (entrants.position > branch) == (entrants.gain > 0)
        return playing.relabel(right_should_win, playing.weight * np.abs(entrants.gain))

    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        """Return the examples, with a mark on those whose class loses one of these matches."""
        target = labels.target.copy()
        entrants = _Entrants.of(target)
        for branch in branches:
            playing = self._playing(labels, branch)
            right_won = predict(branch, labels.index[playing]) > 0.5
            lost = (entrants.position[playing] > branch) != right_won
            entrants.lost_at[playing[lost]] = self._tree.depth[branch]
        return labels.relabel(target, labels.weight)

"""AdaBoost (Freund and Schapire 1997): two classes -> weighted, a round at a time."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import SEED, Option, Predict, Reduction, StageContext
from reductions_cli.reductions.problems import Problem

_CHANCE = 0.5 - 1e-9  # the last round's classifier errs by just a half, but for rounding
_LEAST_LOG_WEIGHT = -50  # below the heaviest example's, so that no weight is rounded to 0
_PERFECT_LEAD = 10  # of a perfect round's vote, over all the others together


class Boosting(Reduction):
    """The learner is weak: only a little better than chance.

    Each round trains a classifier with more weight on the examples that the vote so far gets
    wrong. It needs those answers, so it runs under `reductions train --stack`, not as a filter.
    """

    name = "boost"
    takes = (Problem.BINARY, Problem.WEIGHTED, Problem.PROBABILITY)
    options = (
        Option("rounds", int, 50, "The most rounds, one classifier each.", above=0, most=10_000),
        SEED,
    )
    example = (
        "reductions train sample_data/spam.train.vw.gz --stack 'boost --rounds 20' "
        "--learner sklearn:DecisionTreeClassifier --learner-args max_depth=1 -o boosted.model"
    )
    adaptive = sequential = gives_probabilities = makes_weights = True
    makes = Problem.WEIGHTED

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.shape = (self.settings["rounds"],)
        # For each node, and each round that it kept:
        self.errors: list[list[float]] = [[] for _ in range(context.nodes)]  # under its weights
        self.training_errors: list[list[float]] = [[] for _ in range(context.nodes)]  # of the vote
        self._answers: dict[int, list[Array]] = {}  # a bit for each training example's index
        self._sums: dict[int, tuple[int, Floats]] = {}  # of the votes of so many rounds

    def votes(self, node: int) -> Floats:
        """Each kept round's weight in the vote: half the log-odds of its being right."""
        errors = np.array(self.errors[node])
        votes: Floats = np.log((1 - errors) / np.where(errors > 0, errors, 1)) / 2
        return np.where(errors > 0, votes, votes.sum() + _PERFECT_LEAD)

    def training_bounds(self, node: int) -> Floats:
        """The most training error after each round: the product of 2 sqrt(e (1 - e))."""
        errors = np.array(self.errors[node])
        return np.cumprod(2 * np.sqrt(errors * (1 - errors)))

    def rounds(self) -> Iterator[Sequence[int]]:
        return ([branch] for branch in range(self.fanout))

    def _has_stopped(self, node: int, branch: int) -> bool:
        return branch > len(self.errors[node]) or 0 in self.errors[node][:branch][-1:]

    def encode(self, labels: Labels, branch: int) -> Labels:
        """One node's examples, each times exp(-margin)."""
        if not len(labels) or self._has_stopped(node := int(labels.node[0]), branch):
            return labels.take(slice(0))
        logs = np.log(labels.weight) - self._margins(labels, node, branch)
        weights = np.exp(np.maximum(logs - logs.max(), _LEAST_LOG_WEIGHT))
        return labels.relabel(labels.target.astype(bool), weights)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Keep the last round, unless it is no better than chance."""
        if not len(examples := self.encode(labels, branch := trained[-1])):
            return labels
        answers = np.zeros(labels.index.max() + 1, bool)
        answers[labels.index] = predict(branch, labels.index)
        kept = self._answers.setdefault(node, [])
        if (error := _share(examples, answers[labels.index] != examples.target)) < _CHANCE:
            self.errors[node].append(error)
            kept.append(np.packbits(answers))
            wrong = self._margins(labels, node, branch + 1) <= 0
            self.training_errors[node].append(_share(labels, wrong))
        return labels

    def _margins(self, labels: Labels, node: int, rounds: int) -> Floats:
        """By how much the first rounds' vote favours each training example's label."""
        if not rounds:
            return np.zeros(len(labels))
        done, sums = self._sums.get(node, (math.inf, np.zeros(0)))
        if done > rounds:
            done = 0
            sums = np.zeros(8 * len(self._answers[node][0]))
        votes = self.votes(node)
        for branch in range(int(done), rounds):
            sums += votes[branch] * (2.0 * np.unpackbits(self._answers[node][branch]) - 1)
        self._sums[node] = rounds, sums
        return np.where(labels.target, 1, -1) * sums[labels.index]

    def threshold(self, answers: Floats) -> Floats:
        return (answers > 0.5).astype(np.float64)

    def decode(self, answers: Floats, node: int) -> Floats:
        """The vote is half the log-odds (Friedman, Hastie and Tibshirani 2000)."""
        votes = self.votes(node)
        vote: Floats = ((2 * answers[:, : len(votes)] - 1) * votes).sum(axis=1)
        probabilities: Floats = (1 + np.tanh(vote)) / 2
        return probabilities

    def expected(self, labels: Labels, branch: int) -> Labels:
        """Only training examples have a round's weights, so on others it is judged without."""
        is_kept = len(labels) and branch < len(self.errors[labels.node[0]])
        return labels if is_kept else labels.take(slice(0))

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """A wrong vote needs half of the votes' weight wrong. On any data, unlike AdaBoost's own.

        Where a probability is wanted, even a unanimous vote falls a little short of certainty.
        """
        votes = self.votes(node)
        total = float(labels.weight.sum())
        if not len(votes):
            return total / 2
        outvoted = 2 * float(votes @ regrets[: len(votes)] / votes.sum())
        if self.context.problem is not Problem.PROBABILITY:
            return outvoted
        if len(np.unique(labels.index)) < len(labels):  # soft labels, which yes or no cannot tell
            return None
        return outvoted + total * ((1 - math.tanh(votes.sum())) / 2) ** 2

    def describe(self, node: int, branch: int) -> str:
        return f"round {branch + 1}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        return {f"round={branch}": 1}

    def state(self) -> dict[str, Any]:
        return {"errors": self.errors, "training_errors": self.training_errors}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.errors, self.training_errors = (
            [list(map(float, own)) for own in state[key]] for key in ("errors", "training_errors")
        )
        sound = len(self.errors) == self.context.nodes and all(
            len(own) == len(voted) <= self.fanout and all(0 <= error < 0.5 for error in own)
            for own, voted in zip(self.errors, self.training_errors, strict=True)
        )
        if not sound:
            raise ValueError("its boosting errors are out of range")


def _share(labels: Labels, which: Array) -> float:
    """Of the weight. Exact sums do not depend on the examples' order."""
    return math.fsum(labels.weight[which].tolist()) / math.fsum(labels.weight.tolist())

"""AdaBoost (Freund and Schapire 1997) reduces two classes to a weighted problem for each round."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import Predict, Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem

_CHANCE = 0.5 - 1e-9  # the last round's classifier errs by just a half, but for rounding
_LEAST_LOG_WEIGHT = -50  # below the heaviest example's, so that no weight is rounded to 0
_PERFECT_LEAD = 10  # of a perfect round's vote, over all the others together


class Boosting(Reduction):
    """The learner is weak: only a little better than chance.

    Each round trains a classifier with more weight on the examples that the vote so far gets
    wrong. It needs those predictions, so it runs under `reductions train --stack`, not as a filter.
    """

    name = "boost"
    takes = (Problem.BINARY, Problem.WEIGHTED, Problem.PROBABILITY)
    options = (
        Option(
            "rounds",
            int,
            50,
            "Run at most this many rounds, with one classifier each.",
            above=0,
            most=10_000,
        ),
        SEED,
    )
    example = (
        "reductions train sample_data/spam.train.vw.gz --stack 'boost --rounds 20' "
        "--learner sklearn:DecisionTreeClassifier --learner-args max_depth=1 -o boosted.model"
    )
    makes = Problem.WEIGHTED
    gives = PredictionType.PROBABILITY
    makes_weights = True
    adaptive = True
    sequential = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.shape = (self.settings["rounds"],)
        # For each node, and each round that it kept:
        self.errors: list[list[float]] = [[] for _ in range(context.nodes)]  # under its weights
        self.training_errors: list[list[float]] = [[] for _ in range(context.nodes)]  # of the vote
        self._said_yes: dict[int, list[Array]] = {}  # a bit for each training example's index
        self._sums: dict[int, tuple[int, Floats]] = {}  # of the votes of so many rounds

    def votes(self, node: int) -> Floats:
        """Return each kept round's weight in the vote: half the log-odds of its being right."""
        errors = np.array(self.errors[node])
        votes: Floats = np.log((1 - errors) / np.where(errors > 0, errors, 1)) / 2
        return np.where(errors > 0, votes, votes.sum() + _PERFECT_LEAD)

    def training_bounds(self, node: int) -> Floats:
        """Return the most training error after each round: the product of 2 sqrt(e (1 - e))."""
        errors = np.array(self.errors[node])
        return np.cumprod(2 * np.sqrt(errors * (1 - errors)))

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield one branch at a time, as each depends on all those before it."""
        return ([branch] for branch in range(self.fanout))

    def _has_stopped(self, node: int, branch: int) -> bool:
        """Return whether an earlier round was no better than chance, or was perfect."""
        errors = self.errors[node]
        if branch > len(errors):
            return True
        return branch > 0 and errors[branch - 1] == 0

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Return one node's examples, with each weight multiplied by exp(-margin)."""
        if not len(labels):
            return labels
        node = int(labels.node[0])
        if self._has_stopped(node, branch):
            return labels.take(slice(0))
        logs = np.log(labels.weight) - self._margins(labels, node, branch)
        weights = np.exp(np.maximum(logs - logs.max(), _LEAST_LOG_WEIGHT))
        return labels.relabel(labels.target.astype(bool), weights)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Keep the last round, unless it is no better than chance."""
        branch = trained[-1]
        examples = self.encode(labels, branch)
        if not len(examples):
            return labels
        predictions = np.zeros(labels.index.max() + 1, bool)
        predictions[labels.index] = predict(branch, labels.index)
        kept = self._said_yes.setdefault(node, [])
        error = _share(examples, predictions[labels.index] != examples.target)
        if error < _CHANCE:
            self.errors[node].append(error)
            kept.append(np.packbits(predictions))
            wrong = self._margins(labels, node, branch + 1) <= 0
            self.training_errors[node].append(_share(labels, wrong))
        return labels

    def _margins(self, labels: Labels, node: int, rounds: int) -> Floats:
        """Return by how much the first rounds' vote favours each training example's label."""
        if not rounds:
            return np.zeros(len(labels))
        done, sums = self._sums.get(node, (math.inf, np.zeros(0)))
        if done > rounds:
            done = 0
            sums = np.zeros(8 * len(self._said_yes[node][0]))
        votes = self.votes(node)
        for branch in range(int(done), rounds):
            sums += votes[branch] * (2.0 * np.unpackbits(self._said_yes[node][branch]) - 1)
        self._sums[node] = rounds, sums
        return np.where(labels.target, 1, -1) * sums[labels.index]

    def threshold(self, predictions: Floats) -> Floats:
        """Round the predictions. An abstention is a no, as it was in training."""
        return (predictions > 0.5).astype(np.float64)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return a probability.

        The vote is half its log-odds (Friedman, Hastie and Tibshirani 2000).
        """
        votes = self.votes(node)
        vote: Floats = ((2 * predictions[:, : len(votes)] - 1) * votes).sum(axis=1)
        probabilities: Floats = (1 + np.tanh(vote)) / 2
        return probabilities

    def expected(self, labels: Labels, branch: int) -> Labels:
        """Return the examples as they are, since only training examples have a round's weights."""
        is_kept = len(labels) and branch < len(self.errors[labels.node[0]])
        return labels if is_kept else labels.take(slice(0))

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret on any data: a wrong vote needs half of the votes' weight to be wrong.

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
        """Name the round."""
        return f"round {branch + 1}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Identify the round."""
        return {f"round={branch}": 1}

    def state(self) -> dict[str, Any]:
        """Return each round's errors, from which the votes follow."""
        return {"errors": self.errors, "training_errors": self.training_errors}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the rounds' errors."""
        self.errors = [list(map(float, own)) for own in state["errors"]]
        self.training_errors = [list(map(float, own)) for own in state["training_errors"]]
        sound = len(self.errors) == self.context.nodes and all(
            len(own) == len(voted) <= self.fanout and all(0 <= error < 0.5 for error in own)
            for own, voted in zip(self.errors, self.training_errors, strict=True)
        )
        if not sound:
            raise ValueError("its boosting errors are out of range")


def _share(labels: Labels, which: Array) -> float:
    """Return the share of the weight on some examples. Exact sums do not depend on their order."""
    return math.fsum(labels.weight[which].tolist()) / math.fsum(labels.weight.tolist())

"""This stage plays one against all, and then pairs among the most likely classes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.errors import printable
from reductions_cli.reductions.base import Predict, Reduction, StageContext
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.pairs import couple, one_against_one
from reductions_cli.reductions.problems import PredictionType, Problem, normalised

_LENGTH = 8  # classes on an example's shortlist
_PAIRS = 400
_PAIRS_PER_CLASS = 3


class Shortlist(Reduction):
    """The learner is linear, and there are too many classes for all pairs.

    One against all picks each example's most likely classes. The pairs that it confuses most get
    a classifier of their own, so it runs under `reductions train --stack`, and not as a filter.
    """

    name = "shortlist"
    takes = (Problem.MULTICLASS,)
    options = (SEED,)
    example = (
        "reductions train sample_data/vehicle.train.vw.gz --stack shortlist "
        "--learner liblinear -o vehicle.model"
    )
    makes = Problem.PROBABILITY
    gives = PredictionType.CLASS_PROBABILITIES
    must_be_first = True
    adaptive = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        size = len(context.classes)
        self.size = size
        count = min(size * (size - 1) // 2, max(_PAIRS, _PAIRS_PER_CLASS * size))
        self.shape = (size + count,)
        self.pairs: Ints = np.zeros(count, np.int64)  # first * size + second, ascending

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield the classes' own branches, and then those of the pairs."""
        yield range(self.size)
        yield range(self.size, self.fanout)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Choose the pairs of classes that one against all confuses most."""
        predictions = np.column_stack([predict(branch, labels.index) for branch in trained])
        confusion = np.zeros((self.size, self.size))
        np.add.at(confusion, labels.target, normalised(predictions) * labels.weight[:, None])
        first, second = np.triu_indices(self.size, 1)
        worst = np.argsort(-(confusion + confusion.T)[first, second], kind="stable")
        self.pairs = np.sort((first * self.size + second)[worst[: len(self.pairs)]])
        return labels

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask about one class against the rest, or against one other."""
        if branch < self.size:
            return labels.relabel(labels.target == branch, labels.weight)
        return one_against_one(labels, *self._classes(branch))

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Couple the pairs' probabilities among each example's most likely classes."""
        shares = normalised(predictions[:, : self.size])
        rows = np.arange(len(predictions))[:, None]
        if not len(self.pairs):
            return shares
        listed = np.sort(np.argsort(-shares, axis=1, kind="stable")[:, :_LENGTH], axis=1)
        own = shares[rows, listed]
        keys = listed[:, :, None] * self.size + listed[:, None, :]
        found = np.minimum(np.searchsorted(self.pairs, keys), len(self.pairs) - 1)
        # A pair with no classifier of its own is decided as one against all decided it.
        beats = np.where(
            self.pairs[found] == keys,
            predictions[rows[:, :, None], self.size + found],
            own[:, :, None] / (own[:, :, None] + own[:, None, :]),
        )
        beats = np.triu(beats, 1) + np.tril(1 - beats.swapaxes(1, 2), -1)
        shares *= 1e-3  # so that no class off the list can win
        shares[rows, listed] = 0
        shares[rows, listed] = couple(beats) * (1 - shares.sum(axis=1, keepdims=True))
        return shares

    def bound(self, labels: Labels, regrets: Floats, node: int) -> None:
        """Return None, as no theorem covers coupled probabilities."""

    def _classes(self, branch: int) -> tuple[int, int]:
        return divmod(int(self.pairs[branch - self.size]), self.size)

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's classes."""
        if branch < self.size:
            return f"class {printable(self.context.classes[branch])} against the rest"
        first, second = (printable(self.context.classes[each]) for each in self._classes(branch))
        return f"class {first} against class {second}"

    def state(self) -> dict[str, Any]:
        """Return the pairs that were chosen."""
        return {"pairs": self.pairs.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the pairs."""
        self.pairs = np.array(state["pairs"], np.int64).reshape(self.pairs.shape)
        if (np.diff(self.pairs, prepend=0, append=self.size**2) <= 0).any():
            raise ValueError("its pairs are out of order")

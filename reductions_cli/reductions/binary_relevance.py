"""Binary relevance reduces a multilabel problem to a binary one for each label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints, last_result
from reductions_cli.data.label_sets import flattened
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError, printable
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem

THRESHOLD = Option(
    "threshold",
    float,
    None,
    "Predict each label whose probability is above this. By default it is tuned for micro F1.",
    above=0,
    most=1,
)


@dataclass(frozen=True, slots=True)
class Ranking:
    """A ranking lists an example's most likely labels, best first.

    The first `chosen` of them are above the threshold.
    """

    labels: tuple[int, ...]
    probabilities: tuple[float, ...]
    chosen: int


class MultilabelReduction(Reduction):
    """The multilabel reductions share this threshold, and this index of the labels."""

    takes = (Problem.MULTILABEL,)
    gives = PredictionType.LABEL_SCORES

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.cutoff: float = self.settings["threshold"] or 0.5
        if self.cutoff == 1:
            raise UsageError("--threshold is 1, and must be below 1. Try 0.9.")
        self.class_order: Ints = np.arange(len(context.classes))  # the label in each position
        self._indexed = last_result(self._index)

    def _index(self, label_sets: Array) -> tuple[Ints, Ints]:
        """Return the example and the position of every label, sorted by position."""
        rows, classes = flattened(label_sets)
        positions: Ints = np.argsort(self.class_order)[classes]
        order = np.argsort(positions, kind="stable")
        return rows[order], positions[order]

    def _with_any(self, labels: Labels, low: int, high: int) -> Ints:
        """Return the examples with a label in this range of positions, without reading the rest."""
        rows, positions = self._indexed(labels.target)
        start, end = np.searchsorted(positions, [low, high])
        return np.unique(rows[start:end])

    def paths(self) -> list[list[int]]:
        """Return, for each label, the branches whose product is its probability.

        Its own is last.
        """
        return [[label] for label in range(len(self.class_order))]

    def rank(self, size: int, rows: Ints, labels: Ints, values: Floats, most: int) -> Array:
        """Return a `Ranking` for each of `size` examples.

        It has the labels above the threshold, and at least the `most` most likely.
        """
        order = np.lexsort([labels, -values, rows])
        rows = rows[order]
        labels = labels[order]
        values = values[order]
        starts = np.searchsorted(rows, np.arange(size + 1))
        chosen = np.bincount(rows[values > self.cutoff], minlength=size)
        ends = np.minimum(starts[:-1] + np.maximum(chosen, most), starts[1:])
        rankings = (
            Ranking(tuple(labels[start:end].tolist()), tuple(values[start:end].tolist()), count)
            for start, end, count in zip(starts, ends, chosen.tolist(), strict=False)
        )
        return np.fromiter(rankings, object, size)

    def state(self) -> dict[str, Any]:
        """Return the threshold."""
        return {"threshold": self.cutoff}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the threshold."""
        self.cutoff = float(state["threshold"])
        if not 0 < self.cutoff < 1:
            raise ValueError("its threshold is not between 0 and 1")


class BinaryRelevance(MultilabelReduction):
    """An example may have several labels, or none: "news,sport |text ...".

    One subproblem for each label asks whether the example has it.
    """

    name = "binary-relevance"
    options = (Option("soft", bool, False, "Ask the learner for probabilities."), THRESHOLD, SEED)
    example = (
        'seq 300 | awk \'{ print "a" $1 % 2 ",b" $1 % 3, "|f r" $1 % 6 }\' '
        "| reduce binary-relevance --soft | reductions train -o tags.model"
    )

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.shape = (len(context.classes),)
        self.makes = Problem.WEIGHTED
        if self.cutoff != 0.5:
            self.makes_weights = True
        if self.settings["soft"]:
            self.expect_probabilities()

    def expect_probabilities(self) -> None:
        """Ask for probabilities, to which the threshold applies with no need for weights."""
        self.makes = Problem.PROBABILITY
        self.makes_weights = None

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the example has this label. For yes or no, weights set the threshold."""
        has = np.zeros(len(labels), bool)
        has[self._with_any(labels, branch, branch + 1)] = True
        if self.makes is Problem.PROBABILITY:
            return labels.relabel(has, labels.weight)
        return labels.relabel(has, labels.weight * 2 * np.where(has, 1 - self.cutoff, self.cutoff))

    def threshold(self, predictions: Floats) -> Floats:
        """Round the predictions, unless it needs probabilities. An abstention is a no."""
        return predictions if self.makes is Problem.PROBABILITY else 1.0 * (predictions > 0.5)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return the predictions as they are, since each is already one label's score."""
        return predictions

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Add up the labels' regrets. A wrong decision costs at most twice its estimate's error."""
        if self.makes is Problem.PROBABILITY:
            regrets = 2 * np.sqrt(labels.weight.sum() * regrets)
        return float(regrets.sum())

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's label."""
        return f"has the label {printable(self.context.classes[branch])}"

    def scores_are(self) -> str | None:
        """Say that the scores are votes, unless they are probabilities."""
        return None if self.makes is Problem.PROBABILITY else "1 for yes and 0 for no"

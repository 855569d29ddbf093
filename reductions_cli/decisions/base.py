"""The interface of a decision rule, and the predictions that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from enum import Enum, auto

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.errors import UsageError
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import Stack

PASSED = -1  # in place of a class, for a row that is passed on to a person


class Answer(Enum):
    """What one decision is. `formats/predictions/codecs.py` prints and parses each kind."""

    CLASS = auto()  # as its index
    PROBABILITY = auto()
    AMOUNT = auto()
    QUANTILES = auto()  # an amount or, for several quantiles, a row of them
    LABELS = auto()  # a `Ranking`
    CHOICE = auto()  # 1 on the row of a list that is chosen, and 0 on the others
    SET = auto()  # a `Ranking` of the classes that may be the true one
    RANGE = auto()  # a row of a low and a high amount
    CLASS_OR_NONE = auto()  # an index, or PASSED


@dataclass(frozen=True, eq=False)
class Predictions:
    """The predictions for some examples. A tree that skipped leaves has only decisions."""

    examples: Examples
    leaf_predictions: Floats  # a row for each leaf
    scores: Floats  # the probability or vote for yes, or a column for each class
    decisions: Array
    ranking_scores: Floats | None = None  # by which --top ranks, where the rule has such a number
    expected_gains: Floats | None = None  # from acting, where amounts are known beforehand
    true_gains: Floats | None = None  # the same, where the examples have labels too
    true_classes: Ints | None = None  # those labels, which the rule may have replaced
    propensities: Floats | None = None  # of decisions that were drawn at random
    uplifts: Floats | None = None  # each arm's gain over the control; -inf if it is not on offer

    def take(self, rows: Ints) -> "Predictions":
        """Return the predictions of some rows, without the leaves' own."""
        arrays = {name: array[rows] for name, array in self._by_row().items()}
        return Predictions(self.examples.take(rows), np.zeros(0), **arrays)

    @classmethod
    def join(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Return the predictions of several parts in turn, without the leaves' own."""
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in parts[0]._by_row()
        }
        return cls(Examples.join([part.examples for part in parts]), np.zeros(0), **arrays)

    def _by_row(self) -> dict[str, Array]:
        """Return the arrays that have an entry for each example."""
        names = {each.name for each in fields(self)} - {"examples", "leaf_predictions"}
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    @property
    def uplift(self) -> Floats | None:
        """Of each row's own arm."""
        if self.uplifts is None:
            return None
        own = np.take_along_axis(self.uplifts, self.decisions[:, None], axis=1)[:, 0]
        return np.where(np.isfinite(own), own, 0)


class DecisionRule(ABC):
    """Turns a stack's scores into answers. It never changes after it is made."""

    answer = Answer.CLASS
    scores_are_costs = False  # so the least wins
    can_tie = True  # so that it needs each example's key
    is_ranked = False  # its predictions have `ranking_scores`
    needs_lists = False  # a row's prediction depends on the rest of its list
    needs_all_scores = False  # so a tree may not skip any leaf
    gives_gains = False  # its predictions have `expected_gains`
    gives_uplift = False  # its predictions have `uplifts`
    likeliest = 0  # how many labels a prediction ranks, besides its decision
    class_costs: Mapping[str, Sequence[float]] | None = None  # by the true class's `class_key`
    probabilities_need = "class labels and, for two classes, --task probability"

    def __init__(self, stack: Stack) -> None:
        self.stack = stack  # whose classes it answers with
        self.problem = stack.problem  # whose loss judges its answers

    @property
    def chooses_action(self) -> bool:
        """Whether a decision is one of a few actions, as in a log."""
        return self.answer in (Answer.CLASS, Answer.CHOICE)

    @abstractmethod
    def decide(self, scores: Floats, examples: Examples) -> Array: ...

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        scores = self.scores(examples, leaf_predictions)
        ranking = self.ranking_scores(scores, leaf_predictions) if self.is_ranked else None
        decisions = self.decide(scores, examples)
        return Predictions(examples, leaf_predictions, scores, decisions, ranking)

    def scores(self, examples: Examples, leaf_predictions: Floats) -> Floats:
        scores = self.stack.decode(leaf_predictions.__getitem__)
        if examples.members is None or not (maker := self.stack.row_maker):
            return scores
        sources = maker.test_rows(Lists.of_members(examples.members), examples.keys)
        return maker.row_scores(scores, sources, len(examples))

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        return scores

    def class_scores(self, scores: Floats) -> Floats:
        """What `predict --scores` prints: a column for each class."""
        return scores

    def gives_probabilities(self, learner_does: bool) -> bool:
        """`learner_does` is whether its learner gives them even when asked for yes or no."""
        return False

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        """A column for each class, where `gives_probabilities`."""
        return self.class_scores(self.stack.decode(leaf_predictions.__getitem__))

    def with_top_labels(self, top: int | None) -> "DecisionRule":
        """The rule that lists so many of the likeliest labels or, with None, only decides."""
        if top is not None:
            raise UsageError(
                f"--top-labels is for many classes or labels, not a {self.problem} model."
            )
        return self

    def _seeded_keys(self, examples: Examples) -> Array:
        return scramble(self.stack.stages[0].seed if self.stack.stages else 0, examples.keys)

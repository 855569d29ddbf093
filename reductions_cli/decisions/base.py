"""This module has the interface of a decision rule, and the predictions that it gives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.errors import UsageError
from reductions_cli.randomness import scramble
from reductions_cli.reductions.problem_spec import Arms
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack

if TYPE_CHECKING:
    from reductions_cli.decisions.guarantee import Guarantee

ABSTAINED = -1  # in place of a class, for a row on which the model abstains


class DecisionType(Enum):
    """This says what one decision is.

    `formats/predictions/codecs.py` prints and parses each kind.
    """

    CLASS = auto()  # as its index
    PROBABILITY = auto()
    NUMBER = auto()  # a regression's estimate, or a score to rank by
    QUANTILES = auto()  # a number or, for several quantiles, a row of them
    LABELS = auto()  # a `Ranking`
    CHOICE = auto()  # 1 on the row of a list that is chosen, and 0 on the others
    SET = auto()  # a `Ranking` of the classes that may be the true one
    INTERVAL = auto()  # a row of a prediction interval's two ends
    CLASS_OR_NONE = auto()  # an index, or ABSTAINED


@dataclass(frozen=True, eq=False)
class Predictions:
    """These are the predictions for some examples.

    A tree that skipped leaves has only decisions.
    """

    examples: Examples
    leaf_predictions: Floats  # a row for each leaf
    scores: Floats  # the probability or vote for yes, or a column for each class
    decisions: Array
    ranking_scores: Floats | None = None  # by which --top ranks, where the rule has such a number
    expected_gains: Floats | None = None  # from acting, where amounts are known beforehand
    true_gains: Floats | None = None  # the same, where the examples have labels too
    true_classes: Ints | None = None  # those labels, which the rule may have replaced
    propensities: Floats | None = None  # of decisions that were drawn at random
    policy: Floats | None = None  # each action's probability of being drawn, shown as the scores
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
        """Return the uplift of each row's own arm, if the rule has uplifts."""
        if self.uplifts is None:
            return None
        own = np.take_along_axis(self.uplifts, self.decisions[:, None], axis=1)[:, 0]
        return np.where(np.isfinite(own), own, 0)


class DecisionRule(ABC):
    """A rule turns a stack's scores into decisions. It never changes after it is made."""

    decision_type = DecisionType.CLASS
    scores_are_costs = False  # so the least wins
    can_tie = True  # so that it needs each example's key
    is_ranked = False  # its predictions have `ranking_scores`
    needs_lists = False  # a row's prediction depends on the rest of its list
    needs_all_scores = False  # so a tree may not skip any leaf
    gives_gains = False  # its predictions have `expected_gains`
    gives_uplift = False  # its predictions have `uplifts`
    ranked_labels = 0  # how many labels a prediction ranks, besides its decision
    class_costs: Mapping[str, Sequence[float]] | None = None  # by the true class's `class_key`
    ranks_by_gain = False  # it ranks by the gain from acting, and not by the model's own score
    arms: Arms | None = None  # if it chooses among the arms of a randomised experiment
    estimates_outcomes = False  # its `class_scores` are those arms' expected outcomes
    probabilities_need = "class labels and, for two classes, --task probability"

    def __init__(self, stack: Stack) -> None:
        self.stack = stack  # whose classes it predicts
        self.problem = stack.problem  # whose loss judges its predictions

    @property
    def chooses_action(self) -> bool:
        """Return whether a decision is one of a few actions, as in a log."""
        return self.decision_type in (DecisionType.CLASS, DecisionType.CHOICE)

    @abstractmethod
    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return each example's decision, from its scores."""

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        """Return the scores and the decisions, from the leaves' predictions."""
        scores = self.scores(examples, leaf_predictions)
        ranking = self.ranking_scores(scores, leaf_predictions) if self.is_ranked else None
        decisions = self.decide(scores, examples)
        return Predictions(examples, leaf_predictions, scores, decisions, ranking)

    def scores(self, examples: Examples, leaf_predictions: Floats) -> Floats:
        """Decode the leaves' predictions into a score, or a row of them, for each example."""
        scores = self.stack.decode(leaf_predictions.__getitem__)
        maker = row_maker_of(self.stack)
        if examples.members is None or not maker:
            return scores
        sources = maker.test_rows(Lists.of_members(examples.members), examples.keys)
        return maker.row_scores(scores, sources, len(examples))

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """Return the number by which `predict --top` ranks, if the rule `is_ranked`."""
        return scores

    def class_scores(self, scores: Floats) -> Floats:
        """Return what `predict --scores` prints: a column for each class."""
        return scores

    def gives_probabilities(self, learner_does: bool) -> bool:
        """Return whether `class_probabilities` are true ones.

        `learner_does` says whether the learner gives them even when it is asked for yes or no.
        """
        return False

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        """Return a column for each class, if the rule `gives_probabilities`."""
        return self.class_scores(self.stack.decode(leaf_predictions.__getitem__))

    def with_top_labels(self, top: int | None) -> "DecisionRule":
        """Return the rule that lists so many of the best labels or, for None, only decides."""
        if top is not None:
            raise UsageError(
                f"--top-labels is for many classes or labels, not a {self.problem} model."
            )
        return self

    def offering(self, arm: int) -> "DecisionRule":
        """Return the rule under which that arm is the one alternative to the control."""
        return self

    @property
    def conformal(self) -> "ConformalRule | None":
        """Return this rule if it keeps a conformal guarantee, and otherwise None."""
        return None

    def without_guarantee(self) -> "DecisionRule":
        """Return the rule that gives one plain prediction for each example."""
        return self

    def _seeded_keys(self, examples: Examples) -> Array:
        return scramble(self.stack.stages[0].seed if self.stack.stages else 0, examples.keys)


class ConformalRule(DecisionRule):
    """This rule changes the decisions of a model's `own` rule, to keep a conformal guarantee."""

    needs_all_scores = True
    adapts = True  # the size of a prediction set or interval depends on the row

    def __init__(self, own: DecisionRule, guarantee: "Guarantee") -> None:
        super().__init__(own.stack)
        self.own = own
        self.guarantee = guarantee
        self.is_ranked = own.is_ranked

    @property
    def conformal(self) -> "ConformalRule":
        """Return this rule."""
        return self

    def without_guarantee(self) -> DecisionRule:
        """Return the model's own rule."""
        return self.own

    def class_scores(self, scores: Floats) -> Floats:
        """Return the model's own scores, which a guarantee does not change."""
        return self.own.class_scores(scores)

    def with_top_labels(self, top: int | None) -> DecisionRule:
        """Return the rule that lists so many labels, which has no guarantee."""
        return self.own.with_top_labels(top) if top else self

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Refuse, as only `apply` has all that the decisions depend on."""
        raise NotImplementedError

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        """Return the model's own predictions, with decisions that keep the guarantee."""
        own = self.own.apply(examples, leaf_predictions)
        return replace(own, decisions=self.decisions(self.estimates(own)))

    @abstractmethod
    def estimates(self, own: Predictions) -> Floats:
        """Return a row of numbers for each example, from which the other methods work."""

    @abstractmethod
    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        """Return, for each labelled row, the number that the guarantee's threshold applies to."""

    @abstractmethod
    def decisions(self, estimates: Floats) -> Array:
        """Return each row's decision under the guarantee's threshold."""

    @abstractmethod
    def hits(self, estimates: Floats, decisions: Array, targets: Array) -> Bools:
        """Return the rows that are covered or, under abstention, whose best class is right."""

    def total_size(self, decisions: Array) -> float:
        """Return the sum of the prediction sets' sizes, or of the intervals' widths."""
        return 0.0

    def mean_sizes(self, estimates: Floats, thresholds: Floats) -> list[float]:
        """Return the mean size or width that each of some other thresholds would give."""
        return []

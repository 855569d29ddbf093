"""The rules that keep a promise: a set of classes, a range, or an answer that may be withheld."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import UNSEEN
from reductions_cli.decisions.base import PASSED, Answer, DecisionRule, Predictions
from reductions_cli.decisions.classes import ranked_classes
from reductions_cli.decisions.expected_gain import ExpectedGain
from reductions_cli.decisions.promise import Promise
from reductions_cli.errors import UsageError
from reductions_cli.randomness import uniform
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.quanting import Quanting

_TIE = 1e-10  # the most that a row's key moves a probability by
_ALWAYS = -2.0  # the nonconformity of the likeliest class, so that no set is empty


class PromisedRule(DecisionRule):
    """Changes the answers of a model's `own` rule, and leaves its scores as they are."""

    needs_all_scores = True

    def __init__(self, own: DecisionRule, promise: Promise) -> None:
        super().__init__(own.stack)
        self.own = own
        self.promise = promise
        self.is_ranked = own.is_ranked

    def class_scores(self, scores: Floats) -> Floats:
        return self.own.class_scores(scores)

    def with_top_labels(self, top: int | None) -> DecisionRule:
        return self.own.with_top_labels(top) if top else self

    def decide(self, scores: Floats, examples: Examples) -> Array:
        raise NotImplementedError  # `apply` needs more than the scores

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        own = self.own.apply(examples, leaf_predictions)
        return replace(own, decisions=self.answers(self.estimates(own)))

    def estimates(self, own: Predictions) -> Floats:
        """Each row's class probabilities. Keys break their ties, which would swell the sets."""
        if own.ranking_scores is not None:  # of two classes, and finer than a vote
            scores = np.column_stack([1 - own.ranking_scores, own.ranking_scores])
        else:  # classes that the projection has put at 0 keep their order
            scores = self.own.class_scores(own.scores) + 1e-4 * own.scores
        classes = np.arange(scores.shape[1])
        estimates: Floats = scores + _TIE * uniform(own.examples.keys[:, None], classes)
        return estimates

    @abstractmethod
    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        """For each labelled row, the number that the promise's threshold applies to."""

    @abstractmethod
    def answers(self, estimates: Floats) -> Array: ...


class PredictionSets(PromisedRule):
    """Least ambiguous sets (Sadinle, Lei and Wasserman 2019): each class that is likely enough."""

    answer = Answer.SET

    def each_class(self, estimates: Floats) -> Floats:
        """The nonconformity that each row would have, if it were of each class."""
        table = -estimates
        table[np.arange(len(table)), estimates.argmax(axis=1)] = _ALWAYS
        return table

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        own = self.each_class(estimates)[np.arange(len(targets)), targets.astype(np.int64)]
        return np.where(targets == UNSEEN, np.inf, own)

    def answers(self, estimates: Floats) -> Array:
        inside = self.each_class(estimates) <= self.promise.thresholds
        return ranked_classes(estimates, estimates, inside)


class Abstention(PromisedRule):
    """The likeliest class where it is likely enough, and otherwise PASSED."""

    answer = Answer.CLASS_OR_NONE

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        doubt: Floats = -estimates.max(axis=1)
        return doubt

    def answers(self, estimates: Floats) -> Array:
        is_sure = -estimates.max(axis=1) < self.promise.thresholds[0]
        return np.where(is_sure, estimates.argmax(axis=1), PASSED)


class Ranges(PromisedRule):
    """Conformalised quantile regression (Romano, Patterson and Candès 2019).

    Two quantiles are moved apart, or together, by one margin. A model of the mean has just that.
    """

    answer = Answer.RANGE
    can_tie = False

    @property
    def adapts(self) -> bool:
        """Whether rows get ranges of different widths."""
        first = self.stack.stages[0]
        return isinstance(first, Quanting) and (first.has_curve or len(first.quantiles) > 1)

    def estimates(self, own: Predictions) -> Floats:
        """Each row's low and high end."""
        first = self.stack.stages[0]
        tail = (1 - (self.promise.coverage or 0)) / 2
        if not (isinstance(first, Quanting) and first.has_curve):
            return own.scores.reshape(len(own.scores), -1)[:, [0, -1]]
        curve = self.stack.branch_predictions(
            own.leaf_predictions.__getitem__, 0, 0, range(first.fanout)
        )
        return first.read_curve(curve, np.array([tail, 1 - tail]))

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        beyond: Floats = np.maximum(estimates[:, 0] - targets, targets - estimates[:, 1])
        return beyond

    def answers(self, estimates: Floats) -> Array:
        """A range that the margin would turn inside out is its middle."""
        margin = np.maximum(self.promise.thresholds[0], -np.diff(estimates) / 2)
        ends = estimates + margin * [-1, 1]
        # Rounding error must not leave out an amount that lies just on an end, as whole ones do.
        sizes = np.abs(estimates).max(axis=1, keepdims=True) + np.abs(margin)
        units = 10.0 ** (11 - np.ceil(np.log10(np.maximum(sizes, 1e-200))))
        rounded: Array = np.round(ends * units) / units + 0.0
        return rounded


def promised_rule(own: DecisionRule, promise: Promise) -> PromisedRule:
    """Raises UsageError where no such promise is defined."""
    if own.problem in (*TWO_CLASS, Problem.MULTICLASS) and not isinstance(own, ExpectedGain):
        return (PredictionSets if promise.coverage else Abstention)(own, promise)
    if own.problem not in (Problem.MEAN, Problem.QUANTILE):
        kind = (
            "gains from --amount" if isinstance(own, ExpectedGain) else f"a {own.problem} problem"
        )
        raise UsageError(
            f"{promise.flags} needs one true class or amount for each row, to hold the answer "
            f"against, and this is a model of {kind}. Leave it out."
        )
    if promise.per_class or not promise.coverage:
        raise UsageError(f"{promise.flags} is for classes. For amounts, give just --coverage.")
    return Ranges(own, promise)

"""These rules keep a conformal guarantee, by prediction sets, intervals or abstention."""

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import UNSEEN
from reductions_cli.decisions.base import (
    ABSTAINED,
    ConformalRule,
    DecisionRule,
    DecisionType,
    Predictions,
)
from reductions_cli.decisions.classes import ranked_classes
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import UsageError
from reductions_cli.randomness import uniform
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.quanting import Quanting

_TIE = 1e-10  # the most that a row's key moves a probability by
_ALWAYS = -2.0  # the nonconformity of the most likely class, so that no set is empty


class _OfClasses(ConformalRule):
    """These rules work from each class's probability."""

    def estimates(self, own: Predictions) -> Floats:
        """Return each row's class probabilities. Keys break ties, which would swell the sets."""
        if own.ranking_scores is not None:  # of two classes, and finer than a vote
            scores = np.column_stack([1 - own.ranking_scores, own.ranking_scores])
        else:  # classes that the projection has put at 0 keep their order
            scores = self.own.class_scores(own.scores) + 1e-4 * own.scores
        classes = np.arange(scores.shape[1])
        estimates: Floats = scores + _TIE * uniform(own.examples.keys[:, None], classes)
        return estimates


class PredictionSets(_OfClasses):
    """This rule gives each class that is likely enough (Sadinle, Lei and Wasserman 2019)."""

    decision_type = DecisionType.SET

    def each_class(self, estimates: Floats) -> Floats:
        """Return the nonconformity that each row would have, if it were of each class."""
        table = -estimates
        table[np.arange(len(table)), estimates.argmax(axis=1)] = _ALWAYS
        return table

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        """Return that of each row's own class, which is infinite for an unseen class."""
        own = self.each_class(estimates)[np.arange(len(targets)), targets.astype(np.int64)]
        return np.where(targets == UNSEEN, np.inf, own)

    def decisions(self, estimates: Floats) -> Array:
        """Return a `Ranking` of each row's set."""
        inside = self.each_class(estimates) <= self.guarantee.thresholds
        return ranked_classes(estimates, estimates, inside)

    def hits(self, estimates: Floats, decisions: Array, targets: Array) -> Bools:
        """Return the rows whose set holds their class."""
        pairs = zip(targets, decisions, strict=True)
        return np.array([target in ranking.labels for target, ranking in pairs], bool)

    def total_size(self, decisions: Array) -> float:
        """Return the number of classes in all the sets."""
        return float(sum(ranking.chosen for ranking in decisions))

    def mean_sizes(self, estimates: Floats, thresholds: Floats) -> list[float]:
        """Return the mean size of a set under each threshold."""
        every = np.sort(self.each_class(estimates), axis=None)
        sizes: list[float] = (np.searchsorted(every, thresholds, "right") / len(estimates)).tolist()
        return sizes


class Abstention(_OfClasses):
    """This rule gives the most likely class where it is likely enough, and otherwise abstains."""

    decision_type = DecisionType.CLASS_OR_NONE

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        """Return minus the probability of each row's most likely class."""
        doubt: Floats = -estimates.max(axis=1)
        return doubt

    def decisions(self, estimates: Floats) -> Array:
        """Return each row's most likely class, or ABSTAINED."""
        is_confident = -estimates.max(axis=1) < self.guarantee.thresholds[0]
        return np.where(is_confident, estimates.argmax(axis=1), ABSTAINED)

    def hits(self, estimates: Floats, decisions: Array, targets: Array) -> Bools:
        """Return the rows whose most likely class is right, whether or not the model abstains."""
        return np.asarray(estimates.argmax(axis=1) == targets)


class PredictionIntervals(ConformalRule):
    """This rule is conformalised quantile regression (Romano, Patterson and Candès 2019).

    Two quantiles are moved apart, or together, by one margin. A model of the mean has just that.
    """

    decision_type = DecisionType.INTERVAL
    can_tie = False

    def __init__(self, own: DecisionRule, guarantee: Guarantee) -> None:
        super().__init__(own, guarantee)
        first = self.stack.find(Quanting)
        self._quanting = first
        self.adapts = first is not None and (first.has_curve or len(first.quantiles) > 1)

    def estimates(self, own: Predictions) -> Floats:
        """Return each row's low and high end, before the margin."""
        first = self._quanting
        if not (first and first.has_curve):
            return own.scores.reshape(len(own.scores), -1)[:, [0, -1]]
        tail = (1 - (self.guarantee.coverage or 0)) / 2
        curve = self.stack.branch_predictions(
            own.leaf_predictions.__getitem__, 0, 0, range(first.fanout)
        )
        return first.read_curve(curve, np.array([tail, 1 - tail]))

    def nonconformity(self, estimates: Floats, targets: Array) -> Floats:
        """Return how far each target lies outside its row's ends, which is negative inside them."""
        low, high = estimates.T
        beyond: Floats = np.maximum(low - targets, targets - high)
        return beyond

    def hits(self, estimates: Floats, decisions: Array, targets: Array) -> Bools:
        """Return the rows whose interval holds their target."""
        low, high = decisions.T
        return np.asarray((low <= targets) & (targets <= high))

    def total_size(self, decisions: Array) -> float:
        """Return the sum of the intervals' widths."""
        return float(np.diff(decisions).sum())

    def mean_sizes(self, estimates: Floats, thresholds: Floats) -> list[float]:
        """Return the mean width of an interval under each margin."""
        widths = np.diff(estimates)
        return [float(np.maximum(widths + 2 * margin, 0).mean()) for margin in thresholds]

    def decisions(self, estimates: Floats) -> Array:
        """Return each row's interval. One that the margin would turn inside out is its middle."""
        margin = np.maximum(self.guarantee.thresholds[0], -np.diff(estimates) / 2)
        ends = estimates + margin * [-1, 1]
        # Rounding error must not leave out an target that lies just on an end, as whole ones do.
        sizes = np.abs(estimates).max(axis=1, keepdims=True) + np.abs(margin)
        units = 10.0 ** (11 - np.ceil(np.log10(np.maximum(sizes, 1e-200))))
        rounded: Array = np.round(ends * units) / units + 0.0
        return rounded


def conformal_rule(own: DecisionRule, guarantee: Guarantee) -> ConformalRule:
    """Return the rule that keeps the guarantee, or raise UsageError if the problem has none."""
    if own.problem in (*TWO_CLASS, Problem.MULTICLASS) and not own.ranks_by_gain:
        return PredictionSets(own, guarantee) if guarantee.coverage else Abstention(own, guarantee)
    if own.problem not in (Problem.MEAN, Problem.QUANTILE):
        kind = "gains from --amount" if own.ranks_by_gain else f"a {own.problem} problem"
        raise UsageError(
            f"{guarantee.flags} needs one true class or regression target for each row, and this "
            f"is a model of {kind}. Leave it out."
        )
    if guarantee.per_class or not guarantee.coverage:
        raise UsageError(
            f"{guarantee.flags} is for classes. For a prediction interval in regression, give "
            "just --coverage."
        )
    return PredictionIntervals(own, guarantee)

"""These rules choose a class: by a threshold, the most likely, or the cheapest."""

from collections.abc import Mapping, Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.classes import class_key
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.base import DecisionRule, DecisionType
from reductions_cli.randomness import uniform
from reductions_cli.reductions.binary_relevance import Ranking
from reductions_cli.reductions.least_cost import LeastCost
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import PredictionType, Problem, onto_simplex
from reductions_cli.reductions.stack import Stack


def best_of(scores: Floats, keys: Array, allowed: Bools | None) -> Array:
    """Return each row's best allowed column. Ties are broken at random, by the row's key."""
    # Sums that are equal on paper differ in their last bits. A huge rival must not widen that.
    near_zero = 1e-12 * np.minimum(np.abs(scores).max(axis=1, keepdims=True), 1)
    if allowed is not None:
        scores = np.where(allowed, scores, -np.inf)
    top = scores.max(axis=1, keepdims=True)
    best = scores >= top - 1e-14 * np.abs(top) - near_zero
    pick = (uniform(keys) * best.sum(axis=1)).astype(np.int64)
    chosen: Array = (best.cumsum(axis=1) > pick[:, None]).argmax(axis=1)
    return chosen


def ranked_classes(order_by: Floats, probabilities: Floats, chosen: Bools) -> Array:
    """Return a `Ranking` of each row's chosen classes, the highest first."""
    order = np.argsort(np.where(chosen, -order_by, np.inf), axis=1, kind="stable")
    sizes = chosen.sum(axis=1)
    order = order[:, : sizes.max(initial=0)]
    shown = np.take_along_axis(probabilities, order, axis=1)
    rows = zip(order.tolist(), shown.tolist(), sizes.tolist(), strict=True)
    rankings = (
        Ranking(tuple(classes[:size]), tuple(values[:size]), size) for classes, values, size in rows
    )
    return np.fromiter(rankings, object)


class Threshold(DecisionRule):
    """This rule says yes where the probability or the vote is over a half."""

    can_tie = False
    is_ranked = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return whether each score is over a half."""
        return scores > 0.5

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """Return the scores.

        Costing's rounds are averaged before they vote, as votes would leave many ties.
        """
        votes = self.stack.only_resamples
        return leaf_predictions.mean(axis=0) if votes else scores

    def class_scores(self, scores: Floats) -> Floats:
        """Return a column for no, and one for yes."""
        return np.column_stack([1 - scores, scores])

    def gives_probabilities(self, learner_does: bool) -> bool:
        """Return whether the scores are the learner's own probabilities, with no weights."""
        return learner_does and not self.stack.stages and self.problem is Problem.BINARY


class ProbabilityOfYes(Threshold):
    """This rule gives the probability itself, and leaves the threshold to the user."""

    decision_type = DecisionType.PROBABILITY

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return the probabilities as they are."""
        return scores

    def gives_probabilities(self, learner_does: bool) -> bool:
        """Return True, as the problem is to estimate them."""
        return True


class MostLikely(DecisionRule):
    """This rule chooses the class with the highest score."""

    probabilities_need = "--stack 'oaa --soft', or 'oaa | probe'"

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return each example's best allowed class."""
        return best_of(scores, self._seeded_keys(examples), examples.allowed)

    def class_scores(self, scores: Floats) -> Floats:
        """Return the scores, made to be at least 0 and to sum to 1."""
        return onto_simplex(scores)

    def gives_probabilities(self, learner_does: bool) -> bool:
        """Return whether the first stage gives class probabilities."""
        return self.stack.stages[0].gives is PredictionType.CLASS_PROBABILITIES

    def with_top_labels(self, top: int | None) -> DecisionRule:
        """Return the rule that lists so many classes, if any are asked for."""
        return MostLikelyFew(self.stack, top) if top else self


class MostLikelyFew(MostLikely):
    """This rule lists the few classes with the highest scores. The first is the one decided on."""

    decision_type = DecisionType.SET
    needs_all_scores = True

    def __init__(self, stack: Stack, top: int) -> None:
        super().__init__(stack)
        self.ranked_labels = top

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return a `Ranking` for each example."""
        order_by = scores.copy()
        chosen = np.zeros(scores.shape, bool)
        order_by[np.arange(len(scores)), super().decide(scores, examples)] = np.inf
        best = np.argsort(-order_by, axis=1, kind="stable")[:, : self.ranked_labels]
        np.put_along_axis(chosen, best, True, axis=1)
        return ranked_classes(order_by, self.class_scores(scores), chosen)


class Cheapest(DecisionRule):
    """This rule chooses the allowed class with the least estimated cost."""

    scores_are_costs = True
    probabilities_need = "--stack least-cost"

    def class_scores(self, scores: Floats) -> Floats:
        """Return the scores, which after a log of rewards are the expected rewards."""
        if self.stack.spec.has_rewards and not self.stack.stages[0].scores_are():
            return 0 - scores
        return scores

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return each example's cheapest allowed class."""
        return best_of(-scores, self._seeded_keys(examples), examples.allowed)

    def gives_probabilities(self, learner_does: bool) -> bool:
        """Return whether the first stage is `least-cost`, whose costs come from probabilities."""
        return self.problem is Problem.COST and isinstance(self.stack.stages[0], LeastCost)

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        """Return the probabilities from which `least-cost` made its costs."""
        first = self.stack.stages[0]
        assert isinstance(first, LeastCost)
        branches = range(first.fanout)
        return first.probabilities(
            self.stack.branch_predictions(leaf_predictions.__getitem__, 0, 0, branches)
        )


class LeastExpectedCost(Cheapest):
    """This rule makes the cheapest choice by a cost matrix, over another rule's probabilities."""

    needs_all_scores = True

    def __init__(
        self, own: DecisionRule, choices: Sequence[str], class_costs: Mapping[str, Sequence[float]]
    ) -> None:
        spec = ProblemSpec(Problem.COST, tuple(choices), from_table=own.stack.spec.from_table)
        super().__init__(Stack(spec))
        self.class_costs = class_costs
        self._own = own
        self._matrix = np.array([class_costs[class_key(name)] for name in own.stack.classes])

    def scores(self, examples: Examples, leaf_predictions: Floats) -> Floats:
        """Return each choice's expected cost."""
        costs: Floats = self._own.class_probabilities(leaf_predictions) @ self._matrix
        return costs

    def _seeded_keys(self, examples: Examples) -> Array:
        return self._own._seeded_keys(examples)

"""Rules that answer with a class: by a threshold, the likeliest, or the cheapest."""

from collections.abc import Mapping, Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.classes import class_key
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.base import Answer, DecisionRule
from reductions_cli.randomness import uniform
from reductions_cli.reductions.binary_relevance import Ranking
from reductions_cli.reductions.least_cost import LeastCost
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem, onto_simplex
from reductions_cli.reductions.stack import Stack


def best_of(scores: Floats, keys: Array, allowed: Bools | None) -> Array:
    """Each row's best allowed column. Ties are broken at random, by the row's key."""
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
    """A `Ranking` of each row's chosen classes, the highest first."""
    order = np.argsort(np.where(chosen, -order_by, np.inf), axis=1, kind="stable")
    sizes = chosen.sum(axis=1)
    order = order[:, : sizes.max(initial=0)]
    shown = np.take_along_axis(probabilities, order, axis=1)
    rows = zip(order.tolist(), shown.tolist(), sizes.tolist(), strict=True)
    return np.fromiter((Ranking(tuple(c[:n]), tuple(p[:n]), n) for c, p, n in rows), object)


class Threshold(DecisionRule):
    """Yes, where its probability or vote is over a half."""

    can_tie = False
    is_ranked = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        return scores > 0.5

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """Costing's rounds are averaged before they vote, as votes would leave many ties."""
        votes = all(stage.name == "costing" for stage in self.stack.stages)
        return leaf_predictions.mean(axis=0) if votes else scores

    def class_scores(self, scores: Floats) -> Floats:
        return np.column_stack([1 - scores, scores])

    def gives_probabilities(self, learner_does: bool) -> bool:
        return learner_does and not self.stack.stages and self.problem is Problem.BINARY


class ProbabilityOfYes(Threshold):
    """The probability itself, which leaves the threshold to the user."""

    answer = Answer.PROBABILITY

    def decide(self, scores: Floats, examples: Examples) -> Array:
        return scores

    def gives_probabilities(self, learner_does: bool) -> bool:
        return True


class Likeliest(DecisionRule):
    """The class with the highest score."""

    probabilities_need = "--stack 'oaa --soft', or 'oaa | probe'"

    def decide(self, scores: Floats, examples: Examples) -> Array:
        return best_of(scores, self._seeded_keys(examples), examples.allowed)

    def class_scores(self, scores: Floats) -> Floats:
        return onto_simplex(scores)

    def gives_probabilities(self, learner_does: bool) -> bool:
        return self.stack.stages[0].makes is Problem.PROBABILITY

    def with_top_labels(self, top: int | None) -> DecisionRule:
        return LikeliestFew(self.stack, top) if top else self


class LikeliestFew(Likeliest):
    """The few classes with the highest scores. The first is the one that `Likeliest` gives."""

    answer = Answer.SET
    needs_all_scores = True

    def __init__(self, stack: Stack, top: int) -> None:
        super().__init__(stack)
        self.likeliest = top

    def decide(self, scores: Floats, examples: Examples) -> Array:
        order_by = scores.copy()
        chosen = np.zeros(scores.shape, bool)
        order_by[np.arange(len(scores)), super().decide(scores, examples)] = np.inf
        best = np.argsort(-order_by, axis=1, kind="stable")[:, : self.likeliest]
        np.put_along_axis(chosen, best, True, axis=1)
        return ranked_classes(order_by, self.class_scores(scores), chosen)


class Cheapest(DecisionRule):
    """The allowed class with the least estimated cost."""

    scores_are_costs = True
    probabilities_need = "--stack least-cost"

    def decide(self, scores: Floats, examples: Examples) -> Array:
        return best_of(-scores, self._seeded_keys(examples), examples.allowed)

    def gives_probabilities(self, learner_does: bool) -> bool:
        return self.problem is Problem.COST and isinstance(self.stack.stages[0], LeastCost)

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        first = self.stack.stages[0]
        assert isinstance(first, LeastCost)
        branches = range(first.fanout)
        return first.probabilities(
            self.stack.branch_predictions(leaf_predictions.__getitem__, 0, 0, branches)
        )


class LeastExpectedCost(Cheapest):
    """The cheapest choice by a cost matrix, over another rule's class probabilities."""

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
        costs: Floats = self._own.class_probabilities(leaf_predictions) @ self._matrix
        return costs

    def _seeded_keys(self, examples: Examples) -> Array:
        return self._own._seeded_keys(examples)

"""These rules have one number as a row's score: they give it, or choose a list's least."""

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionRule, DecisionType
from reductions_cli.randomness import scramble
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack


class Estimated(DecisionRule):
    """This rule gives the number that the stack estimates."""

    decision_type = DecisionType.NUMBER
    can_tie = False
    is_ranked = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return the scores as they are."""
        return scores

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """Return the estimate, or the mean of several quantiles."""
        means: Floats = scores.reshape(len(scores), -1).mean(axis=1)
        return means


class EstimatedQuantiles(Estimated):
    """This rule gives one quantile, or a row of several."""

    decision_type = DecisionType.QUANTILES

    def __init__(self, stack: Stack, quantiles: Floats) -> None:
        super().__init__(stack)
        self.quantiles = quantiles


class RankingScore(Estimated):
    """This rule gives a score for each row, by which its list is put in order."""

    can_tie = True

    def __init__(self, stack: Stack) -> None:
        super().__init__(stack)
        self.needs_lists = row_maker_of(stack) is not None


class CheapestInList(DecisionRule):
    """This rule chooses the row of each list with the least estimated cost."""

    decision_type = DecisionType.CHOICE
    needs_lists = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return 1 on each list's cheapest row, and 0 on the others."""
        assert examples.members is not None
        lists = Lists.of_members(examples.members)
        keys = self._seeded_keys(examples)
        # Rows with the same features have the same key, and the first must not be favoured.
        of_list = np.add.reduceat(keys, lists.starts)[lists.of_row]
        keys = scramble(keys, examples.members["position"], of_list)
        chosen = np.zeros(len(scores))
        chosen[lists.order(scores, keys)[lists.starts]] = 1
        return chosen

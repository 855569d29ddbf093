"""Rules whose scores are amounts: the estimate itself, or the cheapest row of a list."""

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import Answer, DecisionRule
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import Stack


class Estimated(DecisionRule):
    """The amount that the stack estimates."""

    answer = Answer.AMOUNT
    can_tie = False
    is_ranked = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        return scores

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """The amount, or the mean of several quantiles."""
        means: Floats = scores.reshape(len(scores), -1).mean(axis=1)
        return means


class EstimatedQuantiles(Estimated):
    answer = Answer.QUANTILES

    def __init__(self, stack: Stack, quantiles: Floats) -> None:
        super().__init__(stack)
        self.quantiles = quantiles


class RankingScore(Estimated):
    """A score for each row, by which its list is put in order."""

    can_tie = True

    def __init__(self, stack: Stack) -> None:
        super().__init__(stack)
        self.needs_lists = stack.row_maker is not None


class CheapestInList(DecisionRule):
    """The row of each list with the least estimated cost."""

    answer = Answer.CHOICE
    needs_lists = True

    def decide(self, scores: Floats, examples: Examples) -> Array:
        assert examples.members is not None
        lists = Lists.of_members(examples.members)
        keys = self._seeded_keys(examples)
        # Rows with the same features have the same key, and the first must not be favoured.
        of_list = np.add.reduceat(keys, lists.starts)[lists.of_row]
        keys = scramble(keys, examples.members["position"], of_list)
        chosen = np.zeros(len(scores))
        chosen[lists.order(scores, keys)[lists.starts]] = 1
        return chosen

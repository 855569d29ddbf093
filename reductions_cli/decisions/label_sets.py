"""The rule of a multilabel problem."""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.base import Answer, DecisionRule
from reductions_cli.reductions.binary_relevance import MultilabelReduction, Ranking
from reductions_cli.reductions.stack import Stack

PRECISION_AT = (1, 3, 5)


def multilabel_stage(stack: Stack) -> MultilabelReduction:
    first = stack.stages[0]
    assert isinstance(first, MultilabelReduction)
    return first


class LabelsOverThreshold(DecisionRule):
    """Each label whose probability is over the threshold, and a ranking of the likeliest."""

    answer = Answer.LABELS
    can_tie = False

    def __init__(self, stack: Stack, likeliest: int = max(PRECISION_AT), top: bool = False) -> None:
        """If `top`, the likeliest are the answer. Otherwise only evaluation looks at them."""
        super().__init__(stack)
        self.likeliest = likeliest
        self.top = top

    def with_top_labels(self, top: int | None) -> DecisionRule:
        return LabelsOverThreshold(self.stack, top or 0, bool(top))

    def decide(self, scores: Floats, examples: Examples) -> Array:
        first = multilabel_stage(self.stack)
        kept = scores > first.cutoff
        best = np.argsort(-scores, axis=1, kind="stable")[:, : self.likeliest]
        np.put_along_axis(kept, best, True, axis=1)
        rows, labels = np.nonzero(kept)
        return first.rank(len(scores), rows, labels, scores[kept], self.likeliest)

    def shown(self, ranking: Ranking) -> Sequence[int]:
        if self.top:
            return ranking.labels[: self.likeliest]
        return sorted(ranking.labels[: ranking.chosen])

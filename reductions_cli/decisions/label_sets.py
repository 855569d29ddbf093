"""This module has the decision rule of a multilabel problem."""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.base import DecisionRule, DecisionType
from reductions_cli.reductions.binary_relevance import MultilabelReduction, Ranking
from reductions_cli.reductions.stack import Stack

PRECISION_AT = (1, 3, 5)


def multilabel_stage(stack: Stack) -> MultilabelReduction:
    """Return a multilabel stack's first stage, which holds the threshold."""
    first = stack.find(MultilabelReduction)
    assert first
    return first


class LabelsOverThreshold(DecisionRule):
    """This rule gives each label whose probability is over the threshold, and ranks the best."""

    decision_type = DecisionType.LABELS
    can_tie = False

    def __init__(
        self, stack: Stack, ranked_labels: int = max(PRECISION_AT), top: bool = False
    ) -> None:
        """If `top`, the most likely labels are the prediction.

        Otherwise only evaluation uses them.
        """
        super().__init__(stack)
        self.ranked_labels = ranked_labels
        self.top = top

    def with_top_labels(self, top: int | None) -> DecisionRule:
        """Return the rule that lists so many labels or, for None, ranks none."""
        return LabelsOverThreshold(self.stack, top or 0, bool(top))

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return a `Ranking` for each example."""
        first = multilabel_stage(self.stack)
        kept = scores > first.cutoff
        best = np.argsort(-scores, axis=1, kind="stable")[:, : self.ranked_labels]
        np.put_along_axis(kept, best, True, axis=1)
        rows, labels = np.nonzero(kept)
        return first.rank(len(scores), rows, labels, scores[kept], self.ranked_labels)

    def shown(self, ranking: Ranking) -> Sequence[int]:
        """Return the labels of a ranking that the user is given."""
        if self.top:
            return ranking.labels[: self.ranked_labels]
        return sorted(ranking.labels[: ranking.chosen])

"""To act on an example gains its weight if it is positive, and loses that if it is negative."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.evaluation.intervals import Estimate, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.top_of_list import cumulative_curve


@dataclass(frozen=True)
class Profit:
    """These are mean profits per example.

    Acting on no one makes 0, so `model` is also the gain over that.
    """

    acts_on: str
    share_acted_on: float
    model: Estimate
    everyone: Estimate
    gain_over_everyone: Estimate
    perfect: float
    curve: list[float]  # from acting on the 0%, 1%, ... 100% with the most votes


def profit(labelled: LabelledPredictions) -> Profit:
    """Return the profit of the decisions, and of acting on each share of the best examples."""
    gains = np.where(labelled.labels.target == 1, 1, -1) * labelled.labels.weight
    design = labelled.weighted_design()
    acted = labelled.predictions == 1
    votes = acted if labelled.scores is None else labelled.scores
    return Profit(
        acts_on=labelled.task.stack.names[1],
        share_acted_on=float(acted.mean()),
        model=mean_of(gains * acted, design),
        everyone=mean_of(gains, design),
        gain_over_everyone=mean_of(-gains * ~acted, design),
        perfect=float(np.maximum(gains, 0).mean()),
        curve=cumulative_curve(votes, gains, len(labelled)),
    )

"""Yes means acting. That gains a positive example's weight, and loses any other's."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.evaluation.intervals import Estimate, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions


@dataclass(frozen=True)
class Profit:
    """Per example. Acting on no one makes 0, so `model` is also the gain over that."""

    acts_on: str
    share_acted_on: float
    model: Estimate
    everyone: Estimate
    gain_over_everyone: Estimate
    perfect: float
    curve: list[float]  # from acting on the 0%, 1%, ... 100% with the most votes


def profit(tested: LabelledPredictions) -> Profit:
    gains = np.where(tested.labels.target == 1, 1, -1) * tested.labels.weight
    acted = tested.predictions == 1
    votes = acted.astype(np.float64) if tested.scores is None else tested.scores
    # Examples with equal votes cannot be ranked, so the curve is straight across them.
    _, rank, sizes = np.unique(-votes, return_inverse=True, return_counts=True)
    shares = np.append(0, sizes.cumsum()) / len(tested)
    profits = np.append(0, np.bincount(rank, gains).cumsum()) / len(tested)
    return Profit(
        acts_on=tested.task.classes[1],
        share_acted_on=float(acted.mean()),
        model=mean_of(gains * acted),
        everyone=mean_of(gains),
        gain_over_everyone=mean_of(-gains * ~acted),
        perfect=float(np.maximum(gains, 0).mean()),
        curve=np.interp(np.linspace(0, 1, 101), shares, profits).tolist(),
    )

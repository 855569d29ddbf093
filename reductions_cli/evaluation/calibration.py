"""Whether things that are given a probability p happen p of the time."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.data.labels import UNSEEN
from reductions_cli.evaluation.intervals import Estimate, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions

LEAST_PROBABILITY = 1e-6  # Probing answers 0 and 1, where one miss makes log loss infinite
_BINS = 10


@dataclass(frozen=True)
class Bin:
    start: float
    end: float
    examples: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Calibration:
    log_loss: Estimate
    clipped: int  # examples whose label was given less than LEAST_PROBABILITY
    error: float  # the bins' mean gap between predicted and observed, by weight
    bins: list[Bin]


def calibration(tested: LabelledPredictions) -> Calibration:
    said, weights, yes = tested.predictions, tested.labels.weight, tested.labels.target == 1
    of_label = np.where(tested.labels.target == UNSEEN, 0, np.where(yes, said, 1 - said))
    # A sum of grid cells may fall just short of the edge that it equals on paper.
    places = np.minimum((said * _BINS + 1e-9).astype(np.int64), _BINS - 1)
    bins, gaps = [], 0.0
    for place in np.unique(places[weights > 0]).tolist():
        inside = places == place
        predicted = float(np.average(said[inside], weights=weights[inside]))
        observed = rate_of(yes[inside], weights[inside])
        gaps += float(weights[inside].sum() / weights.sum()) * abs(predicted - observed.value)
        bins.append(Bin(place / _BINS, (place + 1) / _BINS, int(inside.sum()), predicted, observed))
    return Calibration(
        log_loss=mean_of(weights * np.log(1 / np.maximum(of_label, LEAST_PROBABILITY))),
        clipped=int(((of_label < LEAST_PROBABILITY) & (weights > 0)).sum()),
        error=gaps,
        bins=bins,
    )

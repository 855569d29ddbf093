"""This module measures how well probabilities are calibrated, by log loss and by bins."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.data.labels import UNSEEN
from reductions_cli.evaluation.intervals import Estimate, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions

LEAST_PROBABILITY = 1e-6  # Probing predicts 0 and 1, where one miss makes log loss infinite
_BINS = 10


@dataclass(frozen=True)
class Bin:
    """A bin of a reliability diagram holds the examples whose probabilities are in one range."""

    start: float
    end: float
    examples: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Calibration:
    """This is the key `calibration` of `eval --json`."""

    log_loss: Estimate
    clipped: int  # examples whose label was given less than LEAST_PROBABILITY
    error: float  # the bins' mean difference between predicted and observed, by weight
    bins: list[Bin]


def calibration(labelled: LabelledPredictions) -> Calibration:
    """Return the log loss, the reliability bins and the expected calibration error."""
    probabilities = labelled.predictions
    labels = labelled.labels
    weights = labels.weight
    yes = labels.target == 1
    of_label = np.where(labels.target == UNSEEN, 0, np.where(yes, probabilities, 1 - probabilities))
    # A sum of grid cells may fall just short of the edge that it equals on paper.
    indexes = np.minimum((probabilities * _BINS + 1e-9).astype(np.int64), _BINS - 1)
    design = labelled.weighted_design()
    bins = []
    error = 0.0
    for index in np.unique(indexes[weights > 0]).tolist():
        inside = indexes == index
        predicted = float(np.average(probabilities[inside], weights=weights[inside]))
        observed = rate_of(yes[inside], design.take(inside))
        error += float(weights[inside].sum() / weights.sum()) * abs(predicted - observed.value)
        bins.append(Bin(index / _BINS, (index + 1) / _BINS, int(inside.sum()), predicted, observed))
    return Calibration(
        log_loss=mean_of(weights * np.log(1 / np.maximum(of_label, LEAST_PROBABILITY)), design),
        clipped=int(((of_label < LEAST_PROBABILITY) & (weights > 0)).sum()),
        error=error,
        bins=bins,
    )

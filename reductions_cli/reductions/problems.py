"""The kinds of problem that a reduction can take and make."""

from enum import StrEnum

import numpy as np

from reductions_cli.arrays import Floats


class Problem(StrEnum):
    BINARY = "binary"
    WEIGHTED = "weighted"
    PROBABILITY = "probability"
    MULTICLASS = "multiclass"
    COST = "cost"
    BANDIT = "bandit"
    QUANTILE = "quantile"
    MEAN = "mean"
    MULTILABEL = "multilabel"
    RANKING = "ranking"
    CHOICE = "choice"


# These share their labels, and differ only in the answer that is wanted.
TWO_CLASS = (Problem.BINARY, Problem.WEIGHTED, Problem.PROBABILITY)
WITHOUT_CLASSES = (Problem.QUANTILE, Problem.MEAN, Problem.RANKING, Problem.CHOICE)


def normalised(scores: Floats) -> Floats:
    """Each row divided by its sum. A row of zeros becomes uniform."""
    shares: Floats = (scores + 1e-12) / (scores + 1e-12).sum(axis=1, keepdims=True)
    return shares


def onto_simplex(scores: Floats) -> Floats:
    """Project each row onto the probability simplex: none negative, and summing to 1."""
    falling = -np.sort(-scores, axis=1)
    shifts = (falling.cumsum(axis=1) - 1) / np.arange(1, scores.shape[1] + 1)
    probabilities: Floats = np.maximum(scores - shifts.max(axis=1, keepdims=True), 0)
    return probabilities

"""This module names what passes through a stack: problems go down, and predictions come up."""

from enum import StrEnum

import numpy as np

from reductions_cli.arrays import Floats


class Problem(StrEnum):
    """A problem is a type of label, with the loss by which a prediction is judged."""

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


# These share their labels, and differ only in the prediction that is wanted.
TWO_CLASS = (Problem.BINARY, Problem.WEIGHTED, Problem.PROBABILITY)
WITHOUT_CLASSES = (Problem.QUANTILE, Problem.MEAN, Problem.RANKING, Problem.CHOICE)


class PredictionType(StrEnum):
    """A prediction type says what a stage's `decode` gets from each branch, or what it returns."""

    YES_OR_NO = "yes or no"  # one number in [0, 1], which means yes if it is above a half
    PROBABILITY = "probabilities"
    CLASS_SCORES = "class scores"  # a column for each class, of which the highest wins
    CLASS_PROBABILITIES = "class probabilities"
    COST_SCORES = "scores that order the costs"  # a column for each class. The lowest wins
    COSTS = "estimated costs"
    LABEL_SCORES = "label scores"  # a column in [0, 1] for each label of a multilabel problem
    NUMBERS = "numbers"  # a regression's estimates, or the scores of a list's rows

    def serves_as(self, needed: "PredictionType") -> bool:
        """Return whether predictions of this type will do where the other type is needed."""
        return needed in (self, _COARSER.get(self))


_COARSER = {
    PredictionType.PROBABILITY: PredictionType.YES_OR_NO,
    PredictionType.CLASS_PROBABILITIES: PredictionType.CLASS_SCORES,
    PredictionType.COSTS: PredictionType.COST_SCORES,
}

# The coarsest type of prediction that solves each problem.
PREDICTION_FOR = {
    Problem.BINARY: PredictionType.YES_OR_NO,
    Problem.WEIGHTED: PredictionType.YES_OR_NO,
    Problem.PROBABILITY: PredictionType.PROBABILITY,
    Problem.MULTICLASS: PredictionType.CLASS_SCORES,
    Problem.COST: PredictionType.COST_SCORES,
    Problem.BANDIT: PredictionType.COST_SCORES,
    Problem.QUANTILE: PredictionType.NUMBERS,
    Problem.MEAN: PredictionType.NUMBERS,
    Problem.MULTILABEL: PredictionType.LABEL_SCORES,
    Problem.RANKING: PredictionType.NUMBERS,
    Problem.CHOICE: PredictionType.NUMBERS,
}


def class_predictions_from(binary: PredictionType) -> PredictionType:
    """Return the type of multiclass prediction that binary ones of this type add up to."""
    if binary is PredictionType.PROBABILITY:
        return PredictionType.CLASS_PROBABILITIES
    return PredictionType.CLASS_SCORES


def normalised(scores: Floats) -> Floats:
    """Return each row divided by its sum. A row of zeros becomes uniform."""
    shares: Floats = (scores + 1e-12) / (scores + 1e-12).sum(axis=1, keepdims=True)
    return shares


def onto_simplex(scores: Floats) -> Floats:
    """Project each row onto the probability simplex: none negative, and summing to 1."""
    falling = -np.sort(-scores, axis=1)
    shifts = (falling.cumsum(axis=1) - 1) / np.arange(1, scores.shape[1] + 1)
    probabilities: Floats = np.maximum(scores - shifts.max(axis=1, keepdims=True), 0)
    return probabilities

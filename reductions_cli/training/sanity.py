"""This module checks the probabilities of a learner that holds out no rows of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.examples import Examples
from reductions_cli.errors import LearnerError
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.cross_fitting import CrossFitting
from reductions_cli.training.training_set import TrainingSet

_MOST_ROWS = 1_000
_MEMORISED = 0.1  # of a constant's loss, below which the training rows tell nothing
_STANDARD_ERRORS = 1.0


def sample_to_check(data: TrainingSet) -> TrainingSet:
    """Return a few of the training examples."""
    labels = data.for_training(data.labels)
    return data.with_only(labels.take(uniform(labels.row) < _MOST_ROWS / len(labels)))


def warn_if_worse_than_constant(
    predictor: Predictor,
    requests: Sequence[StageRequest] | None,
    sample: TrainingSet,
    cross_fitting: CrossFitting,
) -> None:
    """Warn if a model's probabilities have more squared error than the base rate has.

    The training rows show that at the cost of one call, unless the model has memorised them.
    Only then is it fitted again, without the rows that it is judged on.
    """
    labels = sample.labels
    rate = np.average(labels.target, weights=labels.weight)
    constant: Floats = labels.weight * (rate - labels.target) ** 2
    examples = Examples.join(list(sample.examples(labels, predictor.input_names)))
    probabilities = predictor.predict(examples).scores
    losses = labels.weight * (probabilities - labels.target) ** 2
    if losses.sum() < _MEMORISED * constant.sum():
        stack = predictor.model.stack
        if not requests:  # then all of its stages are built in, and their names are enough
            requests = [StageRequest(stage.name, stage.settings) for stage in stack.every_stage]
        folds = replace(cross_fitting, folds=2).scores(Stack(stack.spec), requests, sample)
        try:
            for rows, scores in folds:
                probabilities[rows] = scores
        except LearnerError:  # half of the sample may be too few rows for the learner
            return
        losses = labels.weight * (probabilities - labels.target) ** 2
    if sample.design_of_examples().z_score(losses - constant) > _STANDARD_ERRORS:
        log.warn(
            f"the model's probabilities are worse than a constant: their squared error is "
            f"{losses.mean():.3g}, against {constant.mean():.3g}. Check that the learner gives "
            "the probability of the positive class, or train with --stack probe."
        )

"""A doubly robust estimate needs a cost model, which is cross-fitted on the evaluated log."""

from dataclasses import replace

import numpy as np

from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.logs import LogTask
from reductions_cli.training.fit import cross_fitting
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FEWEST_EXAMPLES = 30
_MOST_EXAMPLES = 20_000  # to fit on. A rougher model adds variance, and never bias


def with_doubly_robust(
    labelled: LabelledPredictions, data: TrainingSet | None, how: Training
) -> LabelledPredictions:
    """Return the predictions with each example's doubly robust cost, if the log allows it."""
    task = labelled.task
    labels = labelled.labels
    predictions = labelled.predictions
    leading = leading_rows(task, labels)
    if data is None or len(leading) < _FEWEST_EXAMPLES or not isinstance(task, LogTask):
        return labelled
    if not task.logged(labels, predictions):
        return labelled
    fitting = cross_fitting(learner_to_train(DEFAULT, ()), how)
    losses = np.full(len(labels), np.nan)
    estimated = np.zeros((len(labels), len(task.stack.classes))) if labelled.experiment else None
    for rows, costs in replace(fitting, most_examples=_MOST_EXAMPLES).costs(task.stack, data):
        part = labels.take(rows)
        if estimated is not None:
            estimated[rows] = costs
        losses[rows[leading_rows(task, part)]] = task.doubly_robust(part, predictions[rows], costs)
    if not np.isfinite(losses[leading]).all():
        return labelled
    return replace(labelled, doubly_robust=losses[leading], estimated_costs=estimated)

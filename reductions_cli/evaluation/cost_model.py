"""The cost model of a doubly robust estimate, cross-fitted on the log that is being evaluated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.labelled import Examples, LabelledBatch
from reductions_cli.io.labels.parsing import is_logged
from reductions_cli.io.labels.query_labels import QueryLabels
from reductions_cli.io.labels.statistics import LabelledBatches
from reductions_cli.learners.catalog import DEFAULT, learner_to_train
from reductions_cli.tasks.base import Task
from reductions_cli.training.fit import cross_fitting
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FEWEST_EXAMPLES = 30
_MOST_EXAMPLES = 20_000  # to fit on. A rougher model adds variance, and never bias
_MOST_ACTIONS = 100


class _TestExamples(Examples):
    """The rows that evaluation reads, in the same order."""

    def __init__(self, dataset: Dataset, task: Task) -> None:
        self.dataset, self.stack, self._task = dataset, task.stack, task

    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        reader, rows = QueryLabels(self.dataset, self._task), 0
        for given in LabelledBatches(self.dataset, self._task).read(last=last):
            batch, labels = reader.truth(given)
            if batch:
                yield LabelledBatch(batch, replace(labels, row=labels.row + rows))
            rows += len(batch)


def read_if_log(dataset: Dataset, task: Task, how: Training) -> TrainingSet | None:
    """A first pass, which keeps all of a log's features: the policy may know only some."""
    first = next(LabelledBatches(dataset, task).read(last=False), None)
    if not (task.chooses_action and first and any(map(is_logged, first.labels[:1000]))):
        return None
    if len(task.classes) > _MOST_ACTIONS:
        log.info(f"there is no doubly robust estimate for over {_MOST_ACTIONS} actions.")
        return None
    return TrainingSet(_TestExamples(dataset, task), 0, how.progress, last=False)


def with_doubly_robust(
    labelled: LabelledPredictions, data: TrainingSet | None, how: Training
) -> LabelledPredictions:
    task, labels, predictions = labelled.task, labelled.labels, labelled.predictions
    leading = task.leading_rows(labels)
    if data is None or len(leading) < _FEWEST_EXAMPLES or not task.logged(labels, predictions):
        return labelled
    fitting = cross_fitting(learner_to_train(DEFAULT, ()), how)
    losses = np.full(len(labels), np.nan)
    for rows, costs in replace(fitting, most_examples=_MOST_EXAMPLES).costs(task.stack, data):
        part = labels.take(rows)
        losses[rows[task.leading_rows(part)]] = task.doubly_robust(part, predictions[rows], costs)
    known = np.isfinite(losses[leading]).all()
    return replace(labelled, doubly_robust=losses[leading]) if known else labelled

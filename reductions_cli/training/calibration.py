"""Letting a task fit its decision rule to the model that has just been trained."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.data.matrix import Matrix
from reductions_cli.io.model import Model
from reductions_cli.learners.base import Learner, Table
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.tasks.registry import task_of

_ROWS = 1000


def calibrate(model: Model, learner: Learner[Any, Any], table: Table, retry: RetryPolicy) -> None:
    """It takes rows of the table and no labels, so that a pipe gives the same model."""

    def predict_sample() -> Array:
        if not table.height:
            return np.zeros(0)
        rows = np.sort(np.argsort(uniform(0, np.arange(table.height)))[:_ROWS])
        parts, first = [], 0
        for block in table.blocks():
            parts.append(block.take(rows[(rows >= first) & (rows < first + len(block))] - first))
            first += len(block)
        sample = Table.of(table.names, Matrix.join(parts))
        return Predictor(model, learner, retry=retry).decide_scaled(sample)

    task_of(model.stack).calibrate(predict_sample)

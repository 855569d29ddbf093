"""This module has what the tasks whose examples are lists of rows share."""

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists, members_of
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.regression import RegressionTask

AT_RANDOM = "at random"


class ListTask(RegressionTask):
    """A task of this kind has one loss for each list."""

    def best_constant(self, labels: Labels) -> float:
        """Return a score on which all rows tie."""
        return 1.0

    def constant_answer(self, constant: float) -> str:
        """Say that tied rows are taken at random."""
        return AT_RANDOM


def members_in(task: Task, labels: Labels) -> Array | None:
    """Return each row's list, as `Examples` holds them, or None if the task has no lists."""
    if not isinstance(task, ListTask):
        return None
    rows = labels.list_rows
    return members_of(rows.list_number, rows.position)


def leading_rows(task: Task, labels: Labels) -> Ints:
    """Return the first row of each example. `Task.losses` has an entry for each of these."""
    return Lists.of_labels(labels).starts if isinstance(task, ListTask) else np.arange(len(labels))

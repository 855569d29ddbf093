"""What the tasks whose examples are lists of rows share. Each list has one loss."""

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import LIST, POSITION, Lists, members_of
from reductions_cli.tasks.amounts import Amounts
from reductions_cli.tasks.base import Task

AT_RANDOM = "at random"


class ListTask(Amounts):
    def best_constant(self, labels: Labels) -> float:
        """All rows tie."""
        return 1.0

    def constant_answer(self, constant: float) -> str:
        return AT_RANDOM


def members_in(task: Task, labels: Labels) -> Array | None:
    """Each row's list, as `Examples` holds them. None unless the task's examples are lists."""
    if not isinstance(task, ListTask):
        return None
    return members_of(labels.target[:, LIST], labels.target[:, POSITION])


def leading_rows(task: Task, labels: Labels) -> Ints:
    """The first row of each example. `Task.losses` has an entry for each of these."""
    return Lists.of_labels(labels).starts if isinstance(task, ListTask) else np.arange(len(labels))

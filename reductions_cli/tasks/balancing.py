"""Balanced class weights give each class the same total weight."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.tasks.base import Task


def balanced_weights(task: Task, batches: Iterable[Labels]) -> Floats:
    """Return a factor for each class, which leaves the sum of all the weights as it was."""
    if task.problem not in (*TWO_CLASS, Problem.MULTICLASS):
        raise UsageError(
            f"--balanced is for labels that are one class each, and this is a {task.problem} "
            "problem. Leave it out."
        )
    if task.problem is Problem.PROBABILITY:
        log.warn("with --balanced, probabilities are as if the classes were equally common.")
    totals = np.zeros(len(task.stack.classes))
    for labels in batches:
        totals += np.bincount(labels.target.astype(np.int64), labels.weight, len(totals))
    share = float(totals.sum()) / max(1, int(np.count_nonzero(totals)))
    return share / np.where(totals > 0, totals, share or 1)


def reweighted(labels: Labels, class_weights: Floats | None) -> Labels:
    """Return the labels with each weight multiplied by its class's factor, if there are any."""
    if class_weights is None:
        return labels
    return replace(labels, weight=labels.weight * class_weights[labels.target.astype(np.int64)])

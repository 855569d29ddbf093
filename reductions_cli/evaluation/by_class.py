"""This module finds each class's loss, and the confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.evaluation.intervals import Estimate, loss_jumps, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.reductions.cost_cap import excess

UNSEEN_NAME = "(unseen class)"  # a real class is one word


@dataclass(frozen=True)
class ClassResult:
    """This says how often a class is true and is predicted, and what it adds to the loss."""

    name: str
    examples: int
    answered: int
    loss: Estimate | None  # the mean over its own examples
    adds: float  # to the mean loss of the whole file


@dataclass(frozen=True)
class Confusion:
    """This is one cell of the confusion matrix."""

    truth: str
    answer: str
    examples: int


def _true_classes(labelled: LabelledPredictions) -> Ints:
    """Return each example's class, with UNSEEN last.

    Under costs it is the cheapest: the predicted class if that is one, or else the first.
    """
    targets = labelled.labels.target
    if targets.ndim == 1:
        return targets % (len(labelled.task.stack.classes) + 1)
    is_cheapest = excess(targets)[np.arange(len(targets)), labelled.predictions] == 0
    return np.where(is_cheapest, labelled.predictions, np.nanargmin(targets, axis=1))


def by_class(labelled: LabelledPredictions) -> tuple[list[ClassResult], list[Confusion]]:
    """Return each class's loss, and the non-zero cells of a confusion matrix that may be huge."""
    names = [*labelled.task.stack.names, UNSEEN_NAME]
    each = labelled.losses()
    truths = _true_classes(labelled)
    sizes = np.bincount(truths, minlength=len(names))
    answered = np.bincount(labelled.predictions, minlength=len(names))
    counted = labelled.metric != "cost" and bool((labelled.labels.weight == 1).all())
    least, most = labelled.loss_range()
    design = labelled.weighted_design()
    members = np.split(np.argsort(truths, kind="stable"), sizes.cumsum()[:-1])
    results = []
    for name, rows, times in zip(names, members, answered.tolist(), strict=True):
        own = each[rows]
        if len(own):
            if counted:
                loss = rate_of(own, design.take(rows))
            else:
                loss = mean_of(own, design.take(rows), loss_jumps(own, least[rows], most[rows]))
            results.append(ClassResult(name, len(own), times, loss, float(own.sum() / len(each))))
        elif times:
            results.append(ClassResult(name, 0, times, None, 0.0))
    cells, sizes = np.unique(truths * len(names) + labelled.predictions, return_counts=True)
    return results, [
        Confusion(names[cell // len(names)], names[cell % len(names)], size)
        for cell, size in zip(cells.tolist(), sizes.tolist(), strict=True)
    ]


def costliest(results: Sequence[ClassResult], most: int) -> list[ClassResult]:
    """Return the `most` classes that add most to the loss, in their original order."""
    kept = {result.name for result in sorted(results, key=lambda result: -result.adds)[:most]}
    return [result for result in results if result.name in kept]


def confusion_matrix(cells: Sequence[Confusion], names: Sequence[str]) -> Ints:
    """Return the counts among these classes, with a row for each true one."""
    sizes = {(cell.truth, cell.answer): cell.examples for cell in cells}
    return np.array([[sizes.get((truth, answer), 0) for answer in names] for truth in names])

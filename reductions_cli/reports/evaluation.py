"""A model's loss on labelled examples, beside that of the best constant answer."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.engine.prediction import Answered
from reductions_cli.errors import DataError
from reductions_cli.problems import Labels, Problem, losses
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.queries import UNSEEN


@dataclass(frozen=True)
class Evaluation:
    metric: str
    loss: float
    examples: int
    constant_loss: float | None  # None if no one class is allowed on every example
    constant_answer: str | float | None


def example_losses(problem: Problem, labels: Labels, answers: Array) -> Array:
    """As `losses`, where an example of an unseen class is as wrong as can be."""
    if problem is Problem.COST:
        return losses(problem, labels, answers)
    return np.where(labels.target == UNSEEN, labels.weight, losses(problem, labels, answers))


def evaluate(stack: Stack, answered: Iterable[Answered], name: str) -> Evaluation:
    examples, loss, weight, weighted = 0, 0.0, 0.0, stack.problem is Problem.WEIGHTED
    by_class = np.zeros(len(stack.classes))  # each class's total cost, or else its total weight
    for part in answered:
        if (labels := part.queries.labels) is None:
            continue
        examples += len(labels)
        loss += float(example_losses(stack.problem, labels, part.answers).sum())
        weight += float(labels.weight.sum())
        weighted = weighted or bool((labels.weight != 1).any())
        if stack.problem is Problem.COST:
            by_class += labels.target.sum(axis=0)
        else:
            known = labels.take(labels.target != UNSEEN)
            by_class += np.bincount(known.target, known.weight, len(by_class))
    if not examples:
        raise DataError(
            f"{name}: there are no labelled examples to judge the model on. "
            "For answers alone, use `predict`."
        )
    if stack.problem is Problem.PROBABILITY:
        rate = float(by_class[1] / (by_class.sum() or 1))
        constant_loss = weight - by_class.sum() * (1 - rate * (1 - rate))
        return Evaluation("squared", loss / examples, examples, constant_loss / examples, rate)
    if stack.problem is Problem.COST:
        metric, totals = "cost", by_class
    else:
        metric, totals = "weighted" if weighted else "error", weight - by_class
    if np.isnan(totals).all():
        return Evaluation(metric, loss / examples, examples, None, None)
    best = int(np.nanargmin(totals))
    return Evaluation(
        metric, loss / examples, examples, totals[best] / examples, stack.classes[best]
    )

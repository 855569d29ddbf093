"""The least-expected-cost decision, for any model that gives class probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import class_key
from reductions_cli.errors import UsageError
from reductions_cli.io.model import Model
from reductions_cli.learners.builtin.trees import NAME
from reductions_cli.problems import TWO_CLASS, Problem, onto_simplex
from reductions_cli.reductions.least_cost import LeastCost
from reductions_cli.reductions.stack import Stack


@dataclass(frozen=True)
class CostMatrixRule:
    """What each choice costs for each true class. The choices need not be the classes."""

    choices: Sequence[str]
    by_class: Mapping[str, Sequence[float]]  # by class_key, with a row for each of the model's

    def expected(self, stack: Stack, leaf_predictions: Floats) -> Floats:
        matrix = np.array([self.by_class[class_key(name)] for name in stack.classes])
        costs: Floats = _probabilities(stack, leaf_predictions) @ matrix
        return costs


def _probabilities(stack: Stack, leaf_predictions: Floats) -> Floats:
    if stack.stages and isinstance(first := stack.stages[0], LeastCost):
        heard = stack.branch_predictions(leaf_predictions.__getitem__, 0, 0, range(first.fanout))
        return first.probabilities(heard)
    scores = stack.decode(leaf_predictions.__getitem__)
    if stack.problem in TWO_CLASS:
        return np.column_stack([1 - scores, scores])
    return onto_simplex(scores)


def check_gives_probabilities(model: Model) -> None:
    stack = model.stack
    # The default learner gives probabilities even where it is asked only for yes or no.
    unasked = model.learner.preset and model.learner.name == NAME and not stack.stages
    if stack.problem is Problem.PROBABILITY or (stack.problem is Problem.BINARY and unasked):
        return
    first = stack.stages[0] if stack.stages else None
    soft = first is not None and first.makes is Problem.PROBABILITY
    if isinstance(first, LeastCost) or (stack.problem is Problem.MULTICLASS and soft):
        return
    remedy = {
        Problem.MULTICLASS: "--stack 'oaa --soft', or 'oaa | probe'",
        Problem.COST: "--stack least-cost",
    }.get(stack.problem, "class labels and, for two classes, --task probability")
    raise UsageError(
        f"--cost-matrix needs class probabilities, and this {stack.problem} model "
        f"(`{stack.words()}`) gives none. Train with {remedy}."
    )

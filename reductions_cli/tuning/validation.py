"""Training on part of the examples, and judging the answers on another part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli import notes
from reductions_cli.arrays import Floats
from reductions_cli.engine.leaves import Tree
from reductions_cli.engine.planning import add_costing, add_stages
from reductions_cli.engine.prediction import Predictor, decode
from reductions_cli.engine.training import Training, fit_tree
from reductions_cli.engine.training_set import TrainingSet
from reductions_cli.learners.base import Learner
from reductions_cli.limits import Limits
from reductions_cli.matrix import Matrix
from reductions_cli.problems import TWO_CLASS, Labels, Problem, losses
from reductions_cli.randomness import uniform
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.reports.judged import gather
from reductions_cli.reports.regrets import Regrets
from reductions_cli.text.queries import Queries

_FOLDS = 5
_ENOUGH_HELD_OUT = 6_000  # examples, after which no more folds are used
_MOST_ANSWERS = 1 << 21  # that are kept of one trial, if each class takes one subproblem


@dataclass(frozen=True)
class Fold:
    taught: Labels
    held: Labels


@dataclass(frozen=True)
class Heard:
    """What the leaves of one trained stack said about the examples that it did not see."""

    stack: Stack
    queries: Queries
    leaf_answers: Floats


@dataclass(frozen=True)
class Loss:
    each: Floats  # held-out example's, on the original problem
    regret: float  # its mean above the least possible, which gives its differences a scale
    below: float  # the mean on the subproblems: less noisy, but comparable only within a stack

    @property
    def mean(self) -> float:
        return float(self.each.mean())


def _dealt(problem: Problem, labels: Labels, seed: int) -> Labels:
    """In a random order, any run of which holds each class in proportion."""
    target = labels.target
    if problem is Problem.COST:
        target = np.nanargmin(target, axis=1)
    elif problem in (Problem.BANDIT, Problem.QUANTILE):
        target = np.zeros(len(labels))
    order = np.lexsort([uniform(seed, _FOLDS, labels.row), target])
    sizes = np.unique(target, return_counts=True)[1]
    starts = uniform(seed, np.arange(len(sizes)))
    turns = np.concatenate([(np.arange(n) + at) / n for n, at in zip(sizes, starts, strict=True)])
    return labels.take(order[np.argsort(turns, kind="stable")])


class Validation:
    def __init__(
        self, given: Stack, data: TrainingSet, how: Training, jobs: int, limits: Limits
    ) -> None:
        """`given` has the problem, and no stages."""
        self._given, self._data, self._how, self._jobs = given, data, how, jobs
        self._limits = limits
        self._labels = _dealt(given.problem, data.labels, how.seed)
        most = min(4 * _ENOUGH_HELD_OUT, max(1000, _MOST_ANSWERS // max(1, len(given.classes))))
        self._held = min(len(self._labels) // _FOLDS, most)
        self.folds = min(_FOLDS, -(-min(most, _ENOUGH_HELD_OUT) // max(1, self._held)))
        self.size, self.taught = len(self._labels), len(self._labels) - self._held

    def fold(self, number: int, taught: int) -> Fold:
        held = np.arange(len(self._labels)) // self._held == number
        parts = np.flatnonzero(~held)[:taught], np.flatnonzero(held)
        places = self._labels.place
        return Fold(*(self._labels.take(part[np.argsort(places[part])]) for part in parts))

    def complete(self, requests: Sequence[StageRequest], learner: Learner[Any, Any]) -> Stack:
        """An untrained stack that the learner can take. Raises UsageError if there is none."""
        given, seed = self._given, self._how.seed
        stack = Stack(given.problem, given.classes, given.classes_left_out)
        add_stages(stack, requests, learner.record.name, learner.abilities, seed, self._limits)
        with notes.without_remarks():
            add_costing(stack, self._data, learner, seed, self._limits)
        return stack

    def hear(
        self,
        requests: Sequence[StageRequest],
        learner: Learner[Any, Any],
        fold: Fold,
        deadline: float,
    ) -> Heard:
        how = replace(self._how, patience=replace(self._how.patience, deadline=deadline))
        stack = self.complete(requests, learner)
        with notes.without_remarks():
            model = fit_tree(Tree(stack, self._data.with_only(fold.taught)), learner, how)
        matrix = Matrix.join(list(self._data.features(fold.held.place, model.space.names)))
        predictor = Predictor(model, learner, self._jobs, how.patience, how.progress)
        answers = predictor.leaf_answers(matrix).astype(np.float32)
        target = fold.held.target
        allowed = ~np.isnan(target) if stack.problem is Problem.COST else None
        if stack.problem in TWO_CLASS:
            target = target.astype(np.int64)
        labels = Labels.of(target, fold.held.weight)
        no_features = Matrix.from_lengths(np.zeros(len(labels), int), np.zeros(0, int), np.zeros(0))
        return Heard(stack, Queries(no_features, fold.held.row, [], allowed, labels), answers)


def judge(heard: Sequence[Heard]) -> Loss:
    """One candidate's loss over its folds."""
    each, least, below = [], 0.0, 0.0
    for part in heard:
        stack, labels = part.stack, part.queries.labels
        assert labels is not None
        answered = decode(stack, part.queries, part.leaf_answers.astype(np.float64))
        judged = gather(stack, [answered], "")
        each.append(judged.steady_losses())
        least += float(judged.loss_range()[0].sum())
        if stack.stages:
            regrets = Regrets(stack)
            list(regrets.counting([answered]))
            below += float(regrets.levels[0].regret.sum())
        else:
            below += float(losses(Problem.PROBABILITY, labels, answered.scores).sum())
    joined = np.concatenate(each)
    return Loss(joined, abs(float(joined.mean()) - least / len(joined)), below / len(joined))

"""Training on part of the examples, and judging the answers on another part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats
from reductions_cli.data.folds import fold_ranks
from reductions_cli.data.matrix import Matrix
from reductions_cli.evaluation.labelled import gather
from reductions_cli.evaluation.metrics import constant_losses
from reductions_cli.evaluation.regrets import Regrets
from reductions_cli.io.queries import Queries
from reductions_cli.learners.base import Learner
from reductions_cli.limits import Limits
from reductions_cli.prediction.predictor import Predictor, decode
from reductions_cli.problems import TWO_CLASS, Labels, Problem, losses
from reductions_cli.randomness import uniform
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.fit import Training, fit_model
from reductions_cli.training.plan import add_costing, add_stages
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.training_set import TrainingSet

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
    leaf_predictions: Floats


@dataclass(frozen=True)
class Loss:
    each: Floats  # held-out example's, on the original problem
    regret: float  # its mean above the least possible, which gives its differences a scale
    each_below: Floats  # on the subproblems: less noisy, but comparable only within a stack
    each_constant: Floats | None  # of the best constant answer, if there is one

    @property
    def below(self) -> float:
        return float(self.each_below.mean())

    def no_better_than_constant(self) -> bool:
        return (
            self.each_constant is not None and standard_errors(self.each - self.each_constant) > -1
        )

    @property
    def mean(self) -> float:
        return float(self.each.mean())


def standard_errors(differences: Floats) -> float:
    """How far the mean of paired differences is from 0."""
    mean, error = float(differences.mean()), float(differences.std()) / math.sqrt(len(differences))
    return mean / error if error else float(np.sign(mean)) * 10


def _strata(problem: Problem, labels: Labels) -> Array:
    if problem is Problem.COST:
        return np.asarray(np.nanargmin(labels.target, axis=1))
    return np.zeros(len(labels)) if problem in (Problem.BANDIT, Problem.QUANTILE) else labels.target


class Validation:
    def __init__(
        self, given: Stack, data: TrainingSet, how: Training, jobs: int, limits: Limits
    ) -> None:
        """`given` has the problem, and no stages."""
        self._given, self._data, self._how, self._jobs = given, data, how, jobs
        self._limits = limits
        self._labels, self._originals = data.labels, data.originals()
        draws = uniform(how.seed, _FOLDS, data.labels.row)
        self._ranks = fold_ranks(_strata(given.problem, data.labels), self._originals, draws)
        most = min(4 * _ENOUGH_HELD_OUT, max(1000, _MOST_ANSWERS // max(1, len(given.classes))))
        self._held = min(len(self._labels) // _FOLDS, most)
        self.folds = min(_FOLDS, -(-min(most, _ENOUGH_HELD_OUT) // max(1, self._held)))
        self.size, self.taught = len(self._labels), len(self._labels) - self._held

    def fold(self, number: int, taught: int) -> Fold:
        """A held-out row's copies are neither taught nor counted, as they tell nothing more."""
        held = self._ranks * self.size // self._held == number
        others = np.flatnonzero(~held)
        others = np.sort(others[np.argsort(self._ranks[others], kind="stable")[:taught]])
        held &= self._originals == np.arange(self.size)
        copies = np.bincount(self._originals, minlength=self.size)
        weights = self._labels.weight * copies / copies[copies > 0].mean()
        return Fold(self._labels.take(others), replace(self._labels, weight=weights).take(held))

    def complete(self, requests: Sequence[StageRequest], learner: Learner[Any, Any]) -> Stack:
        """An untrained stack that the learner can take. Raises UsageError if there is none."""
        given, seed = self._given, self._how.seed
        stack = Stack(given.problem, given.classes, given.classes_left_out)
        add_stages(stack, requests, learner.record.name, learner.abilities, seed, self._limits)
        with log.warnings_only():
            add_costing(stack, self._data, learner, seed, self._limits)
        return stack

    def threshold(
        self,
        requests: Sequence[StageRequest],
        learner: Learner[Any, Any],
        fold: Fold,
        deadline: float,
    ) -> Heard:
        how = replace(self._how, retry=replace(self._how.retry, deadline=deadline))
        stack = self.complete(requests, learner)
        with log.warnings_only():
            model = fit_model(Subproblems(stack, self._data.with_only(fold.taught)), learner, how)
        matrix = Matrix.join(list(self._data.features(fold.held.index, model.space.names)))
        predictor = Predictor(model, learner, self._jobs, how.retry, how.progress)
        answers = predictor.leaf_predictions(matrix).astype(np.float32)
        target = fold.held.target
        allowed = ~np.isnan(target) if stack.problem is Problem.COST else None
        if stack.problem in TWO_CLASS:
            target = target.astype(np.int64)
        labels = Labels.of(target, fold.held.weight)
        no_features = Matrix.from_lengths(np.zeros(len(labels), int), np.zeros(0, int), np.zeros(0))
        return Heard(stack, Queries(no_features, fold.held.row, [], allowed, labels), answers)


def judge(heard: Sequence[Heard]) -> Loss:
    """One candidate's loss over its folds."""
    each, below, constant, least = [], [], [], 0.0
    for part in heard:
        stack, labels = part.stack, part.queries.labels
        assert labels is not None
        answered = decode(stack, part.queries, part.leaf_predictions.astype(np.float64))
        judged = gather(stack, [answered], "")
        each.append(judged.steady_losses())
        constant.append(constant_losses(judged))
        least += float(judged.loss_range()[0].sum())
        if stack.stages:
            regrets = Regrets(stack)
            list(regrets.counting([answered]))
            below.append(regrets.levels[0].by_example)
        else:
            below.append(losses(Problem.PROBABILITY, labels, answered.scores))
    joined = np.concatenate(each)
    known = [part for part in constant if part is not None]
    return Loss(
        joined,
        abs(float(joined.mean()) - least / len(joined)),
        np.concatenate(below),
        np.concatenate(known) if len(known) == len(constant) else None,
    )

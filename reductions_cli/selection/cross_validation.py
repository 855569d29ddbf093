"""Cross-validation fits a candidate on some folds, and evaluates it on another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.duplicates import recurrences
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.sampling_design import Fold, stratified_order
from reductions_cli.datasets.label_codecs.registry import codec_of
from reductions_cli.evaluation.labelled import gather
from reductions_cli.evaluation.regrets import Regrets
from reductions_cli.learners.base import Learner
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.lists import leading_rows, members_in
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.fit import fit_model
from reductions_cli.training.plan import complete_stack
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FOLDS = 5
# No more folds are used once so many examples have been held out.
_ENOUGH_HELD_OUT = 1_200
_ENOUGH_IF_THOROUGH = 6_000
_LARGEST_FOLD = 24_000
_RESAMPLES = 200
_MOST_PREDICTIONS = 1 << 21  # that are kept of one trial, if each class takes one subproblem


@dataclass(frozen=True)
class FoldLabels:
    """These are the labels that one fold trains on, and those that it holds out."""

    training: Labels
    held: Labels
    groups: Ints | None  # of the held-out examples, numbered from 0
    recurring: Labels | None  # training examples that stand for later ones that will repeat them


@dataclass(frozen=True)
class FoldPredictions:
    """These are one trained stack's leaf predictions for a validation fold."""

    stack: Stack
    examples: Examples
    leaf_predictions: Floats
    groups: Ints | None
    recurring: "FoldPredictions | None" = None


@dataclass(frozen=True)
class Loss:
    """This is a candidate's validation loss, with an entry for each independent observation."""

    each: Floats  # held-out example's or group's, on the original problem
    regret: float  # its mean above the least possible, which gives its differences a scale
    each_surrogate: Floats  # on the subproblems: less noisy, but comparable only within a stack
    each_constant: Floats | None  # of the best constant prediction, if there is one
    examples: int
    with_recurring: "Loss | None" = None  # if later examples repeat these as these do each other

    @property
    def surrogate(self) -> float:
        """Return the mean loss on the subproblems."""
        return float(self.each_surrogate.mean())

    def no_better_than_constant(self) -> bool:
        """Return whether it gains less than one standard error over the best constant."""
        if self.each_constant is None:
            return False
        return standard_errors(self.each - self.each_constant) > -1

    @property
    def mean(self) -> float:
        """Return the mean loss on the original problem."""
        return float(self.each.mean())


def standard_errors(differences: Floats) -> float:
    """Return by how many standard errors the mean of paired differences lies above 0."""
    mean = float(differences.mean())
    error = float(differences.std()) / math.sqrt(len(differences))
    return mean / error if error else float(np.sign(mean)) * 10


class Validation:
    """This holds the folds of one training set, which all candidates share."""

    def __init__(
        self, given: Stack, data: TrainingSet, how: Training, jobs: int, thorough: bool = True
    ) -> None:
        """`given` has the problem, and no stages. If `thorough`, more folds are used."""
        self._given = given
        self._data = data
        self._how = how
        self._jobs = jobs
        self._labels = data.labels
        members = members_in(task_of(given), data.labels)
        design = data.design_of_examples(are_lists=members is not None)
        draws = uniform(how.seed, _FOLDS, data.labels.row)
        strata = task_of(given).strata(data.labels)
        self._originals = np.arange(len(strata)) if design.duplicates is None else design.duplicates
        if members is not None:
            # A list stays whole: it keeps its repeated rows, and is sampled as one.
            lists = Lists.of_members(members)
            self._originals = np.arange(len(strata))
            draws = draws[lists.starts[lists.of_row]]
        most = min(_LARGEST_FOLD, max(1000, _MOST_PREDICTIONS // max(1, len(given.classes))))
        self.size = len(self._labels)
        held = max(1, min(self.size // _FOLDS, most))
        self._groups = design.groups
        self._recurs = np.zeros(self.size, bool)
        if design.groups is None and design.is_validation is None:
            self._recurs = recurrences(np.bincount(self._originals)[self._originals], strata) > 0
        wanted = _FOLDS
        if self._groups is None:  # a group's examples tell little more than one of them does
            enough = min(most, _ENOUGH_IF_THOROUGH if thorough else _ENOUGH_HELD_OUT)
            wanted = min(_FOLDS, math.ceil(enough / held))
        self._folds = design.folds(max(2, self.size // held), wanted, strata, draws)
        if self._groups is not None and design.is_validation is None:
            self._folds = [_without_taught_rows(fold, self._originals) for fold in self._folds]
        self.folds = len(self._folds)
        self.training = max((int(fold.training.sum()) for fold in self._folds), default=0)
        self._order = stratified_order(strata, draws)

    def fold(self, number: int, training: int) -> FoldLabels:
        """Return one fold, with at most `training` examples to train on."""
        fold = self._folds[number]
        others = np.sort(self._order[fold.training[self._order]][:training])
        rows, held = self._distinct(np.flatnonzero(fold.validation))
        groups = None
        if self._groups is not None:
            groups = np.unique(self._groups[rows], return_inverse=True)[1]
        recurring = self._recurring(others, len(held), number)
        return FoldLabels(self._labels.take(others), held, groups, recurring)

    def _distinct(self, rows: Ints) -> tuple[Ints, Labels]:
        """Return one of each set of duplicates, with its label. The others add to its weight."""
        _, firsts, copies = np.unique(self._originals[rows], return_index=True, return_counts=True)
        order = np.argsort(firsts)  # as features are read in the file's order
        kept = rows[firsts[order]]
        labels = self._labels.take(kept)
        return kept, replace(labels, weight=labels.weight * copies[order] / copies.mean())

    def _recurring(self, training: Ints, held: int, number: int) -> Labels | None:
        """Return the training examples that would recur beside so many new ones, up to as many."""
        recurring = training[self._recurs[training]]
        odds = min(1, len(recurring) / max(1, len(training) - len(recurring)))
        if not (wanted := round(odds * held)):
            return None
        order = np.argsort(uniform(self._how.seed, number, recurring))
        return self._distinct(np.sort(recurring[order[:wanted]]))[1]

    @property
    def one_classifier(self) -> bool:
        """Return whether one classifier learns all the subproblems."""
        return self._how.one_classifier

    def complete(self, requests: Sequence[StageRequest], learner: Learner[Any, Any]) -> Stack:
        """Return an untrained stack that the learner can take, or raise UsageError."""
        return complete_stack(self._given.spec, requests, learner, self._data, self._how)

    def predict(
        self,
        requests: Sequence[StageRequest],
        learner: Learner[Any, Any],
        fold: FoldLabels,
        deadline: float,
    ) -> FoldPredictions:
        """Train on a fold and predict its held-out examples, or raise OutOfTime at the deadline."""
        how = replace(self._how, retry=replace(self._how.retry, deadline=deadline))
        stack = self.complete(requests, learner)
        with log.warnings_only():
            model = fit_model(Subproblems(stack, self._data.with_only(fold.training)), learner, how)
        predictor = Predictor(model, learner, self._jobs, how.retry, how.progress)

        def predictions(held: Labels, groups: Ints | None) -> FoldPredictions:
            matrix = Matrix.join(list(self._data.features(held.index, predictor.input_names)))
            labels = Labels.of(held.target, held.weight)
            allowed = codec_of(stack.spec).allowed(labels)
            members = members_in(predictor.task, labels)
            raw = self._data.raw_rows(held.index)
            examples = Examples(matrix, held.row, labels, allowed, members, raw=raw)
            leaf_predictions = predictor.leaf_predictions(examples).astype(np.float32)
            examples = replace(examples, matrix=Matrix.empty(len(labels)), raw=None)
            return FoldPredictions(stack, examples, leaf_predictions, groups)

        recurring = None if fold.recurring is None else predictions(fold.recurring, None)
        return replace(predictions(fold.held, fold.groups), recurring=recurring)


def _without_taught_rows(fold: Fold, originals: Ints) -> Fold:
    """Return a fold that does not validate on duplicates from other groups, if any row is left."""
    new = fold.validation & ~np.isin(originals, originals[fold.training])
    return Fold(fold.training, new) if new.any() else fold


def evaluate_folds(predictions: Sequence[FoldPredictions]) -> Loss:
    """Return one candidate's loss over its folds."""
    loss = _loss(predictions)
    if recurring := [part.recurring for part in predictions if part.recurring]:
        return replace(loss, with_recurring=_loss([*predictions, *recurring]))
    return loss


def _loss(predictions: Sequence[FoldPredictions]) -> Loss:
    each = []
    surrogate = []
    constant = []
    least = 0.0
    leading: list[Ints | None] = []  # the group of each example, which may have several rows
    for part in predictions:
        stack = part.stack
        labels = part.examples.labels
        assert labels is not None
        predicted = (
            task_of(stack).rule().apply(part.examples, part.leaf_predictions.astype(np.float64))
        )
        tested = gather(task_of(stack), [predicted], "")
        rows = leading_rows(tested.task, labels)
        leading.append(None if part.groups is None else part.groups[rows])
        each.append(tested.comparable_losses())
        constant.append(tested.constant_losses())
        least += float(tested.loss_range()[0].sum())
        if stack.stages:
            regrets = Regrets(stack)
            list(regrets.accumulate([predicted]))
            surrogate.append(regrets.levels[0].by_example)
        else:
            surrogate.append(labels.weight * (predicted.scores - labels.target) ** 2)

    examples = sum(map(len, each))

    def by_group(folds: Sequence[Floats], groups: Sequence[Ints | None] = leading) -> Floats:
        """Return losses with the same mean, and an entry for each independent observation."""
        sums = [
            losses if own is None else np.bincount(own, losses)
            for losses, own in zip(folds, groups, strict=True)
        ]
        return np.concatenate(sums, dtype=float) * (sum(map(len, sums)) / examples)

    known = [part for part in constant if part is not None]
    return Loss(
        by_group(each),
        abs(float(by_group(each).mean()) - least / examples),
        by_group(surrogate, [part.groups for part in predictions]),
        by_group(known) if len(known) == len(constant) else None,
        examples,
    )


def optimism(losses: Sequence[Loss], seed: int) -> float:
    """Return by how much the least of these losses is optimistic, as it was chosen for being least.

    This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018). It
    chooses on a resample of the held-out examples, and measures on those that the resample missed.
    """
    table = np.array([loss.each for loss in losses])
    size = table.shape[1]
    gaps = []
    for resample in range(_RESAMPLES):
        draws = (uniform(seed, resample, np.arange(size)) * size).astype(np.int64)
        times = np.bincount(draws, minlength=size)
        if (missed := times == 0).any():
            # Beside the candidates' mean, so that easy and hard resamples add no noise.
            unseen = table @ missed / missed.sum()
            gaps.append(unseen[np.argmin(table @ times)] - unseen.mean())
    mean_gap = np.mean(gaps) if gaps else 0.0
    return max(0.0, float(mean_gap + table.mean() - table.mean(axis=1).min()))

"""This module tests what a learner declares, on a few of the user's own rows.

Each row is given with both labels, so the right prediction is known whatever its features are.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Learner, Subproblem
from reductions_cli.learners.jobs import Job, RunJobs
from reductions_cli.randomness import uniform
from reductions_cli.reductions.mean import Mean
from reductions_cli.reductions.stack import Stack
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_ROWS = 60  # enough for a learner's own folds and leaves, and quick for any learner
_LABELS = (True, False, False)  # of each row. They are unbalanced, so that a resampler acts
_LEAST_EFFECT = 0.25  # that reversing the weights must have on the predictions
_CERTAIN = 0.01  # the mean distance from 0 or 1, below which probabilities are only labels
_SOFT_LABEL = 0.7
_MOST_NOISE = 0.03  # in a soft label. Bagged trees have 0.07 or more, and boosted ones about 0


class _Trial:
    """This fits a learner to some rows under chosen weights, and predicts those rows."""

    def __init__(self, run: RunJobs, rows: int) -> None:
        self._run = run
        self.rows = rows

    def predictions(self, labels: Sequence[bool], weights: Floats) -> Floats:
        """Return the predictions after training with `weights`, by row and then by label."""
        rows = np.arange(self.rows)
        flat = np.broadcast_to(weights, (self.rows, len(labels))).ravel()
        examples = Subproblem(
            np.repeat(rows, len(labels)), np.tile(labels, self.rows), flat / flat.mean(), seed=1
        )
        (result,) = self._run([Job(0, "a test of its abilities", examples, asked=rows)])
        assert result.predictions is not None
        return result.predictions


def _passes(
    test: Callable[[_Trial], bool], learner: Learner[Any, Any], data: TrainingSet, how: Training
) -> bool:
    """Return whether the learner passes a test, which runs wherever its training will.

    A test that cannot be run proves nothing, and training will report its own failure.
    """
    indexes = np.unique(data.for_training(data.labels).index)
    if len(indexes) < _ROWS // 2:
        return True
    kept = np.zeros(data.stored, bool)
    kept[indexes[:: max(1, len(indexes) // _ROWS)][:_ROWS]] = True
    space, table, _ = data.arrange(kept, learner.abilities, seed=0)
    if not space.has_features:
        return True
    try:
        with how.executor.open(learner, table, replace(how.retry, keep=None)) as run:
            return test(_Trial(run, table.height))
    except LearnerError:
        return True


def _uses_weights(trial: _Trial) -> bool:
    """Return whether reversing the weights changes the predictions.

    A learner with no intercept cannot follow weights that are the same for every row. So, in a
    second try, half of the rows get the opposite ones.
    """
    for_yes = np.array([18.0, 1.0, 1.0])
    for_no = np.array([2.0, 9.0, 9.0])
    try:
        for share in (1.0, 0.5):
            says_yes = uniform(np.arange(trial.rows))[:, None] < share
            one_way = trial.predictions(_LABELS, np.where(says_yes, for_yes, for_no))
            other_way = trial.predictions(_LABELS, np.where(says_yes, for_no, for_yes))
            if np.abs(one_way - other_way).mean() > _LEAST_EFFECT:
                return True
    except LearnerError:
        trial.predictions(_LABELS, np.ones(3))  # if this fails too, the weights are not the cause
    return False


def _gives_probabilities(trial: _Trial) -> bool:
    """Return whether it doubts at all, about rows that say yes one time in three."""
    predictions = trial.predictions(_LABELS, np.ones(3))
    return bool(np.minimum(predictions, 1 - predictions).mean() > _CERTAIN)


def _learns_soft_labels(trial: _Trial) -> bool:
    """Return whether a row's weighted no and yes act as one label, and not as two noisy rows."""
    predictions = trial.predictions((False, True), np.array([1 - _SOFT_LABEL, _SOFT_LABEL]))
    return bool(np.sqrt(np.mean((predictions - _SOFT_LABEL) ** 2)) < _MOST_NOISE)


_TESTS = {
    "takes_weights": (_uses_weights, "ignores weights or fails on them, so it is given none"),
    "gives_probabilities": (_gives_probabilities, "gives only 0 and 1 as its probabilities"),
    "learns_soft_labels": (_learns_soft_labels, "learns fractional labels with much noise"),
}


def _needed(stack: Stack, learner: Learner[Any, Any], data: TrainingSet) -> list[str]:
    """Return the declared abilities that the stack depends on, and that are not yet verified."""
    can = learner.abilities
    needed = []
    if can.takes_weights and has_weights(stack, data):
        needed.append("takes_weights")
    if can.gives_probabilities and stack.needs_probabilities:
        needed.append("gives_probabilities")
        if can.takes_weights and stack.find(Mean):
            needed.append("learns_soft_labels")
    return [ability for ability in needed if ability not in can.verified]


def has_weights(stack: Stack, data: TrainingSet) -> bool:
    """Return whether the stack's subproblems have weights that differ."""
    is_resampled = len(stack) > data.depth and stack.stages[-1].makes_weights is False
    return stack.makes_weights or (not is_resampled and data.labels.has_uneven_weights)


def verify_abilities(
    learner: Learner[Any, Any], stack: Stack, data: TrainingSet, how: Training
) -> bool:
    """Correct the learner's abilities, as far as the stack needs them. Return whether all held."""
    for ability in _needed(stack, learner, data):
        test, finding = _TESTS[ability]
        holds = _passes(test, learner.for_stack(stack), data, how)
        changes: dict[str, Any] = {ability: holds}
        verified = learner.abilities.verified | {ability}
        learner.abilities = replace(learner.abilities, verified=verified, **changes)
        if not holds:
            log.info(f"in a test on a few rows, {learner.record.name} {finding}.")
            return False
    return True

"""This module estimates the propensities of a log that has none, as a multiclass problem."""

from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.learners.base import Learner
from reductions_cli.tasks.base import stage
from reductions_cli.training.fit import cross_fitting
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FLOOR = 0.1  # of the propensity that equally likely actions would have
_NEARLY_CERTAIN = 0.95


def estimate_propensities(
    given: TrainingInput, learner: Learner[Any, Any], how: Training
) -> Floats:
    """Return each example's probability of its own action, which is its class, out of fold."""
    given.is_raw = False  # the default learner makes the estimates, from the encoded features
    data = TrainingSet(given, how.progress, last=False)
    actions = len(given.stack.classes)
    estimates: Floats = np.full(data.stored, 1 / actions)
    fitting = cross_fitting(learner, how)
    for rows, scores in fitting.scores(given.stack, [stage("oaa", soft=True)], data):
        labels = data.labels.take(rows)
        estimates[labels.index] = scores[np.arange(len(rows)), labels.target]
    floor = _FLOOR / actions
    log.warn(
        f"{given.name}: the propensities are estimates, so the result holds only if the features "
        f"explain how the actions were chosen. {np.mean(estimates < floor):.1%} of them were "
        f"clipped at {floor:.2g}.",
        kind=log.Kind.OFF_POLICY,
    )
    if estimates.mean() > _NEARLY_CERTAIN:
        log.warn(
            f"{given.name}: the features all but decide the action, so this log says little "
            "about other choices. Make one with `predict --explore`.",
            kind=log.Kind.OFF_POLICY,
        )
    return np.clip(estimates, floor, 1)

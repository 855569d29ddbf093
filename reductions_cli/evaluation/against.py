"""This module compares two models on the same rows, labels, weights and costs."""

from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.data.classes import class_key, polarity
from reductions_cli.errors import DataError, UsageError
from reductions_cli.evaluation.intervals import Estimate, either_way, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.uplift import Outcomes
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class Against:
    """This says how a model compares with another."""

    loss: float  # the other model's
    gain: Estimate  # its loss less this model's, paired by example
    training_share: float | None  # of the rows, that the other model was trained on

    @property
    def verdict(self) -> str:
        """Return the conclusion, in words."""
        low, high = self.gain.interval or (0, 0)
        if low > 0 or high < 0:
            return "this model is better" if low > 0 else "the other model is better"
        return "the difference is within the noise"


def compare_with(
    ours: LabelledPredictions, theirs: LabelledPredictions, labels_agree: bool
) -> Against:
    """Score both models' predictions on `ours`'s labels.

    `labels_agree` says whether both read their labels from the same columns, with the same costs.
    """
    if _loss_name(ours) != _loss_name(theirs):
        raise UsageError(
            f"the models have different losses, {_loss_name(ours)} and {_loss_name(theirs)}, so "
            "they cannot be compared. Train both for one --task."
        )
    if len(ours) != len(theirs) or not np.array_equal(ours.line_numbers, theirs.line_numbers):  # type: ignore[arg-type]
        raise DataError(
            "the models skip different rows. Fix those, and leave out --skip-bad-lines."
        )
    training_share = theirs.training_share
    ours = ours.normalised()
    if ours.experiment and ours.logged():
        ours = ours.self_normalised()

    predictions = _in_our_classes(ours, theirs)
    if predictions is not None:
        theirs = replace(ours, predictions=predictions)
    elif labels_agree and not ours.experiment:  # one model knows a class that the other lacks
        theirs = replace(theirs, labels=replace(theirs.labels, weight=ours.labels.weight))
    else:
        raise UsageError(
            "the models have different classes or arms, so they cannot be scored on the same "
            "labels and costs. Train both on the same ones."
        )
    losses = theirs.losses()
    if np.isnan(losses).any():
        raise UsageError(
            "the other model makes choices that have no cost under this model's columns. "
            "Train both with the same --cost."
        )

    if ours.experiment and ours.logged():
        chosen = ours.predictions.astype(np.int64)
        other = theirs.predictions.astype(np.int64)
        gain = Outcomes(ours).mean(chosen, other)
    else:
        jumps = either_way((max(ours.jumps()), max(theirs.jumps())))
        gains = theirs.comparable_losses() - ours.comparable_losses()
        gain = mean_of(gains, ours.weighted_design(), jumps)
    return Against(float(losses.mean()), gain, training_share)


def _loss_name(labelled: LabelledPredictions) -> str:
    """Return the loss and its settings. The weights are ours, so they do not tell losses apart."""
    metric = "error" if labelled.metric == "weighted" else labelled.metric
    return " ".join([metric, *map(str, labelled.task.settings.values())])


def _in_our_classes(ours: LabelledPredictions, theirs: LabelledPredictions) -> Array | None:
    """Return the other model's predictions as ours would give them, if its classes are ours."""
    own = _class_keys(ours)
    other = _class_keys(theirs)
    if own == other:
        return theirs.predictions
    if not set(other) <= set(own) or ours.task.problem is Problem.MULTILABEL:
        return None
    if ours.task.problem is Problem.PROBABILITY:  # of the other class
        return 1 - theirs.predictions
    return np.array([own.index(key) for key in other])[theirs.predictions.astype(np.int64)]


def _class_keys(labelled: LabelledPredictions) -> list[str | bool]:
    """Return what each class means, so that `no` and `yes` match `-1` and `1`."""
    names = labelled.task.stack.names
    meanings = [polarity(name) for name in names]
    if len(names) == 2 and set(meanings) == {False, True}:
        return [bool(meaning) for meaning in meanings]
    return [class_key(name) for name in names]

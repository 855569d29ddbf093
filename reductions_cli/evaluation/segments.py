"""This module gives the main figures for each segment, so that an average hides no bad one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.labels import UNSEEN
from reductions_cli.data.lists import Lists
from reductions_cli.evaluation.against import compare_with
from reductions_cli.evaluation.guarantee_report import GuaranteeTally
from reductions_cli.evaluation.intervals import Estimate, Interval
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.off_policy import effective_examples
from reductions_cli.evaluation.uplift import Outcomes
from reductions_cli.tasks.lists import ListTask, leading_rows


@dataclass(frozen=True)
class Segment:
    """This is one of `segments` in `eval --json`. A figure that does not apply is None."""

    value: str | None  # None is a missing value
    examples: int
    loss: float | None = None  # None if the segment has no weight, or lacks an experiment's arm
    loss_interval: Interval = None
    constant_loss: float | None = None  # of the best constant for this segment
    gain_over_other: Estimate | None = None  # the model of --against
    gain_over_control: Estimate | None = None
    effective_examples: float | None = None  # of a log
    coverage: float | None = None
    coverage_interval: Interval = None
    answered: float | None = None
    error_when_answered: float | None = None
    error_interval: Interval = None


@dataclass(frozen=True)
class Rival:
    """These are the predictions of the model of --against."""

    predictions: LabelledPredictions
    labels_agree: bool  # both models read their labels from the same columns, with the same costs


def evaluate_segments(
    labelled: LabelledPredictions,
    values: Sequence[tuple[str | None, int]],
    tally: GuaranteeTally | None = None,
    rival: Rival | None = None,
) -> list[Segment]:
    """Return the figures of each segment that has labelled examples, as if it were a file.

    `values` has each segment's value and number, in the order wanted.
    """
    assert labelled.segments is not None
    of_example = labelled.segments[leading_rows(labelled.task, labelled.labels)]
    examples_by_number = _members(of_example, len(values))
    rows_by_number = examples_by_number
    if isinstance(labelled.task, ListTask):  # a list is in the segment of its first row
        rows_by_number = _members(of_example[Lists.of_labels(labelled.labels).of_row], len(values))

    segments = []
    for value, number in values:
        examples = examples_by_number[number]
        rows = rows_by_number[number]
        if not len(examples):
            continue
        own = labelled.take(rows, examples)
        segment = Segment(value, len(examples))
        if _can_be_scored(own):
            segment = _with_losses(segment, own)
            if rival:
                theirs = rival.predictions.take(rows, examples)
                gain = compare_with(own, theirs, rival.labels_agree).gain
                segment = replace(segment, gain_over_other=gain)
        if tally:
            segment = _with_guarantee(segment, tally, rows, own)
        segments.append(segment)
    return segments


def _members(numbers: Ints, count: int) -> list[Ints]:
    """Return the places that hold each number from 0 to `count`."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.cumsum(np.bincount(numbers, minlength=count))[:-1])


def _can_be_scored(own: LabelledPredictions) -> bool:
    has_weight = own.labels.weight > 0
    if not (own.experiment and own.logged()):
        return bool(has_weight.any())
    arms = set(np.unique(own.labels.logged.action[has_weight]).tolist()) - {UNSEEN}
    return len(arms) == len(own.task.stack.classes)


def _with_losses(segment: Segment, own: LabelledPredictions) -> Segment:
    own = own.normalised()
    if own.experiment and own.logged():
        own = own.self_normalised()
        if (control := own.experiment.control if own.experiment else None) is not None:
            gain = Outcomes(own).mean(own.predictions, control)
            segment = replace(segment, gain_over_control=gain)
    if logged := own.logged():
        segment = replace(segment, effective_examples=effective_examples(logged))
    loss = own.mean_loss()
    of_constant = own.constant_losses()
    constant_loss = None if of_constant is None else float(of_constant.mean())
    return replace(
        segment, loss=loss.value, loss_interval=loss.interval, constant_loss=constant_loss
    )


def _with_guarantee(
    segment: Segment, tally: GuaranteeTally, rows: Ints, own: LabelledPredictions
) -> Segment:
    if not tally.abstains:
        covered = tally.coverage_of(rows, own.design)
        return replace(segment, coverage=covered.value, coverage_interval=covered.interval)
    answered, error = tally.error_of(rows, own.design)
    if not answered:
        return replace(segment, answered=0.0)
    return replace(
        segment, answered=answered, error_when_answered=error.value, error_interval=error.interval
    )

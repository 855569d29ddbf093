"""This module calibrates a conformal guarantee on labelled rows that a model has not seen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import UNSEEN
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.decisions.base import ConformalRule
from reductions_cli.decisions.conformal_thresholds import conformal_threshold, selective_threshold
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.row_record import RowRecord, lacking_group_column

_MOST_TRAINING_SHARE = 0.5  # of a calibration set. Above it, the rest are not trusted to be new


@dataclass(frozen=True)
class _CalibrationSet:
    """A threshold is chosen from these. Each array has an entry for each row."""

    scores: Floats  # of nonconformity
    predictions: Array  # the most likely class
    targets: Array
    design: SamplingDesign

    def take(self, rows: Bools) -> "_CalibrationSet":
        return _CalibrationSet(
            self.scores[rows], self.predictions[rows], self.targets[rows], self.design.take(rows)
        )

    @property
    def units(self) -> int:
        """Return the number of independent rows that these count as."""
        return math.floor(self.design.effective_units(len(self.scores)) + 1e-9)

    @property
    def size(self) -> str:
        """Return the set's size, for a message."""
        rows = f"{len(self.scores):,}"
        if self.design.units is None:
            return rows
        cause = "duplicates" if self.design.groups is None else "groups"
        return f"{rows}, which count as {self.units:,} because of their {cause}"


def calibrated(
    predictor: Predictor,
    asked: Guarantee,
    parts: Iterable[Examples],
    name: str,
    design: SamplingDesign | None = None,
) -> TrainedModel:
    """Return the predictor's model with that guarantee.

    Rows that training held out come with their `design`. Any others are checked for training rows.
    """
    rule = predictor.rule.conformal
    assert rule
    record = RowRecord(predictor)
    found = []
    parts = record.recording(parts) if design is None else parts
    for own in predictor.with_rule(rule.own).predict_all(parts, all_scores=True):
        labels = own.examples.labels
        assert labels is not None
        estimates = rule.estimates(own)
        scores = rule.nonconformity(estimates, labels.target)
        found.append(np.array([scores, estimates.argmax(axis=1), labels.target, labels.weight]))
    scores, predictions, targets, weights = np.hstack(found or [np.zeros((4, 0))])
    check_unweighted(asked, weights, name)

    rows = _CalibrationSet(
        scores, predictions, targets, (design or record.design()).with_weights(None)
    )
    if design is None and len(scores):
        _check_has_groups(predictor.model, rows.design, asked, name)
        rows = _without_training_rows(rows, record, asked, name)
    if rows.units < asked.fewest_rows:
        raise DataError(
            f"{name}: {asked.flags} needs at least {asked.fewest_rows:,} labelled rows to "
            f"calibrate on, and there are {rows.size}. Give more, or ask for a weaker guarantee."
        )

    if not asked.coverage:
        thresholds = [_error_threshold(asked, rows, name)]
    elif asked.per_class:
        thresholds = _class_thresholds(asked, rows, rule.stack.names, name)
    else:
        thresholds = [_coverage_threshold(asked, rows, name)]
    guarantee = replace(asked, thresholds=tuple(thresholds), examples=len(rows.scores))
    log.info(f"the conformal guarantee: {guarantee.sentence(bool(rule.stack.classes))}")
    _remark_on_efficiency(predictor, rule, guarantee, rows.scores)
    return replace(predictor.model, guarantee=guarantee)


def check_unweighted(asked: Guarantee, weights: Floats, name: str) -> None:
    """Refuse rows that have unequal weights."""
    if (weights != weights[:1]).any():
        raise UsageError(
            f"{name}: the rows have unequal weights, and {asked.flags} is a guarantee for rows of "
            "equal weight. Leave out the weights, or `reductions calibrate` on rows with none."
        )


def _check_has_groups(
    model: TrainedModel, design: SamplingDesign, asked: Guarantee, name: str
) -> None:
    if (column := lacking_group_column(model, design)) is not None:
        raise DataError(
            f"{name}: there is no column {show(column)}, and {asked.flags} must know which rows "
            "are independent. Add it."
        )


def _without_training_rows(
    rows: _CalibrationSet, record: RowRecord, asked: Guarantee, name: str
) -> _CalibrationSet:
    """Leave out what may be a training row. New rows that go too are a random choice."""
    if not (share := record.training_share()):
        return rows
    if share > _MOST_TRAINING_SHARE:
        raise DataError(
            f"{name}: about {share:.0%} of these rows are the model's training rows, on which it "
            f"looks better than it is, so {asked.flags} would not hold. Calibrate on rows that "
            "it has not seen."
        )
    rows = rows.take(~record.may_be_training_rows())
    log.warn(
        f"{name}: about {share:.0%} of these rows are the model's training rows. It is calibrated "
        f"on the {len(rows.scores):,} that are certainly new."
    )
    return rows


def _coverage_threshold(asked: Guarantee, rows: _CalibrationSet, name: str) -> float:
    threshold = conformal_threshold(rows.scores, asked.coverage or 0, rows.design)
    if math.isinf(threshold):
        raise _unseen_classes(asked, rows, name)
    return threshold


def _unseen_classes(asked: Guarantee, rows: _CalibrationSet, name: str) -> DataError:
    return DataError(
        f"{name}: {np.isinf(rows.scores).mean():.1%} of the rows are of classes that the model "
        f"never saw, so no prediction set can meet {asked.flags}. Train on those classes too."
    )


def _class_thresholds(
    asked: Guarantee, rows: _CalibrationSet, classes: Sequence[str], name: str
) -> list[float]:
    if (rows.targets == UNSEEN).any():
        raise _unseen_classes(asked, rows, name)
    by_class = {each: rows.take(rows.targets == index) for index, each in enumerate(classes)}
    few = [
        f"{show(each)} has {own.size}"
        for each, own in by_class.items()
        if own.units < asked.fewest_rows
    ]
    if few:
        raise DataError(
            f"{name}: {asked.flags} needs at least {asked.fewest_rows:,} rows of each class to "
            f"calibrate on, and {listing(few, 5)}. Give more, or ask for a weaker guarantee."
        )
    return [_coverage_threshold(asked, own, name) for own in by_class.values()]


def _error_threshold(asked: Guarantee, rows: _CalibrationSet, name: str) -> float:
    assert asked.max_error and asked.confidence
    threshold = partial(
        selective_threshold,
        rows.scores,
        rows.predictions != rows.targets,
        confidence=asked.confidence,
        design=rows.design,
    )
    if (found := threshold(asked.max_error)) is not None:
        return found
    errors = (digits / 10**places for places in range(6, 1, -1) for digits in range(10, 100))
    least = next((e for e in errors if e > asked.max_error and threshold(e) is not None), None)
    remedy = "No error rate can be guaranteed"
    if least:
        remedy = f"The lowest error rate that can be guaranteed is {least:g}"
    raise DataError(
        f"{name}: even on the rows where it is most confident, the model cannot be shown to meet "
        f"{asked.flags}, from {len(rows.scores):,} rows. {remedy}. More rows, or a better model, "
        "lower that."
    )


def _remark_on_efficiency(
    predictor: Predictor, rule: ConformalRule, guarantee: Guarantee, scores: Floats
) -> None:
    """Say what share of rows is answered, and warn if sets or intervals are needlessly large."""
    if guarantee.max_error:
        log.info(
            f"it predicts about {np.mean(scores < guarantee.thresholds[0]):.0%} of such rows, and "
            "abstains on the rest."
        )
    if not rule.adapts:
        log.warn(
            "every prediction interval has the same width, as this model gives one number for a "
            "row. For intervals that adapt to the row, train with --task quantile "
            f"{guarantee.flags}."
        )
    if rule.stack.classes and not predictor.has_fine_scores:
        log.warn(
            "this model's scores are votes, so its sets are larger, or it abstains more often, "
            f"than necessary. Train with {guarantee.flags} and no --stack, for finer scores."
        )

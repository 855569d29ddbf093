"""Calibrating a promise on labelled rows that a model has not seen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.conformal import conformal_threshold, selective_threshold
from reductions_cli.decisions.promise import Promise
from reductions_cli.decisions.promised import PromisedRule, Ranges
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.prediction.model import TrainedModel
from reductions_cli.prediction.predictor import Predictor


def calibrated(
    predictor: Predictor,
    asked: Promise,
    parts: Iterable[Examples],
    name: str,
    groups: Ints | None = None,
) -> TrainedModel:
    """The predictor's model, with that promise. Rows of one of the `groups` are not independent."""
    rule, rows = predictor.rule, list[Array]()
    assert isinstance(rule, PromisedRule)
    for own in predictor.with_rule(rule.own).predict_all(parts, all_scores=True):
        labels = own.examples.labels
        assert labels is not None
        estimates = rule.estimates(own)
        scores = rule.nonconformity(estimates, labels.target)
        rows.append(np.array([scores, estimates.argmax(axis=1), labels.target, labels.weight]))
    scores, answers, targets, weights = np.hstack(rows or [np.zeros((4, 0))])
    check_unweighted(asked, weights, name)
    if len(scores) < asked.fewest_rows:
        raise DataError(
            f"{name}: {asked.flags} needs at least {asked.fewest_rows:,} labelled rows to "
            f"calibrate on, and there are {len(scores):,}. Give more, or promise less."
        )
    if not asked.coverage:
        thresholds = [_error_threshold(asked, scores, answers != targets, name, groups)]
    elif asked.per_class:
        thresholds = _class_thresholds(asked, scores, targets, rule.stack.names, name)
    elif math.isinf((thresholds := [conformal_threshold(scores, asked.coverage)])[0]):
        raise DataError(
            f"{name}: {np.isinf(scores).mean():.1%} of the rows are of classes that the model "
            f"never saw, so no set can keep {asked.flags}. Train on those classes too."
        )
    promise = replace(asked, thresholds=tuple(thresholds), examples=len(scores))
    log.info(f"the promise: {promise.sentence(bool(rule.stack.classes))}")
    _remark_on_price(predictor, promise, scores)
    return replace(predictor.model, promise=promise)


def check_unweighted(asked: Promise, weights: Floats, name: str) -> None:
    if (weights != weights[:1]).any():
        raise UsageError(
            f"{name}: the rows have unequal weights, and {asked.flags} is a promise about rows "
            "that count alike. Leave out the weights, or `reductions calibrate` on rows with none."
        )


def _class_thresholds(
    asked: Promise, scores: Floats, targets: Array, classes: Sequence[str], name: str
) -> list[float]:
    sizes = [int((targets == index).sum()) for index in range(len(classes))]
    few = [
        f"{show(each)} has {n}"
        for each, n in zip(classes, sizes, strict=True)
        if n < asked.fewest_rows
    ]
    if few:
        raise DataError(
            f"{name}: {asked.flags} needs at least {asked.fewest_rows:,} rows of each class to "
            f"calibrate on, and {listing(few, 5)}. Give more, or promise less."
        )
    each_class = (scores[targets == index] for index in range(len(classes)))
    return [conformal_threshold(each, asked.coverage or 0) for each in each_class]


def _error_threshold(
    asked: Promise, doubt: Floats, wrong: Bools, name: str, groups: Ints | None
) -> float:
    assert asked.max_error and asked.confidence
    threshold = partial(
        selective_threshold, doubt, wrong, confidence=asked.confidence, groups=groups
    )
    if (found := threshold(asked.max_error)) is not None:
        return found
    errors = (digits / 10**places for places in range(6, 1, -1) for digits in range(10, 100))
    least = next((e for e in errors if e > asked.max_error and threshold(e) is not None), None)
    remedy = (
        f"The least error that can be promised is {least:g}"
        if least
        else "No error can be promised"
    )
    raise DataError(
        f"{name}: even on the rows where it is surest, the model cannot be shown to keep "
        f"{asked.flags}, from {len(doubt):,} rows. {remedy}. "
        "More rows, or a better model, lower that."
    )


def _remark_on_price(predictor: Predictor, promise: Promise, scores: Floats) -> None:
    rule = predictor.rule
    if promise.max_error:
        log.info(f"it answers about {np.mean(scores < promise.thresholds[0]):.0%} of such rows.")
    if isinstance(rule, Ranges) and not rule.adapts:
        log.warn(
            "every range has the same width, as this model gives one number for a row. For ranges "
            f"that adapt to the row, train with --task quantile {promise.flags}."
        )
    if rule.stack.classes and not predictor.has_fine_scores:
        log.warn(
            "this model's scores are votes, so the promise costs more than it need. "
            f"Train with {promise.flags} and no --stack, for finer ones."
        )

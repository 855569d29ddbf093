"""Permutation importance (Breiman 2001) is how much the loss rises when a column is shuffled."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter, itemgetter

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.decisions.base import Predictions
from reductions_cli.errors import DataError
from reductions_cli.evaluation.intervals import Interval, mean_of
from reductions_cli.evaluation.labelled import gather
from reductions_cli.prediction.feature_groups import feature_groups
from reductions_cli.prediction.predictor import Predictor, gathered
from reductions_cli.prediction.row_record import RowRecord
from reductions_cli.randomness import scramble
from reductions_cli.tasks.base import Task

DEFAULT_ROWS = 2_000
EFFECT = "effect"  # the metric of an experiment: how far the differences between arms move
_FEWEST_ROWS = 200
_REPEATS = 3
_MOST_WORK = 1e8  # entries to predict in all, beyond which the default sample is cut
_ENTRIES_IN_A_CALL = 1 << 21
_PREDICTIONS_IN_A_CALL = 1 << 21


@dataclass(frozen=True)
class Importance:
    """This is one column's rise in loss, with its 95% interval."""

    name: str
    importance: float
    interval: Interval


@dataclass(frozen=True)
class Explanation:
    """These are the keys of `explain --json`."""

    metric: str
    loss: float  # on the sample, with nothing shuffled
    examples: int
    features: list[Importance]  # the largest first


@dataclass(frozen=True)
class _Shuffled:
    """These are the rows that one shuffle of one group changed."""

    group: int
    rows: Ints
    examples: Examples


def explain(
    predictor: Predictor,
    task: Task,
    parts: Iterable[Examples],
    name: str,
    rows: int | None,
    seed: int,
) -> Explanation:
    """Return each column's importance on a sample of the rows. `task` is the labels' own."""
    sample = _sample(parts, rows or DEFAULT_ROWS, seed)
    if sample is None:
        raise DataError(f"{name}: there are no labelled examples to measure the loss on.")
    if sample.raw is None:
        names, groups = feature_groups(predictor.model, sample.matrix)
        if rows is None:
            affordable = _affordable_rows(sample.matrix, groups)
            sample = sample.take(np.arange(_whole(sample, affordable)))
        shuffles = _shuffles(sample, groups, seed, predictor.model.space.ordered)
    else:
        names = list(sample.raw.columns())
        shuffles = _raw_shuffles(sample, sample.raw, seed)
    plain = predictor.predict(sample, all_scores=False)
    truth = gather(task, [plain], name)
    # Where one class is rare, a column may move the probability much and the decision never.
    by_score = truth.metric == "error" and truth.ranking_scores is not None

    # An experiment's loss is too noisy to tell columns apart, so its own estimates are compared.
    by_effect = predictor.rule.estimates_outcomes

    def compared(predicted: Predictions) -> Array:
        if by_effect:
            return np.asarray(predicted.scores - predicted.scores.mean(axis=1, keepdims=True))
        ranking_scores = predicted.ranking_scores if by_score else None
        return predicted.decisions if ranking_scores is None else ranking_scores

    def losses(given: Array) -> Floats:
        """Return the losses of the whole sample, as a loss such as F1's is not a sum over rows."""
        if by_effect:
            moved: Floats = np.ptp(given - compared(plain), axis=1)
            moved[moved < 1e-9 * np.abs(plain.scores).max()] = 0
            return moved
        if by_score:
            squared: Floats = truth.labels.weight * (given - (truth.labels.target == 1)) ** 2
            return squared
        return truth.task.comparable_losses(truth.labels, given)

    record = RowRecord()
    record.add(sample)
    design = record.design()
    before = losses(compared(plain))
    found = [Importance(each, 0.0, None) for each in names]
    for group, repeats in groupby(_predicted(predictor, shuffles, compared), itemgetter(0)):
        rises = np.zeros(len(before))
        for _, moved, given in repeats:
            changed = compared(plain).copy()
            changed[moved] = given
            rises += (losses(changed) - before) / _REPEATS
        estimate = mean_of(rises, design)
        is_rounding = abs(estimate.value) < 1e-12 * np.abs(rises).max()
        rise = 0.0 if is_rounding else estimate.value
        found[group] = Importance(names[group], rise, estimate.interval)
    metric = truth.metric
    if by_effect:
        metric = EFFECT
    elif by_score:
        metric = "squared"
    return Explanation(
        metric=metric,
        loss=float((before if by_score or by_effect else truth.losses()).mean()),
        examples=len(before),
        features=sorted(found, key=lambda each: -each.importance),
    )


def _sample(parts: Iterable[Examples], size: int, seed: int) -> Examples | None:
    """Return up to `size` rows drawn at random, in a random order."""
    kept: list[Examples] = []
    keys = np.zeros(0, np.uint64)
    seen = 0
    for part in parts:
        own = scramble(seed, np.arange(seen, seen + len(part)))
        seen += len(part)
        if part.members is not None:
            lists = Lists.of_members(part.members)
            own = own[lists.starts[lists.of_row]]
        keys = np.concatenate([keys, own])
        order = np.argsort(keys, kind="stable")
        both = Examples.join([*kept, part])
        order = order[: size if part.members is None else _whole(both.take(order), size)]
        kept = [both.take(order)]
        keys = keys[order]
    return kept[0] if kept else None


def _whole(examples: Examples, rows: int) -> int:
    """Return this number of rows, raised until it ends with a whole list."""
    members = examples.members
    return rows if members is None else next(Lists.of_members(members).parts(rows)).stop


def _affordable_rows(matrix: Matrix, groups: Ints) -> int:
    """Return how many rows can be explained in reasonable time.

    Each group that a row has makes a copy of it, and may make one of another row.
    """
    pairs = len(np.unique(groups[matrix.columns] * len(matrix) + matrix.rows))
    work = _REPEATS * pairs * len(matrix.values) / len(matrix)
    return min(len(matrix), max(_FEWEST_ROWS, int(len(matrix) * _MOST_WORK / max(work, 1))))


def _donors(height: int, seed: int) -> list[Ints]:
    """Return, for each repeat, the row from which each row takes a column."""
    return [np.argsort(scramble(seed, each, np.arange(height))) for each in range(_REPEATS)]


def _raw_shuffles(sample: Examples, raw: RawRows, seed: int) -> Iterator[_Shuffled]:
    rows = np.arange(len(sample))
    for group, column in enumerate(raw.columns()):
        for donor in _donors(len(sample), seed):
            shuffled = replace(sample, raw=raw.with_cells_of(column, donor), labels=None)
            yield _Shuffled(group, rows, shuffled)


def _shuffles(sample: Examples, groups: Ints, seed: int, ordered: bool) -> Iterator[_Shuffled]:
    matrix = sample.matrix
    height = len(sample)
    donors = _donors(height, seed)
    owners = groups[matrix.columns]
    entry_rows = matrix.rows
    order = np.argsort(owners, kind="stable")
    build = Matrix.in_order if ordered else Matrix.from_entries
    if not len(order):
        return
    for entries in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
        group = int(owners[entries[0]])
        lengths = np.bincount(entry_rows[entries], minlength=height)
        own = Matrix.from_lengths(lengths, matrix.columns[entries], matrix.values[entries])
        fingerprints = own.fingerprints()
        for donor in donors:
            rows = np.flatnonzero(fingerprints[donor] != fingerprints)
            if not len(rows):
                continue
            if sample.members is not None:  # a row's change may move the rest of its list
                rows = np.arange(height)
            examples = sample.take(rows)
            given = own.take(donor[rows])
            rest = examples.matrix.only(groups[examples.matrix.columns] != group)
            mixed = build(
                len(rows),
                np.concatenate([rest.rows, given.rows]),
                np.concatenate([rest.columns, given.columns]),
                np.concatenate([rest.values, given.values]),
            )
            yield _Shuffled(group, rows, replace(examples, matrix=mixed, labels=None))


def _predicted(
    predictor: Predictor, shuffles: Iterable[_Shuffled], compared: Callable[[Predictions], Array]
) -> Iterator[tuple[int, Ints, Array]]:
    """Yield each shuffle's group, rows and predictions.

    Many share a call, as a program is slow to start.
    """
    most_rows = _PREDICTIONS_IN_A_CALL // predictor.model.stack.leaves
    for batch in gathered(shuffles, attrgetter("examples"), most_rows, _ENTRIES_IN_A_CALL):
        given = compared(predictor.predict(Examples.join([each.examples for each in batch]), False))
        ends = np.cumsum([len(each.rows) for each in batch])
        for each, own in zip(batch, np.split(given, ends[:-1]), strict=True):
            yield each.group, each.rows, own

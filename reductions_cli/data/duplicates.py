"""This module tells duplicate rows from rows that agree by chance.

A few categories make the same row again and again. Those rows are independent examples, and to
hold them all out together would hide what can be learnt about them. Duplicates are rows whose
features are far too detailed to agree by chance, and whose labels agree too.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.randomness import scramble

_BUCKETS = 1 << 20  # in which entries are counted by their hash
_UNLIKELY = np.log(300)  # times more repeats than independent columns would give
_CATEGORY_SHARE = 0.03  # of the rows. A fraction that more of them have is a level, like a price
_NATURAL_DISAGREEMENT = 1 / 3  # of that which labels drawn at random would show
_ENTRIES_FOR_GRIDS = 1 << 17
_FEWEST_GAPS = 20  # between a column's values, to tell how finely it is measured
_SPARSE_GRID = 0.1  # the share of a column's possible values that occur


@dataclass(frozen=True, eq=False)
class Repeats:
    """This says which rows have the same features, and how surprising that is."""

    sets: Ints  # a number that a row shares with the rows that have its features
    surprise: Floats  # the logarithm of the set's size over the size that chance would give

    def take(self, rows: Ints) -> "Repeats":
        """Return what is known of some of the rows."""
        return Repeats(self.sets[rows], self.surprise[rows])


def find_repeats(blocks: Callable[[], Iterator[Matrix]]) -> Repeats | None:
    """Return the rows that have the same features, or None if all of them differ."""
    fingerprints = np.concatenate([block.fingerprints() for block in blocks()])
    # This is the usual case, which one sort tells in a fraction of np.unique's memory.
    if np.diff(np.sort(fingerprints)).all():
        return None
    height = len(fingerprints)
    _, sets, sizes = np.unique(fingerprints, return_inverse=True, return_counts=True)
    sizes = sizes[sets]

    counts = np.zeros(_BUCKETS)
    for block in blocks():
        np.add.at(counts, _buckets(block), 1.0)

    fine_columns, filled = _sparse_grids(blocks())
    log_chances = []
    first = 0
    for block in blocks():
        rows = block.rows
        rows_with = counts[_buckets(block)]
        shares = _log_shares(block.values, rows_with, sizes[first + rows], height)
        if len(fine_columns):
            # Most such values never occur, so one is less likely than one row in all.
            alone = (rows_with == sizes[first + rows]) & np.isin(block.columns, fine_columns)
            shares[alone] = np.log(filled[fine_columns.searchsorted(block.columns[alone])] / height)
        log_chances.append(np.bincount(rows, shares, len(block)))
        first += len(block)
    return Repeats(sets, np.log(sizes / height) - np.concatenate(log_chances))


def _buckets(block: Matrix) -> Ints:
    return np.asarray(block.entry_hashes() % _BUCKETS, np.int64)


def _sparse_grids(blocks: Iterator[Matrix]) -> tuple[Ints, Floats]:
    """Return the finely measured columns, and the share of each one's possible values that occur.

    That share is about the least gap between two values over the median gap, on any scale.
    """
    parts = []
    room = _ENTRIES_FOR_GRIDS
    for block in blocks:
        parts.append((block.columns[:room], block.values[:room]))
        room -= len(block.values)
        if room <= 0:
            break
    columns, values = map(np.concatenate, zip(*parts, strict=True))
    common = np.flatnonzero(np.bincount(columns[values != 1]) > _FEWEST_GAPS)
    order = np.argsort(columns, kind="stable")
    starts, ends = columns[order].searchsorted([common, common + 1])
    found = {}
    for column, start, end in zip(common.tolist(), starts, ends, strict=True):
        distinct = np.unique(values[order[start:end]])
        tail = len(distinct) // 10  # which scaling may have squeezed
        gaps = np.diff(distinct[tail : len(distinct) - tail])
        if len(gaps) >= _FEWEST_GAPS and (share := gaps.min() / np.median(gaps)) < _SPARSE_GRID:
            found[column] = share
    return np.array(list(found), np.int64), np.array(list(found.values()))


def _log_shares(values: Array, counts: Array, set_sizes: Ints, height: int) -> Floats:
    """Return the logarithm of the chance that a row has each value, which `counts` rows do.

    A measurement is common only if rows outside the set in question have it too.
    """
    is_measurement = (values != np.round(values)) & (counts < _CATEGORY_SHARE * height)
    counts = np.where(is_measurement, counts - set_sizes + 1, counts)
    log_shares: Floats = np.log(np.clip(counts, 1, height) / height)
    return log_shares


def find_duplicates(
    repeats: Repeats | None, targets: Array, weights: Floats | None = None
) -> Ints | None:
    """Return, for each example, the first that it duplicates, or None if there are no duplicates.

    Repeats whose labels or weights disagree are separate observations.
    """
    if repeats is None:
        return None
    _, firsts, sets, sizes = np.unique(
        repeats.sets, return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) == len(sets):
        return None
    table = _as_table(targets)
    labels = scramble(*table.view(np.uint64).T)
    _, kinds, label_counts = np.unique(labels, return_inverse=True, return_counts=True)
    agree = _is_constant_in_set(labels, firsts, sets)

    is_detailed = (repeats.surprise[firsts] > _UNLIKELY) & (sizes > 1)
    if _repeat_naturally(agree[is_detailed], sizes[is_detailed], label_counts / len(sets)):
        return None

    # A label that is a measurement makes agreement by chance less likely still.
    fractions = np.nansum(table[firsts] % 1, axis=1) % 1
    of_labels = _log_shares(fractions, label_counts[kinds[firsts]], sizes, len(sets))
    surprise = repeats.surprise[firsts] - np.where(fractions != 0, of_labels, 0)
    if weights is not None:
        agree &= _is_constant_in_set(weights, firsts, sets)
    is_duplicated = agree & (surprise > _UNLIKELY) & (sizes > 1)
    if not is_duplicated.any():
        return None
    return np.where(is_duplicated[sets], firsts[sets], np.arange(len(sets)))


def recurrences(copies: Ints, strata: Array) -> Ints:
    """Return how many of each row's `copies` arose by themselves, so that later rows will too.

    Copies that every row of a stratum has come from a join or from oversampling, and do not count.
    """
    distinct, numbers = np.unique(strata, return_inverse=True)
    fewest = np.full(len(distinct), copies.max())
    np.minimum.at(fewest, numbers, copies)
    further: Ints = copies - fewest[numbers]
    return further


def _as_table(targets: Array) -> Floats:
    """Return a row of numbers for each target."""
    if targets.dtype == object:
        # A set of labels is a tuple of integers, whose hash is the same in every run.
        targets = np.fromiter(map(hash, targets), np.int64)
    return np.ascontiguousarray(targets.reshape(len(targets), -1), np.float64)


def _is_constant_in_set(values: Array, firsts: Ints, sets: Ints) -> Bools:
    return np.asarray(np.bincount(sets, values != values[firsts[sets]]) == 0)


def _repeat_naturally(agree: Bools, sizes: Ints, label_shares: Floats) -> bool:
    """Return whether these sets of repeats disagree in their labels too often to be duplicates.

    Columns that depend on each other, such as a town and its region, look more detailed than
    they are. The labels show it, and then the sets that happen to agree are no duplicates either.
    """
    commonest = np.sort(label_shares)[-100:]
    distinct, times = np.unique(sizes, return_counts=True)
    at_random = times @ (1 - (commonest ** distinct[:, None]).sum(axis=1))
    return bool((~agree).sum() > _NATURAL_DISAGREEMENT * at_random > 0)

"""Splitting examples into folds, with each class in proportion and copies of a row together."""

from collections.abc import Callable, Iterator

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.randomness import scramble

_BUCKETS = 1 << 20  # in which entries are counted by their hash
_UNLIKELY = 300  # times more repeats than independent features would give
_MOST_COPIES = 25  # a row that is commoner than this will be met again, so is worth memorising


def stratified_order(strata: Array, draws: Floats) -> Ints:
    """A shuffle by `draws`, any run of which holds each stratum in proportion."""
    order = np.lexsort([draws, strata])
    _, firsts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    # Each stratum starts at its own offset, or all the rare ones would fall in one fold.
    offsets = np.repeat(draws[order[firsts]] * 1e6 % 1 - firsts, sizes)
    turns = (np.arange(len(order)) + offsets) / np.repeat(sizes, sizes)
    return order[np.argsort(turns, kind="stable")]


def assign_folds(folds: int, strata: Array, draws: Floats, groups: Ints | None = None) -> Ints:
    """Each example's fold. A group's members share one, and rare strata reach every fold."""
    if groups is not None:
        _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
        return assign_folds(folds, strata[firsts], draws[firsts])[members]
    assigned = np.empty(len(draws), np.int64)
    assigned[np.lexsort([draws, strata])] = np.arange(len(draws)) % folds
    return assigned


def find_repeats(blocks: Callable[[], Iterator[Matrix]]) -> Ints:
    """For each row, the first with the same features, unless they could well agree by chance.

    A few categories make the same row again and again. Those are independent examples, and to
    hold them all out together would hide what can be learnt about them.
    """
    fingerprints = np.concatenate([block.fingerprints() for block in blocks()])
    height = len(fingerprints)
    if _all_differ(fingerprints):
        return np.arange(height)
    _, firsts, kinds, sizes = np.unique(
        fingerprints, return_index=True, return_inverse=True, return_counts=True
    )
    sizes = sizes[kinds]

    def buckets(block: Matrix) -> Ints:
        return np.asarray(block.entry_hashes() % _BUCKETS, np.int64)

    counts = np.zeros(_BUCKETS)
    for block in blocks():
        np.add.at(counts, buckets(block), 1.0)
    log_shares = np.log(np.clip(counts / height, 1 / height, 1))
    by_chance = np.concatenate(
        [np.bincount(block.rows, log_shares[buckets(block)], len(block)) for block in blocks()]
    )
    unlikely = (sizes > _UNLIKELY * height * np.exp(by_chance)) & (sizes <= _MOST_COPIES)
    return np.where(unlikely, firsts[kinds], np.arange(height))


def find_originals(repeats: Ints, *labels: Array) -> Ints:
    """For each example, the index of the first of which it is a copy.

    Repeats whose labels disagree are separate observations, so none of them is a copy.
    """
    if _all_differ(repeats):
        return np.arange(len(repeats))
    _, firsts, kinds = np.unique(repeats, return_index=True, return_inverse=True)
    # A set of labels is a tuple of integers, whose hash is the same in every run.
    columns = [np.fromiter(map(hash, a), np.int64) if a.dtype == object else a for a in labels]
    hashes = scramble(*np.column_stack(columns).astype(np.float64).view(np.uint64).T)
    agree = np.bincount(kinds, hashes != hashes[firsts[kinds]]) == 0
    return np.where(agree[kinds], firsts[kinds], np.arange(len(repeats)))


def _all_differ(values: Array) -> bool:
    """The usual case, which one sort tells in a fraction of np.unique's memory."""
    return bool(np.diff(np.sort(values)).all())

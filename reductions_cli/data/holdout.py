"""What --group, --time and --valid say about which rows a validation set may hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.folds import assign_folds
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.vocabulary import Vocabulary

# A line carries these as features, so that they pass through filters. No learner sees them.
GROUP, TIME = b"@fold|group", b"@fold|time"


def group_number(name: bytes) -> int:
    """It has at most 15 digits, so a feature's value holds it exactly."""
    import hashlib  # it loads OpenSSL, which would slow every filter's start

    return 1 + int.from_bytes(hashlib.blake2b(name, digest_size=6).digest())


def as_group_feature(number: int) -> bytes:
    """The text to add to a line's features."""
    return b" |%s:%d" % (GROUP.replace(b"|", b" "), number)


class Fold(NamedTuple):
    training: Bools
    validation: Bools


@dataclass(frozen=True)
class Holdout:
    """Each array has an entry for each row, or is None if nothing was said."""

    groups: Array | None = None
    times: Floats | None = None
    given: Bools | None = None  # the rows of --valid, which nothing may be trained on

    @classmethod
    def join(cls, parts: Sequence[tuple[int, "Holdout"]]) -> "Holdout":
        """The groups and times of parts with so many rows each. A part that has none has 0."""

        def joined(arrays: list[Array | None]) -> Array | None:
            if all(each is None for each in arrays):
                return None
            pairs = zip(parts, arrays, strict=True)
            return np.concatenate([np.zeros(n) if each is None else each for (n, _), each in pairs])

        return cls(joined([p.groups for _, p in parts]), joined([p.times for _, p in parts]))

    def __bool__(self) -> bool:
        return any(array is not None for array in vars(self).values())

    def take(self, which: Ints | Bools) -> "Holdout":
        return Holdout(*(None if each is None else each[which] for each in vars(self).values()))

    def fingerprint(self) -> bytes:
        return b"".join(
            name.encode() + each.tobytes() for name, each in vars(self).items() if each is not None
        )

    def folds(self, count: int, wanted: int, strata: Array, draws: Floats) -> list[Fold]:
        """At most `wanted` folds, which each validate on about one row in `count`."""
        if self.given is not None and self.given.any():
            folds = [Fold(~self.given, self.given)]
        elif self.times is not None and np.ptp(self.times) > 0:
            # Each validates on a later stretch than it trains on, which is at least half of all.
            shares = 1 - np.arange(1, max(1, min(wanted, count // 2)) + 1) / count
            starts = np.quantile(self.times, shares, method="higher")
            starts = np.maximum(starts, self.times[self.times > self.times.min()].min())
            cuts = pairwise([np.inf, *np.unique(starts)[::-1]])
            folds = [self._later(self.times, start, end, strata, draws) for end, start in cuts]
        else:
            assigned = assign_folds(count, strata, draws, self.groups)
            turns = range(count - wanted, count)
            folds = [Fold(assigned != turn, assigned == turn) for turn in turns]
        return [fold for fold in folds if fold.training.any() and fold.validation.any()]

    def _later(self, times: Floats, start: float, end: float, strata: Array, draws: Floats) -> Fold:
        earlier, later = times < start, (start <= times) & (times < end)
        if self.groups is None:
            return Fold(earlier, later)
        if 2 * np.isin(self.groups[earlier], self.groups[later]).mean() > 1:
            later &= assign_folds(3, strata, draws, self.groups) == 0  # or too few would be left
        return Fold(earlier & ~np.isin(self.groups, self.groups[later]), later)


def split_holdout(matrix: Matrix, vocabulary: Vocabulary) -> tuple[Matrix, Holdout]:
    """The features without each row's group and time, and those as arrays."""
    columns = {}
    for name in vocabulary.numbers.keys() & (GROUP, TIME):
        its = matrix.columns == vocabulary.numbers[name]
        columns[name] = np.zeros(len(matrix))
        columns[name][matrix.rows[its]] = matrix.values[its]
        matrix = matrix.only(~its)
    return matrix, Holdout(columns.get(GROUP), columns.get(TIME))

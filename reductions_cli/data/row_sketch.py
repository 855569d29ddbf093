"""A sketch of a model's training rows tells whether a file holds many of them.

It is a Bloom filter with one hash. At least one row in nine matches it by chance, so it says
little of any one row, and no row can be read from it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Array, Bools
from reductions_cli.data.matrix import Matrix
from reductions_cli.randomness import scramble, uniform

_MOST_BYTES = 1 << 15
_MOST_ROWS = 180_000  # which set half of that many bits. Of more rows, a share is sketched
_LEAST_SCORE = 4  # standard errors above the matches that chance would give
_FALSE_ALARMS = 1e-5


def row_keys(matrix: Matrix) -> Array:
    """Return a hash of each row's features, in the precision that survives being printed."""
    with np.errstate(over="ignore"):
        return replace(matrix, values=matrix.values.astype(np.float32)).fingerprints()


def sketched_share(rows: int) -> float:
    """Return the share of all possible rows that the sketch of a training set covers."""
    return min(1.0, _MOST_ROWS / max(1, rows))


def is_covered(keys: Array, share: float) -> Bools:
    """Return which rows fall in that share. Rows with the same features fall alike."""
    return uniform(1, keys) < share


@dataclass(frozen=True)
class RowSketch:
    """This sketches the training rows, but for those that recur by chance, as new ones may."""

    bits: bytes
    share: float  # of all possible rows, that it covers
    rows: int  # training rows in that share
    pairs: int  # rows among those that came exactly twice

    @classmethod
    def of(cls, keys: Array, share: float, duplicated: Array) -> "RowSketch":
        """Sketch the rows that are covered. Those whose keys are `duplicated` count once."""
        distinct, times = np.unique(keys, return_counts=True)
        times[np.isin(distinct, duplicated)] = 1
        single = distinct[times == 1]
        flags = np.zeros(8 * min(max(1, len(single)), _MOST_BYTES), bool)
        flags[_places(single, len(flags))] = True
        return cls(np.packbits(flags).tobytes(), share, int(times.sum()), int((times == 2).sum()))

    def __post_init__(self) -> None:
        if not (self.bits and 0 < self.share <= 1 and min(self.rows, self.pairs) >= 0):
            raise ValueError("its sketch of the training rows is out of range")

    @property
    def _flags(self) -> Bools:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8)).astype(bool)

    def may_hold(self, keys: Array) -> Bools:
        """Return which rows may be training rows. The others are certainly not in the sketch."""
        flags = self._flags
        return np.asarray(~is_covered(keys, self.share) | flags[_places(keys, len(flags))])

    def overlap(self, keys: Array) -> float:
        """Return the share of these rows that are training rows, or 0 if chance explains it."""
        covered = keys[is_covered(keys, self.share)]
        distinct = np.unique(covered)
        size = len(distinct)
        filled = float(self._flags.mean())
        matches = int(self.may_hold(distinct).sum())

        # Good and Turing (1953): a new row equals a single training row as often as two of the
        # training rows equal each other.
        per_pair = 2 * len(covered) / max(1, self.rows)
        natural = min(size, per_pair * self.pairs)
        expected = natural + (size - natural) * filled
        variance = (size - natural) * filled * (1 - filled) + natural + per_pair**2 * self.pairs
        if matches <= expected + _LEAST_SCORE * math.sqrt(variance):
            return 0.0
        from scipy.special import bdtrc

        if bdtrc(matches - 1, size, expected / size) > _FALSE_ALARMS:  # exact, for a few rows
            return 0.0
        return (matches / size - filled) / (1 - filled)


def _places(keys: Array, bits: int) -> Array:
    return scramble(2, keys) % np.uint64(bits)

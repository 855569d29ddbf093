"""The features that a model knows: numbered and scaled the same in training and prediction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.outliers import inlier_ranges
from reductions_cli.data.word_weights import WordWeights

Blocks = Callable[[], Iterator[Matrix]]
_SAMPLED_ENTRIES = 1 << 19
_FEWEST_ROWS = 8  # that a feature must have, to tell an outlier
_SLOPE = 1 / 32  # so that even 1e12 lies less than one width beyond the inliers


@dataclass(frozen=True)
class Winsorising:
    """Outliers are moved to just beyond a feature's inliers, in order. 0 stays 0."""

    lows: Floats
    highs: Floats
    widths: Floats

    @classmethod
    def fit(cls, blocks: Blocks, width: int) -> "Winsorising":
        """From evenly spaced rows, and each feature's extremes."""
        height, present = 0, np.zeros(width, np.int64)
        least, most = np.full(width, np.inf), np.full(width, -np.inf)
        for block in blocks():
            height += len(block)
            np.add.at(present, block.columns, 1)
            np.minimum.at(least, block.columns, block.values)
            np.maximum.at(most, block.columns, block.values)
        varies = (least < most) & (present >= min(_FEWEST_ROWS, height))
        varying, absent = np.flatnonzero(varies), np.flatnonzero(varies & (present < height))
        columns: list[Ints] = [varying, varying, absent]
        values = [least[varying], most[varying], np.zeros(len(absent))]
        step, first = 1 + int(present[varies].sum()) // _SAMPLED_ENTRIES, 0
        for block in blocks():
            sample = block.take(np.arange(-first % step, len(block), step))
            columns.append(sample.columns[varies[sample.columns]])
            values.append(sample.values[varies[sample.columns]])
            first += len(block)
        lows, highs, widths = inlier_ranges(np.concatenate(columns), np.concatenate(values), width)
        return cls(lows, highs, np.where(np.isfinite(lows) | np.isfinite(highs), widths, 1))

    @cached_property
    def applies(self) -> Bools:
        return np.isfinite(self.lows) | np.isfinite(self.highs)

    def apply(self, matrix: Matrix) -> Matrix:
        if not self.applies.any():
            return matrix
        entries = np.flatnonzero(self.applies[matrix.columns])
        columns, values = matrix.columns[entries], matrix.values.copy()
        values[entries] = self._moved(columns, values[entries]) - self._moved(columns, 0.0)
        return Matrix(matrix.starts, matrix.columns, values)

    @np.errstate(over="ignore")
    def _moved(self, columns: Ints, values: Floats | float) -> Floats:
        inside = np.clip(values, self.lows[columns], self.highs[columns])
        beyond, widths = values - inside, self.widths[columns]
        steps = np.log1p(np.minimum(np.abs(beyond) / widths, 1e300))
        moved: Floats = inside + np.sign(beyond) * _SLOPE * widths * steps
        return moved


@dataclass(frozen=True)
class Scaling:
    """A value is winsorised, and then becomes (value - centre) / spread.

    Common features are standardised. Centring a rare one would fill the matrix, and its standard
    deviation would inflate it, so it is divided by its typical size. Indicators are left alone.
    """

    centres: Floats
    spreads: Floats
    winsorising: Winsorising

    @classmethod
    def measure(cls, blocks: Blocks, width: int, centre: bool = True) -> "Scaling":
        winsorising, height = Winsorising.fit(blocks, width), 0
        present, not_one, sums, deviations = np.zeros((4, width))
        for block in map(winsorising.apply, blocks()):
            height += len(block)
            np.add.at(present, block.columns, 1.0)
            np.add.at(not_one, block.columns, (block.values != 1).astype(np.float64))
            np.add.at(sums, block.columns, block.values)
        common = (2 * present >= height) & (not_one > 0)
        centres = np.where(common, sums / height, 0)
        for block in map(winsorising.apply, blocks()):  # one pass would lose large values' spread
            np.add.at(deviations, block.columns, (block.values - centres[block.columns]) ** 2)
        deviations += (height - present) * centres**2
        spreads = np.sqrt(deviations / np.where(common, height, np.maximum(present, 1)))
        constant = spreads <= 1e-14 * np.abs(centres)
        spreads = np.where(constant, np.abs(centres) + (centres == 0), spreads)
        return cls(centres * centre, spreads, winsorising)

    @np.errstate(over="ignore")  # the result is clipped
    def apply(self, matrix: Matrix, ordered: bool = False) -> Matrix:
        """If `ordered`, a row's entries stay as they were written."""
        matrix, centred = self.winsorising.apply(matrix), np.flatnonzero(self.centres)
        height = len(matrix)
        if ordered:
            given = np.zeros((height, len(centred)), bool)
            entries = np.flatnonzero(self.centres[matrix.columns])
            given[matrix.rows[entries], np.searchsorted(centred, matrix.columns[entries])] = True
            rows, absent = np.nonzero(~given)
            columns = np.concatenate([matrix.columns, centred[absent]])
            values = np.concatenate([matrix.values, np.zeros(len(rows))]) - self.centres[columns]
            shifted = Matrix.in_order(height, np.concatenate([matrix.rows, rows]), columns, values)
        elif len(centred) == len(self.centres) > 0:  # the result is dense, so it needs no sorting
            table = np.clip((matrix.dense(len(centred)) - self.centres) / self.spreads, -1e30, 1e30)
            columns = np.tile(centred.astype(np.int32), height)
            return Matrix(np.arange(height + 1) * len(centred), columns, table.ravel())
        elif np.count_nonzero(self.centres[matrix.columns]) == height * len(centred):
            values = matrix.values - self.centres[matrix.columns]
            shifted = Matrix(matrix.starts, matrix.columns, values)
        else:
            shifted = Matrix.from_entries(
                height,
                np.concatenate([matrix.rows, np.repeat(np.arange(height), len(centred))]),
                np.concatenate([matrix.columns, np.tile(centred, height)]),
                np.concatenate([matrix.values, np.tile(-self.centres[centred], height)]),
                keep_zeros=True,  # to some learners an absent feature is missing, not 0
            )
        values = np.clip(shifted.values / self.spreads[shifted.columns], -1e30, 1e30)
        return Matrix(shifted.starts, shifted.columns, values)


@dataclass(frozen=True)
class FeatureSpace:
    names: Sequence[bytes]  # sorted, so the order of rows and of features does not matter
    scaling: Scaling | None
    ordered: bool = False  # the learner sees a row's features in the order that they were written
    words: WordWeights | None = None

    def scale(self, matrix: Matrix) -> Matrix:
        matrix = self.words.apply(matrix) if self.words else matrix
        return self.scaling.apply(matrix, self.ordered) if self.scaling else matrix

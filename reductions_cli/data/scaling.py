"""A model's features are numbered and scaled in the same way in training and in prediction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.outliers import inlier_ranges
from reductions_cli.data.privacy import FEWEST_ROWS, power_of_two, rounded_outward
from reductions_cli.data.word_weights import WordWeights

Blocks = Callable[[], Iterator[Matrix]]
_SAMPLED_ENTRIES = 1 << 19
_ROWS_FOR_OUTLIERS = 8  # that a feature must have, to tell an outlier
ROWS_FOR_USUAL = 2 * FEWEST_ROWS - 1  # among which a few unusual ones are a minority
_WELL_KNOWN = 30  # rows of a feature, below which its bounds are further out in proportion
_VECTOR_LENGTH = 8  # of a typical scaled vector: about that of a text's bags together
UNBOUNDED = 1e30  # which single precision still holds
_SLOPE = 1 / 32  # so that even 1e12 lies less than one width beyond the inliers


class _Extent(NamedTuple):
    height: int
    present: Ints  # the entries of each feature
    least: Floats
    most: Floats

    @classmethod
    def of(cls, blocks: Blocks, width: int) -> "_Extent":
        height = 0
        present = np.zeros(width, np.int64)
        least = np.full(width, np.inf)
        most = np.full(width, -np.inf)
        for block in blocks():
            height += len(block)
            np.add.at(present, block.columns, 1)
            np.minimum.at(least, block.columns, block.values)
            np.maximum.at(most, block.columns, block.values)
        return cls(height, present, least, most)


def constant_features(names: Sequence[bytes], blocks: Iterable[Matrix], ordered: bool) -> Bools:
    """Return the features with one value in every row.

    They teach nothing, and may have another value later. If rows are `ordered`, a word that all of
    them have may still tell by its place.
    """
    values = None
    width = len(names)
    for block in filter(len, blocks):
        if values is None:
            values = np.full(width, np.nan)
            values[block.columns[: block.starts[1]]] = block.values[: block.starts[1]]
            if ordered:
                for column in np.flatnonzero(values == 1).tolist():
                    is_word = b"=" not in names[column].partition(b"|")[2]
                    if is_word:
                        values[column] = np.nan
        same = block.columns[block.values == values[block.columns]]
        values[np.bincount(same, minlength=width) != len(block)] = np.nan
        if np.isnan(values).all():
            break
        entries = np.flatnonzero(block.values == values[block.columns])  # a row may repeat one
        places = np.unique(block.rows[entries] * width + block.columns[entries])
        values[np.bincount(places % width, minlength=width) != len(block)] = np.nan
    return np.zeros(width, bool) if values is None else ~np.isnan(values)


@dataclass(frozen=True)
class Winsorising:
    """Outliers are moved to just beyond a feature's inliers, in order. 0 stays 0."""

    lows: Floats
    highs: Floats
    widths: Floats

    @classmethod
    def fit(cls, blocks: Blocks, extent: _Extent) -> "Winsorising":
        """Find each feature's inliers, from evenly spaced rows and from its extremes."""
        height, present, least, most = extent
        width = len(extent.present)
        varies = (least < most) & (present >= min(_ROWS_FOR_OUTLIERS, height))
        varying = np.flatnonzero(varies)
        absent = np.flatnonzero(varies & (present < height))
        columns: list[Ints] = [varying, varying, absent]
        values = [least[varying], most[varying], np.zeros(len(absent))]
        step = 1 + int(present[varies].sum()) // _SAMPLED_ENTRIES
        first = 0
        for block in blocks():
            sample = block.take(np.arange(-first % step, len(block), step))
            columns.append(sample.columns[varies[sample.columns]])
            values.append(sample.values[varies[sample.columns]])
            first += len(block)
        lows, highs, widths = inlier_ranges(np.concatenate(columns), np.concatenate(values), width)
        # The ends are single rows' values, and the width is the difference of two.
        widths = power_of_two(np.where(np.isfinite(lows) | np.isfinite(highs), widths, 1))
        lows, highs = rounded_outward(np.array([lows, highs]), widths)
        return cls(lows, highs, widths)

    @cached_property
    def applies(self) -> Bools:
        """Return which features have outliers."""
        return np.isfinite(self.lows) | np.isfinite(self.highs)

    def apply(self, matrix: Matrix) -> Matrix:
        """Return the matrix with its outliers moved in."""
        if not self._applies_at_all:
            return matrix
        entries = self.applies[matrix.columns].nonzero()[0]
        if not len(entries):
            return matrix
        columns = matrix.columns[entries]
        values = matrix.values.copy()
        values[entries] = self._moved(columns, values[entries]) - self._moved_zeros[columns]
        return Matrix(matrix.starts, matrix.columns, values)

    @cached_property
    def _applies_at_all(self) -> bool:
        return bool(self.applies.any())

    @cached_property
    def _moved_zeros(self) -> Floats:
        return self._moved(np.arange(len(self.lows)), 0.0)

    @np.errstate(over="ignore")
    def _moved(self, columns: Ints, values: Floats | float) -> Floats:
        inside: Floats = np.minimum(np.maximum(values, self.lows[columns]), self.highs[columns])
        if (inside == values).all():
            return inside
        beyond = values - inside
        widths = self.widths[columns]
        steps = np.log1p(np.minimum(np.abs(beyond) / widths, 1e300))
        moved: Floats = inside + np.sign(beyond) * _SLOPE * widths * steps
        return moved


@dataclass(frozen=True)
class Scaling:
    """A value is winsorised, becomes (value - centre) / spread, and is kept within its bounds.

    Common features are standardised. Centring a rare one would fill the matrix, and its standard
    deviation would inflate it, so it is divided by its typical size. Indicators are left alone. The
    components of a vector share one spread, which keeps its geometry. The bounds lie one width
    beyond the training range, so a value far outside it has a bounded effect. Whatever rests on
    only a few rows is rounded, as a model stores it.
    """

    centres: Floats
    spreads: Floats
    winsorising: Winsorising
    bounds: Floats  # a row of the least scaled values, and one of the largest

    @classmethod
    def measure(
        cls,
        blocks: Blocks,
        width: int,
        centre: bool = True,
        vectors: Ints | None = None,
        coarse: bool = False,
    ) -> "Scaling":
        """Return the scaling of these rows.

        `vectors` has the number of each feature's vector, or -1. If `coarse`, every centre and
        spread is rounded, and not only those that rest on few rows.
        """
        extent = _Extent.of(blocks, width)
        winsorising = Winsorising.fit(blocks, extent)
        height = extent.height
        present = extent.present
        not_one = np.zeros(width)
        sums = np.zeros(width)
        deviations = np.zeros(width)
        for block in map(winsorising.apply, blocks()):
            np.add.at(not_one, block.columns, (block.values != 1).astype(np.float64))
            np.add.at(sums, block.columns, block.values)
        common = (2 * present >= height) & (not_one > 0)
        centres = np.where(common, sums / height, 0)
        for block in map(winsorising.apply, blocks()):  # one pass would lose large values' spread
            np.add.at(deviations, block.columns, (block.values - centres[block.columns]) ** 2)
        deviations += (height - present) * centres**2
        spreads = np.sqrt(deviations / np.where(common, height, np.maximum(present, 1)))
        rests_on_few: Bools | bool = coarse
        if not coarse and height >= ROWS_FOR_USUAL:
            rests_on_few = _unusual_rows(blocks, extent) < FEWEST_ROWS
        centres, spreads = np.where(rests_on_few, _rounded(centres, spreads), [centres, spreads])
        for vector in range(0 if vectors is None else vectors.max(initial=-1) + 1):
            places = np.flatnonzero(vectors == vector)
            spreads[places] = np.sqrt(
                deviations[places].sum() / height / min(len(places), _VECTOR_LENGTH**2)
            )
        constant = spreads <= 1e-14 * np.abs(centres)
        constant |= (extent.least == extent.most) & (present == height) & common
        spreads = np.where(constant, np.abs(centres) + (centres == 0), spreads)
        bounds = (_bounds(extent, winsorising) - centres * centre) / spreads
        return cls(centres * centre, spreads, winsorising, np.clip(bounds, -UNBOUNDED, UNBOUNDED))

    @cached_property
    def _is_filled(self) -> Bools:
        """Return which features turn 0 into another value, so that every row has them."""
        filled: Bools = (self.centres != 0) | (self.bounds[0] > 0) | (self.bounds[1] < 0)
        return filled

    @cached_property
    def filled(self) -> Ints:
        """Return the columns that every scaled row has."""
        return np.flatnonzero(self._is_filled).astype(np.int32)

    @np.errstate(over="ignore")  # the result is clipped
    def apply(self, matrix: Matrix, ordered: bool = False) -> Matrix:
        """Return the scaled matrix. If `ordered`, a row's entries stay as they were written."""
        matrix = self.winsorising.apply(matrix)
        filled = self.filled
        height = len(matrix)
        if not ordered and len(filled) == len(self.centres) > 0:  # dense, so it needs no sorting
            table = np.clip((matrix.dense(len(filled)) - self.centres) / self.spreads, *self.bounds)
            return Matrix(
                np.arange(height + 1) * len(filled), np.tile(filled, height), table.ravel()
            )
        if ordered or np.count_nonzero(self._is_filled[matrix.columns]) < height * len(filled):
            matrix = self._with_zeros(matrix, ordered)
        columns = matrix.columns
        values = (matrix.values - self.centres[columns]) / self.spreads[columns]
        np.maximum(values, self.bounds[0][columns], out=values)
        return Matrix(
            matrix.starts, columns, np.minimum(values, self.bounds[1][columns], out=values)
        )

    def _with_zeros(self, matrix: Matrix, ordered: bool) -> Matrix:
        """Put each filled feature in each row, as to some learners an absent one is missing."""
        given = np.zeros((len(matrix), len(self.filled)), bool)
        own_rows = matrix.rows
        entries = self._is_filled[matrix.columns].nonzero()[0]
        given[own_rows[entries], self.filled.searchsorted(matrix.columns[entries])] = True
        rows, absent = np.nonzero(~given)
        columns = np.concatenate([matrix.columns, self.filled[absent]])
        values = np.concatenate([matrix.values, np.zeros(len(rows))])
        if len(matrix) == 1 and not ordered:
            order = columns.argsort()
            return Matrix(np.array([0, len(order)]), columns[order], values[order])
        build = Matrix.in_order if ordered else partial(Matrix.from_entries, keep_zeros=True)
        return build(len(matrix), np.concatenate([own_rows, rows]), columns, values)


def _unusual_rows(blocks: Blocks, extent: _Extent) -> Ints:
    """Count the rows that differ from each feature's usual value. A small count is exact."""
    height = extent.height
    present = extent.present
    dense = np.flatnonzero(height - present < FEWEST_ROWS)
    if not len(dense):
        return present
    # If few rows differ, the others are most of the first rows, and so are their median.
    firsts = islice((row for block in blocks() for row in block.blocks(1)), ROWS_FOR_USUAL)
    usual = np.zeros(len(present))
    usual[dense] = np.median([row.dense(len(present))[0, dense] for row in firsts], axis=0)
    unusual = np.where(usual == 0, 0, height - present)
    for block in blocks():
        np.add.at(unusual, block.columns[block.values != usual[block.columns]], 1)
    return unusual


def _rounded(centres: Floats, spreads: Floats) -> Floats:
    """Return a row of centres and one of spreads that are too coarse to give a value away."""
    steps = power_of_two(spreads)
    is_constant = spreads <= 1e-14 * np.abs(centres)
    return np.where(is_constant, [centres, spreads], [np.round(centres / steps) * steps, steps])


def _bounds(extent: _Extent, winsorising: Winsorising) -> Floats:
    """Return the bounds of the winsorised values. A feature that no row had has none."""
    height, present, least, most = extent
    ends = np.tile([[-np.inf], [np.inf]], len(present))
    seen = np.flatnonzero(present)
    low, high = (
        winsorising.apply(Matrix(np.array([0, len(seen)]), seen, end[seen])).values
        for end in (least, most)
    )
    is_sparse = present[seen] != height  # or else repeated, in rows that keep their order
    low = np.where(is_sparse, np.minimum(low, 0), low)
    high = np.where(is_sparse, np.maximum(high, 0), high)
    margin = (high - low) * np.maximum(1, _WELL_KNOWN / present[seen])
    exact = np.array([low - margin, high + margin])
    steps = power_of_two(margin / 4)
    ends[:, seen] = np.where(margin > 0, rounded_outward(exact, steps), exact)
    return ends


@dataclass(frozen=True)
class FeatureSpace:
    """This holds the features that a model knows, and how their values reach the learner."""

    names: Sequence[bytes]  # sorted, so the order of rows and of features does not matter
    scaling: Scaling | None
    ordered: bool = False  # the learner sees a row's features in the order that they were written
    words: WordWeights | None = None
    raw_columns: Sequence[str] | None = None  # if the learner takes raw features. Lines have none

    @property
    def has_features(self) -> bool:
        """Return whether the learner has anything to learn from."""
        return bool(self.names) or self.raw_columns is not None

    def scale(self, matrix: Matrix) -> Matrix:
        """Return the matrix as the learner gets it, with its words weighted and the rest scaled."""
        matrix = self.words.apply(matrix) if self.words else matrix
        return self.scaling.apply(matrix, self.ordered) if self.scaling else matrix

"""The features that a model knows: numbered and scaled the same in training and prediction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.matrix import Matrix


@dataclass(frozen=True)
class Scaling:
    """A value becomes (value - centre) / spread.

    Common features are standardised. Centring a rare one would fill the matrix, and its standard
    deviation would inflate it, so it is divided by its typical size. Indicators are left alone.
    """

    centres: Floats
    spreads: Floats

    @classmethod
    def measure(cls, blocks: Callable[[], Iterator[Matrix]], width: int) -> "Scaling":
        height = 0
        present, not_one, sums, deviations = np.zeros((4, width))
        for block in blocks():
            height += len(block)
            np.add.at(present, block.columns, 1.0)
            np.add.at(not_one, block.columns, (block.values != 1).astype(np.float64))
            np.add.at(sums, block.columns, block.values)
        common = (2 * present >= height) & (not_one > 0)
        centres = np.where(common, sums / height, 0)
        for block in blocks():  # a second pass, as one would lose the spread of large values
            np.add.at(deviations, block.columns, (block.values - centres[block.columns]) ** 2)
        deviations += (height - present) * centres**2
        spreads = np.sqrt(deviations / np.where(common, height, present))
        constant = spreads <= 1e-12 * np.abs(centres)
        return cls(centres, np.where(constant, np.abs(centres) + (centres == 0), spreads))

    @np.errstate(over="ignore")  # the result is clipped
    def apply(self, matrix: Matrix) -> Matrix:
        centred = np.flatnonzero(self.centres)
        height = len(matrix)
        if len(centred) == len(self.centres) > 0:  # the result is dense, so it needs no sorting
            table = np.clip((matrix.dense(len(centred)) - self.centres) / self.spreads, -1e30, 1e30)
            columns = np.tile(centred.astype(np.int32), height)
            return Matrix(np.arange(height + 1) * len(centred), columns, table.ravel())
        if np.count_nonzero(self.centres[matrix.columns]) == height * len(centred):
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

    def scale(self, matrix: Matrix) -> Matrix:
        return self.scaling.apply(matrix) if self.scaling else matrix

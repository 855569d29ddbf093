"""How often the commonest features occur, and with what values. Reasons start from such rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.randomness import uniform

QUANTILES = 8
_SAMPLED_ROWS = 1_000
_MOST_FEATURES = 500
_LEAST_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class CommonFeatures:
    """Each array has an entry for each feature, the commonest first."""

    columns: Ints
    shares: Array  # of the rows that have it
    quantiles: Array  # of its values in those rows, at the middles of equal shares

    @classmethod
    def measure(
        cls, blocks: Iterable[Matrix], height: int, words: Bools | None
    ) -> "CommonFeatures | None":
        """Return those of a sample of the `height` rows, or None if no feature is common."""
        parts = []
        first = 0
        for block in blocks:
            draws = uniform(np.arange(first, first + len(block)))
            part = block.take(np.flatnonzero(draws * height < _SAMPLED_ROWS))
            parts.append(part if words is None else part.only(~words[part.columns]))
            first += len(block)
        sample = Matrix.join(parts)
        counts = np.bincount(sample.columns)
        columns = np.argsort(-counts, kind="stable")[:_MOST_FEATURES]
        columns = columns[counts[columns] >= max(FEWEST_ROWS, _LEAST_SHARE * len(sample))]
        if not len(columns):
            return None
        by_column = sample.values[np.argsort(sample.columns, kind="stable")]
        ends = counts.cumsum()
        quantiles = [_quantiles(by_column[ends[at] - counts[at] : ends[at]]) for at in columns]
        largest = np.finfo(np.float32).max
        return cls(
            columns,
            (counts[columns] / len(sample)).astype(np.float32),
            np.clip(quantiles, -largest, largest).astype(np.float32),
        )


def _quantiles(values: Floats) -> Floats:
    """Return the quantiles. One that few rows have is rounded, so that it is no row's value."""
    values = np.sort(values)
    middles = values[(2 * np.arange(QUANTILES) + 1) * len(values) // (2 * QUANTILES)]
    rows_with = values.searchsorted(middles, "right") - values.searchsorted(middles)
    step = 2.0 ** math.ceil(math.log2(max(middles[-1] - middles[0], 1e-30) / 32))
    return np.where(rows_with >= FEWEST_ROWS, middles, np.round(middles / step) * step)

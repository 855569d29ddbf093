"""This module finds the range of the ordinary values, so that outliers cannot set the scale."""

import numpy as np

from reductions_cli.arrays import Floats, Ints

_FENCE = 10  # widths of the densest half; for a normal distribution that is 14 standard deviations


def inlier_range(values: Floats) -> tuple[float, float]:
    """Return the least and the largest inlier of one column, as `inlier_ranges` finds them."""
    lows, highs, _ = inlier_ranges(np.zeros(len(values), np.int64), values, 1)
    return float(lows[0]), float(highs[0])


def inlier_ranges(columns: Ints, values: Floats, width: int) -> tuple[Floats, Floats, Floats]:
    """Return each column's least and largest inlier, and the width of its densest half.

    Only distinct values count, so a sentinel is an outlier however often it occurs. On a side
    with no outlier, the range is infinite.
    """
    order = np.lexsort([values, columns])
    columns = columns[order]
    values = values[order]
    is_new = (np.diff(columns, prepend=-1) != 0) | (np.diff(values, prepend=0) != 0)
    columns = columns[is_new]
    values = values[is_new]
    sizes = np.bincount(columns, minlength=width)

    # The densest half is the shortest run that holds half of the values.
    ends = np.arange(len(values)) + np.maximum((sizes[columns] - 1) // 2, 1)
    starts = np.flatnonzero((ends < sizes.cumsum()[columns]) & (sizes[columns] >= 3))
    lengths = values[ends[starts]] - values[starts]
    longest_first = np.argsort(-lengths, kind="stable")
    bottoms = np.zeros(width)
    scales = np.full(width, np.inf)
    bottoms[columns[starts[longest_first]]] = values[starts[longest_first]]
    scales[columns[starts[longest_first]]] = lengths[longest_first]

    # A few values may lie close together by chance, so their fence is further out.
    fences = scales * np.maximum(_FENCE, 1000 / np.maximum(sizes - 2, 1) ** 2)
    offsets = values - bottoms[columns]
    inside = (-fences[columns] <= offsets) & (offsets <= (scales + fences)[columns])
    lows = np.full(width, np.inf)
    highs = np.full(width, -np.inf)
    np.minimum.at(lows, columns[inside], values[inside])
    np.maximum.at(highs, columns[inside], values[inside])
    has_low = np.bincount(columns[~inside & (offsets < 0)], minlength=width) > 0
    has_high = np.bincount(columns[~inside & (offsets > 0)], minlength=width) > 0
    return np.where(has_low, lows, -np.inf), np.where(has_high, highs, np.inf), scales

"""This module reads quantiles from S(t) = P(target > t), known by its mean on each cell."""

import numpy as np

from reductions_cli.arrays import Floats

_TINY = 1e-12


def quantiles_of_steps(means: Floats, edges: Floats, quantiles: Floats) -> Floats:
    """Return the quantiles where every target is on an edge, so the curve is flat in a cell."""
    targets: Floats = edges[(means[:, :, None] > 1 - quantiles).sum(axis=1)]
    return targets


def quantiles_of_curve(means: Floats, edges: Floats, quantiles: Floats) -> Floats:
    """Return a column for each quantile. All come from one falling curve, so they cannot cross.

    In a cell, the curve is the widest straight fall between its edges' values that keeps its mean.
    """
    widths = np.diff(edges)
    means = -np.sort(-means, axis=1)
    at_edges = _at_edges(means, widths / (widths.sum() or 1))
    rows = np.arange(len(means))[:, None]
    levels = 1 - quantiles
    cells = (at_edges[:, 1:, None] > levels).sum(axis=1)
    top = at_edges[rows, cells]
    bottom = at_edges[rows, cells + 1]
    fall = np.maximum(top - bottom, _TINY)
    centre = np.clip((means[rows, cells] - bottom) / fall, 0, 1)
    along = np.clip((top - levels) / fall, 0, 1)
    inside = centre + (2 * along - 1) * np.minimum(centre, 1 - centre)
    targets: Floats = np.minimum(edges[cells] + widths[cells] * inside, edges[cells + 1])
    return targets


def _at_edges(means: Floats, widths: Floats) -> Floats:
    """Return the curve's value at each edge.

    Between two cells it leans to the one beyond which the curve is flatter, as in Akima (1970). So
    a target that is nearly certain is not spread over the cells beside its own.
    """
    ends = (0, 0), (1, 1)
    padded = np.pad(means, ends, constant_values=((0, 0), (1, 0)))
    distances = np.convolve(widths, [0.5, 0.5]) + _TINY
    steepness = np.sqrt(-np.diff(padded, axis=1) / distances + _TINY)
    left = (widths[1:] + _TINY) * steepness[:, 2:]
    right = (widths[:-1] + _TINY) * steepness[:, :-2]
    inner = means[:, 1:] + (means[:, :-1] - means[:, 1:]) * left / (left + right)
    return np.pad(inner, ends, constant_values=((0, 0), (1, 0)))

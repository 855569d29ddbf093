"""Shuffling examples so that any run of them holds each class in proportion."""

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints


def stratified_order(strata: Array, draws: Floats) -> Ints:
    """A shuffle by `draws`, any run of which holds each stratum in proportion."""
    order = np.lexsort([draws, strata])
    _, firsts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    # Each stratum starts at its own offset, or all the rare ones would fall in one fold.
    offsets = np.repeat(draws[order[firsts]] * 1e6 % 1 - firsts, sizes)
    turns = (np.arange(len(order)) + offsets) / np.repeat(sizes, sizes)
    return order[np.argsort(turns, kind="stable")]

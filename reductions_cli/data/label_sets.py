"""A multilabel target is a set of labels, held sparsely as a tuple of class indexes."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from reductions_cli.arrays import Array, Ints


def label_sets(sets: Iterable[tuple[int, ...]]) -> Array:
    """Return the sets in the form in which `Labels` holds them as targets."""
    return np.fromiter(sets, object)


def flattened(sets: Array | Sequence[tuple[int, ...]]) -> tuple[Ints, Ints]:
    """Return the example and the class of every label that the model knows."""
    rows = np.repeat(np.arange(len(sets)), np.fromiter(map(len, sets), np.int64, len(sets)))
    classes = np.fromiter(chain.from_iterable(sets), np.int64, len(rows))
    return rows[classes >= 0], classes[classes >= 0]

"""Sets of labels, one for each example, held sparsely as tuples of class indexes."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from reductions_cli.arrays import Array, Ints


def label_sets(sets: Iterable[tuple[int, ...]]) -> Array:
    """The form in which `Labels` holds them as targets."""
    return np.fromiter(sets, object)


def flattened(sets: Array | Sequence[tuple[int, ...]]) -> tuple[Ints, Ints]:
    """The example and the class of every label that the model knows."""
    rows = np.repeat(np.arange(len(sets)), np.fromiter(map(len, sets), np.int64, len(sets)))
    classes = np.fromiter(chain.from_iterable(sets), np.int64, len(rows))
    return rows[classes >= 0], classes[classes >= 0]

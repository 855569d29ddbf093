"""Short names for numpy's array types, and arrays of text."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def objects(items: Sequence[bytes]) -> Array:
    """Pieces of text that numpy can select and repeat without copying them."""
    return np.fromiter(items, object, len(items))

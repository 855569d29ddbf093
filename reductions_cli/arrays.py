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


class Growing:
    """An array that grows in place. Joining parts would need twice the room, and not return it."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._objects: list[Any] = []
        self._like: Array = np.zeros(0)

    def add(self, part: Array) -> None:
        """Every part has the same type and width."""
        if part.dtype == object:
            self._objects += part.tolist()
        else:
            self._bytes += part.tobytes()
        self._like = np.empty((0, *part.shape[1:]), part.dtype)

    def whole(self) -> Array:
        if self._like.dtype == object:
            return np.fromiter(self._objects, object)
        return np.frombuffer(self._bytes, self._like.dtype).reshape(-1, *self._like.shape[1:])

"""This module has short names for numpy's array types, and a few operations that numpy lacks."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Result = TypeVar("Result")


def objects(items: Sequence[bytes]) -> Array:
    """Return pieces of text as an array, which can select and repeat them without copying."""
    return np.fromiter(items, object, len(items))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Return the indexes in each of many ranges, one range after another."""
    shifts: Ints = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    return np.arange(len(shifts)) + shifts


def last_result(function: Callable[[Array], Result]) -> Callable[[Array], Result]:
    """Memoise a function for its latest array, which each branch of a stage gives it in turn."""
    seen: list[tuple[Array, Result]] = []

    def memoised(array: Array) -> Result:
        latest = seen.copy()  # another thread may replace it
        if not latest or latest[0][0] is not array:
            latest = [(array, function(array))]
            seen[:] = latest
        return latest[0][1]

    return memoised


class Growing:
    """This is an array that grows in place.

    Joining parts would need twice the room, and not return it.
    """

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._objects: list[Any] = []
        self._like: Array = np.zeros(0)

    def add(self, part: Array) -> None:
        """Add a part, which has the same type and width as the others."""
        if part.dtype == object:
            self._objects += part.tolist()
        else:
            self._bytes += part.tobytes()
        self._like = np.empty((0, *part.shape[1:]), part.dtype)

    def whole(self) -> Array:
        """Return all the parts as one array."""
        if self._like.dtype == object:
            return np.fromiter(self._objects, object)
        return np.frombuffer(self._bytes, self._like.dtype).reshape(-1, *self._like.shape[1:])

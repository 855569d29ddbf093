"""These random numbers depend on their keys alone, never on order, batch size or -j."""

import numpy as np

from reductions_cli.arrays import Array, Floats

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scramble(*keys: int | Array) -> Array:
    """Return 64 well-mixed bits for each combination of keys, which broadcast (SplitMix64)."""
    state: Array = np.zeros(1, np.uint64)
    for key in keys:
        bits = np.uint64(key % 2**64) if isinstance(key, int) else key.astype(np.uint64)
        state = state ^ bits
        del bits  # the rest is in place, as there may be a key for every example of a large file
        state += _GOLDEN
        state ^= state >> np.uint64(30)
        state *= np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(27)
        state *= np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def mix(key: int) -> int:
    """Return `scramble` of one key below 2**64, without the cost of an array."""
    state = (key + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
    state = ((state ^ state >> 30) * 0xBF58476D1CE4E5B9) & 0xFFFFFFFFFFFFFFFF
    state = ((state ^ state >> 27) * 0x94D049BB133111EB) & 0xFFFFFFFFFFFFFFFF
    return state ^ state >> 31


def uniform(*keys: int | Array) -> Floats:
    """Return a number in [0, 1) for each combination of keys."""
    numbers: Floats = (scramble(*keys) >> np.uint64(11)) * 2.0**-53
    return numbers

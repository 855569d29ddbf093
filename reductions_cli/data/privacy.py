"""This module makes stand-ins for the values that too few rows have for a model to store them.

A name gets a hash, and a number gets a round one near it. formats/model.md specifies both.
"""

import math
from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.feature_kinds import WORDS

FEWEST_ROWS = 5  # that must have a value for a model to store it
HASH_MARK = b"#"  # which is escaped in a table's values
# Consonants stand for the hexadecimal digits, so that no hash looks like a word or a number.
_LETTERS = bytes.maketrans(b"0123456789abcdef", b"bcdfghjklmnpqrst")
_HASH_LENGTH = 16
_FINEST_STEP = 1 / 100  # of the distance between the first and last decile


def hashed(text: bytes) -> bytes:
    """Return the mark and 64 bits of the text's SHA-256."""
    import hashlib  # which would slow the start of every filter

    digits = hashlib.sha256(text).hexdigest()[:_HASH_LENGTH]
    return HASH_MARK + digits.encode().translate(_LETTERS)


def concealed(name: bytes) -> bytes:
    """Return a feature's name with a hash in place of its category, item or word, if it has one."""
    namespace, _, feature = name.partition(b"|")
    if namespace.endswith(WORDS):
        return namespace + b"|" + hashed(name)
    column, equals, value = feature.partition(b"=")
    if not equals or value == b"missing":
        return name
    return b"%s|%s=%s" % (namespace, column, hashed(name))


def is_concealed(name: bytes) -> bool:
    """Return whether a feature's name ends in a hash."""
    return name[-_HASH_LENGTH - 1 : -_HASH_LENGTH] == HASH_MARK


class RoundNumbers:
    """This gives numbers to store in place of a column's own.

    Zero, and a value that enough rows have, stay as they are.
    """

    def __init__(self, values: Floats, unit: float = 1) -> None:
        """Take a column with no missing values.

        If they are whole multiples of `unit`, so are their stand-ins.
        """
        self._values = np.sort(values)
        self._unit = unit if not (values % unit).any() else 1
        tenth = len(values) // 10
        self._finest = _FINEST_STEP * (self._values[-1 - tenth] - self._values[tenth])
        if not (values % self._unit).any():  # or the next whole number would give it away
            self._finest = max(self._finest, 2 * self._unit)
        self._are_flags = bool(np.isin(values, (0, 1)).all())

    def near(self, value: float) -> float:
        """Return a stand-in that is close to the value."""
        if not (step := self._step(value)):
            return float(value)
        return self._first_safe(round(value / step), (0, 1, -1, 2, -2), step)

    def below(self, value: float) -> float:
        """Return a stand-in that is no larger than the value."""
        if not (step := self._step(value)):
            return float(value)
        return self._first_safe(math.ceil(round(value / step, 6)), (-1, -2, -3, -4), step)

    def above(self, value: float) -> float:
        """Return a stand-in that is no smaller than the value."""
        if not (step := self._step(value)):
            return float(value)
        return self._first_safe(math.floor(round(value / step, 6)), (1, 2, 3, 4), step)

    def _first_safe(self, start: int, moves: Sequence[int], step: float) -> float:
        """Return the first of some multiples of a step that is not itself a rare value.

        If all of them are, the column is so dense that the first tells nothing.
        """
        numbers = [_multiple(start + move, step) for move in moves]
        safe = (
            each for each in numbers if each == 0 or not 0 < self._rows_with(each) < FEWEST_ROWS
        )
        return next(safe, numbers[0])

    def _rows_with(self, value: float) -> int:
        return int(self._values.searchsorted(value, "right") - self._values.searchsorted(value))

    def _step(self, value: float) -> float:
        """Return a step that is wide enough to span a few of the value's neighbours, or else 0."""
        rows = self._rows_with(value)
        if rows >= FEWEST_ROWS or value == 0 or self._are_flags:
            return 0
        first = int(self._values.searchsorted(value))
        neighbours = self._values[max(0, first - FEWEST_ROWS) : first + rows + FEWEST_ROWS]
        around = np.append(neighbours, value)
        # With no neighbour, the value's own size sets the step.
        span = float(np.ptp(around)) or abs(value)
        least = max(span / 4, self._finest, 1e-12 * abs(value), 1e-300)
        return self._unit * _round_step(least / self._unit)


def _round_step(least: float) -> float:
    """Return the first of 1, 2 and 5 times a power of ten that is no smaller."""
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 2, 5) if factor * power >= least), 10 * power)


def _multiple(times: int, step: float) -> float:
    """Return the product without its rounding error, so that it prints as a round number."""
    return float(f"{times * step:.15g}")


def power_of_two(sizes: Floats) -> Floats:
    """Return the largest power of two that is no larger than each positive size."""
    powers: Floats = np.ldexp(0.5, np.frexp(sizes)[1])
    return powers


def rounded_outward(ends: Floats, steps: Floats) -> Floats:
    """Return a row of low ends and one of high ends, each moved out to the next of its steps."""
    low, high = ends / steps
    rounded: Floats = np.array([np.ceil(low) - 1, np.floor(high) + 1]) * steps
    return rounded

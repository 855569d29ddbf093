"""Vectorised reading of ISO dates and timestamps, with the values that dates.py gives."""

import re

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.spans import Spans
from reductions_cli.text.word_cache import distinct

# A cell with each of its digits as 0. A column has few such shapes.
_SHAPE = re.compile(
    rb"0000-00-00(?:[T ](?P<clock>00:00)(?::(?P<seconds>00)(?:\.(?P<fraction>0{1,9}))?)?"
    rb"(?:Z|[-+]00(?::?00)?)?)?"
)
_SHORTEST, _LONGEST = 10, 35
_MOST_SHAPES = 50


def iso_times(cells: Spans) -> Floats:
    """Seconds since 1970 on each cell's own clock, or NaN where it is not written that way."""
    times = np.full(len(cells), np.nan)
    rows = np.flatnonzero((cells.lengths >= _SHORTEST) & (cells.lengths <= _LONGEST))
    if not len(rows := rows[cells.data[cells.starts[rows] + 4] == ord("-")]):
        return times
    text = np.column_stack(cells.take(rows).in_eights(_LONGEST)).view(np.uint8)
    digits = text - np.uint8(ord("0"))
    shapes = text - digits * (digits <= 9)
    firsts, kinds = distinct(list(shapes.view(np.uint64).T))
    for kind, first in enumerate(firsts[:_MOST_SHAPES].tolist()):
        if shape := _SHAPE.fullmatch(shapes[first].tobytes().rstrip(b"\0")):
            chosen = np.flatnonzero(kinds == kind)
            times[rows[chosen]] = _times(digits[chosen], shape)
    return times


def _times(digits: Array, shape: re.Match[bytes]) -> Floats:
    def number(start: int, end: int) -> Ints:
        total = np.zeros(len(digits), np.int64)
        for place in range(start, end):
            total = total * 10 + digits[:, place]
        return total

    year, month, day = number(0, 4), number(5, 7), number(8, 10)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = ((months + n).astype("datetime64[D]").astype(np.int64) for n in (0, 1))
    valid = (year > 99) & (month >= 1) & (month <= 12) & (day >= 1) & (first + day <= following)
    times: Array = (first + day - 1) * 86_400
    if shape["clock"]:
        hour, minute = number(11, 13), number(14, 16)
        valid &= (hour < 25) & (minute < 60)
        times += hour * 3600 + minute * 60
    if shape["seconds"]:
        unit = 10 ** len(shape["fraction"] or b"")
        times = times + (number(17, 19) * unit + number(*shape.span("fraction"))) / unit
    return np.where(valid, times, np.nan)

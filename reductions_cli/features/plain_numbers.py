"""This module finds the cells that are plain decimal numbers, such as 0, -12 and 3.50."""

from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.spans import Spans

MOST_DIGITS = 16
MOST_DECIMALS = 20
_ZERO = np.uint8(ord("0"))
_MINUS = ord("-")


class PlainNumbers(NamedTuple):
    """The arrays have an item for each cell, and mean something only where it is `plain`."""

    plain: Bools
    negative: Bools
    points: Ints  # the offset of the decimal mark, or else of the cell's end


def find_plain_numbers(cells: Spans, mark: str) -> PlainNumbers:
    """Find the plain numbers among cells that lie one after another and fill their text."""
    starts = cells.starts
    ends = cells.ends
    points = cells.ends
    data = np.frombuffer(cells.text + b"00", np.uint8)
    filled = cells.lengths > 0
    negative = (data.take(starts) == _MINUS) & filled
    firsts = starts + negative
    leading = data.take(firsts) - _ZERO
    plain = (leading <= 9) & (firsts < ends)
    if not plain.any():
        return PlainNumbers(plain, negative, points)
    is_stray = data - _ZERO > 9
    is_point = data == ord(mark)
    marks = np.flatnonzero(is_point)
    if np.count_nonzero(is_stray) > len(marks) + np.count_nonzero(negative):
        is_stray[marks] = is_stray[starts[negative]] = False
        plain[ends.searchsorted(np.flatnonzero(is_stray), "right")] = False
    if len(marks):
        points = ends.copy()
        rows = np.flatnonzero(plain)
        if len(rows) != len(marks) or ((marks < starts[rows]) | (marks >= ends[rows])).any():
            rows = ends.searchsorted(marks, "right")  # slower than one mark in each cell
            plain[rows[1:][rows[1:] == rows[:-1]]] = False
        points[rows] = marks
        tails = ends - points
        plain &= (tails != 1) & (tails <= MOST_DECIMALS + 1)
    digits = points - firsts
    plain &= (digits <= MOST_DIGITS) & ((leading > 0) | (digits == 1))
    return PlainNumbers(plain, negative, points)


def without_last_zeros(cells: Spans, numbers: PlainNumbers) -> Spans:
    """Return 2.50 as 2.5, and 2.0 as 2. A cell that is not plain becomes empty."""
    ends = np.where(numbers.plain, cells.ends, cells.starts)
    points = numbers.points
    data = cells.data
    rows = np.flatnonzero(points < ends)
    while len(rows := rows[data.take(ends[rows] - 1) == _ZERO]):
        ends[rows] -= 1
    ends -= numbers.plain & (ends == points + 1)
    return Spans(cells.text, cells.starts, ends)

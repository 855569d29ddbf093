"""This module decides what one cell means, by its column's type and what training saw.

A cell may have several readings: 1.234 is two numbers, 25/03/55 is in any century, and 2134 may be
a code that lost its zero. The usual reading stands, unless only another fits what training saw.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from reductions_cli import log
from reductions_cli.data.classes import polarity
from reductions_cli.errors import BadLine, show
from reductions_cli.features.cells import (
    ANY_CASE,
    Blanks,
    folded,
    listed,
    number_in,
    read_duration,
    read_number,
    tidy,
)
from reductions_cli.features.dates import ORDERS, YEAR, possible_orders, read_time, read_zone
from reductions_cli.features.escapes import escape
from reductions_cli.features.rare_codes import code_hash, in_pattern
from reductions_cli.features.schema import Schema
from reductions_cli.features.typed_cells import zone_text

Bounds = tuple[float, float]
_WHOLE = re.compile(r"(-?[0-9]+)[.,]0")  # as pandas writes codes if some are missing
_CODE = re.compile(r"\+?0*([0-9]+)(?:\.([0-9]*?)0*)?")
_SERIAL_DATE = re.compile(r"[2-6][0-9]{4}(?:[.,][0-9]+)?")
_LEEWAY = 3  # widths of the training range, within which a number may well have grown
_SUMMER_TIME = 60  # minutes
OTHER_MARK = {".": ",", ",": "."}


def code_key(value: str) -> str | None:
    """Return what a spreadsheet leaves of a code or a flag, or None for any other category."""
    if code := _CODE.fullmatch(value):
        return f"{code[1]}.{code[2]}" if code[2] else code[1]
    is_yes = polarity(value)
    return None if is_yes is None else str(int(is_yes))


def most_plausible(readings: Iterable[float | None], bounds: Bounds) -> float | None:
    """Return the first reading that lies within the bounds, or else the first that there is."""
    first = None
    for reading in readings:
        if reading is not None and bounds[0] <= reading <= bounds[1]:
            return reading
        first = reading if first is None else first
    return first


@dataclass(frozen=True)
class CellReader:
    """This reads cells by a schema and one file's notation. A bad cell raises BadLine."""

    schema: Schema
    blanks: Blanks
    stored_schema: bool  # so the rows may be new cases, and are read by what training saw
    marks: dict[str, str] = field(default_factory=lambda: defaultdict(lambda: "."))  # decimal
    sure_marks: set[str] = field(default_factory=set)  # the columns whose mark is no guess
    date_orders: dict[str, str] = field(default_factory=dict)
    noted_by_row: list[str] = field(default_factory=list)  # columns whose notation a row may show

    @classmethod
    def without_file(cls, schema: Schema) -> "CellReader":
        """Return a reader for rows that come one by one, and so show only their own notation."""
        marks = defaultdict[str, str](lambda: schema.notation.decimal or ".")
        by_row = []
        if schema.notation.reads_by_row:
            by_row = [*schema.named("number", "date"), *schema.columns.known_beforehand]
        return cls(
            schema,
            Blanks(schema.notation.missing),
            True,
            marks,
            set(),
            dict(schema.notation.date_orders),
            by_row,
        )

    def bounds(self, column: str) -> Bounds:
        """Return the range of values that fit training. That of dates spans at least a century."""
        if not (self.stored_schema and (seen := self.schema.profile.ranges.get(column))):
            return -math.inf, math.inf
        width = seen[-1] - seen[0]
        is_date = self.schema.columns.types[column] == "date"
        leeway = max(0, 100 * YEAR - width) / 2 if is_date else _LEEWAY * width
        return seen[0] - leeway, seen[-1] + leeway

    def value_reader(self, column: str) -> Callable[[str], float | None]:
        """Return a function from a cell to its number or seconds, or to None if it is missing."""
        kind = self.schema.columns.types[column]
        if kind == "date":
            return self._date_reader(column)
        return self._duration_reader(column) if kind == "duration" else self.number_reader(column)

    def number_reader(self, column: str) -> Callable[[str], float | None]:
        """Return a function from a cell to its number, or to None for a missing value."""
        mark = self.marks[column]
        remedy = self._remedy("--text COLUMN if it is all text")
        is_guess = self.stored_schema and column not in self.sure_marks
        bounds = self.bounds(column)
        seen = self.schema.profile.ranges.get(column, [])
        is_flag = bool(seen) and set(seen) <= {0, 1}

        def read(cell: str) -> float | None:
            usual = mark
            if is_guess and ("," in cell or "." in cell):
                usual = self.fitting_mark(column, cell, mark, bounds)
            elif is_flag and cell.strip().isalpha() and not self.blanks.among_numbers(cell):
                cell = code_key(cell.strip()) or cell
            return number_in(cell, column, usual, self.blanks, remedy)

        return read

    def fitting_mark(self, column: str, cell: str, usual: str, bounds: Bounds) -> str:
        """Return the usual decimal mark, unless only the other gives a number like training's."""
        number = read_number(cell, usual)
        if number is not None and bounds[0] <= number <= bounds[1]:
            return usual
        other = OTHER_MARK[usual]
        if number is not None and other in cell and column in self.schema.profile.whole_numbers:
            return usual  # so 1,234 is an outlier among counts, and no fraction
        return (
            usual if most_plausible([number, read_number(cell, other)], bounds) == number else other
        )

    def _duration_reader(self, column: str) -> Callable[[str], float | None]:
        read_seconds = self.number_reader(column)

        def read(cell: str) -> float | None:
            if self.blanks.among_numbers(cell):
                return None
            if (seconds := read_duration(cell)) is not None:
                return seconds
            if read_number(cell, self.marks[column]) is None:
                raise BadLine(
                    f"column {show(column)} holds {show(cell)}, which is not a duration like 2:01. "
                    f"Correct the cell{self._remedy('--category COLUMN if these are not times')}."
                )
            return read_seconds(cell)

        return read

    def _date_reader(self, column: str) -> Callable[[str], float | None]:
        known_order = self.date_orders.get(column)
        bounds = self.bounds(column)
        has_zone = column in self.schema.profile.zones

        def read(cell: str) -> float | None:
            if self.blanks.among_numbers(cell):
                return None
            orders = {known_order} if known_order else possible_orders(cell) or {ORDERS[0]}
            readings = (read_time(cell, min(orders), centuries) for centuries in (0, -1, 1))
            if len(orders) > 1:
                problem = (
                    "whose day or month may be first. Give --date-order dmy or --date-order mdy"
                )
            elif _SERIAL_DATE.fullmatch(cell):
                problem = (
                    "which looks like a spreadsheet's count of days. Format the column as dates"
                )
            elif (seconds := most_plausible(readings, bounds)) is None:
                problem = "which is not a date like the others. Correct the cell"
                problem += self._remedy("--category COLUMN if these are not dates")
            else:
                zone = read_zone(cell) if has_zone else None
                return seconds if zone is None else seconds + self.clock_change(column, zone)
            raise BadLine(f"column {show(column)} holds {show(cell)}, {problem}.")

        return read

    def clock_change(self, column: str, zone: int) -> int:
        """Return the seconds that put a time of this zone on the training data's clock."""
        seen = self.schema.profile.zones.get(column)
        if not (seen and self.stored_schema) or zone in seen:
            return 0
        is_summer = 0 not in (zone, seen[0]) and abs(zone - seen[0]) <= _SUMMER_TIME
        done = "keep their own clock, as in summer time" if is_summer else "are moved to that zone"
        log.warn(
            f"column {show(column)} has times at {zone_text(zone)}, and in training they were at "
            f"{zone_text(seen[0])}. They {done}.",
            kind=log.Kind.DRIFT,
            column=column,
            topic=f"zone of {column}",
        )
        return 0 if is_summer else 60 * (seen[0] - zone)

    def category(self, column: str, cell: str) -> str | None:
        """Return a cell's class key or its category, or None if it is a missing value."""
        if self.blanks.among_text(cell):
            return None
        if (kind := self.schema.columns.types[column]) == "label":
            return self.schema.label_key(cell)
        text = tidy(cell)
        if kind != "text":
            whole = _WHOLE.fullmatch(text)
            text = whole[1] if whole else " ".join(text.split())
            text = text if self.schema.notation.keep_case else folded(text) or text
        text = text.lower() if text.lower() in ANY_CASE else escape(text)
        has_codes = column in self.schema.profile.codes or column in self.schema.profile.rare_codes
        return self._as_in_training(column, text) if self.stored_schema and has_codes else text

    def _as_in_training(self, column: str, text: str) -> str:
        """Return a code or a flag as training spelled it, and any other category as it is."""
        if (key := code_key(text)) is None:
            return text
        if code := self._codes.get(column, {}).get(key):
            return code
        pattern = self.schema.profile.rare_codes.get(column, {}).get(code_hash(column, key))
        return in_pattern(key, pattern) if pattern else text

    def items(self, column: str, cell: str) -> list[str]:
        """Return the different categories in a cell that lists several."""
        parts = listed(cell.replace(";", ",").replace("|", ","))
        return list(dict.fromkeys(filter(None, (self.category(column, part) for part in parts))))

    def vector(self, column: str, cell: str) -> list[float] | None:
        """Return the numbers of a vector that came as text."""
        if self.blanks.among_numbers(cell) or not (parts := " ".join(listed(cell)).split()):
            return None
        self.check_length(column, len(parts))
        numbers = [number_in(part, column, ".", self.blanks) for part in parts]
        if None in numbers:
            raise missing_in_vector(column)
        return [number or 0.0 for number in numbers]

    def check_length(self, column: str, length: int) -> None:
        """Raise BadLine unless a vector has the length that its column had in training."""
        if length != (usual := self.schema.columns.vector_lengths[column]):
            raise BadLine(
                f"column {show(column)} holds a vector of length {length:,}, and the others have "
                f"{usual:,}. Make them all with one encoder."
            )

    @cached_property
    def _codes(self) -> dict[str, dict[str | None, str]]:
        return {
            column: {key: value for value in values if (key := code_key(value))}
            for column, values in self.schema.profile.codes.items()
        }

    def _remedy(self, retyping: str) -> str:
        """Return the remedy for a feature's bad cell. A stored schema has fixed its type."""
        missing = ", or give --missing WORD if it means a missing value"
        return missing if self.stored_schema else f"{missing}, or {retyping}"


def missing_in_vector(column: str) -> BadLine:
    """Return the fault of a vector that has a missing or infinite component."""
    return BadLine(
        f"column {show(column)} holds a vector with a missing or infinite number in it. "
        "Fill it in, or leave the whole cell empty."
    )

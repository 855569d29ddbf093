"""Per-column statistics, used to infer the column's type and decimal mark."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse, islice

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.spans import Spans
from reductions_cli.errors import DataError, listing, show
from reductions_cli.features.cells import (
    ANY_CASE,
    CURRENCIES,
    MARK_NAMES,
    Blanks,
    all_match,
    lookalikes,
    read_number,
    tidy,
)
from reductions_cli.features.columns import PackedColumn
from reductions_cli.features.plain_numbers import PlainNumbers
from reductions_cli.io.tables.table import Rows

_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_AMBIGUOUS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}(?:[eE].*)?")
_MAY_BE_NUMBER = re.compile(r"[\W\deE]*")
_SURELY_A_WORD = re.compile(r"[A-DF-Za-df-z:/]|[0-9]-[0-9]")
_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^\W\d]{1,5}")
_ZERO_PADDED = re.compile(r"0[0-9]+(?:[.,][0-9]+)?")
_KEPT_WORDS = 200
_SEARCHED_NUMBERS = 10_000  # for two spellings of one number, as the search is slow
_SEARCHED_AT_ONCE = 2_000
_FEW_GRADES = 10
EITHER = "either"  # a cell such as 1,234, which is a different number under each mark
Marks = dict[str, tuple[str, str]]  # for a mark or EITHER, the first place and cell to show it


@dataclass
class ColumnStatistics:
    numbers: int = 0
    words: int = 0
    blanks: int = 0
    no_numbers: int = 0  # cells such as "-", which are blank only among numbers
    some_words: set[str] = field(default_factory=set)
    some_numbers: set[str] = field(default_factory=set)
    widths: set[int] = field(default_factory=set)
    zero_padded: int = 0
    padded_cell: str = ""
    negative: bool = False
    same_number: tuple[str, str] | None = None  # two spellings, such as 250.1 and 250.10
    missing_words: set[str] = field(default_factory=set)  # such as NA, which may be a value
    currencies: set[str] = field(default_factory=set)

    def add(self, rows: Rows, column: int, file: str, blanks: Blanks, marks: Marks) -> None:
        cells, searched = rows.columns[column], self.numbers < _SEARCHED_NUMBERS
        if isinstance(cells, PackedColumn):
            counts = self._count_in_bulk(cells, blanks, marks, searched)
        else:
            counts = Counter(cells)

        def note(mark: str, cell: str) -> None:
            if mark not in marks:
                marks[mark] = f"{file}:{rows.line_of(column, cell)}", cell

        self.missing_words.update(filter(str.isalpha, blanks.words.intersection(counts)))
        self.blanks += sum(map(counts.pop, blanks.words.intersection(counts)))
        plain = all_match(_PLAIN.pattern, counts)
        for cell in [] if plain else list(filterfalse(_PLAIN.fullmatch, counts)):
            times = counts.pop(cell)
            if blanks.among_text(cell):
                self.blanks += times
                self.missing_words.update(filter(str.isalpha, [cell.strip()]))
            elif blanks.among_numbers(cell):
                self.no_numbers += times
            elif (mark := _mark_of(cell)) is not None:
                self.numbers += times
                self._keep_numbers([cell])
                self.widths.add(len(cell.strip()))
                self.negative |= "-" in cell
                if _ZERO_PADDED.fullmatch(cell.strip()):
                    self.zero_padded += times
                    self.padded_cell = self.padded_cell or cell.strip()
                self.currencies.update(sign for sign in CURRENCIES if sign in cell)
                note(mark, cell)
            else:
                self.words += times
                if len(self.some_words) < _KEPT_WORDS:
                    self.some_words.add(tidy(cell)[:80])
        self.numbers += counts.total()
        self._keep_numbers(counts)
        self.widths.update(map(len, counts))
        joined = "\n" + "\n".join(counts)
        self.negative |= "\n-" in joined
        if searched and "." in joined and not (self.same_number or self.negative):
            longer = (c for c in counts if c[-1] == "0" and c[:-1] in counts and "." in c)
            self.same_number = next(((cell[:-1], cell) for cell in longer), None)
        for mark in MARK_NAMES:
            if mark not in marks and mark in joined:
                for cell in counts:
                    if mark in cell:
                        note(EITHER if _AMBIGUOUS.fullmatch(cell) else mark, cell)
                    if mark in marks:
                        break

    def _count_in_bulk(
        self, cells: PackedColumn, blanks: Blanks, marks: Marks, searched: bool
    ) -> Counter[str]:
        """Count the cells that can show nothing new. Returns the others, to be read one by one."""
        if self.numbers or not self.words:
            left = cells.spans.lengths > 0
            self.blanks += len(cells) - int(np.count_nonzero(left))
            self._count_plain_numbers(cells, left, blanks, marks, searched)
            if not left.any():
                return Counter()
            cells = cells.take(np.flatnonzero(left))
        different, codes = cells.distinct()
        times = np.bincount(codes)
        if len(self.some_words) >= _KEPT_WORDS:
            are_words = different.hold(_SURELY_A_WORD.pattern, longer_than=blanks.longest)
            self.words += int(times[are_words].sum())
            different, times = different.take(np.flatnonzero(~are_words)), times[~are_words]
        return Counter(dict(zip(different, times.tolist(), strict=True)))

    def _count_plain_numbers(
        self, cells: PackedColumn, left: Bools, blanks: Blanks, marks: Marks, searched: bool
    ) -> None:
        """Take them off the cells that are `left`, but for a few that speak for the others."""
        text = cells.spans.text
        mark = "," if b"." not in text and b"," in text else "."
        numbers = cells.plain_numbers(mark, blanks)
        if not len(rows := np.flatnonzero(numbers.plain)):
            return
        left &= ~numbers.plain
        if len(self.some_numbers) <= _FEW_GRADES:
            codes = cells.take(rows).distinct()[1]
            left[rows[[np.argmax(codes == code) for code in range(_FEW_GRADES + 1)]]] = True
        if searched and not (self.negative or numbers.negative.any()):
            left[rows[:_SEARCHED_AT_ONCE]] = True
        left[_telling_rows(cells.spans, numbers, rows, mark in marks)] = True
        self.numbers += len(rows) - int(np.count_nonzero(left & numbers.plain))

    def _keep_numbers(self, cells: Iterable[str]) -> None:
        if len(self.some_numbers) <= _FEW_GRADES:
            self.some_numbers.update(islice(cells, _FEW_GRADES + 1))

    def type(self, name: str) -> str:
        """A few words among numbers leave it a column of numbers, where they will be errors."""
        if not self.numbers:
            return "text" if self.words or self.no_numbers else "ignore"
        if self._holds_codes(name):
            return "text"
        few = len(self.some_words) <= 2 or self.words <= 0.1 * self.numbers
        # A scale such as 0, 1, 2, 3+ has few steps, and its words come up again and again.
        grades = len(self.some_numbers) <= _FEW_GRADES and self.words > max(2, 0.02 * self.numbers)
        if few and self.words <= self.numbers and not grades:
            if spellings := [self.padded_cell] if self.padded_cell else self.same_number:
                log.warn(
                    f"column {show(name)} is read as numbers, though it has "
                    f"{' and '.join(map(show, spellings))}. If these are codes, give --text."
                )
            return "number"
        if self.numbers >= 0.25 * self.words:
            log.warn(
                f"column {show(name)} mixes numbers with words ({self._examples()}), and is read "
                "as text. If the words mean that there is no value, list them with --missing."
            )
        return "text"

    def _holds_codes(self, name: str) -> bool:
        """Leading zeros mark codes, unless they are rare slips or some numbers are negative."""
        if self.padded_cell.isdecimal() and len(self.widths) == 1 and not self.negative:
            return True  # such as 02134
        if self.negative or self.zero_padded < 0.01 * self.numbers:
            return False
        log.warn(
            f"column {show(name)} has leading zeros ({show(self.padded_cell)}), so it is read as "
            "codes. If these are amounts, give --number."
        )
        return True

    def check_currencies(self, name: str) -> None:
        if len(self.currencies) > 1:
            raise DataError(
                f"column {show(name)} mixes {' and '.join(sorted(self.currencies))}. "
                "Put the amounts in one currency."
            )

    def check_text(self, name: str, keeps_spellings: bool) -> None:
        if len(self.some_words) > 5 and all(map(_WITH_UNIT.fullmatch, self.some_words)):
            log.warn(
                f"column {show(name)} is read as text ({self._examples()}). "
                "If these are amounts, take the unit out of the cells."
            )
        words = (word for word in self.some_words if word.lower() not in ANY_CASE)
        if keeps_spellings and (pair := lookalikes(sorted(words))):
            log.warn(f"column {show(name)} keeps {show(pair[0])} and {show(pair[1])} apart.")

    def _examples(self) -> str:
        return listing(map(show, islice(sorted(self.some_words), 3)))


def _telling_rows(cells: Spans, numbers: PlainNumbers, rows: Ints, knows_mark: bool) -> Ints:
    """Among `rows` of plain numbers: the shortest, the longest, and the first of each kind."""
    lengths = cells.lengths[rows]
    telling = [lengths.argmin(), lengths.argmax(), numbers.negative[rows].argmax()]
    if not knows_mark and (numbers.points < cells.ends).any():
        tails = (cells.ends - numbers.points)[rows]
        firsts = (cells.starts + numbers.negative)[rows]
        ambiguous = (tails == 4) & (numbers.points[rows] - firsts <= 3)
        ambiguous &= cells.data[firsts] != ord("0")
        telling += [ambiguous.argmax(), ((tails > 0) & ~ambiguous).argmax()]
    return rows[telling]


def _mark_of(cell: str) -> str | None:
    """The decimal mark that a number needs: "" if it needs none, and None for a word."""
    if not _MAY_BE_NUMBER.fullmatch(cell) or _SURELY_A_WORD.search(cell):
        return None
    point, comma = read_number(cell, "."), read_number(cell, ",")
    if point is None:
        return None if comma is None else ","
    return "." if comma is None else "" if point == comma else EITHER


def shows_only_points(marks: Marks) -> bool:
    cells = [cell for mark, (_, cell) in marks.items() if mark]
    return bool(cells) and "," not in marks and all("." in cell for cell in cells)


def decimal_marks(columns: dict[str, Marks], delimiter: str, usual: str | None) -> dict[str, str]:
    """Each column's mark: from its own cells, else the file's other columns, else `usual`."""
    shown = {mark for marks in columns.values() for mark in MARK_NAMES if mark in marks}
    of_file = next(iter(shown)) if len(shown) == 1 else None
    return {
        name: _decide(name, marks, of_file, delimiter, usual) for name, marks in columns.items()
    }


def _decide(name: str, marks: Marks, of_file: str | None, delimiter: str, usual: str | None) -> str:
    own = [mark for mark in marks if mark in MARK_NAMES]
    if len(own) == 2:
        (first_place, first), (place, cell) = marks[own[0]], marks[own[1]]
        raise DataError(
            f"{place}: column {show(name)} holds {show(cell)}, but {show(first)} at {first_place} "
            "has the other decimal mark. Write them alike, or give --decimal point or comma."
        )
    if own or EITHER not in marks:
        return own[0] if own else of_file or "."
    place, cell = marks[EITHER]
    # Those who write decimal commas part their cells with something else.
    habit = "." if delimiter == "," or (delimiter != ";" and "." in cell) else None
    mark = of_file or usual or habit
    point, comma = (f"{read_number(cell, each):g}" for each in ".,")
    doubt = f"{place}: {show(cell)} in column {show(name)} could be {point} or {comma}"
    if mark is None:
        raise DataError(f"{doubt}. Give --decimal point or --decimal comma.")
    if not (mark == "." and "." in cell and (of_file or delimiter == ",")):
        tell = log.info if of_file else log.warn
        tell(f"{doubt}. It is read as {point if mark == '.' else comma}; --decimal changes that.")
    return mark

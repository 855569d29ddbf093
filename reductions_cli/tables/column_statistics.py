"""This module gathers the statistics from which a column's type and decimal mark are inferred."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse, islice

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.spans import Spans
from reductions_cli.errors import DataError, listing, show
from reductions_cli.features.arrow import pa
from reductions_cli.features.cells import (
    ANY_CASE,
    CURRENCIES,
    MARK_NAMES,
    Blanks,
    all_match,
    lookalikes,
    number_text,
    read_number,
    tidy,
)
from reductions_cli.features.columns import NUMERIC, Column, as_numpy
from reductions_cli.features.plain_numbers import PlainNumbers
from reductions_cli.formats.table_files.table import RowBatch
from reductions_cli.tables.decimal_marks import EITHER, Marks

_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")
_AMBIGUOUS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}(?:[eE].*)?")
_MAY_BE_NUMBER = re.compile(r"[\W\deE]*")
_SURELY_A_WORD = re.compile(r"[A-DF-Za-df-z:/]|[0-9]-[0-9]")
_WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?[^\W\d]{1,5}")
_ZERO_PADDED = re.compile(r"0[0-9]+(?:[.,][0-9]+)?")
_VECTOR_START = re.compile(r"\[\s*-?[0-9]+\.[-+0-9eE]*[,\s]+-?[0-9]+\.")
_KEPT_WORDS = 200
_SEARCHED_NUMBERS = 10_000  # for two spellings of one number, as the search is slow
_SEARCHED_AT_ONCE = 2_000
_FEW_GRADES = 10


@dataclass
class ColumnStatistics:
    """This counts the numbers, words and missing values of one column."""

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
    is_categorical: bool = False  # its file says so
    lengths: Counter[int] = field(default_factory=Counter)  # of its lists of numbers
    has_fractions: bool = False  # in those lists
    # The least and largest plain numbers of each batch, by the decimal mark that they need.
    extremes: dict[str, list[float]] | None = None

    def add(self, rows: RowBatch, column: int, file: str, blanks: Blanks, marks: Marks) -> None:
        """Count a batch's cells, and note in `marks` where each decimal mark is first seen."""
        cells = rows.columns[column]
        searched = self.numbers < _SEARCHED_NUMBERS
        self.is_categorical |= cells.is_categorical
        if cells.kind in NUMERIC:
            self._add_stored(cells, blanks, marks, file)
            return
        if cells.kind == "numbers":
            self._add_lists(cells)
            return
        counts = self._count_in_bulk(cells, blanks, marks, searched)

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
        if counts and self.extremes is not None and not ("," in joined and "." in joined):
            values = np.array(joined.replace(",", ".").split(), np.float64)
            self._keep_extremes(values, "".join(mark for mark in MARK_NAMES if mark in joined))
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

    def _add_stored(self, cells: Column, blanks: Blanks, marks: Marks, file: str) -> None:
        values = cells.stored_numbers()
        is_missing = np.isnan(values)
        if blanks.numbers:
            is_missing |= cells.among(blanks.numbers)
        values = values[~is_missing]
        self.numbers += len(values)
        self.blanks += len(cells) - len(values)
        if len(values := values[np.isfinite(values)]):
            self._keep_extremes(values, "")
            self._keep_numbers(map(number_text, np.unique(values[:_SEARCHED_AT_ONCE]).tolist()))
            if "." not in marks and len(fractions := values[values != np.trunc(values)]):
                marks["."] = file, f"{fractions[0]:f}"

    def _add_lists(self, cells: Column) -> None:
        self.lengths.update(as_numpy(cells.array.value_lengths()).tolist())
        self.blanks += self.lengths.pop(0, 0)
        self.words = self.lengths.total()
        self.has_fractions |= not pa.types.is_integer(cells.array.type.value_type)

    def _keep_extremes(self, values: Floats, mark: str) -> None:
        if self.extremes is not None:
            self.extremes.setdefault(mark, []).extend(
                map(float, [np.nanmin(values), np.nanmax(values)])
            )

    @property
    def vector_length(self) -> int | None:
        """Return its vectors' length, or None if its lists are more like sets of items."""
        if not self.lengths:
            return None
        length, times = self.lengths.most_common(1)[0]
        is_regular = length > 1 and times >= 0.9 * self.lengths.total()
        return length if self.has_fractions or is_regular else None

    def _count_in_bulk(
        self, cells: Column, blanks: Blanks, marks: Marks, searched: bool
    ) -> Counter[str]:
        """Count the cells that can show nothing new. Returns the others, to be read one by one."""
        # Of a short batch, all would be searched one by one anyway.
        is_short = searched and len(cells) <= _SEARCHED_AT_ONCE and b"-" not in cells.text
        if (self.numbers or not self.words) and not is_short:
            left = cells.spans.lengths > 0
            self.blanks += len(cells) - int(np.count_nonzero(left))
            self._count_plain_numbers(cells, left, blanks, marks, searched)
            if not left.any():
                return Counter()
            cells = cells.take(np.flatnonzero(left))
        different, codes = cells.distinct()
        times = np.bincount(codes)
        if len(self.some_words) >= _KEPT_WORDS:
            are_words = different.matches(_SURELY_A_WORD.pattern)
            are_words &= different.trimmed_lengths() > blanks.longest
            self.words += int(times[are_words].sum())
            different = different.take(np.flatnonzero(~are_words))
            times = times[~are_words]
        return Counter(dict(zip(different, times.tolist(), strict=True)))

    def _count_plain_numbers(
        self, cells: Column, left: Bools, blanks: Blanks, marks: Marks, searched: bool
    ) -> None:
        """Take them off the cells that are `left`, but for a few that speak for the others."""
        text = cells.spans.text
        mark = "," if b"." not in text and b"," in text else "."
        numbers = cells.plain_numbers(mark, blanks)
        if not len(rows := np.flatnonzero(numbers.plain)):
            return
        left &= ~numbers.plain
        if self.extremes is not None:
            needed_mark = mark if mark.encode() in text else ""
            self._keep_extremes(cells.floats(numbers.plain, mark), needed_mark)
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
        """Return its basic type. A few words among numbers leave it numeric, and will be errors."""
        if not self.numbers:
            return "text" if self.words or self.no_numbers else "ignore"
        if self.is_categorical or self._holds_codes(name):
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
                "as text. If the words stand for missing values, list them with --missing."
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
            "codes. If these are quantities, give --number."
        )
        return True

    def check_currencies(self, name: str) -> None:
        """Refuse a column that mixes currencies."""
        if len(self.currencies) > 1:
            raise DataError(
                f"column {show(name)} mixes {' and '.join(sorted(self.currencies))}. "
                "Put the amounts in one currency."
            )

    def check_text(self, name: str, keeps_spellings: bool) -> None:
        """Warn if a column of text was probably meant as something else."""
        if len(self.some_words) > 5 and all(map(_WITH_UNIT.fullmatch, self.some_words)):
            log.warn(
                f"column {show(name)} is read as text ({self._examples()}). If these are "
                "quantities, take the unit out of the cells."
            )
        if len(self.some_words) > 5 and all(map(_VECTOR_START.match, self.some_words)):
            log.warn(
                f"column {show(name)} is read as text, though it looks like vectors. "
                "For those, store lists of numbers in Parquet or JSON Lines."
            )
        words = (word for word in self.some_words if word.lower() not in ANY_CASE)
        if keeps_spellings and (pair := lookalikes(sorted(words))):
            log.warn(f"column {show(name)} keeps {show(pair[0])} and {show(pair[1])} apart.")

    def _examples(self) -> str:
        return listing(map(show, islice(sorted(self.some_words), 3)))


def _telling_rows(cells: Spans, numbers: PlainNumbers, rows: Ints, knows_mark: bool) -> Ints:
    """Return the shortest and longest of some plain numbers, and the first of each kind."""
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
    """Return the decimal mark that a number needs: "" if it needs none, and None for a word."""
    if not _MAY_BE_NUMBER.fullmatch(cell) or _SURELY_A_WORD.search(cell):
        return None
    point = read_number(cell, ".")
    comma = read_number(cell, ",")
    if point is None:
        return None if comma is None else ","
    if comma is None:
        return "."
    return "" if point == comma else EITHER

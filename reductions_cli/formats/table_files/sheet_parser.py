"""This module corrects what openpyxl's parser misreads. It is imported only for a workbook."""

import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

# The built-in formats of dates and times in Chinese, Japanese, Korean and Thai, which it lacks.
_LOCAL_DATE_FORMATS = {*range(27, 37), *range(50, 59), *range(71, 82)}
_THAI_DURATION_FORMAT = 79
_COMPUTE_ON_OPENING = re.compile(rb"""fullCalcOnLoad\s*=\s*["'](?:1|true)["']""")


class SheetParser(WorkSheetParser):  # type: ignore[misc]
    """This gives a sheet's saved values.

    A sheet's `rows` would add each empty cell, and drop merges. Each cell is a dict of openpyxl's,
    which also says whether it `is_formula`.
    """

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        dates = set(book._date_formats)
        durations = set(book._timedelta_formats)
        for index, style in enumerate(book._cell_styles):
            if style.numFmtId in _LOCAL_DATE_FORMATS:
                dates.add(index)
            if style.numFmtId == _THAI_DURATION_FORMAT:
                durations.add(index)
        source = sheet._get_source()
        super().__init__(source, sheet._shared_strings, True, book.epoch, dates, durations)
        self._array_ends: dict[int, int] = {}  # by column: the last row that an array formula fills

    def parse_cell(self, element: Any) -> dict[str, Any]:
        """Return openpyxl's dict for a cell, with whether it is a formula and whether it is 0."""
        formula = element.find(FORMULA_TAG)
        cell: dict[str, Any] = super().parse_cell(element)
        if formula is not None and formula.get("t") == "array" and formula.get("ref"):
            first, _, last, last_row = range_boundaries(formula.get("ref"))
            self._array_ends.update(dict.fromkeys(range(first, last + 1), last_row))
        is_in_array = cell["row"] <= self._array_ends.get(cell["column"], 0)
        cell["is_formula"] = formula is not None or is_in_array
        cell["is_zero"] = cell["is_formula"] and element.findtext("{*}v") in ("0", "0.0")
        return cell

    def cells(self) -> Iterator[dict[str, Any]]:
        """Return every cell of the sheet."""
        return (cell for _, row in self.parse() for cell in row)


class Formulas:
    """This tells which of a sheet's formulas were never computed."""

    def __init__(self, sheet: Any, file: IO[bytes]) -> None:
        self._sheet = sheet
        self._file = file

    def lacks_value(self, cell: dict[str, Any]) -> bool:
        """Return whether the cell is a formula with no saved value, or with a placeholder."""
        if cell["is_zero"]:
            return self._asks_to_be_computed and cell["column"] not in self._computed_columns
        return bool(cell["is_formula"] and cell["value"] is None and cell["data_type"] == "n")

    @cached_property
    def _asks_to_be_computed(self) -> bool:
        """Return the flag that a library such as XlsxWriter sets when it stores 0 for a formula.

        openpyxl would report the flag as set where it is absent.
        """
        with zipfile.ZipFile(self._file) as archive:
            parts = (name for name in archive.namelist() if re.fullmatch(r"xl/[^/]*book.xml", name))
            return any(_COMPUTE_ON_OPENING.search(archive.read(name)) for name in parts)

    @cached_property
    def _computed_columns(self) -> set[int]:
        """Return the columns whose values such a library was given. Some may really be 0."""
        return {
            cell["column"]
            for cell in SheetParser(self._sheet).cells()
            if cell["is_formula"] and cell["value"] is not None and not cell["is_zero"]
        }

"""A sheet of an Excel workbook (xlsx) as CSV text, with a row for each of the sheet's."""

import csv
import io
import re
import tempfile
import warnings
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import cache
from itertools import islice
from typing import IO, Any

from reductions_cli import log
from reductions_cli.errors import DataError, ReductionsError, UsageError, listing, printable, show
from reductions_cli.features.cells import number_text

_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # a control character, such as Windows' \r


def sheet_text(file: IO[bytes], name: str, wanted: str | None) -> Iterator[bytes]:
    # The width, which a workbook may misstate, is known only after the last row.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="") as ragged:
        width = height = 0
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles and charts that it drops
                write = csv.writer(ragged).writerow
                for number, cells in enumerate(_rows(file, name, wanted), 1):
                    write(cells)
                    width, height = max(width, len(cells)), number if cells else height
        except (ReductionsError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            raise DataError(
                f"{name}: this workbook cannot be read ({printable(str(error)[:200])}). "
                "Save it again from Excel, or as CSV."
            ) from error
        ragged.seek(0)
        rows = (cells + [""] * (width - len(cells)) for cells in islice(csv.reader(ragged), height))
        while some := list(islice(rows, 1 + 50_000 // max(width, 1))):
            csv.writer(text := io.StringIO()).writerows(some)
            yield text.getvalue().encode()


def _rows(file: IO[bytes], name: str, wanted: str | None) -> Iterator[list[str]]:
    """Each without the empty cells at its end."""
    try:
        from openpyxl import load_workbook
        from openpyxl.cell.read_only import EMPTY_CELL
    except ImportError as error:
        raise UsageError(
            f"{name}: reading an Excel workbook needs openpyxl. "
            "Install it: pip install 'reductions[xlsx]'. Or save the sheet as CSV."
        ) from error

    sheet = _chosen(load_workbook(file, read_only=True, data_only=True).worksheets, name, wanted)

    @cache
    def formulas() -> set[str]:
        written = load_workbook(file, read_only=True)[sheet.title]
        written.reset_dimensions()
        return {cell.coordinate for row in written.rows for cell in row if cell.data_type == "f"}

    for number, row in enumerate(sheet.rows, 1):
        for cell in row:
            unsaved = cell.value is None and cell is not EMPTY_CELL and cell.data_type == "n"
            if unsaved and cell.coordinate in formulas():
                log.warn(
                    f"{name}:{number}: the formula in {cell.coordinate} has no saved value, so it "
                    "and any like it are read as empty. Open the workbook in Excel, and save it.",
                    topic=f"formulas of {name}",
                )
        cells = list(map(_text, row))
        while cells and not cells[-1]:
            cells.pop()
        yield cells


def _chosen(sheets: list[Any], name: str, wanted: str | None) -> Any:
    """The sheet that was named, or else the first that is shown and holds anything."""
    for sheet in sheets:
        sheet.reset_dimensions()
    if wanted is not None:
        for sheet in sheets:
            if sheet.title.casefold() == wanted.casefold():
                return sheet
        titles = listing(show(sheet.title) for sheet in sheets)
        raise UsageError(f"--sheet is {show(wanted)}, but {name} has {titles}. Give one of them.")
    filled = [
        sheet
        for sheet in sheets
        if sheet.sheet_state == "visible"
        and any(v is not None for row in sheet.values for v in row)
    ]
    if not filled:
        raise DataError(f"{name}: no sheet that is shown holds anything. Check the file.")
    first, *others = (show(sheet.title) for sheet in filled)
    if others:
        log.warn(f"{name}: the sheet {first} is read, and not {listing(others)}. See --sheet.")
    else:
        log.info(f"{name}: the sheet {first} is read.")
    return filled[0]


def _text(cell: Any) -> str:
    """The value in full, however few of its digits the sheet shows."""
    match value := cell.value:
        case None:
            return ""
        case str():
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
        case bool():
            return str(value).upper()
        case int():  # a format such as 00000 keeps a code's leading zeros
            shown = cell.number_format
            return str(value).zfill(0 if shown.strip("0") else len(shown))
        case float():
            return number_text(value)
        case datetime() if value.time() == time() and "h" not in cell.number_format.lower():
            return str(value.date())
        case timedelta():
            return number_text(value.total_seconds())
    return str(value)

"""This module reads the filled cells of a sheet of an Excel workbook (xlsx), with openpyxl."""

import re
import threading
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, time, timedelta
from operator import itemgetter
from typing import IO, Any

from reductions_cli import log
from reductions_cli.errors import DataError, ReductionsError, UsageError, listing, printable, show
from reductions_cli.features.cells import number_text
from reductions_cli.formats.table_files.strict_workbook import in_usual_namespaces
from reductions_cli.formats.typed_files import TypedFile, check_expansion, is_workbook
from reductions_cli.limits import Limits

Cells = dict[int, tuple[str, str]]  # by column from 0: the text, and the type that it had
Merge = tuple[int, int, int]  # a column from 0, and the first and last row that share its cell
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # a control character, such as Windows' \r
_MOST_EXPANSION = 100  # of the XML, which is about ten times its zip
_KEYS_OF_A_CELL = itemgetter("row", "column", "value", "data_type", "style_id")
# Two threads that each saved and restored the filters of warnings could leave the other's in place.
_filtering_warnings = threading.RLock()


def sheet_cells(
    given: TypedFile, wanted: str | None, limits: Limits, merges: list[Merge]
) -> Generator[tuple[int, Cells], None, None]:
    """Yield each row that holds anything, by its number. After the last, `merges` is filled in."""
    name = given.name
    with given.opened() as file, _as_workbook(file, name), ExitStack() as opened:
        from openpyxl import load_workbook
        from openpyxl.cell.read_only import ReadOnlyCell

        from reductions_cli.formats.table_files.sheet_parser import Formulas, SheetParser

        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.filelist)
        check_expansion(given, unpacked, limits, _MOST_EXPANSION)
        usual = opened.enter_context(in_usual_namespaces(file))
        book = load_workbook(usual, read_only=True, data_only=True)
        sheet = _chosen(book.worksheets, name, wanted)
        formulas = Formulas(sheet, usual)
        parser = SheetParser(sheet)
        for number, row in parser.parse():
            cells: Cells = {}
            for parsed in row:
                cell = ReadOnlyCell(sheet, *_KEYS_OF_A_CELL(parsed))
                if cell.data_type == "e":
                    _warn_of_missing(name, cell, f"is the error {show(str(cell.value))}", "Fix it")
                elif formulas.lacks_value(parsed):
                    remedy = "Open the workbook in Excel, and save it"
                    _warn_of_missing(name, cell, "has no saved value", remedy)
                elif cell.value is not None and (typed := _typed_text(cell))[0].strip():
                    cells[cell.column - 1] = typed
            if cells:
                yield number, cells
        for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
            if merged.min_row < merged.max_row:
                merges.append((merged.min_col - 1, merged.min_row, merged.max_row))


def _warn_of_missing(name: str, cell: Any, problem: str, remedy: str) -> None:
    if cell.value != "#N/A":  # which is meant as a missing value
        log.warn(
            f"{name}:{cell.row}: the formula in {cell.coordinate} {problem}, so it and any like it "
            f"are read as empty. {remedy}.",
            topic=f"{remedy} {name}",
        )


@contextmanager
def _as_workbook(file: IO[bytes], name: str) -> Iterator[None]:
    if not is_workbook(file):
        raise DataError(
            f"{name}: this is a zip file, not text or a whole xlsx workbook. A model goes by "
            "its path, before the examples. Unpack a table, or save it as xlsx or CSV."
        )
    try:
        import openpyxl  # noqa: F401

        with _filtering_warnings, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and charts it drops
            yield
    except (ReductionsError, MemoryError):
        raise
    except ImportError as error:
        raise UsageError(
            f"{name}: reading an Excel workbook needs openpyxl. "
            "Install it: pip install 'reductions[xlsx]'. Or save the sheet as CSV."
        ) from error
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise DataError(
            f"{name}: this workbook cannot be read ({printable(str(error)[:200])}). "
            "Save it again from Excel, or as CSV."
        ) from error


def _chosen(sheets: list[Any], name: str, wanted: str | None) -> Any:
    """Return the sheet that was named, or else the first that is shown and holds anything."""
    from reductions_cli.formats.table_files.sheet_parser import SheetParser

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
        and any(cell["value"] is not None for cell in SheetParser(sheet).cells())
    ]
    if not filled:
        raise DataError(f"{name}: no sheet that is shown holds anything. Check the file.")
    first, *others = (show(sheet.title) for sheet in filled)
    if others:
        log.warn(f"{name}: the sheet {first} is read, and not {listing(others)}. See --sheet.")
    else:
        log.info(f"{name}: the sheet {first} is read.")
    return filled[0]


def _typed_text(cell: Any) -> tuple[str, str]:
    """Return the value in full, however few of its digits the sheet shows, and its Arrow type."""
    match value := cell.value:
        case str():
            return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value), "string"
        case bool():
            return str(value).upper(), "bool"
        case int():  # a format such as 00000 keeps a code's leading zeros
            shown = cell.number_format
            text = str(value).zfill(0 if shown.strip("0") else len(shown))
            return text, "double" if text == str(value) and abs(value) < 2**53 else "string"
        case float():
            return number_text(value), "double"
        case datetime() if value.time() != time() or "h" in cell.number_format.lower():
            return str(value), "timestamp[us]"
        case date():
            return str(value)[:10], "date32"
        case timedelta():
            return number_text(value.total_seconds()), "double"
    return str(value), "string"

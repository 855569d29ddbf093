"""CSV and TSV as people save them: finding the header, and the rows that are data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from reductions_cli import log
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.features.cells import is_number, tidy
from reductions_cli.features.schema import Schema
from reductions_cli.io.source import Source
from reductions_cli.io.tables.options import Role
from reductions_cli.io.tables.readers.decoding import TextFile
from reductions_cli.io.tables.readers.fast_rows import FastRows
from reductions_cli.io.tables.readers.footer import without_footer
from reductions_cli.io.tables.readers.records import (
    Dialect,
    find_dialect,
    read_records,
    sample,
    usual_width,
)
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.table import Record, Rows, Table, in_batches, loose, unique_names

_NO_CELLS = ' \t\n,;|"'
_DIGITS_ONLY = re.compile(r"[-0-9.,; \t]*")


def open_delimited(
    text: TextFile, delimiter: str | None, schema: Schema, source: Source, spool: Spool
) -> Table | None:
    """None for a file with nothing in it. A `delimiter` of None is for finding out."""
    expected = _expected_names(source.table.roles, schema)

    def names_in(cells: list[str]) -> int:
        names = filterfalse(_DIGITS_ONLY.fullmatch, set(cells))
        return len(expected.intersection(map(loose, names))) if expected else 0

    is_sheet = text.name in source.typed
    quotes = is_sheet or not source.table.no_quotes
    dialect = Dialect(delimiter, quotes) if delimiter else find_dialect(text, quotes, names_in)
    rows = sample(text, dialect)
    if not rows:
        if any(line.strip(_NO_CELLS) for line in text):
            raise DataError(f"{text.name}: no table starts in the first lines. Remove them.")
        return None
    top = _first_full_row(rows, sparse=schema.header is False)
    named = max(range(min(len(rows), 30)), key=lambda index: names_in(rows[index][1]))
    if schema.header is not False and names_in(rows[named][1]) > names_in(rows[top][1]):
        top = named
    start, cells = rows[top]
    row = 1 + sum(1 for _ in dialect.cut(text.peek(start - 1))) if is_sheet else start
    _report_title(text.name, rows[:top], row)
    if schema.header is False:
        if top == 0 and not text.peek(1)[0].strip(_NO_CELLS):
            start = row = 1  # so that empty rows at the top are reported
        header = [f"c{index + 1}" for index in range(usual_width(rows[top:])[0])]
    else:
        if schema.header is None:
            _check_is_header(text.name, rows[top:], expected)
        header = cells[: _filled_width(cells)]
    records = read_records(text, dialect, source, start)
    heading = None if schema.header is False else next(records, (start, cells))[1]
    width = len(header)
    mixed = FastRows(dialect, width, heading, spool).between(records, text, source.limits)
    if is_sheet:
        mixed = _numbered_by_row(mixed, row + (heading is not None))
    batches = in_batches(_data_rows(mixed, width, heading, text.name, source), width, text)
    batches, written = without_footer(batches, text.name), (heading or header)[:width]
    return Table(text.name, _names(header), written, batches, dialect.delimiter, is_sheet)


def open_columns(text: TextFile, source: Source, spool: Spool) -> Table:
    """The text of a Parquet file or a frame, where every row after the header is data."""
    records = read_records(text, dialect := Dialect(","), source, 1)
    header = next(records)[1]
    mixed = FastRows(dialect, len(header), None, spool).between(records, text, source.limits)
    batches = in_batches(_numbered_by_row(mixed, 1), len(header), text)
    return Table(text.name, _names(header), header, batches, typed=True)


def _names(header: list[str]) -> list[str]:
    return unique_names(tidy(cell) or f"c{index}" for index, cell in enumerate(header, 1))


def _numbered_by_row(records: Iterable[Record | Rows], number: int) -> Iterator[Record | Rows]:
    """Where the user sees rows and not lines, a cell of several lines must not count as more."""
    for record in records:
        if isinstance(record, Rows):
            yield Rows(range(number, number + len(record)), record.columns)
            number += len(record)
        else:
            yield number, record[1]
            number += 1


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _first_full_row(rows: list[Record], *, sparse: bool) -> int:
    """Titles and comments fill few of the columns, but so may a `sparse` row of data."""
    width = usual_width(rows)[0]
    most = max((_filled(cells) for _, cells in rows if len(cells) == width), default=1)
    for index, (_, cells) in enumerate(rows):
        comment = cells[0].startswith("#") and len(cells) != width
        corner = not cells[0].strip() and len(cells) == 2
        if not comment and (2 * _filled(cells) > most or corner or (sparse and len(cells) > 1)):
            return index
    return 0


def _report_title(name: str, above: list[Record], start: int) -> None:
    if above:
        # A row of several cells may have been data, so that is more than a remark.
        tell = log.warn if any(_filled(cells) > 1 for _, cells in above) else log.info
        first = " ".join(above[0][1]).strip()
        tell(f"{name}: the table starts on line {start}, below {show(first)}.")


def _check_is_header(name: str, rows: list[Record], expected: set[str]) -> None:
    line, header = rows[0]
    below = [cells for _, cells in rows[1:] if len(cells) == len(header) and cells != header]
    recurs = [
        bool(cell.strip()) and cell in rest for cell, *rest in zip(header, *below, strict=True)
    ]
    named = [index for index, cell in enumerate(header) if loose(cell) in expected]
    if named:
        is_data = all(recurs[index] for index in named) and sum(recurs) > 1
    else:
        is_data = any(map(is_number, header)) or 2 * sum(recurs) > len(header)
    if is_data:
        raise DataError(
            f"{name}:{line}: this row ({listing((cell[:20] for cell in header), 4)}) looks like "
            "data, not column names. Give --no-header and name columns by number, as in "
            "--label 1. If they are names, give --header."
        )


def _data_rows(
    records: Iterable[Record | Rows],
    width: int,
    heading: list[str] | None,
    name: str,
    source: Source,
) -> Iterator[Record | Rows]:
    first_empty = empty = at_end = 0  # blank lines at the end of the file are not rows
    for record in records:
        if isinstance(record, Rows):
            at_end = 0
            yield record
            continue
        line, cells = record
        if not (cells and cells[0].strip()) and not "".join(cells).strip():
            first_empty, empty = first_empty or line, empty + 1
            at_end = at_end + 1 if len(cells) < 2 else 0
            continue
        at_end = 0
        if cells == heading:
            log.info(f"{name}:{line}: skipped a repeat of the header.")
        elif len(cells) == width:
            yield record
        elif len(cells) > width >= _filled_width(cells):
            yield line, cells[:width]
        elif len(cells) == 1 and cells[0].startswith(("# ", "```")):
            log.info(f"{name}:{line}: skipped the comment {show(cells[0])}.")
        else:
            remedy = "Give it every cell, even the empty ones, and check that the file is whole"
            if len(cells) > width:
                remedy = "Put quotes round any cell that holds the delimiter, and name every column"
            problem = f"this row has {count(len(cells), 'cell')}, and the table has {width}"
            source.reject(name, line, BadLine(f"{problem}. {remedy}."))
    if empty > at_end:
        log.warn(
            f"{name}:{first_empty}: skipped {count(empty - at_end, 'empty row')}, from this one "
            "on, so later answers will not line up with their rows. To keep a row, write ? in a "
            "cell; or match answers by --tag."
        )


def _expected_names(roles: Sequence[Role], schema: Schema) -> set[str]:
    """Those that the header is likely to hold, in their `loose` form."""
    parts = [part.rpartition("=")[2] for _, words in roles for part in words.split(",")]
    names = [*schema.columns, *(words for _, words in roles), *parts]
    return {loose(name) for name in names if not name.isdecimal()} - {""}

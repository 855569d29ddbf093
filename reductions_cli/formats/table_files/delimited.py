"""This module opens CSV and TSV as people save them. It finds the header and the data rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse

from reductions_cli import log
from reductions_cli.errors import BadLine, DataError, count, listing, show
from reductions_cli.features.cells import is_number
from reductions_cli.features.names import loose
from reductions_cli.features.schema import Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.fast_rows import FastRows
from reductions_cli.formats.table_files.footer import without_footer
from reductions_cli.formats.table_files.records import (
    Dialect,
    find_dialect,
    read_records,
    sample,
    usual_width,
)
from reductions_cli.formats.table_files.spool import Spool
from reductions_cli.formats.table_files.table import Record, RowBatch, TableFile, in_batches
from reductions_cli.formats.table_options import Role

_NO_CELLS = ' \t\n,;|"'
_DIGITS_ONLY = re.compile(r"[-0-9.,; \t]*")


def open_delimited(
    text: TextFile, delimiter: str | None, schema: Schema, source: Source, spool: Spool
) -> TableFile | None:
    """Return a file as a table, or None if it is empty. A `delimiter` of None is found out."""
    quotes = not source.table.no_quotes
    names_in = name_counter(source, schema)
    dialect = Dialect(delimiter, quotes) if delimiter else find_dialect(text, quotes, names_in)
    if not (rows := sample(text, dialect)):
        if any(line.strip(_NO_CELLS) for line in text):
            raise DataError(f"{text.name}: no table starts in the first lines. Remove them.")
        return None
    start, header = find_header(text.name, rows, schema, source)
    if (
        schema.notation.header is False
        and start == rows[0][0]
        and not text.peek(1)[0].strip(_NO_CELLS)
    ):
        start = 1  # so that empty rows at the top are reported
    records = read_records(text, dialect, source, start)
    heading = None if schema.notation.header is False else next(records, (start, header))[1]
    width = len(header)
    mixed = FastRows(dialect, width, heading, spool).between(records, text, source.limits)
    batches = in_batches(data_rows(mixed, width, heading, text.name, source), width)
    written = (heading or header)[:width]
    return TableFile(text.name, written, without_footer(batches, text.name), dialect.delimiter)


def name_counter(source: Source, schema: Schema) -> Callable[[list[str]], int]:
    """Return a function that counts the expected names among a row's cells."""
    expected = _expected_names(source.table.roles, schema)

    def names_in(cells: list[str]) -> int:
        names = filterfalse(_DIGITS_ONLY.fullmatch, set(cells))
        return len(expected.intersection(map(loose, names))) if expected else 0

    return names_in


def find_header(name: str, rows: list[Record], schema: Schema, source: Source) -> Record:
    """Return the line where the table starts and its columns' names, from the first rows."""
    names_in = name_counter(source, schema)
    top = _first_full_row(rows, sparse=schema.notation.header is False)
    named = max(range(min(len(rows), 30)), key=lambda index: names_in(rows[index][1]))
    if schema.notation.header is not False and names_in(rows[named][1]) > names_in(rows[top][1]):
        top = named
    start, cells = rows[top]
    _report_title(name, rows[:top], start)
    if schema.notation.header is False:
        return start, [f"c{index + 1}" for index in range(usual_width(rows[top:])[0])]
    if schema.notation.header is None:
        _check_is_header(name, rows[top:], _expected_names(source.table.roles, schema))
    return start, cells[: _filled_width(cells)]


def _filled_width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _first_full_row(rows: list[Record], *, sparse: bool) -> int:
    """Return the first row that is no title. A title fills few columns, as a `sparse` row may."""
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


def data_rows(
    records: Iterable[Record | RowBatch],
    width: int,
    heading: list[str] | None,
    name: str,
    source: Source,
) -> Iterator[Record | RowBatch]:
    """Yield the rows that are data. Skip empty rows, comments and repeats of the header."""
    first_empty = 0
    empty = 0
    at_end = 0  # blank lines at the end of the file are not rows
    for record in records:
        if isinstance(record, RowBatch):
            at_end = 0
            yield record
            continue
        line, cells = record
        if not (cells and cells[0].strip()) and not "".join(cells).strip():
            first_empty = first_empty or line
            empty += 1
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
            source.bad_lines.reject(name, line, BadLine(f"{problem}. {remedy}."))
    if empty > at_end:
        log.warn(
            f"{name}:{first_empty}: skipped {count(empty - at_end, 'empty row')}, from this one "
            "on, so later predictions will not line up with their rows. To keep a row, write ? in "
            "a cell; or match predictions by --tag."
        )


def _expected_names(roles: Sequence[Role], schema: Schema) -> set[str]:
    """Return the names that the header is likely to hold, in their `loose` form."""
    parts = [part.rpartition("=")[2] for _, words in roles for part in words.split(",")]
    given = filterfalse(str.isdecimal, [*(words for _, words in roles), *parts])
    return {loose(name) for name in [*schema.columns.types, *given]} - {""}

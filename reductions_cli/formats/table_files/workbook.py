"""This module opens a sheet as a table. Its title, header and totals are found as in CSV."""

import marshal
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import dropwhile, islice

from reductions_cli.features.arrow import pa
from reductions_cli.features.columns import Column
from reductions_cli.features.schema import Schema
from reductions_cli.features.typed_cells import AS_IN_EXCEL
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.delimited import data_rows, find_header
from reductions_cli.formats.table_files.footer import without_footer
from reductions_cli.formats.table_files.records import SAMPLE_LINES
from reductions_cli.formats.table_files.sheet_cells import Cells, Merge, sheet_cells
from reductions_cli.formats.table_files.table import Record, TableFile, in_batches
from reductions_cli.formats.typed_files import TypedFile, check_expansion, too_long


def open_sheet(given: TypedFile, schema: Schema, source: Source) -> TableFile | None:
    """Return a workbook's sheet as a table, or None if it is empty."""
    sheet = given.parsed = given.parsed or Sheet(given, source)
    if not (rows := list(islice((row for row in sheet.records() if row[1]), SAMPLE_LINES))):
        return None
    start, header = find_header(given.name, rows, schema, source)
    records = dropwhile(lambda record: record[0] < start, sheet.records())
    heading = None if schema.notation.header is False else next(records)[1]
    data = data_rows(records, len(header), heading, given.name, source)
    batches = without_footer(in_batches(data, len(header), _column), given.name)
    return TableFile(given.name, header, batches, typed=True)


class _Stored(str):
    """This is the text of a cell that is not a string, with its Arrow type."""

    type: str


def _column(cells: Sequence[str]) -> Column:
    """Return a column that is typed if its cells are of one type."""
    types = {getattr(cell, "type", "string") for cell in cells if cell}
    if len(types) != 1 or "string" in types:
        return Column.of(cells)
    is_whole = "double" in types and "".join(cells).replace("-", "").isdigit()
    array = pa.array([cell or None for cell in cells], pa.string())
    return Column(array.cast("int64" if is_whole else types.pop()), AS_IN_EXCEL)


class Sheet:
    """This keeps a sheet's rows on disk: parsing is slow, and merged cells are listed last."""

    def __init__(self, given: TypedFile, source: Source) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._width = 0
        self._height = 0
        self._end = 0
        merges: list[Merge] = []
        with closing(sheet_cells(given, source.table.sheet, source.limits, merges)) as rows:
            for number, cells in rows:
                if sum(len(text) for text, _ in cells.values()) > source.limits.line_bytes:
                    raise too_long(f"{given.name}:{number}", "this row", source.limits)
                # A stray cell further down must not widen every row.
                if self._height < SAMPLE_LINES:
                    self._width = max(self._width, max(cells) + 1)
                packed = marshal.dumps((number, cells))
                self._end += self._file.write(len(packed).to_bytes(8) + packed)
                self._height += 1
                check_expansion(given, self._end, source.limits)
        self._merges: dict[int, list[Merge]] = defaultdict(list)  # by their first row
        for merge in merges:
            self._merges[merge[1]].append(merge)

    def records(self) -> Iterator[Record]:
        """Yield the rows. An empty one has no cells, and a merged cell is in each of its rows."""
        merged: dict[int, tuple[int, tuple[str, str]]] = {}  # by column: the last row, and the cell
        following = 1
        for number, cells in self._rows():
            yield from ((empty, []) for empty in range(following, min(number, 1 << 20)))
            merged = {column: each for column, each in merged.items() if number <= each[0]}
            cells = {column: cell for column, (_, cell) in merged.items()} | cells
            for column, _, last in self._merges.get(number, ()):
                if column in cells:
                    merged[column] = last, cells[column]
            row = [""] * max(self._width, max(cells) + 1)
            following = number + 1
            for column, (text, kind) in cells.items():
                if kind != "string":
                    text = _Stored(text)
                    text.type = kind
                row[column] = text
            yield number, row

    def _rows(self) -> Iterator[tuple[int, Cells]]:
        place = 0
        while place < self._end:
            self._file.seek(place)  # another pass may have moved it
            size = int.from_bytes(self._file.read(8))
            place += 8 + size
            yield marshal.loads(self._file.read(size))

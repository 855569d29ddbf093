"""Read a cost matrix: each choice's cost for each true class. See formats/cost-matrix.md."""

import re
from collections.abc import Iterable, Iterator

from reductions_cli.errors import BadLine, DataError, count, show
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.cells import Blanks, label_key, number_in, tidy
from reductions_cli.features.schema import CostMatrix, Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.records import find_dialect, read_records
from reductions_cli.formats.table_files.table import Record, RowBatch
from reductions_cli.formats.typed_files import TypedFile
from reductions_cli.system.opening import SHEET
from reductions_cli.tables.column_statistics import ColumnStatistics
from reductions_cli.tables.decimal_marks import Marks, decimal_marks

VERSION = 1
_BLANKS = Blanks()


def read_cost_matrix(
    path: str, encoding: str | None, decimal: str | None, keep_case: bool | None
) -> CostMatrix:
    """Return the costs in a file, by true class and then by choice."""
    source = Source.of([path])
    records, delimiter = _read(source, encoding)
    if len(records) < 2 or len(records[0][1]) < 3:
        raise DataError(
            f"{source.name}: a cost matrix has a row that names two or more choices, then a row "
            'for each true class: "true,no,yes", "no,0,1", "yes,5,0".'
        )
    (top, header), *rows = records
    chosen = [tidy(cell) for cell in header[1:]]
    rows = [(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows]
    for line, cells in rows:
        if len(cells) > len(header):
            raise DataError(
                f"{source.name}:{line}: this row has {count(len(cells) - 1, 'cost')}, for "
                f"{count(len(chosen), 'choice')}. The header needs a corner cell, then each choice."
            )
    _check_distinct([(top, name) for name in chosen], source.name, keep_case)
    _check_distinct([(line, cells[0]) for line, cells in rows], source.name, keep_case)
    marks = dict.fromkeys(chosen, decimal) if decimal else _marks(rows, chosen, source, delimiter)
    matrix = {}
    for line, (true, *cells) in rows:
        try:
            costs = {
                name: cost
                for name, cell in zip(chosen, cells, strict=True)
                if (cost := number_in(cell, name, marks[name], _BLANKS)) is not None
            }
            if not costs:
                raise BadLine(f"class {show(true)} has no costs. Give it at least one.")
        except BadLine as fault:
            raise DataError(f"{source.name}:{line}: {fault}") from fault
        matrix[tidy(true)] = costs
    return matrix


def _read(source: Source, encoding: str | None) -> tuple[list[Record], str]:
    """Return the rows, without comments, a title and empty cells at their ends."""
    records: list[Record] = []
    delimiter = ","
    for file in source.files.each(last=True):
        rows: Iterable[Record] = ()
        if isinstance(file, TypedFile):
            rows = _typed_records(file, source)
        elif first := next(file, None):
            text = TextFile(first, file, encoding, 0, code_pages={})
            dialect = find_dialect(text, True, lambda cells: 0)
            rows = read_records(text, dialect, source, 1)
            delimiter = dialect.delimiter
        for line, cells in rows:
            given = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            version = re.fullmatch(r"#\s*version:\s*([0-9]{1,9})\s*", " ".join(cells))
            if version and int(version[1]) > VERSION:
                raise DataError(
                    f"{source.name}:{line}: this matrix is too new. Upgrade reductions."
                )
            title = not records and (len(cells) == 1 or cells[:1] == ["sep="])
            if not cells or title or re.match(r"#(?:\s|$|version)", cells[0]):
                continue
            if records and given < len(records[0][1]):
                raise DataError(
                    f"{source.name}:{line}: this row is shorter than the header. Give a cost for "
                    "each choice, or an empty cell where it is not allowed."
                )
            records.append((line, cells))
    return records, delimiter


def _typed_records(file: TypedFile, source: Source) -> Iterator[Record]:
    from reductions_cli.formats.table_files.parquet import open_parquet
    from reductions_cli.formats.table_files.workbook import Sheet

    if file.kind == SHEET:
        yield from Sheet(file, source).records()
        return
    table = open_parquet(file, source.limits, Schema(), ())
    yield 0, list(table.heading)
    for rows in table.batches:
        yield from rows.records()


def _check_distinct(names: list[tuple[int, str]], file: str, keep_case: bool | None) -> None:
    seen = {""}
    for line, name in names:
        if (key := label_key(name, keep_case)) in seen:
            raise DataError(
                f"{file}:{line}: the class {show(name)} is empty or repeated. Name each choice "
                "once in the first row, and each true class once in the first column."
            )
        seen.add(key)


def _marks(rows: list[Record], chosen: list[str], source: Source, delimiter: str) -> dict[str, str]:
    columns = RowBatch.of(rows)
    marks: dict[str, Marks] = {name: {} for name in chosen}
    for index, name in enumerate(chosen, 1):
        ColumnStatistics().add(columns, index, source.name, _BLANKS, marks[name])
    return decimal_marks(marks, delimiter, CellReader.without_file(Schema()))

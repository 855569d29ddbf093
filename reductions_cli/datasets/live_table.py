"""This module reads a table for `predict --line-buffered`, as CSV or as JSON Lines.

There is no first pass, so each cell is read by the schema alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.table import TableBatches, with_bounded_text
from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import BadLine, DataError, count
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.extremes import Fences
from reductions_cli.features.names import find_keys
from reductions_cli.features.row_features import values_by_column
from reductions_cli.features.schema import Schema
from reductions_cli.features.typed_cells import LOWER_CASE
from reductions_cli.formats.co_process import CoProcess
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.delimited import name_counter
from reductions_cli.formats.table_files.objects import object_rows, read_object
from reductions_cli.formats.table_files.records import DELIMITERS, CsvError, Dialect
from reductions_cli.formats.table_files.table import RowBatch, TableFile, in_batches
from reductions_cli.system.opening import is_wide
from reductions_cli.tables.labels import LabelledRows, labelled_rows
from reductions_cli.tables.layout import FileLayout
from reductions_cli.tables.roles import locate

Lines = list[tuple[int, bytes]]  # those that arrived together, with their numbers


def open_live(source: Source, files: CoProcess, schema: Schema, fences: Fences | None) -> Dataset:
    """Return the dataset of a co-process, whose first line says which format it is."""
    given = source.table.input_format
    first = files.first_line()
    if not (schema.columns.types and first) or given not in (None, "csv", "tsv", "jsonl"):
        return VwDataset(source)
    if given == "jsonl" or (first.startswith(b"{") and not given):
        return _LiveTable(source, files, schema, fences, None)
    text = first.decode(errors="replace")
    names_in = name_counter(source, schema)

    def fit(dialect: Dialect) -> tuple[int, bool, bool]:
        cells = next(dialect.cut([text]))
        named = 0 if schema.notation.header is False else names_in(cells)
        return (
            named + len(schema.columns.types.keys() & cells),
            len(cells) > 1,
            dialect.delimiter == ",",
        )

    delimiters = source.table.delimiter or ("\t" if given == "tsv" else DELIMITERS[:-1])
    dialect = max((Dialect(each, not source.table.no_quotes) for each in delimiters), key=fit)
    named, splits, _ = fit(dialect)
    is_table = given or named or (b"|" not in first and (splits or schema.notation.header is False))
    return _LiveTable(source, files, schema, fences, dialect) if is_table else VwDataset(source)


class _LiveTable(TableBatches):
    interactive = True

    def __init__(
        self,
        source: Source,
        files: CoProcess,
        schema: Schema,
        fences: Fences | None,
        dialect: Dialect | None,
    ) -> None:
        """With no `dialect`, it is JSON Lines."""
        super().__init__(source, False, fences)
        self._files = files
        self._source = source
        self._schema = schema
        self._dialect = dialect

    def files(self, *, last: bool) -> Iterator[tuple[FileLayout, Iterator[LabelledRows]]]:
        arrivals = (
            [each for each in enumerate(block.lines(), block.first_line) if each[1].strip()]
            for block in self._files.blocks(last=last)
        )
        filled = filter(None, arrivals)
        layout = self._layout(
            self._csv(filled, self._dialect) if self._dialect else self._json(filled)
        )
        bounded = replace(layout.table, batches=with_bounded_text(layout.table.batches, layout))
        yield layout, labelled_rows(bounded, layout)

    def _layout(self, table: TableFile) -> FileLayout:
        schema = self._schema
        options = self._source.table
        if options.date_order:
            orders = dict.fromkeys(schema.named("date"), options.date_order)
            schema = schema.with_notation(date_orders=orders)
        if options.decimal:
            schema = schema.with_notation(decimal=options.decimal)
        reader = CellReader.without_file(schema)
        reader.sure_marks.update(schema.columns.types if options.decimal else ())
        for name in list(reader.noted_by_row):
            if options.date_order if schema.columns.types[name] == "date" else options.decimal:
                reader.noted_by_row.remove(name)
        by_name = schema if self._dialect else schema.with_notation(header=None)
        return FileLayout(
            **vars(reader), table=table, places=locate(by_name, table, labelled=False)
        )

    def _csv(self, arrivals: Iterator[Lines], dialect: Dialect) -> TableFile:
        first = next(arrivals)
        (number, line), *rest = first
        try:
            heading = self._cells(line, dialect)
        except BadLine as fault:
            raise DataError(f"{self.name}:{number}: {fault}") from fault
        if self._schema.notation.header is False:
            heading = [f"c{at + 1}" for at in range(len(heading))]
            rest = first
        else:
            self._files.pass_over(number)

        def read(line: bytes) -> list[str]:
            if len(cells := self._cells(line, dialect)) != len(heading):
                raise BadLine(
                    f"this row has {count(len(cells), 'cell')}, and the table has {len(heading)}. "
                    "Give it every cell, with quotes round any that holds the delimiter."
                )
            return cells

        batches = (
            rows
            for lines in chain([rest], arrivals)
            for rows in in_batches(self._sound(lines, read), len(heading))
        )
        return TableFile(self.name, heading, batches, dialect.delimiter)

    def _json(self, arrivals: Iterator[Lines]) -> TableFile:
        schema = self._schema
        needed = schema.features()
        optional = schema.named("tag") if schema.is_log else schema.named("tag", "cost")

        def read(line: bytes) -> dict[str, Any]:
            row = read_object(self._text(line))
            others = {name: row[key] for name, key in find_keys(optional, list(row)).items()}
            if not any(name in others for name in schema.named("cost")):  # so all are allowed
                others |= {name: 0 for name in optional if schema.columns.types[name] == "cost"}
            return values_by_column(row, needed) | others

        def batches() -> Iterator[RowBatch]:
            for lines in arrivals:
                if sound := list(self._sound(lines, read)):
                    numbers, rows = zip(*sound, strict=True)
                    yield object_rows(numbers, rows, needed + optional, self.name, LOWER_CASE)

        return TableFile(self.name, needed + optional, batches(), typed=True)

    def _sound(self, lines: Lines, read: Callable[[bytes], Any]) -> Iterator[tuple[int, Any]]:
        for number, line in lines:
            try:
                yield number, read(line)
            except BadLine as fault:
                self.bad_lines.reject(self.name, number, fault)

    def _cells(self, line: bytes, dialect: Dialect) -> list[str]:
        try:
            return list(next(dialect.cut([self._text(line)], strict=True)))
        except CsvError as error:
            raise BadLine(
                f"this row cannot be cut into cells ({error}). Close each quote on its own line, "
                'and write a quote inside a cell as "".'
            ) from None

    def _text(self, line: bytes) -> str:
        encoding = self._source.table.encoding or "utf-8"
        try:
            return line.decode("utf-8" if is_wide(encoding) else encoding)
        except UnicodeError:
            raise BadLine(
                f"this is not {encoding} text. Name its code page with --encoding."
            ) from None

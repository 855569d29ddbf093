"""This module opens each of a source's files as a table, whatever its format."""

import io
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from reductions_cli.features.schema import Schema
from reductions_cli.formats.input_files import Block
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.arff import open_arff
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.delimited import open_delimited
from reductions_cli.formats.table_files.detection import starts_with_object
from reductions_cli.formats.table_files.frames import open_frame
from reductions_cli.formats.table_files.objects import open_dicts, open_json_lines
from reductions_cli.formats.table_files.spool import Spool
from reductions_cli.formats.table_files.table import TableFile
from reductions_cli.formats.typed_files import TypedFile
from reductions_cli.system.opening import PARQUET, SHEET


class Unopened(NamedTuple):
    """This is one of a source's files."""

    number: int
    file: Iterator[Block] | TypedFile


class TableReader:
    """This reads a source's tables, as often as is needed.

    Later passes reuse the first one's work.
    """

    def __init__(self, source: Source, form: str) -> None:
        self.source = source
        self._form = form
        self._spool = Spool()

    @property
    def code_page(self) -> str | None:
        """Return the code page of the first file that was found not to be UTF-8."""
        pages = self._spool.code_pages
        return pages[min(pages)] if pages else None

    def tables(self, schema: Schema, *, last: bool) -> Iterator[TableFile]:
        """Yield a table for each file that holds anything."""
        for unopened in self.files(last=last):
            if table := self.open(unopened, schema):
                yield table

    def files(self, *, last: bool) -> Iterator[Unopened]:
        """Yield the files. The first pass opens each by what the earlier ones have shown."""
        return starmap(Unopened, enumerate(self.source.files.each(last=last)))

    def open(self, unopened: Unopened, schema: Schema) -> TableFile | None:
        """Return a file as a table, or None if it is empty."""
        if isinstance(unopened.file, TypedFile):
            table = self._open_typed(unopened.file, schema)
        else:
            table = self._open_text(unopened.number, unopened.file, schema)
        return table if table and table.heading else None

    def _open_text(self, number: int, blocks: Iterator[Block], schema: Schema) -> TableFile | None:
        first = next(blocks, None)
        if first is None:
            return None
        options = self.source.table
        pages = self._spool.code_pages
        text = TextFile(first, blocks, options.encoding, number, pages, schema.notation.code_page)
        looks_like_json = not options.input_format and starts_with_object(io.BytesIO(first.text))
        if options.input_format == "jsonl" or looks_like_json:
            return open_json_lines(text, self.source, self._spool)
        if self._form == "arff":
            return open_arff(text, self.source)
        delimiter = options.delimiter or ("\t" if self._form == "tsv" else None)
        return open_delimited(text, delimiter, schema, self.source, self._spool)

    def _open_typed(self, file: TypedFile, schema: Schema) -> TableFile | None:
        if file.kind == SHEET:
            from reductions_cli.formats.table_files.workbook import open_sheet

            return open_sheet(file, schema, self.source)
        if file.kind == PARQUET:
            from reductions_cli.formats.table_files.parquet import open_parquet, partitions

            # A folder's name is a column if it tells the files apart, or if it is wanted.
            folders = [partitions(path) for path in self.source.files.paths]
            keys = {key for each in folders for key in each if each[key] != folders[0].get(key)}
            return open_parquet(file, self.source.limits, schema, keys | set(schema.columns.types))
        if file.parsed is None:
            read = open_dicts if isinstance(file.held, list | tuple) else open_frame
            file.parsed = read(file.held, file.name)
        heading, batches = file.parsed
        frame = file.held if hasattr(file.held, "iloc") else None
        return TableFile(file.name, heading, iter(batches), typed=True, frame=frame)

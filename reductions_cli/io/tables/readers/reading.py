"""Opening each of a source's files with the reader for its format."""

import csv
from collections.abc import Iterator

from reductions_cli.io.source import Source
from reductions_cli.io.tables.readers.arff import open_arff
from reductions_cli.io.tables.readers.decoding import text_files
from reductions_cli.io.tables.readers.delimited import open_columns, open_delimited
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Table
from reductions_cli.io.typed_files import COLUMNS

TABLE_FORMATS = ("csv", "tsv", "arff")


def read_tables(
    source: Source, form: str, schema: Schema, spool: Spool, *, last: bool
) -> Iterator[Table]:
    """A table for each file that holds anything. All passes over the source share the `spool`."""
    csv.field_size_limit(min(source.limits.line_bytes, 2**31 - 1))
    delimiter = source.table.delimiter or ("\t" if form == "tsv" else None)
    for text in text_files(source, source.table.encoding, last=last):
        kind = source.typed.get(text.name)
        if kind == COLUMNS:
            yield open_columns(text, source, spool)
        elif form == "arff" and not kind:
            yield open_arff(text, source)
        elif table := open_delimited(text, "," if kind else delimiter, schema, source, spool):
            yield table

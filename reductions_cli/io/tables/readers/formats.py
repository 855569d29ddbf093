"""Detecting a source's format from its first lines, and opening its tables."""

import csv
import re
from collections.abc import Iterator

from reductions_cli.errors import DataError
from reductions_cli.features.schema import Schema
from reductions_cli.io.other_formats import other_format
from reductions_cli.io.source import Source
from reductions_cli.io.tables.readers.arff import open_arff
from reductions_cli.io.tables.readers.decoding import text_files
from reductions_cli.io.tables.readers.delimited import open_columns, open_delimited
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.table import Table
from reductions_cli.system.opening import COLUMNS

TABLE_FORMATS = ("csv", "tsv", "arff")
_LIBSVM = re.compile(
    rb"(?:[^\s:|;]+\s+|[-+0-9.]+:[0-9.]+\s+)?(?:qid:\S+\s+)?\d+:[^\s,;:]+(?:\s+\d+:\S+)*\s*(?:#.*)?"
)
_ONLY_A_LABEL = re.compile(rb"[-+0-9.,]+\s*(?:#.*)?")
_SURELY_VW = re.compile(rb"""(?:[^|,;"]*(?: |'\S+))?\|.*""")
_NEVER_A_HEADER = re.compile(rb"""'@|[-+0-9. ]+ \||(?:[^|,;"]* )?\|(?:f|\S+=words) [^\s|]+[:= ]""")
_MAYBE_VW = re.compile(rb"""[^|,;"]*\|[^|]*[\s:].*""")


def detect_format(source: Source, *, columns_named: bool) -> str:
    """A table is "csv", whatever its delimiter, and so is one with typed cells."""
    if source.starts_typed():
        return "csv"
    if source.table.input_format:
        return source.table.input_format
    lines: list[bytes] = []
    top = b""
    for block in source.blocks(last=False):
        top = top or block.text.partition(b"\n")[0]
        stripped = map(bytes.strip, block.lines())
        lines += [line for line in stripped if line and not line.startswith((b"#", b"%"))]
        if len(lines) > 1:
            break
    if not lines:
        return "csv"
    first = lines[0][:10_000]
    if first.lower().startswith((b"@relation", b"@attribute")):
        return "arff"
    # A second line may be a table's text, unless it is Markdown's row of dashes.
    for line in [top, first, *(line for line in lines[1:2] if not line.strip(b"-:| "))]:
        if message := other_format(line):
            raise DataError(f"{source.name}: {message} If it is a table, give --from csv.")
    with_features = next((line for line in lines if not _ONLY_A_LABEL.fullmatch(line)), b"")
    if _LIBSVM.fullmatch(b" ".join(with_features.split()[:5])):
        return "libsvm"
    if not columns_named and (_MAYBE_VW.fullmatch(first) or _SURELY_VW.fullmatch(first)):
        return "vw"
    return "vw" if _NEVER_A_HEADER.match(first) else "csv"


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

"""Detecting a source's format from its first lines, and opening its tables."""

import io
import re
from collections.abc import Iterable, Iterator

from reductions_cli.errors import DataError
from reductions_cli.features.schema import Schema
from reductions_cli.formats.libsvm import EXTREME_HEADER, SPACED_LABELS
from reductions_cli.formats.other_formats import other_format
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.arff import open_arff
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.delimited import open_delimited
from reductions_cli.formats.table_files.frames import open_frame
from reductions_cli.formats.table_files.objects import COMMENT_MARKS, open_dicts, open_json_lines
from reductions_cli.formats.table_files.spool import Spool
from reductions_cli.formats.table_files.table import TableFile
from reductions_cli.formats.typed_files import TypedFile
from reductions_cli.system.opening import PARQUET, SHEET

TABLE_FORMATS = ("csv", "tsv", "arff", "jsonl")
_LIBSVM = re.compile(
    rb"(?:[^\s:|;]+\s+|[-+0-9.]+:[0-9.]+\s+)?(?:qid:\S+\s+)?\d+:[^\s,;:]+(?:\s+\d+:\S+)*\s*(?:#.*)?"
)
_JSON_OBJECT = re.compile(rb'\{\s*".*\}', re.DOTALL)
_ONLY_A_LABEL = re.compile(rb"[-+0-9.,]+\s*(?:#.*)?")
_ONLY_LABELS = re.compile(rb"\d+(?:,\s*\d+)*")
_COMMENT_MARKS = tuple(mark.encode() for mark in COMMENT_MARKS)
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
    if _starts_with_object(lines):
        return "jsonl"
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
    has_header = EXTREME_HEADER.fullmatch(first) and lines[1:] and _starts_as_libsvm(lines[1:])
    if not columns_named and (has_header or _starts_as_libsvm(lines)):
        return "libsvm"  # whose reader names these two dialects
    if not columns_named and (_MAYBE_VW.fullmatch(first) or _SURELY_VW.fullmatch(first)):
        return "vw"
    return "vw" if _NEVER_A_HEADER.match(first) else "csv"


def _starts_with_object(lines: Iterable[bytes]) -> bool:
    """Return whether these are JSON Lines, whose reader will name any comment above them."""
    for line in map(bytes.strip, lines):
        if line and not line.startswith(_COMMENT_MARKS):
            return _JSON_OBJECT.fullmatch(line) is not None
    return False


def _starts_as_libsvm(lines: list[bytes]) -> bool:
    """Return whether the first line with features is libsvm, if its labels may be spaced."""
    with_features = next((line for line in lines if not _ONLY_LABELS.fullmatch(line)), b"")
    return bool(SPACED_LABELS.fullmatch(with_features) or _LIBSVM.fullmatch(with_features))


def read_tables(
    source: Source, form: str, schema: Schema, spool: Spool, *, last: bool
) -> Iterator[TableFile]:
    """A table for each file that holds anything. All passes over the source share the `spool`."""
    delimiter = source.table.delimiter or ("\t" if form == "tsv" else None)
    for index, file in enumerate(source.files(last=last)):
        table = None
        if isinstance(file, TypedFile):
            table = _open_typed(file, schema, source)
        elif first := next(file, None):
            encoding = source.table.encoding
            text = TextFile(first, file, encoding, index, spool.code_pages, schema.code_page)
            is_json = _starts_with_object(io.BytesIO(first.text))
            if source.table.input_format == "jsonl" or (is_json and not source.table.input_format):
                table = open_json_lines(text, source, spool)
            elif form == "arff":
                table = open_arff(text, source)
            else:
                table = open_delimited(text, delimiter, schema, source, spool)
        if table and table.heading:
            yield table


def _open_typed(file: TypedFile, schema: Schema, source: Source) -> TableFile | None:
    if file.kind == SHEET:
        from reductions_cli.formats.table_files.workbook import open_sheet

        return open_sheet(file, schema, source)
    if file.kind == PARQUET:
        from reductions_cli.formats.table_files.parquet import open_parquet, partitions

        # A folder's name is a column if it tells the files apart, or if it is wanted.
        folders = [partitions(path) for path in source.paths]
        keys = {key for each in folders for key in each if each[key] != folders[0].get(key)}
        return open_parquet(file, source.limits, schema, keys | schema.columns.keys())
    if file.parsed is None:
        read = open_dicts if isinstance(file.held, list | tuple) else open_frame
        file.parsed = read(file.held, file.name)
    heading, batches = file.parsed
    return TableFile(file.name, heading, iter(batches), typed=True)

"""This module detects the format of a source from its first lines."""

import re
from collections.abc import Iterable

from reductions_cli.errors import DataError
from reductions_cli.formats.libsvm import EXTREME_HEADER, SPACED_LABELS
from reductions_cli.formats.other_formats import other_format
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.objects import COMMENT_MARKS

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
    """Return the format's name. Any delimited or typed table is "csv"."""
    if source.files.starts_typed():
        return "csv"
    if source.table.input_format:
        return source.table.input_format
    lines: list[bytes] = []
    top = b""
    for block in source.files.blocks(last=False):
        top = top or block.text.partition(b"\n")[0]
        stripped = map(bytes.strip, block.lines())
        lines += [line for line in stripped if line and not line.startswith((b"#", b"%"))]
        if len(lines) > 1:
            break
    if not lines:
        return "csv"
    if starts_with_object(lines):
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


def starts_with_object(lines: Iterable[bytes]) -> bool:
    """Return whether these are JSON Lines, whose reader will name any comment above them."""
    for line in map(bytes.strip, lines):
        if line and not line.startswith(_COMMENT_MARKS):
            return _JSON_OBJECT.fullmatch(line) is not None
    return False


def _starts_as_libsvm(lines: list[bytes]) -> bool:
    """Return whether the first line with features is libsvm, if its labels may be spaced."""
    with_features = next((line for line in lines if not _ONLY_LABELS.fullmatch(line)), b"")
    return bool(SPACED_LABELS.fullmatch(with_features) or _LIBSVM.fullmatch(with_features))

"""This module has the control lines that filters write. VW skips them, as each is only a tag."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reductions_cli.errors import BadLine, DataError
from reductions_cli.formats.stack_state import read_featurizer, read_stack, stack_state
from reductions_cli.reductions.stack import Stack

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

VERSION = 2  # which adds the schema; a stream with none is still version 1
HEADER = b"'@reductions/"
END = b"'@end,lines="
SCHEMA = b"'@schema/"  # before plain examples that were made from a table
_SCHEMA_VERSION = 1


def _control_line(start: bytes, version: int, state: Mapping[str, Any]) -> bytes:
    text = json.dumps(state, separators=(",", ":"), allow_nan=False)
    one_word = text.replace(" ", "\\u0020").replace("|", "\\u007c")
    return b"%s%d,%s\n" % (start, version, one_word.encode())


def header_line(stack: Stack, featurizer: Featurizer | None) -> bytes:
    """Return a stream's first line, which holds its stack."""
    return _control_line(HEADER, VERSION if featurizer else 1, stack_state(stack, featurizer))


def schema_line(featurizer: Featurizer) -> bytes:
    """Return the line that gives plain examples the schema of their table."""
    from reductions_cli.formats.schema_keys import schema_state  # only a table needs it

    return _control_line(SCHEMA, _SCHEMA_VERSION, schema_state(featurizer.schema))


def end_line(lines: int) -> bytes:
    """Return a stream's last line, which shows that it is whole."""
    return b"%s%d\n" % (END, lines)


def parse_header(line: bytes, most_leaves: int) -> tuple[Stack, Featurizer | None]:
    """Return the stack and featurizer in a header line, or raise BadLine."""
    version, _, state = line.removeprefix(HEADER).partition(b",")
    if re.fullmatch(rb"\d{1,9}", version) and int(version) > VERSION:
        raise BadLine(
            f"this stream has format version {int(version)}, and this program reads up to "
            f"{VERSION}. Upgrade reductions, or make the stream again."
        )
    try:
        if version not in (b"1", b"2"):
            raise ValueError("it has no version")
        stack, featurizer = read_stack(json.loads(state), most_leaves)
        if not stack.stages:
            raise ValueError("it has no stages")
    except (ValueError, RecursionError) as error:
        raise BadLine(
            f"the stream's header line is damaged ({error}). Run the filters again, "
            "and leave the lines that start with '@ as they are."
        ) from error
    return stack, featurizer


def parse_schema(line: bytes, place: str) -> Featurizer:
    """Return the featurizer in a schema line, or raise DataError."""
    try:
        state = json.loads(line.removeprefix(b"%s%d," % (SCHEMA, _SCHEMA_VERSION)))
        if not (featurizer := read_featurizer(state)).schema.columns.types:
            raise ValueError("it has no columns")
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{place}: the schema line is damaged, or from a later version. Run the filter again, "
            "and leave the lines that start with '@ as they are."
        ) from error
    return featurizer


def parse_end(line: bytes) -> int | None:
    """Return the count of examples, or None if this is not an end line."""
    end = re.fullmatch(re.escape(END) + rb"(\d{1,18})", line)
    return int(end[1]) if end else None

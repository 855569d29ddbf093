"""A reduced stream's first and last lines. To VW each is only a tag, so it skips them."""

import json
import re

from reductions_cli.errors import BadLine
from reductions_cli.reductions.stack import Stack

VERSION = 2  # which adds the schema; a stream with none is still version 1
HEADER = b"'@reductions/"
END = b"'@end,lines="


def header_line(stack: Stack) -> bytes:
    text = json.dumps(stack.state(), separators=(",", ":"), allow_nan=False)
    one_word = text.replace(" ", "\\u0020").replace("|", "\\u007c")
    return b"%s%d,%s\n" % (HEADER, VERSION if stack.schema else 1, one_word.encode())


def end_line(lines: int) -> bytes:
    return b"%s%d\n" % (END, lines)


def parse_header(line: bytes, most_leaves: int) -> Stack:
    version, _, state = line.removeprefix(HEADER).partition(b",")
    if re.fullmatch(rb"\d{1,9}", version) and int(version) > VERSION:
        raise BadLine(
            f"this stream has format version {int(version)}, and this program reads up to "
            f"{VERSION}. Upgrade reductions, or make the stream again."
        )
    try:
        if version not in (b"1", b"2"):
            raise ValueError("it has no version")
        stack = Stack.from_state(json.loads(state), most_leaves)
        if not stack.stages:
            raise ValueError("it has no stages")
    except (ValueError, RecursionError) as error:
        raise BadLine(
            f"the stream's header line is damaged ({error}). Run the filters again, "
            "and leave the lines that start with '@ as they are."
        ) from error
    return stack


def parse_end(line: bytes) -> int | None:
    """The count of examples, or None if this is not an end line."""
    end = re.fullmatch(re.escape(END) + rb"(\d{1,18})", line)
    return int(end[1]) if end else None

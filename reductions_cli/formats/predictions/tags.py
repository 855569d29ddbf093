"""A row's tag follows its prediction on the lines of `predict`."""

from collections.abc import Sequence

from reductions_cli.data.classes import as_bytes, as_text, unescape


def plain_tags(tags: Sequence[bytes]) -> list[bytes]:
    """Return a table's tags, as its cells had them."""
    return [on_one_line(unescape(as_text(tag))) if b"%" in tag else tag for tag in tags]


def on_one_line(text: str) -> bytes:
    """Return text with its line ends escaped."""
    return as_bytes(text).replace(b"\n", b"%0A")


def with_tags(lines: Sequence[bytes], tags: Sequence[bytes]) -> bytes:
    """Return the lines joined, each with its tag if it has one."""
    if any(tags):
        lines = [line + b" " + tag if tag else line for line, tag in zip(lines, tags, strict=True)]
    return b"\n".join([*lines, b""])

"""Tags, which follow the answers on the lines of `predict`."""

from collections.abc import Sequence

from reductions_cli.data.classes import as_bytes, as_text, unescape


def plain_tags(tags: Sequence[bytes]) -> list[bytes]:
    """A table's tags, as its cells had them."""
    return [on_one_line(unescape(as_text(tag))) if b"%" in tag else tag for tag in tags]


def on_one_line(text: str) -> bytes:
    return as_bytes(text).replace(b"\n", b"%0A")


def with_tags(lines: Sequence[bytes], tags: Sequence[bytes]) -> bytes:
    if any(tags):
        lines = [line + b" " + tag if tag else line for line, tag in zip(lines, tags, strict=True)]
    return b"\n".join([*lines, b""])

"""Each input file as lines of text, in UTF-8 or a Windows code page.

Valid UTF-8 is always read as UTF-8. A statistical detector such as charset-normalizer takes some of
it for Windows-1252, and gives one answer for a file that was joined from both. ftfy's
`guess_bytes` reads a line that ends in Windows-1252's À as one that ends in a zero byte.
"""

import codecs
from collections import deque
from collections.abc import Iterator
from itertools import islice

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, show
from reductions_cli.io.source import count_lines
from reductions_cli.io.vw.lines import Block
from reductions_cli.system.opening import is_wide

DECODED_BYTES = 1 << 16  # at a time


def checked_encoding(name: str) -> str:
    try:
        if is_wide(standard := codecs.lookup(name).name):
            return standard
        if b"a,\\x\n".decode(name) == "a,\\x\n":
            return name
    except (LookupError, ValueError):
        pass
    raise UsageError(f"--encoding {show(name)} is not known. Give one like cp1251 or shift-jis.")


class TextFile:
    """It is read line by line or, between lines that were decoded together, block by block."""

    def __init__(
        self, first: Block, blocks: Iterator[Block], encoding: str | None, index: int
    ) -> None:
        self.name, self.index = first.name, index  # among the files of its source
        self._bytes_read = 0
        self.line_number, self.last_line = 0, ""  # of the last line that was given
        self._encoding = "utf-8" if encoding and is_wide(encoding) else encoding  # as it is now
        self._blocks, self._waiting = blocks, [first]  # the last to wait is the next
        self.ahead: deque[str] = deque()  # lines that are decoded, and not yet given

    @property
    def may_be_utf8(self) -> bool:
        return codecs.lookup(self._encoding or "utf-8").name == "utf-8"

    def peek(self, lines: int) -> list[str]:
        """The first lines, which iterating will still give."""
        while len(self.ahead) < lines and self._bytes_read < 4 << 20 and self._decode_more():
            pass
        return list(islice(self.ahead, lines))

    def __iter__(self) -> Iterator[str]:
        while self.ahead or self._decode_more():
            self.line_number += 1
            self.last_line = self.ahead.popleft()
            yield self.last_line

    def take_block(self, size: int) -> Block | None:
        """The lines after those `ahead`: about `size` bytes of them, or all that are left."""
        pieces: list[bytes | memoryview] = []
        first, slack = None, size // 16  # which saves cutting a block for a few bytes of it
        while size > slack and (block := self._next_block()):
            first = first or block
            end = block.text.find(b"\n", size - 1) + 1 or len(block.text)
            if end < len(block.text):
                line = block.first_line + count_lines(block.text[:end])
                self.put_back(Block(self.name, line, block.text[end:]))
            pieces.append(memoryview(block.text)[:end])
            size -= end
        return first and Block(self.name, first.first_line, b"".join(pieces))

    def put_back(self, block: Block) -> None:
        if block.text:
            self._waiting.append(block)

    def _next_block(self) -> Block | None:
        return self._waiting.pop() if self._waiting else next(self._blocks, None)

    def _decode_more(self) -> bool:
        if block := self.take_block(DECODED_BYTES):
            self._bytes_read += len(block.text)
            self.ahead += self._decode(block)
        return block is not None

    def _decode(self, block: Block) -> list[str]:
        try:
            lines = block.text.decode(self._encoding or "utf-8").split("\n")[:-1]
        except UnicodeError:
            numbered = enumerate(block.lines(), block.first_line)
            lines = [self._decode_line(line, number) for number, line in numbered]
        return [line + "\n" for line in lines]

    def _decode_line(self, line: bytes, number: int) -> str:
        for encoding in [self._encoding] if self._encoding else ["utf-8", "cp1252"]:
            try:
                text = line.decode(encoding)
            except UnicodeError:
                continue
            if encoding == "cp1252" and not self._encoding:
                word = next((word for word in text.split(",") if not word.isascii()), text)
                log.warn(
                    f"{self.name}:{number}: this is not UTF-8, so it is read as Windows-1252: "
                    f"{show(word)}. If that looks wrong, give --encoding.",
                    topic=f"encoding of {self.name}",
                )
            return text
        raise DataError(
            f"{self.name}:{number}: this is not {self._encoding or 'UTF-8 or Windows-1252'} text. "
            "Name its code page with --encoding, or save it as UTF-8."
        )

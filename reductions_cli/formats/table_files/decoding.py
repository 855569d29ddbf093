"""This module decodes each input file as lines of text, in UTF-8 or a code page.

A line that is valid UTF-8 is read as UTF-8, so that a file may be joined from both kinds.
"""

import codecs
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from reductions_cli import log
from reductions_cli.errors import DataError, show
from reductions_cli.formats.code_pages import DOUBLE_BYTE, detect_code_page
from reductions_cli.formats.input_files import Block, count_lines
from reductions_cli.system.opening import is_wide

DECODED_BYTES = 1 << 16  # at a time
_DETECTED_BYTES = 1 << 20  # that are looked at to find a code page


class TextFile:
    """It is read line by line or, between lines that were decoded together, block by block."""

    def __init__(
        self,
        first: Block,
        blocks: Iterator[Block],
        encoding: str | None,
        index: int,
        code_pages: dict[int, str],
        expected: str | None = None,
    ) -> None:
        """With no `encoding`, what is not UTF-8 is in the `expected` code page or a detected one.

        That is kept in `code_pages`, under the file's `index`, for the later passes.
        """
        self._code_pages = code_pages
        self._expected = expected
        self._is_double_byte = False  # known from its first line that is not UTF-8
        self.name = first.name
        self.index = index  # among the files of its source
        self._bytes_read = 0
        self.line_number = 0  # of the last line that was given
        self.last_line = ""
        self._encoding = "utf-8" if encoding and is_wide(encoding) else encoding  # as it is now
        self._blocks = blocks
        self._waiting = [first]  # the last to wait is the next
        self.ahead: deque[str] = deque()  # lines that are decoded, and not yet given

    @property
    def may_be_utf8(self) -> bool:
        """Return whether a block that is valid UTF-8 can be taken for it."""
        is_utf8 = codecs.lookup(self._encoding or "utf-8").name == "utf-8"
        return is_utf8 and not self._is_double_byte

    def peek(self, lines: int) -> list[str]:
        """Return the first lines, which iterating will still give."""
        while len(self.ahead) < lines and self._bytes_read < 4 << 20 and self._decode_more():
            pass
        return list(islice(self.ahead, lines))

    def __iter__(self) -> Iterator[str]:
        while self.ahead or self._decode_more():
            self.line_number += 1
            self.last_line = self.ahead.popleft()
            yield self.last_line

    def take_block(self, size: int) -> Block | None:
        """Return about `size` bytes of the lines after those `ahead`, or all that are left."""
        pieces: list[bytes | memoryview] = []
        first = None
        slack = size // 16  # which saves cutting a block for a few bytes of it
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
        """Make a block the next to be read."""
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
        if not self._is_double_byte:
            with suppress(UnicodeError):
                lines = block.text.decode(self._encoding or "utf-8").split("\n")[:-1]
                return [line + "\n" for line in lines]
        if not self._encoding:
            if self.index not in self._code_pages:
                self._code_pages[self.index] = self._expected or self._detect_code_page(block)
            self._is_double_byte = self._code_pages[self.index] in DOUBLE_BYTE
        numbered = enumerate(block.lines(), block.first_line)
        return [self._decode_line(line, number) + "\n" for number, line in numbered]

    def _detect_code_page(self, block: Block) -> str:
        lines = block.lines()
        if following := self.take_block(_DETECTED_BYTES):
            lines += following.lines()
            self.put_back(following)
        return detect_code_page(b"\n".join(line for line in lines if _as_utf8(line) is None))

    def _decode_line(self, line: bytes, number: int) -> str:
        if not self._encoding and (text := _as_utf8(line)) is not None:
            # One character in two bytes, such as the Chinese for "woman", can pass for UTF-8.
            is_by_chance = self._is_double_byte and "\x80" <= max(text, default="") < "\u0800"
            if not is_by_chance:
                return text
        encoding = self._encoding or self._code_pages[self.index]
        try:
            text = line.decode(encoding)
        except UnicodeError:
            tried = self._encoding or f"UTF-8 or {encoding}"
            raise DataError(
                f"{self.name}:{number}: this is not {tried} text. "
                "Name its code page with --encoding, or save it as UTF-8."
            ) from None
        if not self._encoding:
            word = next((word for word in text.split(",") if not word.isascii()), text)
            log.warn(
                f"{self.name}:{number}: this is not UTF-8, so it is read as "
                f"{_usual_name(encoding)}: {show(word)}. If that looks wrong, give --encoding.",
                topic=f"encoding of {self.name}",
            )
        return text


def _as_utf8(line: bytes) -> str | None:
    try:
        return line.decode()
    except UnicodeError:
        return None


def _usual_name(code_page: str) -> str:
    """Return a name that people know, and that --encoding takes."""
    return code_page.replace("cp125", "Windows-125")

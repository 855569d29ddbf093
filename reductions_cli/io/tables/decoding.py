"""Each input file as lines of text, in UTF-8 or a Windows code page.

Valid UTF-8 is always read as UTF-8. A statistical detector such as charset-normalizer takes some of
it for Windows-1252, and gives one answer for a file that was joined from both.
"""

import codecs
from collections.abc import Iterator
from itertools import chain, groupby

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, show
from reductions_cli.io.opening import is_wide
from reductions_cli.io.source import Source
from reductions_cli.io.vw.lines import Block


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
    def __init__(self, blocks: Iterator[Block], encoding: str | None) -> None:
        first = next(blocks)
        self.name = first.name
        self.blocks_read = 0
        self.last_line = ""
        self._encoding = "utf-8" if encoding and is_wide(encoding) else encoding  # as it is now
        self._blocks = map(self._decode, chain([first], blocks))
        self._ahead: list[str] = []

    def peek(self, lines: int) -> list[str]:
        """The first lines, which iterating will still give."""
        size = 0
        while len(self._ahead) < lines and size < 4 << 20 and (more := next(self._blocks, None)):
            self._ahead += more
            size += sum(map(len, more))
        return self._ahead[:lines]

    def __iter__(self) -> Iterator[str]:
        ahead, self._ahead = self._ahead, []
        for lines in chain([ahead], self._blocks):
            self.blocks_read += 1
            for self.last_line in lines:
                yield self.last_line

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


def text_files(source: Source, encoding: str | None, *, last: bool) -> Iterator[TextFile]:
    started = 0

    def file_number(block: Block) -> int:
        nonlocal started
        started += block.first_line == 1
        return started

    for _, blocks in groupby(source.blocks(last=last), file_number):
        yield TextFile(blocks, encoding)

"""This module serves `predict --line-buffered`, whose caller waits for each line's reply."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.input_files import Block, InputFiles, count_lines
from reductions_cli.formats.source import Source
from reductions_cli.system.files import write_output


class CoProcess(InputFiles):
    """These files are read line by line. A bad line that is skipped gets an empty reply."""

    interactive = True

    def __init__(self, source: Source) -> None:
        bad_lines = BadLines(source.bad_lines.skips, warns_at_once=True)
        super().__init__(source.files.paths, source.limits, source.table.encoding, bad_lines)
        self._next_line = 1  # the first that has had no reply

    def blocks(self, *, last: bool) -> Iterator[Block]:
        """Yield the lines as they arrive. Write a block's replies before asking for the next."""
        if not last:
            yield from islice(super().blocks(last=False), 1)
            return
        for block in super().blocks(last=True):
            self._next_line = block.first_line
            yield self._without_zero_bytes(block) if b"\0" in block.text else block
            if self.bad_lines.skips:
                write_output(b"\n" * (block.first_line + count_lines(block.text) - self._next_line))

    def first_line(self) -> bytes:
        """Return the first line that holds anything, among those that came first."""
        lines = (line for block in self.blocks(last=False) for line in block.lines())
        return next(filter(None, map(bytes.strip, lines)), b"")

    def pass_over(self, number: int) -> None:
        """Give no reply to a table's header, which is on this line."""
        self._next_line = number + 1

    def lined_up(self, answers: bytes, line_numbers: Sequence[int]) -> bytes:
        """Return the lines of `answers`, with an empty one for each line of input that they pass
        over.
        """
        if not self.bad_lines.skips:
            return answers
        replies = []
        for number, answer in zip(line_numbers, answers.split(b"\n")[:-1], strict=True):
            replies.append(b"\n" * (number - self._next_line) + answer + b"\n")
            self._next_line = number + 1
        return b"".join(replies)

    def _without_zero_bytes(self, block: Block) -> Block:
        lines = block.lines()
        for index, line in enumerate(lines):
            if b"\0" in line:
                fault = BadLine("there is a zero byte, so this is not text. Take it out.")
                self.bad_lines.reject(block.name, block.first_line + index, fault)
                lines[index] = b""
        return replace(block, text=b"\n".join([*lines, b""]))

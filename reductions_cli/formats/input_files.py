"""Input files are read as blocks of whole lines, or as typed tables. Pipes can be read again."""

import codecs
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO

from reductions_cli.errors import DataError, listing
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.typed_files import FRAME, Frame, TypedFile
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.system.opening import display_name, is_regular_file, read_chunks

_FRAME = "<frame>"
_END_OF_FILE = b"\x1a"  # the mark of old Windows programs


@dataclass(frozen=True, eq=False)
class Block:
    """These are some whole lines of one file."""

    name: str
    first_line: int
    text: bytes  # lines that each end in \n
    cut_short: bool = False  # the last line had no \n of its own

    def lines(self) -> list[bytes]:
        """Return the lines, without their ends."""
        return self.text.split(b"\n")[:-1]


class InputFiles:
    """This opens the files, pipes and frames of one input, and knows nothing of formats."""

    interactive = False  # its writer waits for each prediction, so nothing may look ahead

    def __init__(
        self,
        inputs: Sequence[str | Frame],
        limits: Limits,
        encoding: str | None,
        bad_lines: BadLines,
    ) -> None:
        self.inputs = list(inputs) or ["-"]
        self.paths = [each if isinstance(each, str) else _FRAME for each in self.inputs]
        self.name = listing(map(display_name, self.paths), 3)
        self.limits = limits
        self.bad_lines = bad_lines
        self._encoding = encoding
        # Whether a pipe holds a typed table is known once it has been read from.
        self._typed = [_as_typed(each) for each in self.inputs]
        self._pipes = {
            index: _Replay(self._read(index))
            for index, path in enumerate(self.paths)
            if not (self._typed[index] or is_regular_file(path))
        }

    def each(self, *, last: bool) -> Iterator[Iterator[Block] | TypedFile]:
        """Yield each file. Unless this is the `last` reading, pipes are spooled to disk."""
        self.bad_lines.restart()
        for index in range(len(self.inputs)):
            if typed := self._typed_input(index):
                yield typed
            elif index in self._pipes:
                yield self._pipes[index].blocks(last)
            else:
                yield self._read(index)

    def blocks(self, *, last: bool) -> Iterator[Block]:
        """Yield the text of all the files, from the start."""
        for file in self.each(last=last):
            if not isinstance(file, TypedFile):
                yield from file
            elif last:  # an earlier reading only looks at what text there is
                raise DataError(
                    f"{file.name}: this is a table with typed cells ({file.kind}), and lines of "
                    "text are needed here. Give files of one kind."
                )

    def head(self) -> bytes:
        """Return the text of the first block."""
        return next((block.text for block in self.blocks(last=False)), b"")

    def spool(self) -> None:
        """Copy any pipes to disk, so that several readers can each have a last reading."""
        for _ in self.blocks(last=False):
            pass

    def starts_typed(self) -> bool:
        """Return whether the first input is Parquet, xlsx or a frame."""
        return self._typed_input(0) is not None

    def _typed_input(self, index: int) -> TypedFile | None:
        if index in self._pipes:
            self._pipes[index].start()
        return self._typed[index]

    def _read(self, index: int) -> Iterator[Block]:
        path = self.paths[index]
        name = display_name(path)

        def keep_typed(start: bytes, rest: IO[bytes]) -> None:
            self._typed[index] = TypedFile.of_pipe(name, start, rest)

        line = 1
        rest = b""
        after_return = False
        for chunk in read_chunks(path, self.interactive, self._encoding, keep_typed):
            if after_return and chunk:  # the \n of a \r\n that fell across two chunks
                after_return = False
                chunk = chunk.removeprefix(b"\n")
            if b"\r" in chunk:
                after_return = chunk.endswith(b"\r")
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            end_of_lines = chunk.rfind(b"\n") + 1
            if not end_of_lines:
                rest += chunk
                self._check(rest, name, line)
                continue
            text = rest + memoryview(chunk)[:end_of_lines]
            rest = chunk[end_of_lines:]
            self._check(text, name, line)
            first = line
            line += count_lines(text)
            self._check(rest, name, line)
            yield Block(name, first, _without_marks(text))
        if rest.strip(_END_OF_FILE):
            text = _without_marks(rest.rstrip(_END_OF_FILE)) + b"\n"
            yield Block(name, line, text, cut_short=True)

    def _check(self, text: bytes, name: str, line: int) -> None:
        # A co-process goes on past a zero byte, so it rejects that line itself.
        if not self.interactive and (zero := text.find(b"\0")) >= 0:
            line += text.count(b"\n", 0, zero)
            raise DataError(
                f"{name}:{line}: there is a zero byte, so this is not a text file, or it is "
                "damaged. Check that it is the right file."
            )
        most = self.limits.line_bytes
        if len(text) > most:
            for number, each in enumerate(text.split(b"\n"), line):
                if len(each) > most:
                    raise DataError(
                        f"{name}:{number}: the line is longer than {most:,} bytes. "
                        f"If it really is one example, allow it with {how_to_raise('line_bytes')}."
                    )


def _as_typed(given: str | Frame) -> TypedFile | None:
    if isinstance(given, str):
        return TypedFile.of_path(given)
    return TypedFile(_FRAME, FRAME, held=given)


def count_lines(text: bytes) -> int:
    """Return the number of line ends. `replace` finds them many times as fast as `count` does."""
    return len(text) - len(text.replace(b"\n", b""))


def _without_marks(text: bytes) -> bytes:
    """Remove byte-order marks, which files that were joined by cat have on later lines too."""
    if b"\xef" not in text:
        return text
    return text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


class _Replay:
    """This gives a pipe's blocks: first those that were spooled, then those still to come."""

    def __init__(self, live: Iterator[Block]) -> None:
        self._live = live
        self._is_started = False
        self._spooled: list[tuple[Block, int]] = []  # each without its text, and that text's size
        self._spool = tempfile.SpooledTemporaryFile(4 << 20)  # noqa: SIM115

    def start(self) -> None:
        """Read the first block, if that is still to come."""
        if not self._is_started:
            self._is_started = True
            next(self.blocks(last=False), None)

    def blocks(self, last: bool) -> Iterator[Block]:
        self._spool.seek(0)
        for emptied, size in self._spooled.copy():
            yield replace(emptied, text=self._spool.read(size))
        # Not `yield from`, which would close the pipe when a reading stops early.
        while block := next(self._live, None):
            if not last:
                self._spooled.append((replace(block, text=b""), self._spool.write(block.text)))
            yield block

"""Input files as blocks of whole lines, or as typed tables. Each can be read more than once."""

import codecs
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO

from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import DataError, listing
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.formats.typed_files import FRAME, Frame, TypedFile
from reductions_cli.formats.vw.fast_features import read_entries
from reductions_cli.formats.vw.lines import Block, split_block, warn_of_empty_line
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.system.opening import (
    display_name,
    is_regular_file,
    read_chunks,
)

_FRAME = "<frame>"


class Source(Dataset):
    """Files or pipes. As a dataset they hold VW lines; other readers take their `blocks`."""

    def __init__(
        self,
        inputs: Sequence[str | Frame],
        *,
        skip_bad_lines: bool = False,
        limits: Limits = Limits(),  # noqa: B008
        table: TableOptions = TableOptions(),  # noqa: B008
    ) -> None:
        self.inputs = list(inputs) or ["-"]
        self.paths = [each if isinstance(each, str) else _FRAME for each in self.inputs]
        super().__init__(listing(map(display_name, self.paths), 3), skip_bad_lines, limits)
        self.table = table
        self._typed = [  # a pipe's is known once it has been read from
            TypedFile.of_path(each)
            if isinstance(each, str)
            else TypedFile(_FRAME, FRAME, held=each)
            for each in self.inputs
        ]
        self._pipes = {
            index: _Replay(self._read(index))
            for index, path in enumerate(self.paths)
            if not (self._typed[index] or is_regular_file(path))
        }

    def beside(self, *inputs: str | Frame) -> "Source":
        """Other files with the same layout, whose columns this one's schema will describe."""
        table = replace(self.table, roles=(), schema=None, cost_matrix=None)
        return Source(inputs, skip_bad_lines=self.skip_bad_lines, limits=self.limits, table=table)

    def batches(self, *, last: bool) -> Iterator[Batch]:
        return (split_block(block, self) for block in self.blocks(last=last))

    def batches_to_predict(self) -> Iterator[Batch]:
        for block in self.blocks(last=True):
            batch = split_block(block, self)
            if not self.interactive:
                warn_of_empty_line(block, batch)
            yield batch

    def entries(
        self, features: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
    ) -> Iterator[Entries]:
        return read_entries(features, vocabulary, reject)

    def blocks(self, *, last: bool) -> Iterator[Block]:
        """Read from the start. Unless this is the `last` reading, pipes are spooled to disk."""
        for file in self.files(last=last):
            if not isinstance(file, TypedFile):
                yield from file
            elif last:  # an earlier reading only looks at what text there is
                raise DataError(
                    f"{file.name}: this is a table with typed cells ({file.kind}), and lines of "
                    "text are needed here. Give files of one kind."
                )

    def files(self, *, last: bool) -> Iterator[Iterator[Block] | TypedFile]:
        self._skipped = 0
        self._first_skipped = []
        for index in range(len(self.inputs)):
            pipe = self._pipes.get(index)
            yield self._typed_input(index) or (pipe.blocks(last) if pipe else self._read(index))

    def head(self) -> bytes:
        """The text of the first block."""
        return next((block.text for block in self.blocks(last=False)), b"")

    def starts_typed(self) -> bool:
        """Whether the first input is Parquet, xlsx or a frame."""
        return self._typed_input(0) is not None

    def _typed_input(self, index: int) -> TypedFile | None:
        if index in self._pipes:
            self._pipes[index].start()
        return self._typed[index]

    def _read(self, index: int) -> Iterator[Block]:
        def keep_typed(start: bytes, rest: IO[bytes]) -> None:
            self._typed[index] = TypedFile.of_pipe(name, start, rest)

        name = display_name(path := self.paths[index])
        line = 1
        rest = b""
        after_return = False
        for chunk in read_chunks(path, self.interactive, self.table.encoding, keep_typed):
            if after_return and chunk:  # the \n of a \r\n that fell across two chunks
                after_return = False
                chunk = chunk.removeprefix(b"\n")
            if b"\r" in chunk:
                after_return = chunk.endswith(b"\r")
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if whole := chunk.rfind(b"\n") + 1:
                text = rest + memoryview(chunk)[:whole]
                rest = chunk[whole:]
                self._check(text, name, line)
                first = line
                line = line + count_lines(text)
                self._check(rest, name, line)
                yield Block(name, first, _without_marks(text))
            else:
                rest += chunk
                self._check(rest, name, line)
        if rest.strip(b"\x1a"):  # the end-of-file mark of old Windows programs
            yield Block(name, line, _without_marks(rest.rstrip(b"\x1a")) + b"\n", cut_short=True)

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


def count_lines(text: bytes) -> int:
    """`replace` finds line ends with memchr, many times as fast as `count` does."""
    return len(text) - len(text.replace(b"\n", b""))


def _without_marks(text: bytes) -> bytes:
    """Files joined by cat keep their byte-order marks."""
    if b"\xef" not in text:
        return text
    return text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


class _Replay:
    """A pipe's blocks: first those that were spooled, then those still to come."""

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

"""Input files as blocks of whole lines, which can be read more than once."""

import codecs
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import IO

from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.errors import DataError, listing
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.tables.options import TableOptions
from reductions_cli.io.typed_files import Frame, typed_text
from reductions_cli.io.vw.fast_features import read_entries
from reductions_cli.io.vw.lines import Block, split_block, warn_of_empty_line
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.system.opening import (
    COLUMNS,
    display_name,
    in_chunks,
    is_regular_file,
    is_typed_file,
    read_chunks,
    typed_kind,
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
        self.typed: dict[str, str] = {}  # the kind of each input with typed cells, once read
        self._pipes = {  # and what is slow to read again
            index: _Replay(self._read(each))
            for index, each in enumerate(self.inputs)
            if not (isinstance(each, str) and is_regular_file(each)) or is_typed_file(each)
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
        return chain.from_iterable(self.files(last=last))

    def files(self, *, last: bool) -> Iterator[Iterator[Block]]:
        self._skipped, self._first_skipped = 0, []
        for index, each in enumerate(self.inputs):
            yield self._pipes[index].blocks(last) if index in self._pipes else self._read(each)

    def head(self) -> bytes:
        """The text of the first block."""
        return next((block.text for block in self.blocks(last=False)), b"")

    def starts_typed(self) -> bool:
        """Whether the first input is Parquet, xlsx or a frame."""
        if 0 not in self._pipes:
            return False
        first = next(self.blocks(last=False), None)
        return first.name in self.typed if first else bool(self.typed)

    def _chunks(self, given: str | Frame, name: str) -> Iterator[bytes]:
        def read_typed(file: IO[bytes], start: bytes) -> Iterator[bytes]:
            self.typed[name] = typed_kind(start) or COLUMNS
            return typed_text(file, start, name, self.table.sheet)

        if isinstance(given, str):
            return read_chunks(given, self.interactive, self.table.encoding, read_typed)
        from reductions_cli.io.tables.readers.arrow_tables import frame_text

        self.typed[name] = COLUMNS
        return in_chunks(frame_text(given, name))

    def _read(self, given: str | Frame) -> Iterator[Block]:
        name = display_name(given) if isinstance(given, str) else _FRAME
        line, rest, after_return = 1, b"", False
        for chunk in self._chunks(given, name):
            if after_return and chunk:  # the \n of a \r\n that fell across two chunks
                after_return, chunk = False, chunk.removeprefix(b"\n")
            if b"\r" in chunk:
                after_return = chunk.endswith(b"\r")
                chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if whole := chunk.rfind(b"\n") + 1:
                text, rest = rest + memoryview(chunk)[:whole], chunk[whole:]
                self._check(text, name, line)
                first, line = line, line + count_lines(text)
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
        self._spooled: list[tuple[Block, int]] = []  # each without its text, and that text's size
        self._spool = tempfile.SpooledTemporaryFile(4 << 20)  # noqa: SIM115

    def blocks(self, last: bool) -> Iterator[Block]:
        self._spool.seek(0)
        for emptied, size in self._spooled.copy():
            yield replace(emptied, text=self._spool.read(size))
        # Not `yield from`, which would close the pipe when a reading stops early.
        while block := next(self._live, None):
            if not last:
                self._spooled.append((replace(block, text=b""), self._spool.write(block.text)))
            yield block

"""Choosing the blocks of a delimited file that go to the fast reader."""

from collections.abc import Iterator, Sequence

from reductions_cli.io.tables.readers.decoding import DECODED_BYTES, TextFile
from reductions_cli.io.tables.readers.records import Dialect
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.table import Record, Rows
from reductions_cli.limits import Limits
from reductions_cli.text.spans import Unusual

_BLOCK_BYTES = 2 << 20
_WORTH_IMPORTING = 1 << 20  # bytes, which the plain reader takes as long over as the import does
_BYTES_A_COLUMN = 1_000  # each column of a block has a cost of its own, which fewer do not repay


class BulkReader:
    """Blocks shrink towards an unusual row, so that the plain reader gets little else."""

    def __init__(
        self,
        text: TextFile,
        dialect: Dialect,
        width: int,
        heading: Sequence[str] | None,
        limits: Limits,
        spool: Spool,
    ) -> None:
        self._text, self._dialect, self._width = text, dialect, width
        self._heading = heading if heading and len(heading) == width else None
        self._size, self._least = _BLOCK_BYTES, max(DECODED_BYTES, width * _BYTES_A_COLUMN)
        self._spool, self._imported = spool, False
        self._usable = (
            text.may_be_utf8
            and dialect.delimiter.isascii()
            and dialect.delimiter != " "
            and self._least <= _BLOCK_BYTES <= limits.line_bytes  # which also bounds a cell
        )

    def between(self, records: Iterator[Record]) -> Iterator[Record | Rows]:
        """The plain reader's `records`, and batches wherever it has used its decoded lines up."""
        for record in records:
            yield record
            if not self._text.ahead:
                yield from self._batches()

    def _batches(self) -> Iterator[Rows]:
        """Batches, up to the next rows that need the plain reader."""
        text = self._text
        while self._usable and (block := text.take_block(self._size)):
            if not self._imported and len(block.text) < _WORTH_IMPORTING:
                text.put_back(block)
                self._usable = False
                return
            from reductions_cli.io.tables.readers.fast_rows import FastRows

            self._imported = True
            reader = FastRows(self._dialect, self._width, self._heading, self._spool)
            try:
                rows, rest = reader.read(block, text.index)
            except Unusual:
                text.put_back(block)
                if self._size == self._least:
                    return
                self._size = max(self._least, min(self._size, len(block.text)) // 4)
            else:
                text.put_back(rest)
                text.line_number = rest.first_line - 1
                self._size = min(_BLOCK_BYTES, 2 * self._size)
                yield rows

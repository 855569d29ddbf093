"""This is the fast reader of delimited text, which cuts a block into columns with pyarrow.

It takes only full rows with proper quotes. Anything else, and every fault, goes to the plain reader
in records.py, which the tests hold this one to.
"""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.spans import Unusual
from reductions_cli.features.arrow import pa, pa_csv, pc
from reductions_cli.features.columns import Column
from reductions_cli.formats.input_files import Block, count_lines
from reductions_cli.formats.table_files.decoding import DECODED_BYTES, TextFile
from reductions_cli.formats.table_files.records import Dialect
from reductions_cli.formats.table_files.spool import Spool
from reductions_cli.formats.table_files.table import Record, RowBatch
from reductions_cli.limits import Limits

_QUOTE, _NEWLINE, _SPACE = b'"\n '
_BLOCK_BYTES = 2 << 20
_BYTES_A_COLUMN = 1_000  # each column of a block has a cost of its own, which fewer do not repay


@dataclass(frozen=True)
class FastRows:
    """This reads the blocks of one file that have nothing unusual."""

    dialect: Dialect
    width: int
    heading: Sequence[str] | None  # which no row may repeat
    spool: Spool

    def between(
        self, records: Iterator[Record], text: TextFile, limits: Limits
    ) -> Iterator[Record | RowBatch]:
        """Yield the plain reader's `records`, and batches wherever it has used its decoded lines
        up.

        Blocks shrink towards an unusual row, so that the plain reader gets little else.
        """
        least = max(DECODED_BYTES, self.width * _BYTES_A_COLUMN)
        size = most = max(_BLOCK_BYTES, least)
        delimiter = self.dialect.delimiter
        usable = text.may_be_utf8 and delimiter.isascii() and delimiter != " "
        usable &= size <= limits.line_bytes  # which also bounds a cell
        for record in records:
            yield record
            while usable and not text.ahead and (block := text.take_block(size)):
                try:
                    rows, rest = self.read(block, text.index)
                except Unusual:
                    text.put_back(block)
                    if size == least:
                        break
                    size = max(least, min(size, len(block.text)) // 4)
                else:
                    text.put_back(rest)
                    text.line_number = rest.first_line - 1
                    size = min(most, 2 * size)
                    yield rows

    def read(self, block: Block, file: int) -> tuple[RowBatch, Block]:
        """Return the block's whole rows, and the rest, where a quoted cell goes on.

        Raises Unusual.
        """
        text = block.text
        first = block.first_line
        key = file, first, len(text)
        columns = self.spool.columns(key)
        lines = count_lines(text)
        if columns and len(columns[0]) == lines:
            return RowBatch(range(first, first + lines), columns), Block(
                block.name, first + lines, b""
            )
        data = np.frombuffer(text, np.uint8)
        numbers: Sequence[int] = range(first, first + lines)
        size = len(text)
        quotes = np.zeros(0, np.int64)
        if self.dialect.quotes and b'"' in text:
            quotes = np.flatnonzero(data == _QUOTE)
            ends = np.flatnonzero(data == _NEWLINE)
            self._check_quotes(data, quotes)
            if not len(last_lines := np.flatnonzero(quotes.searchsorted(ends) & 1 == 0)):
                raise Unusual
            if len(last_lines) < lines:
                numbers = [first, *(last_lines[:-1] + first + 1).tolist()]
                size = int(ends[last_lines[-1]]) + 1
                lines = int(last_lines[-1]) + 1
        if not columns:
            columns = self._parse(text, size, spans_lines=lines > len(numbers))
            if b" " in text:
                columns = [_without_padding(column, data, quotes) for column in columns]
            if len(columns[0]) != len(numbers) or text.startswith(codecs.BOM_UTF8):
                raise Unusual
            self._check_are_data(columns)
            self.spool.keep(key, columns)
        return RowBatch(numbers, columns), Block(block.name, first + lines, text[size:])

    def _check_quotes(self, data: Array, quotes: Ints) -> None:
        """Check that each quote opens a cell, closes one or is doubled. pyarrow skips others."""
        beside = np.zeros(256, bool)
        beside[[ord(self.dialect.delimiter), _NEWLINE, _QUOTE]] = True
        # Before the first byte comes the last, which ends a line.
        if not (beside[data[quotes[::2] - 1]].all() and beside[data[quotes[1::2] + 1]].all()):
            raise Unusual

    def _parse(self, text: bytes, size: int, spans_lines: bool) -> list[Column]:
        names = list(map(str, range(self.width)))
        try:
            table = pa_csv.read_csv(
                pa.BufferReader(pa.py_buffer(text)[:size]),
                pa_csv.ReadOptions(use_threads=False, block_size=size + 1, column_names=names),
                pa_csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=self.dialect.quotes and '"',
                    newlines_in_values=spans_lines,
                    ignore_empty_lines=False,
                ),
                pa_csv.ConvertOptions(
                    check_utf8=not text.isascii(),
                    column_types=dict.fromkeys(names, pa.string()),
                ),
            )
        except pa.ArrowInvalid:
            raise Unusual from None
        return [
            Column(each.chunk(0) if each.num_chunks == 1 else each.combine_chunks())
            for each in table.columns
        ]

    def _check_are_data(self, columns: list[Column]) -> None:
        """Check that no row is empty, or repeats the header."""
        empty = np.arange(len(columns[0]))
        repeats = empty if self.heading and len(self.heading) == self.width else empty[:0]
        for index, column in enumerate(columns):
            if len(empty):
                empty = empty[(column.take(empty) if index else column).trimmed_lengths() == 0]
            if len(repeats) and self.heading:
                cells = column.take(repeats) if index else column
                repeats = repeats[cells.among([self.heading[index]])]
        if len(empty) or len(repeats):
            raise Unusual


def _without_padding(column: Column, data: Array, quotes: Ints) -> Column:
    """Remove the spaces after a delimiter. Those after an opening quote are part of the cell."""
    cells = column.spans
    if b" " not in cells.text or (cells.data.take(cells.starts, mode="clip") != _SPACE).all():
        return column
    opening = quotes[::2]
    if ((data[opening + 1] == _SPACE) & (data[opening - 1] != _QUOTE)).any():
        raise Unusual
    return Column(pc.ascii_ltrim(column.array, " "))

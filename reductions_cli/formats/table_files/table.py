"""A table is a file of named columns, which is read a batch of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from reductions_cli.features.cells import tidy
from reductions_cli.features.columns import Column
from reductions_cli.features.names import unique_names

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells
ColumnMaker = Callable[[Sequence[str]], Column]
BATCH_BYTES = 2 << 20
_BATCH_CELLS = 200_000
_FEWEST_ROWS = 500  # as each column of a batch has a cost of its own
_WIDE_BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class RowBatch:
    """This is a batch of rows, held by column."""

    lines: Sequence[int]
    columns: Sequence[Column]

    @classmethod
    def of(cls, records: Iterable[Record], column_of: ColumnMaker = Column.of) -> "RowBatch":
        """Return the batch of some rows."""
        lines, rows = zip(*records, strict=True)
        return cls(lines, list(map(column_of, zip(*rows, strict=True))))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: slice) -> "RowBatch":
        return RowBatch(self.lines[which], [column[which] for column in self.columns])

    def __add__(self, other: "RowBatch") -> "RowBatch":
        pairs = zip(self.columns, other.columns, strict=True)
        return RowBatch((*self.lines, *other.lines), list(map(Column.join, pairs)))

    def records(self) -> list[Record]:
        """Return each row's line number and cells."""
        return list(zip(self.lines, map(list, zip(*self.columns, strict=True)), strict=True))

    def line_of(self, column: int, cell: str) -> int:
        """Return the first line on which a column holds this cell."""
        return self.lines[self.columns[column].index(cell)]


@dataclass(frozen=True)
class TableFile:
    """This is an open table of any format, with its header and its batches."""

    name: str
    heading: list[str]  # its columns' names as they were written
    batches: Iterator[RowBatch]
    delimiter: str = ","
    typed: bool = False  # its numbers were stored as numbers, so they have decimal points
    # The types that an ARFF file gives. Its batches have one more column, of the rows' weights.
    declared: dict[str, str] = field(default_factory=dict)
    frame: Any = None  # the pandas frame that it is, if it is one

    @property
    def index_levels(self) -> int:
        """Return how many of its first columns are a pandas frame's index."""
        return 0 if self.frame is None else len(self.heading) - len(self.frame.columns)

    @cached_property
    def names(self) -> list[str]:
        """Return its columns' names, made unique."""
        if self.declared:
            return self.heading
        return unique_names(tidy(cell) or f"c{at}" for at, cell in enumerate(self.heading, 1))

    @property
    def row_names(self) -> bool:
        """Return whether the first column has no name, as when pandas or R wrote it."""
        return not (self.declared or "".join(self.heading[:1]).strip())


def batch_height(width: int) -> int:
    """Return the number of rows in a batch of a table with so many columns."""
    width = max(1, width)
    return max(1, _BATCH_CELLS // width, min(_FEWEST_ROWS, _WIDE_BATCH_CELLS // width))


def in_batches(
    records: Iterable[Record | RowBatch], width: int, column_of: ColumnMaker = Column.of
) -> Iterator[RowBatch]:
    """Yield batches that are small enough for flat memory. A ready batch passes as it is."""

    batch: list[Record] = []
    size = 0
    most = batch_height(width)
    for record in records:
        if batch and (len(batch) >= most or size > BATCH_BYTES or isinstance(record, RowBatch)):
            yield RowBatch.of(batch, column_of)
            batch = []
            size = 0
        if isinstance(record, RowBatch):
            yield record
        else:
            batch.append(record)
            size += len("".join(record[1]))
    if batch:
        yield RowBatch.of(batch, column_of)

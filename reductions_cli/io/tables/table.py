"""A file of named columns, read a batch of rows at a time."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reductions_cli.io.tables.cells import Blanks
from reductions_cli.io.tables.readers.decoding import TextFile

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells
_BATCH_CELLS = 20_000  # few enough to stay in the processor's cache
_WIDE_BATCH_CELLS = 600_000
_BATCH_BYTES = 3 << 19


@dataclass(frozen=True)
class Rows:
    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    def place(self, column: int, cell: str) -> int:
        return self.lines[self.columns[column].index(cell)]

    def __len__(self) -> int:
        return len(self.lines)

    def part(self, which: slice) -> "Rows":
        return Rows(self.lines[which], [column[which] for column in self.columns])

    def records(self) -> list[Record]:
        return list(zip(self.lines, map(list, zip(*self.columns, strict=True)), strict=True))


@dataclass(frozen=True)
class Table:
    name: str
    names: list[str]
    batches: Iterator[Rows]
    delimiter: str = ","
    row_names: bool = False  # the first column has no name, as when pandas or R wrote it
    declared: dict[str, str] = field(default_factory=dict)  # types that the file itself gives
    own_weights: bool = False  # one more column, after the named ones, holds each row's weight
    heading: Sequence[str] = ()  # the names as they were written, if that is not as in `names`
    typed: bool = False  # its numbers were stored as numbers, so they have decimal points


def in_batches(
    records: Iterable[Record | Rows], width: int, text: TextFile
) -> Iterator[list[Record] | Rows]:
    """Few enough cells, and few enough bytes, that memory stays flat. `Rows` pass as they are."""
    batch: list[Record] = []
    # Each column of a batch has a cost of its own, so a wide table needs more cells in one.
    most = max(1, _BATCH_CELLS // width, min(100, _WIDE_BATCH_CELLS // width))
    start = text.bytes_read
    for record in records:
        is_full = len(batch) >= most or text.bytes_read > start + _BATCH_BYTES
        if batch and (is_full or isinstance(record, Rows)):
            yield batch
            batch = []
        if isinstance(record, Rows):
            yield record
        else:
            start = start if batch else text.bytes_read
            batch.append(record)
    if batch:
        yield batch


def by_column(batch: list[Record] | Rows) -> Rows:
    if isinstance(batch, Rows):
        return batch
    lines, rows = zip(*batch, strict=True)
    return Rows(lines, list(zip(*rows, strict=True)))


def loose(name: str) -> str:
    """Unit Price, unit_price and unitPrice are the same column."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: spelled the same, or else loosely, if only one column fits."""
    exact = {name: index for index, name in enumerate(names)}
    similar: dict[str, int | None] = {}
    taken = set(wanted)
    for index, name in enumerate(names):
        if name not in taken:
            similar[loose(name)] = None if loose(name) in similar else index
    return [exact[name] if name in exact else similar.pop(loose(name), None) for name in wanted]


def unique_names(names: Iterable[str]) -> list[str]:
    """A repeated name gets a number: age, age_2."""
    uses: dict[str, int] = {}
    for name in names:
        unique = name
        while unique in uses:
            uses[name] += 1
            unique = f"{name}_{uses[name]}"
        uses[unique] = 1
    return list(uses)


@dataclass(frozen=True)
class Plan:
    """How to read one file."""

    places: dict[str, int]
    marks: dict[str, str]
    blanks: Blanks
    stored_schema: bool  # so the rows may be new cases, whose amounts are not yet known
    date_orders: dict[str, str] = field(default_factory=dict)
    names: Sequence[str] = ()  # of all the file's columns
    heading: Sequence[str] = ()  # those names as they were written

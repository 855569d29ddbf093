"""A file of named columns, read a batch of rows at a time."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.io.tables.cells import Blanks
from reductions_cli.io.tables.decoding import TextFile

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells
Cell = TypeVar("Cell", bound=Hashable)
_BATCH_CELLS = 20_000  # few enough to stay in the processor's cache
_WIDE_BATCH_CELLS = 600_000


@dataclass(frozen=True)
class Rows:
    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    def place(self, column: int, cell: str) -> int:
        return self.lines[self.columns[column].index(cell)]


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


def in_batches(records: Iterable[Record], width: int, text: TextFile) -> Iterator[list[Record]]:
    """Few enough cells, and few enough bytes, that memory stays flat."""
    batch: list[Record] = []
    # Each column of a batch has a cost of its own, so a wide table needs more cells in one.
    most = max(1, _BATCH_CELLS // width, min(100, _WIDE_BATCH_CELLS // width))
    block = text.blocks_read
    for record in records:
        if batch and (len(batch) >= most or text.blocks_read > block + 1):
            yield batch
            batch, block = [], text.blocks_read
        batch.append(record)
    if batch:
        yield batch


def by_column(batch: list[Record]) -> Rows:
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


def distinct_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Ints]:
    """The different cells, and each cell's index among them."""
    indexes = dict.fromkeys(cells, 0)
    indexes.update(zip(indexes, range(len(indexes)), strict=True))
    return list(indexes), np.fromiter(map(indexes.__getitem__, cells), np.int64, len(cells))

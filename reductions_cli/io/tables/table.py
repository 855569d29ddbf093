"""A file of named columns, read a batch of rows at a time."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from reductions_cli.features.columns import PackedColumn
from reductions_cli.io.tables.readers.decoding import TextFile

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells
_BATCH_CELLS = 20_000  # few enough to stay in the processor's cache
_WIDE_BATCH_CELLS = 600_000
_BATCH_BYTES = 3 << 19


@dataclass(frozen=True)
class Rows:
    """A batch of rows, held by column."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    @classmethod
    def of(cls, records: Iterable[Record]) -> "Rows":
        lines, rows = zip(*records, strict=True)
        return cls(lines, list(zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: slice) -> "Rows":
        return Rows(self.lines[which], [column[which] for column in self.columns])

    def __add__(self, other: "Rows") -> "Rows":
        pairs = zip(self.columns, other.columns, strict=True)
        return Rows(
            (*self.lines, *other.lines), [tuple(mine) + tuple(theirs) for mine, theirs in pairs]
        )

    @property
    def is_packed(self) -> bool:
        """Whether the fast reader made it."""
        return isinstance(self.columns[0], PackedColumn)

    def line_of(self, column: int, cell: str) -> int:
        return self.lines[self.columns[column].index(cell)]


@dataclass(frozen=True)
class Table:
    name: str
    names: list[str]  # of its columns, each different
    heading: list[str]  # those names as they were written
    batches: Iterator[Rows]
    delimiter: str = ","
    typed: bool = False  # its numbers were stored as numbers, so they have decimal points
    # The types that an ARFF file gives. Its batches have one more column, of the rows' weights.
    declared: dict[str, str] = field(default_factory=dict)

    @property
    def row_names(self) -> bool:
        """Whether the first column has no name, as when pandas or R wrote it."""
        return not (self.declared or "".join(self.heading[:1]).strip())


def in_batches(records: Iterable[Record | Rows], width: int, text: TextFile) -> Iterator[Rows]:
    """Few enough cells, and few enough bytes, that memory stays flat. `Rows` pass as they are."""
    batch: list[Record] = []
    # Each column of a batch has a cost of its own, so a wide table needs more cells in one.
    most = max(1, _BATCH_CELLS // width, min(100, _WIDE_BATCH_CELLS // width))
    start = text.bytes_read
    for record in records:
        is_full = len(batch) >= most or text.bytes_read > start + _BATCH_BYTES
        if batch and (is_full or isinstance(record, Rows)):
            yield Rows.of(batch)
            batch = []
        if isinstance(record, Rows):
            yield record
        else:
            start = start if batch else text.bytes_read
            batch.append(record)
    if batch:
        yield Rows.of(batch)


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

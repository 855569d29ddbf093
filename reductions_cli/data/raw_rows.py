"""Raw features are the user's own cells, which go to the learner beside the feature matrix.

No reduction reads them. The matrix is still made, as it tells duplicates and drift.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_bytes, as_text
from reductions_cli.data.spans import Spans, lengths_of, taken
from reductions_cli.data.store import Store

BETWEEN_CELLS = b"\xff"  # which UTF-8 never holds
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class RawRows(ABC):
    """These are some rows as the user gave them."""

    names: Sequence[str]  # of the columns. VW lines have none

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Ints) -> Self:
        """Return some of the rows, in the order given."""

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these rows with others below them."""

    @property
    def size(self) -> int:
        """Return the bytes that it holds of its own."""
        return 0

    def columns(self) -> Sequence[str]:
        """Return the parts of a row that can be exchanged between rows."""
        return self.names

    @abstractmethod
    def with_cells_of(self, column: str, donors: Ints) -> Self:
        """Return the rows with one of the `columns` taken from the rows at `donors`."""


@dataclass(frozen=True, eq=False)
class TextRows(RawRows):
    """These are a table's rows for a program. A record is a row's cells, joined."""

    records: Sequence[bytes]

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> Self:
        """Return some of the rows, in the order given."""
        return replace(self, records=taken(self.records, rows))

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these rows with others below them."""
        if not others:
            return self
        return replace(self, records=[each for part in (self, *others) for each in part.records])

    @property
    def size(self) -> int:
        """Return the length of all its text."""
        return int(lengths_of(self.records).sum())

    def cells(self) -> Iterator[list[bytes]]:
        """Yield each row's cells."""
        return (record.split(BETWEEN_CELLS) for record in self.records)

    def with_cells_of(self, column: str, donors: Ints) -> Self:
        """Return the rows with one column taken from the rows at `donors`."""
        at = self.names.index(column)
        rows = list(self.cells())
        records = [
            BETWEEN_CELLS.join([*own[:at], rows[donor][at], *own[at + 1 :]])
            for own, donor in zip(rows, donors.tolist(), strict=True)
        ]
        return replace(self, records=records)


class LineRows(TextRows):
    """These are VW lines for a program. A record is the text after a line's first bar."""

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "LineRows":
        """Return lines without the group and the time that a reader has added to them."""
        return cls((), [text.partition(b" |@fold ")[0] for text in texts])

    def cells(self) -> Iterator[list[bytes]]:
        """Yield each line as one cell."""
        return ([record] for record in self.records)

    def columns(self) -> Sequence[str]:
        """Return each namespace as NAME|*."""
        sections = (section for record in self.records for section in record.split(b"|"))
        return [as_text(each) for each in dict.fromkeys(map(_namespace, sections))]

    def with_cells_of(self, column: str, donors: Ints) -> Self:
        """Return the lines with one namespace taken from the lines at `donors`."""
        wanted = as_bytes(column)
        lines = [record.split(b"|") for record in self.records]
        records = []
        for own, donor in zip(lines, donors.tolist(), strict=True):
            kept = [section for section in own if _namespace(section) != wanted]
            given = [section for section in lines[donor] if _namespace(section) == wanted]
            records.append(b"|".join(section.rstrip() + b" " for section in kept + given))
        return replace(self, records=records)


def _namespace(section: bytes) -> bytes:
    return section.replace(b"\t", b" ").partition(b" ")[0].partition(b":")[0] + b"|*"


@dataclass(frozen=True, eq=False)
class HeldRows(RawRows):
    """These are rows of a pandas object, an array or a sparse matrix, for a Python object."""

    data: Any
    positions: Ints

    @classmethod
    def of(cls, names: Sequence[str], data: Any) -> "HeldRows":
        """Return all the rows of some data."""
        return cls(names, data, np.arange(data.shape[0]))

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Ints) -> Self:
        """Return some of the rows, without copying any."""
        return replace(self, positions=self.positions[rows])

    def copied(self) -> Any:
        """Return the rows in the type that they came in. The caller may change them."""
        if hasattr(self.data, "iloc"):
            return self.data.take(self.positions).reset_index(drop=True)
        if hasattr(self.data, "column_names"):  # an Arrow table
            return self.data.take(self.positions)
        return self.data[self.positions]

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these rows with others below them. Only frames may differ in their data."""
        parts = [self, *others]
        if all(part.data is self.data for part in others):
            return replace(self, positions=np.concatenate([part.positions for part in parts]))
        frame = _joined_frames([part.copied() for part in parts])
        return replace(self, data=frame, positions=np.arange(len(frame)))

    def with_cells_of(self, column: str, donors: Ints) -> Self:
        """Return a frame's rows with one column taken from the rows at `donors`."""
        frame = self.copied()
        at = self.names.index(column)
        frame.isetitem(at, frame.iloc[donors, at].array)
        return replace(self, data=frame, positions=np.arange(len(frame)))


def _joined_frames(frames: Sequence[Any]) -> Any:
    import pandas

    joined = pandas.concat(frames, ignore_index=True)
    # pandas makes text of categorical columns whose categories differ.
    categorical = [name for name, kind in frames[0].dtypes.items() if kind == "category"]
    return joined.astype(dict.fromkeys(categorical, "category"))


@dataclass(frozen=True)
class RawTable:
    """These are the raw features of a whole table. They come in blocks, to save memory."""

    names: Sequence[str]
    blocks: Callable[[], Iterator[RawRows]]

    @classmethod
    def of(cls, rows: RawRows) -> "RawTable":
        """Return the table of one block."""
        return cls(rows.names, partial(iter, [rows]))

    def whole(self) -> RawRows:
        """Return all the rows at once."""
        first, *others = self.blocks()
        return first.followed_by(others)

    def take(self, rows: Ints) -> RawRows:
        """Return some ascending rows."""
        parts = []
        first = 0
        for block in self.blocks():
            parts.append(block.take(rows[(rows >= first) & (rows < first + len(block))] - first))
            first += len(block)
        return parts[0].followed_by(parts[1:])


class RawStore:
    """This keeps the raw features of a training set. Text goes to disk, and frames stay."""

    def __init__(self) -> None:
        self._text = Store()
        self._parts: list[RawRows] = []  # of text, only an empty one, which has its kind and names

    def add(self, rows: RawRows) -> None:
        """Add some rows below the others."""
        if not isinstance(rows, TextRows):
            self._parts.append(rows)
            return
        self._parts = [replace(rows, records=())]
        self._text.add(Spans.of(rows.records).joined(), lengths_of(rows.records))

    def table(self, indexes: Ints) -> RawTable:
        """Return the rows at these indexes."""
        if len(self._parts) > 1:
            self._parts = [self._parts[0].followed_by(self._parts[1:])]
        (rows,) = self._parts
        if not isinstance(rows, TextRows):
            return RawTable.of(rows.take(indexes))

        def blocks() -> Iterator[RawRows]:
            if not len(indexes):
                yield rows
            for _, records in self._text.pieces(indexes, _BLOCK_BYTES):
                yield replace(rows, records=records)

        return RawTable(rows.names, blocks)

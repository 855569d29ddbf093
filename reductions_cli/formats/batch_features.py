"""A table's features are numbers, made on first use. Only a filter turns them into VW text."""

from collections.abc import Callable, Sequence
from functools import cached_property
from urllib.parse import quote_from_bytes, unquote_to_bytes

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints, objects
from reductions_cli.data.named_features import FeaturePart, NamedMatrix
from reductions_cli.data.raw_rows import LineRows, RawRows, TextRows
from reductions_cli.data.vocabulary import Entries, Vocabulary
from reductions_cli.errors import BadLine
from reductions_cli.text import formatting

MakeRaw = Callable[[], RawRows]
_RAW_CELLS = b" |@raw "  # in a stream, this namespace holds a row's cells


class LazyFeatures:
    """These features are made on first use, as a pass over the labels never needs them."""

    def __init__(
        self, height: int, make: Callable[[], NamedMatrix], make_raw: MakeRaw | None = None
    ) -> None:
        """With `make_raw`, the rows also have raw features."""
        self._height = height
        self._make = make
        self._make_raw = make_raw

    @cached_property
    def raw(self) -> RawRows:
        """Return the raw features. If there are none, they are the encoded ones as VW text."""
        return self._make_raw() if self._make_raw else LineRows.of(self.texts)

    @cached_property
    def named(self) -> NamedMatrix:
        """Return the features as a matrix with named columns."""
        return self._make()

    def entries(self, vocabulary: Vocabulary) -> Entries:
        """Return the entries in a vocabulary's numbering."""
        return self.named.entries(vocabulary)

    @classmethod
    def join(cls, parts: Sequence["LazyFeatures"]) -> "LazyFeatures":
        """Return the features of several batches, one below another."""
        height = sum(map(len, parts))

        def make_raw() -> RawRows:
            return parts[0].raw.followed_by([part.raw for part in parts[1:]])

        return LazyFeatures(
            height,
            lambda: NamedMatrix.join([part.named for part in parts]),
            make_raw if parts[0]._make_raw else None,
        )

    @cached_property
    def texts(self) -> list[bytes]:
        """Return each row as VW text, which only a filter or `convert` needs."""
        texts = as_vw_text(self.named)
        if not (self._make_raw and isinstance(self.raw, TextRows)):
            return texts
        cells = (quote_from_bytes(record).encode() for record in self.raw.records)
        return [text + _RAW_CELLS + own for text, own in zip(texts, cells, strict=True)]

    def __len__(self) -> int:
        return self._height

    def take(self, rows: Ints) -> "LazyFeatures":
        """Return the features of some of the rows."""
        return LazyFeatures(
            len(rows),
            lambda: NamedMatrix(self.named.names, self.named.matrix.take(rows)),
            (lambda: self.raw.take(rows)) if self._make_raw else None,
        )


def split_raw_cells(texts: Sequence[bytes], names: Sequence[str]) -> tuple[list[bytes], TextRows]:
    """Return the encoded features in a stream's lines, and the raw ones, or raise BadLine."""
    parts = [text.partition(_RAW_CELLS.rstrip()) for text in texts]
    rows = TextRows(names, [unquote_to_bytes(cells.strip()) for _, _, cells in parts])
    if not all(mark for _, mark, _ in parts) or any(len(row) != len(names) for row in rows.cells()):
        raise BadLine("a line has lost some of its raw features. Leave its end as it was written.")
    return [features for features, _, _ in parts], rows


class LazyParts(LazyFeatures):
    """These features go straight from each column's part to a vocabulary, which saves a sort."""

    def __init__(
        self, height: int, make: Callable[[], list[FeaturePart]], make_raw: MakeRaw | None = None
    ) -> None:
        self._height = height
        self._make_raw = make_raw
        self._make_parts = make

    @cached_property
    def parts(self) -> list[FeaturePart]:
        """Return the features of each column."""
        return self._make_parts()

    @cached_property
    def named(self) -> NamedMatrix:
        """Return the parts as one matrix."""
        return NamedMatrix.of(len(self), self.parts)

    def entries(self, vocabulary: Vocabulary) -> Entries:
        """Return the entries in a vocabulary's numbering."""
        if vocabulary.ordered or not self.parts:
            return super().entries(vocabulary)
        columns = [_numbered(part, vocabulary) for part in self.parts]
        values = [part.values for part in self.parts]
        if all(part.is_dense for part in self.parts):
            return _row_by_row(columns, values)
        rows = np.concatenate([part.rows for part in self.parts])
        return Entries(len(self), rows, np.concatenate(columns), np.concatenate(values))


def _numbered(part: FeaturePart, vocabulary: Vocabulary) -> Ints:
    """Return each entry's number. A name whose entries are all 0 is not added."""
    if len(part.names) == 1:
        number = vocabulary.number(part.names[0]) if part.values.any() else -1
        return np.full(len(part.values), number, np.int32)
    numbers = np.full(len(part.names), -1, np.int32)
    used = np.flatnonzero(np.bincount(part.columns[part.values != 0]))
    numbers[used] = vocabulary.numbers_of(map(part.names.__getitem__, used.tolist()))
    return numbers.take(part.columns)


def _row_by_row(columns: list[Ints], values: list[Floats]) -> Entries:
    """Return the entries of dense parts. Sorting within rows is far quicker than sorting all."""
    filled = [index for index, each in enumerate(values) if each.any()] or [0]
    height = len(values[0])
    width = len(filled)
    bits = width.bit_length()
    fits = max(columns[index].max(initial=0) for index in filled) < 1 << 31 - bits
    keys: Array = np.array([columns[index] for index in filled], np.int32 if fits else np.int64)
    keys <<= bits
    keys |= np.arange(width, dtype=keys.dtype)[:, None]
    keys = np.ascontiguousarray(keys.T)
    keys.sort(axis=1)
    places = (keys & (1 << bits) - 1) * np.int64(height)
    places += np.arange(height)[:, None]
    table = np.concatenate([values[index] for index in filled]).take(places)
    kept = np.flatnonzero(table != 0)
    return Entries(height, kept // width, keys.take(kept) >> bits, table.take(kept))


def as_vw_text(named: NamedMatrix) -> list[bytes]:
    """Return each row as the text after a VW line's first bar, which reads back the same."""
    matrix = named.matrix
    parts = [name.partition(b"|") for name in named.names]
    spaces = np.unique(np.array([part[0] for part in parts], "S"), return_inverse=True)[1]
    opens = np.diff(spaces[matrix.columns], prepend=-1) != 0
    opens[matrix.starts[:-1][matrix.lengths > 0]] = True
    names = objects([b" " + name for _, _, name in parts])[matrix.columns]
    opening = objects([b" |%s %s" % (space, name) for space, _, name in parts])
    names[opens] = opening[matrix.columns[opens]]
    values = formatting.significant(matrix.values, 15, lambda value: b"%r" % value)
    values = formatting.beside(b":", values) * (matrix.values != 1)[:, None]
    rows = formatting.by_row(matrix.starts, b"%s", values, fill=names.tolist())
    return [row[2:] for row in rows]

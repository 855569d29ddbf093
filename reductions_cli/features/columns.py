"""A column of a batch: a list of strings, or cells packed in one buffer by the fast reader."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.spans import Spans
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cells import Blanks
from reductions_cli.features.plain_numbers import PlainNumbers, find_plain_numbers

Cell = TypeVar("Cell", bound=Hashable)


class PackedColumn(Sequence[str]):
    """An Arrow array of strings, whose cells become Python strings only on demand."""

    def __init__(self, array: Any) -> None:
        self.array = array

    @classmethod
    def of(cls, lengths: Ints, text: bytes) -> "PackedColumn":
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, dtype=np.int32, out=offsets[1:])
        column = cls(arrow_strings(text, offsets))
        column.text = text
        return column

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, which: Any) -> Any:
        found = self.array[which]
        return PackedColumn(found) if isinstance(which, slice) else found.as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(list[str](self.array.to_pylist()))

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        if (found := pc.index(self.array, value, start, stop).as_py()) < 0:
            raise ValueError(value)
        return int(found)

    @cached_property
    def bounds(self) -> Ints:
        """Of the cells in the array's buffer, which it may share."""
        return np.frombuffer(
            self.array.buffers()[1], np.int32, len(self) + 1, 4 * self.array.offset
        )

    @cached_property
    def text(self) -> bytes:
        """The cells as UTF-8, one straight after another."""
        first, end = int(self.bounds[0]), int(self.bounds[-1])
        return self.array.buffers()[2][first:end].to_pybytes() if end > first else b""

    @cached_property
    def spans(self) -> Spans:
        offsets = np.subtract(self.bounds, self.bounds[0], dtype=np.int64)
        return Spans(self.text, offsets[:-1], offsets[1:])

    def take(self, rows: Ints) -> "PackedColumn":
        return PackedColumn(self.array.take(rows))

    def distinct(self) -> tuple["PackedColumn", Ints]:
        """The different cells, in order of first occurrence, and each cell's index among them."""
        encoded = self.array.dictionary_encode()
        return PackedColumn(encoded.dictionary), _as_numpy(encoded.indices).astype(np.int64)

    def among(self, words: Collection[str]) -> Bools:
        encoded = pa.array([word.encode(errors="replace") for word in words], pa.binary())
        return _as_numpy(pc.is_in(self.array.view(pa.binary()), encoded))

    def hold(self, pattern: str, longer_than: int) -> Bools:
        """Which cells hold a match, and have more than so many bytes apart from outer spaces."""
        lengths = _as_numpy(pc.binary_length(pc.utf8_trim_whitespace(self.array)))
        return _as_numpy(pc.match_substring_regex(self.array, pattern)) & (lengths > longer_than)

    def plain_numbers(self, mark: str, blanks: Blanks) -> PlainNumbers:
        """Those such as -3.50, but for any that stand for a gap."""
        numbers = find_plain_numbers(self.spans, mark)
        if blanks.numbers:
            numbers.plain[self.among(blanks.numbers)] = False
        return numbers

    def floats(self, plain: Bools, mark: str) -> Floats:
        """The values of the cells that are `plain`, and NaN for the others. Raises ValueError."""
        text = self.text if mark == "." else self.text.replace(b",", b".")
        cells = arrow_strings(text, self.bounds - self.bounds[0], plain)
        return np.array(_as_numpy(cells.cast(pa.float64())))


def distinct_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Ints]:
    """The different cells, and each cell's index among them."""
    if isinstance(cells, PackedColumn):
        different, codes = cells.distinct()
        return list[Any](different), codes
    indexes = dict.fromkeys(cells, 0)
    indexes.update(zip(indexes, range(len(indexes)), strict=True))
    return list(indexes), np.fromiter(map(indexes.__getitem__, cells), np.int64, len(cells))


def count_cells(cells: Sequence[str]) -> Counter[str]:
    different, codes = distinct_cells(cells)
    return Counter(dict(zip(different, np.bincount(codes).tolist(), strict=True)))


def take_cells(cells: Sequence[str], rows: Ints) -> Sequence[str]:
    if isinstance(cells, PackedColumn):
        return cells.take(rows)
    return [cells[row] for row in rows.tolist()]


def _as_numpy(array: Any) -> Array:
    converted: Array = array.to_numpy(zero_copy_only=False)
    return converted


def arrow_strings(text: bytes, offsets: Ints, valid: Bools | None = None) -> Any:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def joined(pieces: Sequence[Any]) -> Spans:
    """Each line, from its pieces. A plain string is on every line."""
    pieces = [pa.scalar(each, pa.string()) if isinstance(each, str) else each for each in pieces]
    return PackedColumn(pc.binary_join_element_wise(*pieces, "")).spans

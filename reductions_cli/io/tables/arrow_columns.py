"""Packed columns, held as Arrow arrays of strings."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.io.tables.arrow import pa, pc
from reductions_cli.io.tables.columns import PackedColumn
from reductions_cli.text.spans import Spans


class ArrowColumn(PackedColumn):
    def __init__(self, array: Any) -> None:
        self.array = array

    @classmethod
    def of(cls, lengths: Ints, text: bytes) -> "ArrowColumn":
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, dtype=np.int32, out=offsets[1:])
        column = cls(_strings(text, offsets))
        column._text = text
        return column

    def packed(self) -> tuple[Ints, bytes]:
        """What `of` takes."""
        return np.diff(self._bounds), self._text

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, which: Any) -> Any:
        found = self.array[which]
        return ArrowColumn(found) if isinstance(which, slice) else found.as_py()

    def __iter__(self) -> Iterator[str]:
        cells: list[str] = self.array.to_pylist()
        return iter(cells)

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        if (found := pc.index(self.array, value, start, stop).as_py()) < 0:
            raise ValueError(value)
        return int(found)

    @cached_property
    def _bounds(self) -> Ints:
        """Of the cells in the array's buffer, which it may share."""
        skipped = 4 * self.array.offset
        return np.frombuffer(self.array.buffers()[1], np.int32, len(self) + 1, skipped)

    @property
    def _offsets(self) -> Ints:
        return self._bounds - self._bounds[0] if self._bounds[0] else self._bounds

    @cached_property
    def _text(self) -> bytes:
        first, end = int(self._bounds[0]), int(self._bounds[-1])
        return self.array.buffers()[2][first:end].to_pybytes() if end > first else b""

    @cached_property
    def spans(self) -> Spans:  # type: ignore[override]
        offsets = self._offsets.astype(np.int64)
        return Spans(self._text, offsets[:-1], offsets[1:])

    def take(self, rows: Ints) -> "ArrowColumn":
        return ArrowColumn(self.array.take(rows))

    def distinct(self) -> tuple["ArrowColumn", Ints]:
        encoded = self.array.dictionary_encode()
        return ArrowColumn(encoded.dictionary), _as_numpy(encoded.indices).astype(np.int64)

    def among(self, words: Collection[str]) -> Bools:
        encoded = pa.array([word.encode(errors="replace") for word in words], pa.binary())
        return _as_numpy(pc.is_in(self.array.view(pa.binary()), encoded))

    def hold(self, pattern: str, longer_than: int) -> Bools:
        lengths = _as_numpy(pc.binary_length(pc.utf8_trim_whitespace(self.array)))
        return _as_numpy(pc.match_substring_regex(self.array, pattern)) & (lengths > longer_than)

    def floats(self, plain: Bools, mark: str) -> Floats:
        text = self.spans.text if mark == "." else self.spans.text.replace(b",", b".")
        cells = _strings(text, self._offsets, plain)
        return np.array(_as_numpy(cells.cast(pa.float64())))


def _as_numpy(array: Any) -> Array:
    converted: Array = array.to_numpy(zero_copy_only=False)
    return converted


def _strings(text: bytes, offsets: Ints, valid: Bools | None = None) -> Any:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def coded(values: Sequence[str], codes: Ints) -> Any:
    """A piece of each line: the value at its code."""
    return pa.array(values, pa.string()).take(codes)


def prefixed(prefix: str, spans: Spans) -> list[Any]:
    """Two pieces of each line: the prefix and its span, or nothing where that is empty."""
    if (spans.ends[:-1] == spans.starts[1:]).all():
        cells = _strings(spans.text, np.append(spans.starts, spans.ends[-1]))
    else:  # what lies between the spans is every second string
        bounds = np.empty(2 * len(spans), np.int32)
        bounds[::2], bounds[1::2] = spans.starts, spans.ends
        cells = _strings(spans.text, bounds).take(np.arange(0, len(bounds), 2, dtype=np.int32))
    if spans.lengths.all():
        return [prefix, cells]
    offsets = np.zeros(len(spans) + 1, np.int32)
    np.cumsum(spans.lengths > 0, out=offsets[1:])
    encoded = prefix.encode()
    return [_strings(encoded * int(offsets[-1]), offsets * len(encoded)), cells]


def joined(pieces: Sequence[Any]) -> Spans:
    """Each line, from its pieces. A plain string is on every line."""
    pieces = [pa.scalar(each, pa.string()) if isinstance(each, str) else each for each in pieces]
    return ArrowColumn(pc.binary_join_element_wise(*pieces, "")).spans

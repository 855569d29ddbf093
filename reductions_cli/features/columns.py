"""A batch's column is an Arrow array, of strings or of the type that it was stored with."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.spans import Spans
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cells import Blanks
from reductions_cli.features.plain_numbers import PlainNumbers, find_plain_numbers
from reductions_cli.features.typed_cells import (
    LOWER_CASE,
    PER_SECOND,
    Booleans,
    as_strings,
    cell_text,
)

Cell = TypeVar("Cell", bound=Hashable)
NUMERIC = ("integer", "float")
# Python types that share an Arrow type. Any other mixture becomes text.
_ALIKE: tuple[set[type], ...] = (
    {str},
    {bool, np.bool_},
    {int, float, np.int64, np.float64},
    {date},
    {datetime},
    {list, tuple, np.ndarray},
)


class UnreadType(Exception):
    """A column holds what is neither a feature nor a label, such as a struct."""


class Column(Sequence[str]):
    """This is a sequence of the cells' text, which a typed column makes only on demand."""

    def __init__(
        self, array: Any, booleans: Booleans = LOWER_CASE, is_categorical: bool = False
    ) -> None:
        """Strings must have no nulls. `of_arrow` takes any array."""
        self.array = array
        self._booleans = booleans
        self.is_categorical = is_categorical

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        """Return a column of these strings."""
        return cls(pa.array(cells, pa.string()))

    @classmethod
    def of_bytes(cls, lengths: Ints, text: bytes) -> "Column":
        """Return a column whose cells lie one after another in `text`."""
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, dtype=np.int32, out=offsets[1:])
        column = cls(arrow_strings(text, offsets))
        column.text = text
        return column

    @classmethod
    def of_arrow(
        cls, array: Any, booleans: Booleans = LOWER_CASE, is_categorical: bool = False
    ) -> "Column":
        """Return the column of any Arrow array, or raise UnreadType."""
        if isinstance(array, pa.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        try:
            simple = _simplified(array)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise UnreadType from error
        return cls(simple, booleans, is_categorical or pa.types.is_dictionary(array.type))

    @classmethod
    def of_values(cls, values: Sequence[Any], booleans: Booleans = LOWER_CASE) -> "Column":
        """Return a column of Python values, which stay typed if they are of one kind."""
        types = set(map(type, values)) - {type(None)}
        is_zoned = datetime in types and any(getattr(each, "tzinfo", None) for each in values)
        if any(types <= alike for alike in _ALIKE) and not is_zoned:
            with suppress(pa.ArrowException, OverflowError, TypeError, UnreadType):
                return cls.of_arrow(pa.array(values), booleans)
        return cls.of([cell_text(value, booleans) for value in values])

    @classmethod
    def join(cls, parts: Sequence["Column"]) -> "Column":
        """Return the parts one below another. Parts of different types become text."""
        if len(parts) == 1:
            return parts[0]
        if len({part.array.type for part in parts}) == 1:
            return parts[0]._with(pa.concat_arrays([part.array for part in parts]))
        return cls(pa.concat_arrays([part.strings for part in parts])) if parts else cls.of([])

    def _with(self, array: Any) -> "Column":
        return Column(array, self._booleans, self.is_categorical)

    @cached_property
    def kind(self) -> str:
        """Return string, integer, float, boolean or time; or for lists, numbers or items."""
        return _kind(self.array.type)

    @cached_property
    def strings(self) -> Any:
        """Return the cells' text, which is empty for a null."""
        if self.kind == "string":
            return self.array
        return as_strings(self.array, self._booleans).fill_null("")

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, slice):
            return self._with(self.array[which])
        return self.strings[which].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(list[str](self.strings.to_pylist()))

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """Return the first row that has this text, or raise ValueError."""
        if (found := pc.index(self.strings, value, start, stop).as_py()) < 0:
            raise ValueError(value)
        return int(found)

    @cached_property
    def bounds(self) -> Ints:
        """Return the cells' offsets in the buffer of their text, which others may share."""
        strings = self.strings
        return np.frombuffer(strings.buffers()[1], np.int32, len(self) + 1, 4 * strings.offset)

    @cached_property
    def text(self) -> bytes:
        """Return the cells as UTF-8, one straight after another."""
        first = int(self.bounds[0])
        end = int(self.bounds[-1])
        return self.strings.buffers()[2][first:end].to_pybytes() if end > first else b""

    @cached_property
    def spans(self) -> Spans:
        """Return the cells as spans of one byte string."""
        offsets = np.subtract(self.bounds, self.bounds[0], dtype=np.int64)
        return Spans(self.text, offsets[:-1], offsets[1:])

    def take(self, rows: Ints) -> "Column":
        """Return some of the rows."""
        return self._with(self.array.take(rows))

    def distinct(self) -> tuple["Column", Ints]:
        """Return the different cells, in order of first occurrence, and each cell's index among
        them.
        """
        array = self.strings if self.kind in ("numbers", "items") else self.array
        encoded = array.dictionary_encode(null_encoding="encode")
        return self._with(encoded.dictionary), as_numpy(encoded.indices).astype(np.int64)

    def among(self, words: Collection[str]) -> Bools:
        """Return which cells are one of these words."""
        encoded = pa.array([word.encode(errors="replace") for word in words], pa.binary())
        return as_numpy(pc.is_in(self.strings.view(pa.binary()), encoded))

    def has_value(self, blanks: Blanks) -> bool:
        """Return whether any cell is not a missing value."""
        if self.kind != "string":
            return bool(self.array.null_count < len(self))
        return not (blanks.among_text(self[0]) and all(map(blanks.among_text, self.distinct()[0])))

    def cut_short(self, longest: int) -> "Column":
        """Return it with at most so many characters in a string, and a tenth as many in a list."""
        if self.kind == "string" and np.diff(self.bounds).max(initial=0) > longest:
            return self._with(pc.utf8_slice_codeunits(self.array, 0, longest))
        is_list = self.kind in ("numbers", "items")
        return self._with(pc.list_slice(self.array, 0, longest // 10)) if is_list else self

    def matches(self, pattern: str) -> Bools:
        """Return which cells hold a match of the regular expression."""
        return as_numpy(pc.match_substring_regex(self.strings, pattern))

    def trimmed_lengths(self) -> Ints:
        """Return each cell's length in bytes, without its outer spaces."""
        return as_numpy(pc.binary_length(pc.utf8_trim_whitespace(self.strings)))

    def stored_numbers(self) -> Floats:
        """Return a numeric column, with NaN for a null. A float32's 0.1 is 0.1, as in text."""
        array = self.array
        if self.kind == "float" and array.type != pa.float64():
            array = array.cast(pa.string()).cast(pa.float64())
        return as_numpy(array).astype(np.float64)

    def plain_numbers(self, mark: str, blanks: Blanks) -> PlainNumbers:
        """Find the cells such as -3.50, apart from any that stand for a missing value."""
        numbers = find_plain_numbers(self.spans, mark)
        if blanks.numbers:
            numbers.plain[self.among(blanks.numbers)] = False
        return numbers

    def floats(self, plain: Bools, mark: str) -> Floats:
        """Return the values of the cells that are `plain`, and NaN for the others.

        Raises ValueError.
        """
        text = self.text if mark == "." else self.text.replace(b",", b".")
        cells = arrow_strings(text, self.bounds - self.bounds[0], plain)
        return np.array(as_numpy(cells.cast(pa.float64())))


def _kind(stored: Any) -> str:
    types = pa.types
    if types.is_string(stored):
        return "string"
    if types.is_integer(stored):
        return "integer"
    if types.is_floating(stored) or types.is_decimal(stored):
        return "float"
    if types.is_list(stored):
        return "numbers" if _kind(stored.value_type) in NUMERIC else "items"
    return "boolean" if types.is_boolean(stored) else "time"


def _simplified(array: Any) -> Any:
    """Return an array in one of the few types that a column has."""
    stored = array.type
    types = pa.types
    if types.is_dictionary(stored):
        values = _simplified(array.dictionary).take(array.indices)
        return values.fill_null("") if types.is_string(values.type) else values
    if types.is_float16(stored):
        return array.cast(pa.float32())
    if types.is_decimal(stored) and stored.bit_width < 128:  # few of Arrow's functions take these
        return array.cast(pa.decimal128(stored.precision, stored.scale))
    if types.is_duration(stored):  # in seconds, as files differ in their unit
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, float(PER_SECOND[stored.unit]))
    if types.is_list(stored) or types.is_large_list(stored) or types.is_fixed_size_list(stored):
        if types.is_nested(stored.value_type):
            raise UnreadType
        lengths = as_numpy(array.value_lengths().fill_null(0))
        offsets = np.append(0, np.cumsum(lengths)).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, _simplified(array.flatten()))
    if isinstance(stored, pa.BaseExtensionType):  # what it stores is not what it means
        raise UnreadType
    is_number = types.is_integer(stored) or types.is_floating(stored) or types.is_decimal(stored)
    is_time = types.is_timestamp(stored) or types.is_date(stored) or types.is_time(stored)
    if is_number or is_time or types.is_boolean(stored):
        return array
    strings = array if types.is_string(stored) else array.cast(pa.string())
    return strings.fill_null("") if strings.null_count else strings


def distinct_cells(cells: Sequence[Cell]) -> tuple[list[Cell], Ints]:
    """Return the different items of a column or of any list, and each item's index among them."""
    if isinstance(cells, Column):
        different, codes = cells.distinct()
        return list[Any](different), codes
    indexes = dict.fromkeys(cells, 0)
    indexes.update(zip(indexes, range(len(indexes)), strict=True))
    return list(indexes), np.fromiter(map(indexes.__getitem__, cells), np.int64, len(cells))


def count_cells(cells: Column) -> Counter[str]:
    """Return how often each different cell occurs."""
    different, codes = distinct_cells(cells)
    counts = Counter[str]()
    for cell, times in zip(different, np.bincount(codes).tolist(), strict=True):
        counts[cell] += times  # NaN and null have one text
    return counts


def as_numpy(array: Any) -> Array:
    """Return an Arrow array as a numpy array."""
    converted: Array = array.to_numpy(zero_copy_only=False)
    return converted


def arrow_strings(text: bytes, offsets: Ints, valid: Bools | None = None) -> Any:
    """Return an Arrow array over these bytes, with nulls where a cell is not `valid`."""
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)

"""This module formats many numbers at once, with exactly the text that Python gives.

A column of text is a table of bytes with a row for each item. Zero bytes pad it anywhere, and go
when the columns are joined.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints, objects

_MOST_DECIMALS = 12
_TENS = 10 ** np.arange(_MOST_DECIMALS + 1)
_SMALLEST = 1e-4  # below it, a number has an exponent
_GROUP = 10_000


def of_words(words: Sequence[bytes] | Array) -> Array:
    """Return some words as a column of text."""
    array = np.array(words, "S")
    return array.view(np.uint8).reshape(len(array), array.itemsize)


def beside(*columns: Array | bytes) -> Array:
    """Concatenate columns of text side by side. Plain bytes are repeated on every row."""
    height = max(len(column) for column in columns if not isinstance(column, bytes))
    tables = [of_words([each]) if isinstance(each, bytes) else each for each in columns]
    # As one field of a record, a row is copied in one step rather than byte by byte.
    fields = [np.ascontiguousarray(table).view(f"V{table.shape[1]}")[:, 0] for table in tables]
    records = np.empty(height, [("", field.dtype) for field in fields])
    for name, field in zip(records.dtype.names or (), fields, strict=True):
        records[name] = field
    return records.view(np.uint8).reshape(height, records.itemsize)


def joined(*columns: Array | bytes) -> bytes:
    """Return columns of text as one string, row after row."""
    return beside(*columns).tobytes().translate(None, b"\0")


def by_row(starts: Ints, *columns: Array | bytes, fill: Sequence[bytes] = ()) -> list[bytes]:
    """Return each row's items joined, by their `starts`. `fill` replaces each %s in turn."""
    filled = np.flatnonzero(np.diff(starts))
    line_ends = np.zeros((starts[-1], 1), np.uint8)
    line_ends[starts[filled + 1] - 1] = ord("\n")
    rows = np.full(len(starts) - 1, b"", object)
    rows[filled] = objects((joined(*columns, line_ends) % tuple(fill)).split(b"\n")[:-1])
    return list(rows.tolist())


@cache
def _groups() -> tuple[Array, Array]:
    """Return lookup tables of four digits: in full, then without leading or trailing zeros."""
    digits = np.indices((10,) * 4, np.uint8).reshape(4, -1)
    shown = np.maximum.accumulate(digits), np.maximum.accumulate(digits[::-1])[::-1]
    text = digits + np.uint8(ord("0"))
    leading, trailing = (np.hstack([text, text * (each > 0)]).T.copy() for each in shown)
    return leading.view(np.uint32).ravel(), trailing.view(np.uint32).ravel()


def whole(numbers: Ints) -> Array:
    """Format non-negative integers."""
    width = len(str(numbers.max(initial=0)))
    groups = np.empty((len(numbers), (width + 3) // 4), np.uint32)
    rest = numbers.astype(np.int64, copy=False)
    for group in groups.T[::-1]:
        above = rest // _GROUP
        group[:] = _groups()[0].take(rest - (above - (above == 0)) * _GROUP)
        rest = above
    table = groups.view(np.uint8)
    table[:, -1] |= ord("0")
    return table[:, -width:]


def _fraction(numbers: Ints) -> Array:
    """Return the digits after a point, from `_MOST_DECIMALS` of them, without the last zeros."""
    groups = []
    for unit in (_GROUP**2, _GROUP, 1):
        digits = numbers // unit
        numbers = numbers - digits * unit
        groups.append(_groups()[1].take(digits + (numbers == 0) * _GROUP))
        if not numbers.any():
            break
    return np.column_stack(groups).view(np.uint8)


def _decimal(
    values: Floats,
    digits: Floats,
    decimals: Ints,
    usual: Bools,
    fallback: Callable[[Floats], Array],
) -> Array:
    """Format the `usual` values from their digits, and the others with `fallback`."""
    digits = np.where(usual, digits, 0)
    units = np.floor(digits / _TENS[decimals])
    fraction = (digits - units * _TENS[decimals]).astype(np.int64) * _TENS[::-1][decimals]
    columns = [whole(units.astype(np.int64))]
    if (negative := np.signbit(values)).any():
        columns.insert(0, _where(negative, b"-"))
    if fraction.any():
        columns += [_where(fraction > 0, b"."), _fraction(fraction)]
    table = beside(*columns)
    if not usual.all():
        # By their bits, which tell -0 from 0.
        bits, kinds = np.unique(values[~usual].view(f"i{values.itemsize}"), return_inverse=True)
        others = fallback(bits.view(values.dtype))[kinds]
        table = np.pad(table, ((0, 0), (0, max(0, others.shape[1] - table.shape[1]))))
        table[~usual] = 0
        table[~usual, : others.shape[1]] = others
    return table


def _where(shown: Bools, byte: bytes) -> Array:
    column: Array = (shown * np.uint8(ord(byte)))[:, None]
    return column


def shortest(singles: Floats) -> Array:
    """Format with the fewest digits that read back as the same single-precision numbers."""
    usual = (np.abs(singles) > np.float32(_SMALLEST)) & (np.abs(singles) < 1e6)
    sizes = np.where(usual, np.abs(singles), np.float32(1))
    gaps = np.spacing(sizes).astype(np.float64)
    exact = sizes.astype(np.float64)
    # At most one number with this many decimals reads back. With one more, the nearest does.
    decimals = (-np.log10(gaps)).astype(np.int64)
    scaled = exact * _TENS[decimals]
    decimals += np.abs(np.rint(scaled) - scaled) > gaps / 2 * _TENS[decimals]

    def by_numpy(others: Floats) -> Array:
        return of_words([word.removesuffix(b".0") for word in others.astype("S").tolist()])

    return _decimal(singles, np.rint(exact * _TENS[decimals]), decimals, usual, by_numpy)


def significant(
    values: Floats, digits: int, fallback: Callable[[float], bytes] | None = None
) -> Array:
    """Format as `%.{digits}g` does, for up to 15 digits.

    Any `fallback` formats the values that this would round or give an exponent.
    """
    values = values.astype(np.float64, copy=False)
    usual = (np.abs(values) >= _SMALLEST) & (np.abs(values) < 10**digits - 1)
    sizes = np.where(usual, np.abs(values), 1)
    wanted = digits - 1 - np.floor(np.log10(sizes)).astype(np.int64)
    decimals = np.clip(wanted, 0, _MOST_DECIMALS)
    scaled = sizes * _TENS[decimals]
    rounded = np.rint(scaled)
    if fallback or digits > 9:
        usual &= (rounded / _TENS[decimals] == sizes) & (rounded < 10**digits)
    else:
        usual &= np.abs(rounded - scaled) < 0.499  # the product's own error may decide a near tie
    one = fallback or (b"%%.%dg" % digits).__mod__
    return _decimal(
        values, rounded, decimals, usual, lambda others: of_words(list(map(one, others.tolist())))
    )

"""This module parses many decimal numbers at once, eight digits at a time.

The digits make an exact integer, and one division by an exact power of ten rounds it correctly.
So each result is the one that Python's float() gives.
"""

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.spans import LOW_BYTES, Spans, Unusual
from reductions_cli.limits import LARGEST
from reductions_cli.text.word_cache import distinct

_LONGEST = 32
_HIGH_BYTES = ~LOW_BYTES[::-1]
_TENS = 10.0 ** np.arange(17)
_POINT = np.uint64(ord(".") ^ ord("0"))
_BYTE_NUMBERS = np.uint64(0x0706050403020100)
# Neighbouring digits join into pairs, the pairs into fours, and the fours into one number.
_JOINS = [
    (np.uint64((10**digits << 8 * digits) + 1), np.uint64(8 * digits), np.uint64(keep))
    for digits, keep in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, 0xFFFFFFFF))
]


def _each_byte(byte: int) -> np.uint64:
    return np.uint64(byte * 0x0101010101010101)


def read_numbers(words: Spans) -> Floats:
    """Parse each word. Raises Unusual unless all are numbers that `parse_number` accepts."""
    if not words.lengths.all():
        raise Unusual
    negative = words.data.take(words.starts) == ord("-")
    lengths = words.lengths - negative if negative.any() else words.lengths
    whole, decimals, has_point, plain = _last_eight(words, words.ends, lengths)
    plain &= lengths > has_point
    if lengths.max(initial=0) > 8:
        long = np.flatnonzero(lengths > 8)
        head, head_decimals, head_point, head_plain = _last_eight(
            words, words.ends[long] - 8, lengths[long] - 8
        )
        whole[long] += head * np.where(has_point[long], 10**7, 10**8)
        decimals[long] = np.where(head_point, head_decimals + 8, decimals[long])
        plain[long] &= head_plain & (lengths[long] <= 16) & ~(head_point & has_point[long])
    numbers: Floats = whole / _TENS.take(decimals, mode="clip")
    if negative.any():
        numbers *= 1 - 2 * negative.view(np.int8)
    if not plain.all():
        numbers[~plain] = _one_by_one(words.take(~plain))
    return numbers


def _last_eight(words: Spans, ends: Ints, lengths: Ints) -> tuple[Ints, Ints, Bools, Bools]:
    """Return the digits before each end as an integer, and how many follow a point.

    Then whether there is a point, and whether there is nothing else.
    """
    digits: Array = words.eight_bytes(ends - 8) ^ _each_byte(ord("0"))
    digits &= _HIGH_BYTES.take(lengths, mode="clip")
    # A 1 in each byte that is over 9. In a plain number, that is the point alone.
    point = digits + _each_byte(0x80 - 10)
    point |= digits
    point >>= np.uint64(7)
    point &= _each_byte(1)
    has_point = point != 0
    before_point = point - has_point
    digits ^= point * _POINT
    plain = (point & before_point | digits & point * np.uint64(0xFF)) == 0
    digits += (digits & before_point) * np.uint64(0xFF)  # they move up a byte, closing the gap
    for factor, shift, keep in _JOINS:
        digits *= factor
        digits >>= shift
        digits &= keep
    decimals = point * _BYTE_NUMBERS >> np.uint64(56)
    return digits.view(np.int64), decimals.view(np.int64), has_point, plain


def _one_by_one(words: Spans) -> Floats:
    """Parse exponents and long fractions with float(), once for each distinct text."""
    parts = words.in_eights(_LONGEST)
    firsts, kinds = distinct(parts)
    texts = np.column_stack([part[firsts] for part in parts])
    if texts.tobytes().translate(None, b"\0+-.0123456789eE"):  # float() takes nan and 1_000
        raise Unusual
    try:
        numbers = np.array(list(map(float, texts.view(f"S{8 * len(parts)}").ravel().tolist())))
    except ValueError:
        raise Unusual from None
    if (np.abs(numbers) > LARGEST).any():
        raise Unusual
    return numbers[kinds]

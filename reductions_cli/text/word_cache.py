"""These hash tables look up many words at once.

A word is a row of integers (`Spans.in_eights`). Hashes only say where to look: words are always
compared in full.
"""

from collections.abc import Callable, Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints
from reductions_cli.data.spans import Unusual
from reductions_cli.randomness import scramble

_MIXERS = scramble(np.arange(16)) | np.uint64(1)
_SLOT_BITS = 19


def _hashes(parts: Sequence[Array]) -> Array:
    """Hash each word. Trailing zeros change nothing, so the padding's width does not matter."""
    total: Array = parts[0] * _MIXERS[0]
    for part, mixer in zip(parts[1:], _MIXERS[1:], strict=False):
        total += (part ^ part >> np.uint64(32)) * mixer
    return _stirred(total)


def _stirred(hashes: Array) -> Array:
    stirred: Array = (hashes ^ hashes >> np.uint64(29)) * _MIXERS[-1]
    return stirred


def _slots(hashes: Array, bits: int) -> Ints:
    return (hashes >> np.uint64(64 - bits)).view(np.int64)


def distinct(parts: Sequence[Array]) -> tuple[Ints, Ints]:
    """Return np.unique's index and inverse, in order of first occurrence and without a sort."""
    size = len(parts[0])
    hashes = _hashes(parts)
    bits = size.bit_length() + 1
    table = np.empty(1 << bits, np.int64)
    twin = np.empty(size, np.int64)
    waiting = np.arange(size)
    waiting_parts = parts
    for _ in range(12):
        slots = _slots(hashes, bits)
        table[slots[::-1]] = waiting[::-1]
        holders = table[slots]
        twin[waiting] = holders
        differs = np.zeros(len(waiting), bool)
        for part, waiting_part in zip(parts, waiting_parts, strict=True):
            differs |= part[holders] != waiting_part
        if not differs.any():
            firsts = np.flatnonzero(twin == np.arange(size))
            kinds = np.empty(size, np.int64)
            kinds[firsts] = np.arange(len(firsts))
            return firsts, kinds[twin]
        waiting = waiting[differs]
        hashes = _stirred(hashes[differs])
        waiting_parts = [part[differs] for part in waiting_parts]
    raise Unusual


class WordCache:
    """This is a fixed-size cache from words to their numbers. Each word has two possible slots."""

    def __init__(self) -> None:
        # A slot holds a word's parts, with its number in the high half of the first.
        self._table = np.zeros((1 << _SLOT_BITS, 0), np.uint64)

    def numbers(self, parts: Sequence[Array], look_up: Callable[[Ints], Ints]) -> Ints:
        """Return each word's number.

        On a miss, `look_up` gives the numbers of the words at some indexes. A word's first part is
        above 0, fits in 32 bits, and tells how long the rest is.
        """
        if len(parts) > self._table.shape[1]:
            self._table = np.zeros((1 << _SLOT_BITS, len(parts)), np.uint64)
        hashes = _hashes(parts)
        numbers, missing = self._find(parts, _slots(hashes, _SLOT_BITS))
        rest = np.flatnonzero(missing)
        if len(rest):
            other_slots = _slots(_stirred(hashes[rest]), _SLOT_BITS)
            numbers[rest], missing = self._find([part[rest] for part in parts], other_slots)
            rest = rest[missing]
        if len(rest):
            firsts, kinds = distinct([part[rest] for part in parts])
            new = rest[firsts]
            numbers[rest] = look_up(new)[kinds]
            self._keep(np.column_stack([part[new] for part in parts]), hashes[new], numbers[new])
        return numbers

    def _find(self, parts: Sequence[Array], slots: Ints) -> tuple[Ints, Bools]:
        first, *others = self._table.take(slots, axis=0).T
        missing = first & np.uint64(0xFFFFFFFF) != parts[0]
        for kept, part in zip(others, parts[1:], strict=False):
            missing |= kept != part
        return first.view(np.int64) >> 32, missing

    def _keep(self, words: Array, hashes: Array, numbers: Ints) -> None:
        words[:, 0] |= (numbers << 32).view(np.uint64)
        slots = _slots(hashes, _SLOT_BITS)
        slots = np.where(self._table[slots, 0] == 0, slots, _slots(_stirred(hashes), _SLOT_BITS))
        slots, winners = np.unique(slots, return_index=True)
        self._table[slots, : words.shape[1]] = words[winners]

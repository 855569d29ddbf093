"""Reading a whole block's features at once, with numpy.

It takes only the usual spellings. Anything else, and every fault, goes to the plain reader in
features.py, which the tests hold this one to.
"""

from collections.abc import Callable, Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.errors import BadLine
from reductions_cli.matrix import Matrix
from reductions_cli.text.features import Vocabulary, known_entries, read_matrix_plainly
from reductions_cli.text.numbers import LARGEST

_LONGEST_NAME = 64
_LONGEST_VALUE = 32
_KEEP = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Unusual(Exception):
    pass


def read_matrix(
    texts: Sequence[bytes], vocabulary: Vocabulary, reject: Callable[[int, BadLine], None]
) -> Matrix:
    """A row for each text. A bad one goes to `reject` by its index, and its row is empty."""
    try:
        return _read_at_once(texts, vocabulary)
    except _Unusual:
        return read_matrix_plainly(texts, vocabulary, reject)


def _read_at_once(texts: Sequence[bytes], vocabulary: Vocabulary) -> Matrix:
    # Every section becomes a word that starts with its bar, so words alone tell the structure.
    text = b"\n|".join([b"", *texts]) + b"\n"
    if text.count(b"|") > len(texts):
        text = text.replace(b"|", b" |")
    padded = text + bytes(_LONGEST_NAME + 8)
    data = np.frombuffer(padded, np.uint8)[: len(text)]
    blank = data <= 32
    if not texts or np.count_nonzero(data < 32) != len(texts) + 1 + text.count(b"\t"):
        raise _Unusual
    edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
    starts, ends = edges[0::2], edges[1::2]
    is_namespace = data[starts] == ord("|")
    name_ends, valued = _colons(data, starts, ends, is_namespace)

    eights = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    values = np.ones(len(starts))
    values[valued] = _numbers(eights, name_ends[valued] + 1, ends[valued])

    namespaces, features = np.flatnonzero(is_namespace), np.flatnonzero(~is_namespace)
    sizes = np.diff(namespaces, append=len(starts)) - 1
    parts = _in_eights(eights, starts[features], name_ends[features], _LONGEST_NAME)
    namespace_parts = _in_eights(eights, starts[namespaces], ends[namespaces], _LONGEST_NAME)
    first_namespaces, namespace_kinds = _distinct(namespace_parts)
    kinds = np.repeat(namespace_kinds, sizes)
    if len(first_namespaces) > 1:
        parts.append(kinds.astype(np.uint64))
    firsts, which = _distinct(parts)

    prefixes = [text[starts[i] + 1 : ends[i]] + b"|" for i in namespaces[first_namespaces]]
    spans = (
        kinds[firsts].tolist(),
        starts[features[firsts]].tolist(),
        name_ends[features[firsts]].tolist(),
    )
    names = (prefixes[kind] + text[start:end] for kind, start, end in zip(*spans, strict=True))
    columns = np.fromiter(map(vocabulary.number, names), np.int64, len(firsts))[which]
    line_ends = np.flatnonzero(data == ord("\n"))
    rows = np.repeat(np.searchsorted(line_ends, starts[namespaces]) - 1, sizes)
    return known_entries(len(texts), rows, columns, values[features], vocabulary)


def _colons(data: Array, starts: Ints, ends: Ints, is_namespace: Bools) -> tuple[Ints, Ints]:
    """Where each word's name ends, and the words that have a value."""
    colons = np.flatnonzero(data == ord(":"))
    valued = np.flatnonzero(~is_namespace)
    if (
        len(valued) != len(colons)
        or (colons < starts[valued]).any()
        or (colons >= ends[valued]).any()
    ):
        valued = np.searchsorted(starts, colons, side="right") - 1
        if (np.diff(valued) == 0).any() or is_namespace[valued].any():
            raise _Unusual
    if (colons == starts[valued]).any() or (colons + 1 == ends[valued]).any():
        raise _Unusual
    name_ends = ends.copy()
    name_ends[valued] = colons
    return name_ends, valued


def _in_eights(eights: Array, starts: Ints, ends: Ints, longest: int) -> list[Array]:
    """Each span as a few integers of eight bytes, padded with zeros."""
    lengths = ends - starts
    width = int(lengths.max(initial=1))
    if width > longest:
        raise _Unusual
    return [
        eights[starts + offset] & _KEEP[np.clip(lengths - offset, 0, 8)]
        for offset in range(0, width, 8)
    ]


def _distinct(parts: list[Array]) -> tuple[Ints, Ints]:
    """One span of each kind, and each span's kind. A hash table is faster here than a sort."""
    size = len(parts[0])
    mixed = np.zeros(size, np.uint64)
    for part in parts:
        mixed = (mixed ^ mixed >> np.uint64(29) ^ part) * _MIX
    bits = size.bit_length() + 1
    table = np.empty(1 << bits, np.int32)
    twin = np.empty(size, np.int32)
    waiting, waiting_parts = np.arange(size, dtype=np.int32), parts
    for _ in range(8):
        slots = (mixed >> np.uint64(64 - bits)).view(np.int64)
        table[slots] = waiting
        twin[waiting] = holders = table[slots]
        differs = np.zeros(len(waiting), bool)
        for part, waiting_part in zip(parts, waiting_parts, strict=True):
            differs |= part[holders] != waiting_part
        if not differs.any():
            firsts = np.flatnonzero(twin == np.arange(size))
            kinds = np.empty(size, np.int64)
            kinds[firsts] = np.arange(len(firsts))
            return firsts, kinds[twin]
        waiting, mixed = waiting[differs], mixed[differs]
        waiting_parts = [part[differs] for part in waiting_parts]
        mixed = (mixed ^ mixed >> np.uint64(29)) * _MIX
    raise _Unusual


def _numbers(eights: Array, starts: Ints, ends: Ints) -> Floats:
    parts = _in_eights(eights, starts, ends, _LONGEST_VALUE)
    firsts, which = _distinct(parts)
    words = np.column_stack([part[firsts] for part in parts])
    if b"_" in words.tobytes():  # Python reads 1_000 as a number
        raise _Unusual
    try:
        numbers = np.array(list(map(float, words.view(f"S{8 * len(parts)}").ravel().tolist())))
    except ValueError:
        raise _Unusual from None
    if not (np.abs(numbers) <= LARGEST).all():
        raise _Unusual
    return numbers[which]

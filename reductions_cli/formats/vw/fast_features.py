"""This module reads a whole block's features at once, with numpy.

It takes only the usual spellings. Anything else, and every fault, goes to the plain reader in
features.py, which the tests hold this one to.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.spans import Spans, Unusual, lengths_of
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary, as_matrix
from reductions_cli.formats.vw.features import read_entries_plainly
from reductions_cli.text.fast_numbers import read_numbers
from reductions_cli.text.word_cache import WordCache, distinct

_LONGEST_NAME = 64
_BYTES_AT_ONCE = 1 << 20  # the arrays take many times this, and smaller parts are slower
_FEWEST_BYTES = 500  # below this, the plain reader is done before numpy has started
_caches = WeakKeyDictionary[Vocabulary, tuple[WordCache, dict[bytes, int]]]()
_MOST_NAMESPACES = 1 << 16
_MARGIN = b" " * 8  # so that eight bytes can be read on either side of any word
_BYTES_AN_ENTRY = 150
_MOST_ROOM = 32 << 20  # in which every name takes the room of the longest


class _Crowded(Exception):
    """There are so many words that fewer lines must be read at once."""


def read_matrix(texts: Sequence[bytes], vocabulary: Vocabulary, reject: Reject) -> Matrix:
    """Return a row for each text. A bad one goes to `reject` by its index, and its row is empty."""
    parts = read_entries(texts, vocabulary, reject)
    return Matrix.join([as_matrix(entries, vocabulary) for entries in parts])


def read_entries(
    texts: Sequence[bytes], vocabulary: Vocabulary, reject: Reject
) -> Iterator[Entries]:
    """Yield the texts' entries, in one part or more."""
    size = int(lengths_of(texts).sum())
    parts = max(1, min(len(texts), round(size / _BYTES_AT_ONCE)))
    waiting = list(pairwise(len(texts) * part // parts for part in range(parts + 1)))[::-1]
    while waiting:
        first, end = waiting.pop()
        try:
            if size < _FEWEST_BYTES:
                raise Unusual
            yield _read_at_once(texts[first:end], vocabulary)
        except _Crowded:
            waiting += [((first + end) // 2, end), (first, (first + end) // 2)]
        except Unusual:
            yield read_entries_plainly(texts[first:end], vocabulary, _shifted(reject, first))


def _shifted(reject: Reject, by: int) -> Reject:
    return lambda index, fault: reject(by + index, fault)


def _read_at_once(texts: Sequence[bytes], vocabulary: Vocabulary) -> Entries:
    text = b"\n|".join([_MARGIN, *texts, _MARGIN])
    data = np.frombuffer(text, np.uint8)
    # Each mark starts a piece: a namespace after a bar, a value after a colon, or else a name.
    is_mark = data <= ord(" ")
    is_mark |= data == ord(":")
    is_mark |= data == ord("|")
    marks = np.flatnonzero(is_mark)
    kinds = data.take(marks)
    is_colon = kinds == ord(":")
    is_bar = kinds == ord("|")
    line_ends = np.flatnonzero(kinds == ord("\n"))
    if np.count_nonzero((kinds < ord(" ")) & (kinds != ord("\t"))) != len(texts) + 1:
        raise Unusual
    named = np.flatnonzero((kinds[:-1] <= ord(" ")) & (np.diff(marks) > 1))

    def pieces(which: Ints) -> Spans:
        return Spans(text, marks.take(which) + 1, marks[1:].take(which))

    names = pieces(named)
    width = min(int(names.lengths.max(initial=0)), _LONGEST_NAME)
    if len(named) * (_BYTES_AN_ENTRY + 4 * width) > _MOST_ROOM and len(texts) > 1:
        raise _Crowded
    has_value = is_colon[1:].take(named)
    valued = named if has_value.all() else named[has_value]
    if len(valued) != np.count_nonzero(is_colon):  # a scale, a nameless value or a second colon
        raise Unusual
    values = read_numbers(pieces(valued + 1))
    if valued is not named:
        given = values
        values = np.ones(len(named))
        values[has_value] = given

    bars = np.flatnonzero(is_bar)
    sizes = np.diff(np.searchsorted(named, bars), append=len(named))
    columns = _columns(pieces(bars), sizes, names, vocabulary)
    rows = np.repeat(np.searchsorted(line_ends, bars) - 1, sizes)
    return Entries(len(texts), rows, columns, values)


def _cache_of(vocabulary: Vocabulary) -> tuple[WordCache, dict[bytes, int]]:
    """Return a quick way into its numbers, and the numbers by which that knows each namespace."""
    if vocabulary not in _caches:
        _caches[vocabulary] = WordCache(), {}
    return _caches[vocabulary]


def _columns(namespaces: Spans, sizes: Ints, names: Spans, vocabulary: Vocabulary) -> Ints:
    """Return each name's number. `sizes` says how many of them follow each namespace."""
    firsts, kinds = distinct(namespaces.in_eights(_LONGEST_NAME))
    prefixes = [namespace + b"|" for namespace in namespaces.take(firsts)]
    recent, known = _cache_of(vocabulary)
    if len(known) > _MOST_NAMESPACES:
        raise Unusual
    numbers = np.array([known.setdefault(prefix, len(known)) for prefix in prefixes], np.int64)
    contexts = np.repeat(numbers[kinds] << 8, sizes) | names.lengths

    def look_up(which: Ints) -> Ints:
        within = kinds[np.searchsorted(np.cumsum(sizes), which, side="right")].tolist()
        full_names = map(bytes.__add__, map(prefixes.__getitem__, within), names.take(which))
        return vocabulary.numbers_of(full_names)

    parts = [contexts.view(np.uint64), *names.in_eights(_LONGEST_NAME)]
    return recent.numbers(parts, look_up)

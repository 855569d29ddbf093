"""This module counts the words, word pairs and character n-grams of text in any script."""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.feature_kinds import CHARACTER_NGRAMS, PAIRS, WORDS
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.features.columns import distinct_cells
from reductions_cli.features.escapes import escape
from reductions_cli.randomness import mix, scramble

BUCKETS = 1 << 22  # for pairs and for pieces, which are hashed so that their number is bounded
_NGRAM_LENGTHS = range(2, 6)
_LONGEST_WORD = 40
_REMEMBERED_WORDS = 1 << 14  # whose names are kept for texts that come one by one: about 20 MB
# Scripts with no spaces between words: a character counts as a word, so a pair as two characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # \w leaves them out
_SIGNS = "!?$%"  # each is a word
# These two are slow to compile, and ASCII text needs neither.
_WORD = rf"(?:[^\W_{_UNSPACED}]+|[{_MARKS}]+)++|[{_SIGNS}]|[^\x00-\xa0\u2000-\u206f\s]"
_UNSPACED_LETTER = f"[{_UNSPACED}]"
_ASCII_WORDS = "".join(
    c.lower() if c.isalnum() or c in _SIGNS else " " for c in map(chr, range(128))
)


def split_words(text: str) -> list[str]:
    """Return the words of a text, in lower case."""
    if not text.isascii():
        return re.findall(_WORD, unicodedata.normalize("NFKC", text).casefold())
    text = text.translate(_ASCII_WORDS)
    for sign in _SIGNS:
        if sign in text:
            text = text.replace(sign, f" {sign} ")
    return text.split()


def count_words(text: str) -> float:
    """Return a rough count, in which AB-12 is a word, and so are two Chinese characters."""
    unspaced = 0 if text.isascii() else len(re.findall(_UNSPACED_LETTER, text))
    return len(text.split()) + unspaced / 2


def word_features(prefix: bytes, texts: Sequence[str], char_ngrams: bool) -> Iterator[FeaturePart]:
    """Yield a namespace each for words, pairs and any character n-grams, to be weighted later."""
    split = list(map(split_words, texts))
    words, codes = distinct_cells(list(chain.from_iterable(split)))
    rows = np.repeat(np.arange(len(texts)), list(map(len, split)))
    words = [word[:_LONGEST_WORD] for word in words]
    names = [_word_name(prefix, word) for word in words]
    yield FeaturePart(names, rows, codes, np.ones(len(codes)))

    hashes = np.array([zlib.crc32(as_bytes(word)) for word in words], np.int64)[codes]
    within = np.flatnonzero(rows[1:] == rows[:-1])
    pairs = scramble(hashes[within], hashes[within + 1])[: len(within)]
    names, columns = _buckets(prefix + PAIRS, pairs)
    yield FeaturePart(names, rows[within], columns, np.ones(len(within)))

    if char_ngrams and words:
        owners, hashes = _char_ngrams(words)
        names, columns = _buckets(prefix + CHARACTER_NGRAMS, hashes)
        by_word = Matrix.from_entries(len(words), owners, columns, np.ones(len(owners))).take(codes)
        yield FeaturePart(names, rows[by_word.rows], by_word.columns, by_word.values)


def _buckets(namespace: bytes, hashes: Array) -> tuple[list[bytes], Ints]:
    buckets, columns = np.unique(hashes % BUCKETS, return_inverse=True)
    template = namespace.replace(b"%", b"%%") + b"|%d "
    return (template * len(buckets) % tuple(buckets.tolist())).split(b" ")[:-1], columns


def _word_name(prefix: bytes, word: str) -> bytes:
    return b"%s%s|%s" % (prefix, WORDS, as_bytes(word if word.isalnum() else escape(word)))


def word_names(prefix: bytes, text: str) -> set[bytes]:
    """Return the features of a text's single words."""
    return {_word_name(prefix, word[:_LONGEST_WORD]) for word in set(split_words(text))}


def _char_ngrams(words: list[str]) -> tuple[Ints, Array]:
    """Return the word and the hash of each character n-gram. A word has a space at each end."""
    text = "".join(f" {word} " for word in words)
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    owner = np.repeat(np.arange(len(words)), [len(word) + 2 for word in words])
    owners = []
    hashes = []
    runs = scramble(characters)
    for length in _NGRAM_LENGTHS:
        runs = scramble(runs[:-1], characters[length - 1 :])
        inside = np.flatnonzero(owner[: len(runs)] == owner[length - 1 :])
        owners.append(owner[inside])
        hashes.append(runs[inside])
    return np.concatenate(owners), np.concatenate(hashes)


def features_of_text(prefix: bytes, text: str, char_ngrams: bool) -> Counter[bytes]:
    """Return what `word_features` gives for one text."""
    words = [_of_word(prefix, word[:_LONGEST_WORD], char_ngrams) for word in split_words(text)]
    counts = Counter(chain.from_iterable([names for _, _, names in words]))
    namespace = prefix + PAIRS
    for (_, mixed, _), (following, _, _) in pairwise(words):
        name = b"%s|%d" % (namespace, mix(mixed ^ following) % BUCKETS)
        counts[name] = counts.get(name, 0) + 1
    return counts


@lru_cache(maxsize=_REMEMBERED_WORDS)
def _of_word(prefix: bytes, word: str, char_ngrams: bool) -> tuple[int, int, list[bytes]]:
    """Return a word's hash, that hash as the first of a pair, and the names of its features."""
    names = [_word_name(prefix, word)]
    checksum = zlib.crc32(as_bytes(word))
    if char_ngrams:
        characters = list(map(ord, f" {word} "))
        namespace = prefix + CHARACTER_NGRAMS
        runs = list(map(mix, characters))
        for length in _NGRAM_LENGTHS:
            lasts = characters[length - 1 :]
            runs = [mix(mix(run) ^ last) for run, last in zip(runs, lasts, strict=False)]
            names += [b"%s|%d" % (namespace, run % BUCKETS) for run in runs]
    return checksum, mix(checksum), names

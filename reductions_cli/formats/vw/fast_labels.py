"""This module reads a whole block's `class [weight]` or `target [weight]` labels at once.

Anything else, and every fault, goes to labels.py, which the tests hold this to.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.spans import Spans, Unusual
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.vw.labels import parse_class, parse_target
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.text.fast_numbers import read_numbers
from reductions_cli.text.word_cache import distinct

Meaning = TypeVar("Meaning")
_LONGEST_NAME = 64


def read_classes(
    batch: TextBatch, meaning: Callable[[str], Meaning], bad_lines: BadLines
) -> tuple[TextBatch, list[Meaning], Ints, Floats]:
    """Return the sound lines, their classes' meanings, and each line's kind and weight.

    A kind indexes the meanings. A blank label's class is "". `meaning` may raise BadLine.
    """
    try:
        names, kinds, weights = _classes_at_once(batch)
        return batch, list(map(meaning, names)), kinds, weights
    except (Unusual, BadLine):
        return read_classes_plainly(batch, meaning, bad_lines)


def read_classes_plainly(
    batch: TextBatch, meaning: Callable[[str], Meaning], bad_lines: BadLines
) -> tuple[TextBatch, list[Meaning], Ints, Floats]:
    """Return what `read_classes` does, a label at a time."""
    meanings: list[Meaning] = []
    kinds: dict[str, int] = {}

    def kind_and_weight(text: bytes) -> tuple[int, float]:
        name, weight = _parse(text)
        if name not in kinds:
            meanings.append(meaning(name))
            kinds[name] = len(kinds)
        return kinds[name], weight

    batch, pairs = batch.parse_labels(kind_and_weight, bad_lines)
    table = np.array(pairs, np.float64).reshape(-1, 2)
    return batch, meanings, table[:, 0].astype(np.int64), table[:, 1]


def are_sound_classes(batch: TextBatch) -> bool:
    """Return whether every label is plainly a class or blank.

    Those that are not may yet be sound.
    """
    try:
        names = _classes_at_once(batch)[0]
    except (Unusual, BadLine):
        return False
    return not any(":" in name for name in names)


def read_targets(batch: TextBatch, bad_lines: BadLines) -> tuple[TextBatch, Floats, Floats]:
    """Return the sound lines, their regression targets and their weights."""
    try:
        words, weights = _words_and_weights(batch)
        return batch, read_numbers(words), weights
    except Unusual:
        batch, pairs = batch.parse_labels(parse_target, bad_lines)
        targets, weights = np.array(pairs, np.float64).reshape(-1, 2).T
        return batch, targets, weights


def _parse(text: bytes) -> tuple[str, float]:
    return parse_class(text) if text.strip() else ("", 1.0)


def _classes_at_once(batch: TextBatch) -> tuple[list[str], Ints, Floats]:
    words, weights = _words_and_weights(batch)
    firsts, kinds = distinct(words.in_eights(_LONGEST_NAME))
    return [_parse(word)[0] for word in words.take(firsts)], kinds, weights


def _words_and_weights(batch: TextBatch) -> tuple[Spans, Floats]:
    labels = Spans.of(batch.labels)
    words, numbers = labels.without_last(b" ").cut_at(b" ")
    weighed = numbers.lengths > 0
    if (labels.data < ord(" ")).any() or (weighed & (words.lengths == 0)).any():
        raise Unusual
    weights = np.ones(len(labels))
    weights[weighed] = read_numbers(numbers.take(weighed))
    if (weights < 0).any():
        raise Unusual
    return words, weights

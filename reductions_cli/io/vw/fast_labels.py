"""Reading a whole block's `class [weight]` or `amount [weight]` labels at once.

Anything else, and every fault, goes to labels.py, which the tests hold this to.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import BadLine
from reductions_cli.io.source import Source
from reductions_cli.io.vw.labels import parse_amount, parse_class, read_each
from reductions_cli.io.vw.lines import Lines
from reductions_cli.io.vw.word_cache import distinct
from reductions_cli.text.fast_numbers import read_numbers
from reductions_cli.text.spans import Spans, Unusual

Meaning = TypeVar("Meaning")
_LONGEST_NAME = 64


def read_classes(
    lines: Lines, meaning: Callable[[str], Meaning], source: Source
) -> tuple[Lines, list[Meaning], Ints, Floats]:
    """The sound lines, their classes' meanings in the order met, and each line's kind and weight.

    A kind indexes the meanings. A blank label's class is "". `meaning` may raise BadLine.
    """
    try:
        names, kinds, weights = _classes_at_once(lines)
        return lines, list(map(meaning, names)), kinds, weights
    except (Unusual, BadLine):
        return read_classes_plainly(lines, meaning, source)


def read_classes_plainly(
    lines: Lines, meaning: Callable[[str], Meaning], source: Source
) -> tuple[Lines, list[Meaning], Ints, Floats]:
    meanings: list[Meaning] = []
    kinds: dict[str, int] = {}

    def kind_and_weight(text: bytes) -> tuple[int, float]:
        name, weight = _parse(text)
        if name not in kinds:
            meanings.append(meaning(name))
            kinds[name] = len(kinds)
        return kinds[name], weight

    lines, pairs = read_each(lines, kind_and_weight, source)
    table = np.array(pairs, np.float64).reshape(-1, 2)
    return lines, meanings, table[:, 0].astype(np.int64), table[:, 1]


def are_sound_classes(lines: Lines) -> bool:
    """Whether every label is plainly a class or blank. Those that are not may yet be sound."""
    try:
        names = _classes_at_once(lines)[0]
    except (Unusual, BadLine):
        return False
    return not any(":" in name for name in names)


def read_amounts(lines: Lines, source: Source) -> tuple[Lines, Floats, Floats]:
    """The sound lines, their amounts and their weights."""
    try:
        words, weights = _words_and_weights(lines)
        return lines, read_numbers(words), weights
    except Unusual:
        lines, pairs = read_each(lines, parse_amount, source)
        amounts, weights = np.array(pairs, np.float64).reshape(-1, 2).T
        return lines, amounts, weights


def _parse(text: bytes) -> tuple[str, float]:
    return parse_class(text) if text.strip() else ("", 1.0)


def _classes_at_once(lines: Lines) -> tuple[list[str], Ints, Floats]:
    words, weights = _words_and_weights(lines)
    firsts, kinds = distinct(words.in_eights(_LONGEST_NAME))
    return [_parse(word)[0] for word in words.take(firsts)], kinds, weights


def _words_and_weights(lines: Lines) -> tuple[Spans, Floats]:
    labels = Spans.of(lines.labels)
    words, numbers = labels.without_last(b" ").cut_at(b" ")
    weighed = numbers.lengths > 0
    if (labels.data < ord(" ")).any() or (weighed & (words.lengths == 0)).any():
        raise Unusual
    weights = np.ones(len(labels))
    weights[weighed] = read_numbers(numbers.take(weighed))
    if (weights < 0).any():
        raise Unusual
    return words, weights

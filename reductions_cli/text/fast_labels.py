"""Reading a whole block's `class [weight]` labels at once, however many weights there are.

Anything else, and every fault, goes to `parse_class`, which the tests hold this to.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import BadLine
from reductions_cli.text.fast_numbers import read_numbers
from reductions_cli.text.labels import parse_class, read_each
from reductions_cli.text.lines import Lines
from reductions_cli.text.source import Source
from reductions_cli.text.spans import Spans, Unusual
from reductions_cli.text.word_cache import distinct

Meaning = TypeVar("Meaning")
_LONGEST_NAME = 64


def read_classes(
    lines: Lines, meaning: Callable[[str], Meaning], source: Source
) -> tuple[Lines, list[Meaning], Ints, Floats]:
    """The sound lines, their classes' meanings in the order met, and each line's kind and weight.

    A kind indexes the meanings. A blank label's class is "". `meaning` may raise BadLine.
    """
    try:
        words, kinds, weights = _read_at_once(Spans.of(lines.labels))
        return lines, [meaning(_parse(word)[0]) for word in words], kinds, weights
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


def _parse(text: bytes) -> tuple[str, float]:
    return parse_class(text) if text.strip() else ("", 1.0)


def _read_at_once(labels: Spans) -> tuple[Spans, Ints, Floats]:
    names, numbers = labels.without_last(b" ").cut_at(b" ")
    weighed = numbers.lengths > 0
    if (labels.data < ord(" ")).any() or (weighed & (names.lengths == 0)).any():
        raise Unusual
    weights = np.ones(len(labels))
    weights[weighed] = read_numbers(numbers.take(weighed))
    if (weights < 0).any():
        raise Unusual
    firsts, kinds = distinct(names.in_eights(_LONGEST_NAME))
    return names.take(firsts), kinds, weights

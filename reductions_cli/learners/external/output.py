"""Parse and check the predictions that a learner's program printed."""

import math
import re
import sys

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.spans import Spans, Unusual
from reductions_cli.errors import show
from reductions_cli.learners.base import squashed_margins
from reductions_cli.learners.external.formats import FASTTEXT_LABEL
from reductions_cli.learners.external.spec import Spec
from reductions_cli.text.fast_numbers import read_numbers

_SLACK = 1e-3  # fastText, for one, prints probabilities such as 1.00001


class BadPredictions(Exception):
    """A learner's output is invalid. The message completes the sentence "The learner ..."."""


def read_predictions(text: bytes, spec: Spec, expected: int, margins: bool = False) -> Floats:
    """Return, for each example, 0 for no and 1 for yes, or the probability of yes.

    If `margins`, scores keep their order, as `squashed_margins` says.
    """
    values = _read_values(text, spec, expected)
    if spec.output != "score":
        return values
    return squashed_margins(values) if margins else (values > 0).astype(np.float64)


def _read_values(text: bytes, spec: Spec, expected: int) -> Floats:
    if (numbers := _only_numbers(text, spec)) is not None and len(numbers) == expected:
        return numbers
    lines = list(filter(None, map(str.strip, text.decode("utf-8-sig", "replace").splitlines())))
    column = 0
    if spec.answer_pattern:
        lines = list(filter(re.compile(spec.answer_pattern).search, lines))
    elif lines and lines[0].startswith("labels "):
        # LIBSVM and LIBLINEAR: a label, then probabilities in the order that this line gives.
        order = [_is_yes(word, spec) for word in lines.pop(0).split()[1:]]
        column = order.index(True) + 1 if spec.output == "probability" and True in order else 0
    values = {line: _value(line, column, spec) for line in dict.fromkeys(lines)}
    if len(lines) != expected:
        raise BadPredictions(f"gave {len(lines):,} predictions for {expected:,} examples")
    return np.fromiter(map(values.__getitem__, lines), np.float64, len(lines))


def _only_numbers(text: bytes, spec: Spec) -> Floats | None:
    """Return output that has one valid number on each line, quickly, or else None."""
    if spec.answer_pattern or spec.output == "label" or not text.endswith(b"\n") or b"\0" in text:
        return None
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    try:
        numbers = read_numbers(Spans(text, np.concatenate([[0], ends[:-1] + 1]), ends))
    except Unusual:
        return None
    if spec.output == "score":
        return numbers
    sound = ((numbers >= -_SLACK) & (numbers <= 1 + _SLACK)).all()
    return np.clip(numbers, 0, 1) if sound else None


def _value(line: str, column: int, spec: Spec) -> float:
    label = None
    if spec.answer_pattern and (found := re.search(spec.answer_pattern, line)):
        word = found["answer"] or ""
        label = found.groupdict().get("label")
    else:
        words = line.split()
        if words[0].startswith(FASTTEXT_LABEL) and spec.output == "probability":
            # the most likely label comes first
            label = words[0]
            column = 1
        word = words[column] if column < len(words) else line
    if spec.output == "label":
        return float(_is_yes(word, spec))
    number = _number(word)
    if not math.isfinite(number):
        raise BadPredictions(f"printed {show(word)}, which is not a finite number")
    if spec.output == "score":
        if label is None or _is_yes(label, spec):
            return number
        return -number or sys.float_info.min  # the negative label needs a score above 0 too
    if not -_SLACK <= number <= 1 + _SLACK:
        raise BadPredictions(
            f"printed {show(word)}, which is not a probability (if it prints margins, its file "
            "needs `output: score`)"
        )
    number = min(max(number, 0.0), 1.0)
    return number if label is None or _is_yes(label, spec) else 1 - number


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _is_yes(word: str, spec: Spec) -> bool:
    bare = word.removeprefix(FASTTEXT_LABEL)
    for yes, label in enumerate(spec.labels):
        if bare == label.removeprefix(FASTTEXT_LABEL) or _number(bare) == _number(label):
            return bool(yes)
    raise BadPredictions(
        f"printed {show(word)}, which is not one of its labels, {' and '.join(spec.labels)} (see "
        "`labels` and `output` in its file)"
    )

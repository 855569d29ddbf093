"""Writing predictions: a line for each example, `ANSWER` or `ANSWER TAG`."""

from collections.abc import Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.problems import TWO_CLASS, Problem, onto_simplex
from reductions_cli.reductions.stack import Stack


def format_predictions(stack: Stack, answers: Array) -> list[bytes]:
    if stack.problem is Problem.PROBABILITY:
        return [b"%.6g" % probability for probability in answers.tolist()]
    if stack.problem is Problem.QUANTILE:
        return [b"%.12g" % amount for amount in answers.tolist()]
    names = [as_bytes(name) for name in stack.classes]
    return [names[index] for index in answers.tolist()]


def format_scores(stack: Stack, scores: Floats, allowed: Bools | None) -> list[bytes]:
    if stack.problem in TWO_CLASS:
        scores = np.column_stack([1 - scores, scores])
    elif stack.problem is Problem.MULTICLASS:
        scores = onto_simplex(scores)
    names = [as_bytes(name) for name in stack.classes]
    # Rounding residue such as 1e-17 would only distract.
    scores = np.where(np.abs(scores) < 1e-12 * np.abs(scores).max(axis=1, keepdims=True), 0, scores)
    shown = np.ones(scores.shape, bool) if allowed is None else allowed
    return [
        b" ".join(
            b"%s:%.7g" % (name, score)
            for name, score, show in zip(names, row, row_shown, strict=True)
            if show
        )
        for row, row_shown in zip(scores.tolist(), shown.tolist(), strict=True)
    ]


def with_tags(answers: Sequence[bytes], tags: Sequence[bytes]) -> bytes:
    if any(tags):
        answers = [a + b" " + tag if tag else a for a, tag in zip(answers, tags, strict=True)]
    return b"\n".join([*answers, b""])

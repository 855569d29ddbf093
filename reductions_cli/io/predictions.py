"""Writing predictions: a line for each example, `ANSWER` or `ANSWER TAG`."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import as_bytes, as_text, unescape
from reductions_cli.tasks.base import Task


def shown_scores(task: Task, scores: Floats) -> Floats:
    scores = task.class_scores(scores).reshape(len(scores), -1)
    # Rounding residue such as 1e-17 would only distract.
    residue = 1e-12 * np.minimum(np.abs(scores).max(axis=1, keepdims=True), 1e3)
    return np.where(np.abs(scores) < residue, 0, scores)


def format_scores(task: Task, scores: Floats, allowed: Bools | None) -> list[bytes]:
    scores, names = shown_scores(task, scores), list(map(_on_one_line, task.names))
    shown = np.ones(scores.shape, bool) if allowed is None else allowed
    return [
        b" ".join(b"%s:%.7g" % pair for pair in compress(zip(names, row, strict=True), row_shown))
        for row, row_shown in zip(scores.tolist(), shown.tolist(), strict=True)
    ]


def plain_tags(tags: Sequence[bytes]) -> list[bytes]:
    """A table's tags, as its cells had them."""
    return [_on_one_line(unescape(as_text(tag))) if b"%" in tag else tag for tag in tags]


def _on_one_line(text: str) -> bytes:
    return as_bytes(text).replace(b"\n", b"%0A")


def with_tags(lines: Sequence[bytes], tags: Sequence[bytes]) -> bytes:
    if any(tags):
        lines = [line + b" " + tag if tag else line for line, tag in zip(lines, tags, strict=True)]
    return b"\n".join([*lines, b""])

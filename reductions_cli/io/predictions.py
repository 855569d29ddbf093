"""Writing predictions: a line for each example, `ANSWER` or `ANSWER TAG`."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.tasks.base import Task


def format_scores(task: Task, scores: Floats, allowed: Bools | None) -> list[bytes]:
    scores, names = task.class_scores(scores), [as_bytes(name) for name in task.classes]
    # Rounding residue such as 1e-17 would only distract.
    residue = 1e-12 * np.minimum(np.abs(scores).max(axis=1, keepdims=True), 1e3)
    scores = np.where(np.abs(scores) < residue, 0, scores)
    shown = np.ones(scores.shape, bool) if allowed is None else allowed
    return [
        b" ".join(b"%s:%.7g" % pair for pair in compress(zip(names, row, strict=True), row_shown))
        for row, row_shown in zip(scores.tolist(), shown.tolist(), strict=True)
    ]


def with_tags(lines: Sequence[bytes], tags: Sequence[bytes]) -> bytes:
    if any(tags):
        lines = [line + b" " + tag if tag else line for line, tag in zip(lines, tags, strict=True)]
    return b"\n".join([*lines, b""])

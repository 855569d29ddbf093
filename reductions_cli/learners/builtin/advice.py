"""What a few pilot subproblems settle for all the others: the penalty, and which parts to fit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reductions_cli.learners.builtin.linear import Scale

LINEAR_SHARES = (0, 0.25, 0.5, 0.75, 1)
# The share of the loss that a part must save, to be fitted for every subproblem.
_LINEAR_SAVES = 0.005
_TREES_SAVE = 0.02  # on a sparse table. On a dense one they are quick, and always fitted


@dataclass(frozen=True)
class Advice:
    many: bool = False  # there are many subproblems
    penalty: float | None = None
    scale: Scale = Scale.PLAIN
    only: str | None = None  # the one part to fit

    @classmethod
    def read(cls, text: str) -> "Advice":
        return cls(**json.loads(text or "{}"))


def advise(findings: Sequence[Mapping[str, Any]]) -> str:
    """From what each pilot's validation found. With no findings, for the pilots themselves."""
    advice: dict[str, Any] = {"many": True}
    if linear := [each for each in findings if "penalty" in each]:
        scales = [each["scale"] for each in linear]
        advice["scale"] = scale = max(Scale, key=scales.count)  # a tie goes to the plainest
        penalties = [each["penalty"] for each in linear if each["scale"] == scale]
        advice["penalty"] = float(f"{np.exp(np.median(np.log(penalties))):.3g}")
    if curves := [each["losses"] for each in findings if "losses" in each]:
        losses = np.sum(curves, axis=0)  # for each of LINEAR_SHARES
        if losses.min() > losses[0] * (1 - _LINEAR_SAVES):
            advice["only"] = "trees"
        elif findings[0]["sparse"] and losses.min() > losses[-1] * (1 - _TREES_SAVE):
            advice["only"] = "linear"
    return json.dumps(advice)

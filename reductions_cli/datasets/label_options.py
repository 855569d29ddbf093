"""The user's options say what the labels mean, and what is to be predicted from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reductions_cli.reductions.problems import Problem

if TYPE_CHECKING:
    from reductions_cli.decisions.guarantee import Guarantee


@dataclass(frozen=True)
class LabelOptions:
    """This is what the user said about the labels. None is for finding out."""

    task: Problem | None = None
    classes: str | None = None
    positive: str | None = None
    partial: bool = False
    cost_cap: float | None = None
    balanced: bool = False
    estimates_propensities: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the task's own `options`
    guarantee: Guarantee | None = None  # that the model must keep, if the user chose no stack

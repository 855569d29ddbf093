"""What the user said about the labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class LabelOptions:
    task: Problem | None = None
    classes: str | None = None
    positive: str | None = None
    partial: bool = False
    cost_cap: float | None = None
    balanced: bool = False
    estimates_propensities: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the task's own `options`

"""What every reader of training examples gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from reductions_cli.io.source import Source
from reductions_cli.problems import Labels, Problem
from reductions_cli.reductions.stack import Stack


@dataclass(frozen=True)
class LabelOptions:
    """What the user said about the data."""

    task: Problem | None = None
    classes: str | None = None
    positive: str | None = None
    partial: bool = False
    cost_cap: float | None = None


@dataclass(frozen=True)
class Batch:
    labels: Labels  # `place` indexes the lists below, and examples may share a place
    features: Sequence[bytes]
    name: str
    line_numbers: Sequence[int]


class Examples(Protocol):
    source: Source
    stack: Stack  # the problem, and the stages that these examples have been through

    def batches(self, *, last: bool) -> Iterator[Batch]:
        """Read from the start. Only the `last` reading remarks on what it met."""

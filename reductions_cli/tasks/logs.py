"""What a task adds if its labels may be a log of another policy's actions."""

import math
from typing import NamedTuple, Protocol, runtime_checkable

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context


class Logged(NamedTuple):
    """A policy beside a log, for each logged example."""

    agreement: Floats  # the probability that the policy takes the logged action
    costs: Floats
    propensities: Floats
    weights: Floats


@runtime_checkable
class LogTask(Protocol):
    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        """What off-policy evaluation needs. None if these labels are no log."""

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        """The stages whose scores estimate each action's cost."""

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        """Each example's cost by a model's `estimates`, corrected where it is known."""


def least_propensity(examples: int, actions: int) -> float:
    """Below it, one example would outweigh the noise of all the others (after Ionides 2008)."""
    return min(0.01, 1 / (actions * math.sqrt(examples)))

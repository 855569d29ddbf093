"""This module has what a task adds if its labels may be a log of another policy's actions."""

import math
from typing import NamedTuple, Protocol, runtime_checkable

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context


class Logged(NamedTuple):
    """This sets a policy beside a log, with an entry for each logged example."""

    agreement: Floats  # the probability that the policy takes the logged action
    costs: Floats
    propensities: Floats
    weights: Floats


@runtime_checkable
class LogTask(Protocol):
    """A task with these methods can be evaluated off-policy."""

    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        """Return what off-policy evaluation needs, or None if these labels are no log."""

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        """Return the stages whose scores estimate each action's cost."""

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        """Return each example's cost by a model's `estimates`, corrected where it is known."""


def least_propensity(examples: int, actions: int) -> float:
    """Return the propensity below which one example outweighs the others' noise (Ionides 2008)."""
    return min(0.01, 1 / (actions * math.sqrt(examples)))

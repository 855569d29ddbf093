"""This is the problem that a model solves. `datasets/problem.py` resolves it, once."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reductions_cli.data.classes import unescape
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class Arms:
    """These are the arms of a randomised experiment, in the order of the problem's classes."""

    control: int | None  # the arm that is doing nothing, if the user named one
    costs: tuple[float, ...]  # of giving each arm


@dataclass(frozen=True)
class ProblemSpec:
    """This is a kind of problem, with its classes and all else that defines a good prediction."""

    kind: Problem
    classes: tuple[str, ...] = ()  # of two, the positive one is last
    classes_left_out: bool = False  # some examples of a cost problem do not allow every class
    from_table: bool = False  # so its classes are escaped, as VW words
    arms: Arms | None = None  # if its log comes from a randomised experiment
    has_rewards: bool = False  # its log holds rewards, whose negatives are the costs
    acts_on_gain: bool = False  # it predicts whether probability x amount repays the action

    # Only training needs these. The first stage stores the settings.
    settings: Mapping[str, Any] = field(default_factory=dict)  # the task's own, such as a quantile
    cost_cap: float = math.inf  # on a cost, above the least of its example

    @property
    def names(self) -> list[str]:
        """Return the classes, as the user wrote them."""
        return self.as_written(self.classes)

    def as_written(self, names: Iterable[str]) -> list[str]:
        """Return some classes as the user wrote them."""
        if self.from_table:
            return [unescape(name) for name in names]
        return list(names)

"""A task has one kind of problem's default stacks, decision rule and loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.options import Option
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest

MOST_PAIRED_CLASSES = 32  # which make 496 subproblems
MANY_CLASSES = 256
FEW_CLASSES = 8  # up to which a stack may copy each example for every pair


@dataclass(frozen=True)
class Context:
    """The choice of a stack depends on this: the learner's abilities, and the data once read."""

    soft: bool  # the learner gives probabilities
    linear: bool = False
    takes_weights: bool = True
    interactive: bool = True  # it can predict before the next subproblems are made
    has_trees: bool = False
    learns_soft_labels: bool = True  # as bagging and stochastic gradients do not
    labels: Labels | None = None
    features: int | None = None
    features_per_row: float | None = None


def stage(name: str, **settings: Any) -> StageRequest:
    """Return the request for a stage with these settings."""
    return StageRequest(name, settings)


@dataclass(frozen=True)
class Task(ABC):
    """A task's defaults suit a label and a prediction that are each one class.

    A task whose examples are lists is a `ListTask`, and one that takes logs is a `LogTask`.
    """

    stack: Stack
    problem: ClassVar[Problem]
    reports: ClassVar[tuple[str, ...]] = ()  # the parts of evaluation/ that apply
    options: ClassVar[tuple[Option, ...]] = ()  # its own flags, which its first stages have too
    _metric: ClassVar[str]

    @property
    def settings(self) -> dict[str, Any]:
        """Return the values of its `options`."""
        given = self.stack.stages[0].settings if self.stack.stages else self.stack.spec.settings
        return {option.name: option.check(given.get(option.name)) for option in self.options}

    @abstractmethod
    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return the stages to use if the user names none."""

    @abstractmethod
    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return the first stages for --tune to try, the most promising first."""

    @abstractmethod
    def rule(self) -> DecisionRule:
        """Return the rule that gives the least loss."""

    def encoder_targets(self, targets: Array) -> Array:
        """Return the targets in the form that the stack encodes."""
        return targets

    def encodable(self, labels: Labels) -> Bools:
        """Return the examples that the stack can encode."""
        return np.asarray(labels.target != UNSEEN)

    def strata(self, labels: Labels) -> Array:
        """Return what each fold should hold in proportion."""
        return labels.target

    def metric(self, labels: Labels) -> str:
        """Return the name of its loss."""
        if self._metric == "error" and (labels.weight != 1).any():
            return "weighted"
        return self._metric

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return each example's loss, times its weight."""
        weighted: Floats = labels.weight * (predictions != labels.target)
        return weighted

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return losses with the same expectation, and less noise where that can be had."""
        return self.losses(labels, predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return the least and the most that a prediction could lose on each example."""
        return np.zeros(len(labels)), labels.weight

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Return further keys of `eval --json`: each a number, or a list of rows."""
        return {}

    def regret_problem(self, labels: Labels) -> tuple["Task", Labels]:
        """Return the task and the labels in whose loss the stack's bound counts regret."""
        return self, labels

    def best_constant(self, labels: Labels) -> Any:
        """Return one prediction for all, chosen with hindsight, or None if none is allowed."""
        return int(self._class_weights(labels).argmax())

    def constant_answer(self, constant: Any) -> Any:
        """Return the best constant, as `eval` shows it."""
        return self.stack.names[constant] if isinstance(constant, int) else constant

    def _class_weights(self, labels: Labels) -> Array:
        known = labels.take(labels.target != UNSEEN)
        return np.bincount(known.target.astype(np.int64), known.weight, len(self.stack.classes))

"""One against all (Allwein, Schapire and Singer 2000) makes a subproblem for each class."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, last_result
from reductions_cli.data.labels import Labels, LoggedFeedback
from reductions_cli.errors import UsageError, printable
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.cost_cap import excess, has_common_offset
from reductions_cli.reductions.cost_targets import ClassCosts
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import (
    PredictionType,
    Problem,
    class_predictions_from,
    normalised,
)
from reductions_cli.reductions.sweep import soft


class OneAgainstAll(Reduction):
    """There are many classes or costs, and the learner gives probabilities.

    One subproblem for each class asks whether it is the right one or, given costs, what it costs.
    Given a bandit log, it learns each action's cost from the examples that took it.
    """

    name = "oaa"
    takes = (Problem.MULTICLASS, Problem.COST, Problem.BANDIT)
    options = (
        Option("soft", bool, False, "Ask the learner for probabilities. Costs always do."),
        Option(
            "relative",
            bool,
            False,
            "Learn each cost relative to its example's lowest. Use it if all choices share a "
            "large cost.",
        ),
        SEED,
    )
    example = (
        "reduce oaa --soft sample_data/vehicle.train.vw.gz "
        "| reductions train --learner liblinear -o vehicle.model"
    )

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._relative: bool = self.settings["relative"]
        if self._relative and (context.problem is not Problem.COST or context.classes_left_out):
            raise UsageError("`oaa --relative` needs every class's cost on every example.")
        others = ["the least cost"] if self._relative else []
        self.shape = (len(context.classes) + len(others),)
        self.makes = Problem.PROBABILITY if self.settings["soft"] else Problem.BINARY
        self._costs = None
        self._shared = False  # whether the choices' costs have a large part in common
        self._table = last_result(self._cost_table)
        if context.problem is not Problem.MULTICLASS:
            self._costs = ClassCosts(context.classes, *others)
            self.makes = Problem.PROBABILITY
            self.makes_weights = True
            self.needs_fit = True

    @property
    def gives(self) -> PredictionType:
        """Return costs for costs. For classes, the type follows that of its branches."""
        if self._costs is not None:
            return PredictionType.COSTS
        return class_predictions_from(self.needs)

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find the range of each class's cost."""
        if self._costs is not None:
            for labels in batches:
                self._costs.fit(self._table(labels.target))
                if self.context.problem is Problem.COST and not self._relative and len(labels):
                    self._shared = self._shared or has_common_offset(labels.target, 3)

    def _cost_table(self, target: Floats) -> Floats:
        """Return a column of values to estimate for each branch, with NaN where one is unknown."""
        if self.context.problem is Problem.BANDIT:
            logged = LoggedFeedback.of(target)
            was_taken = logged.action[:, None] == np.arange(self.fanout)
            return np.where(was_taken, logged.cost[:, None], np.nan)
        return np.column_stack([excess(target), target.min(axis=1)]) if self._relative else target

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether this class is the right one or, as a soft label, what it costs."""
        if self._costs is None:
            return labels.relabel(labels.target == branch, labels.weight)
        target, span = self._costs.target(self._table(labels.target), branch)
        return soft(labels, target, span * labels.weight)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each class's cost, or its share of the predictions' sum."""
        if self._costs is not None:
            costs = self._costs.costs(predictions)
            return costs[:, :-1] + costs[:, -1:] if self._relative else costs
        return normalised(predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret by the errors in two estimates: the chosen class's and the best's."""
        if self.context.problem is Problem.BANDIT:
            return None
        if self.makes is Problem.BINARY:
            return float(regrets.sum())
        error = math.sqrt(regrets.sum())
        if self._costs is not None:
            own = slice(len(self.context.classes))  # the least cost decides nothing
            outside = self._costs.beyond(self._table(labels.target))[:, own]
            beyond = labels.weight @ (outside**2).sum(axis=1)
            error = math.sqrt(self._costs.spans()[own] @ regrets[own]) + math.sqrt(beyond)
        return math.sqrt(2 * labels.weight.sum()) * error

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's class."""
        if self._costs is not None:
            return self._costs.describe(branch)
        return f"class {printable(self.context.classes[branch])} against the rest"

    def state(self) -> dict[str, Any]:
        """Return the costs' ranges, if it has costs."""
        return {} if self._costs is None else self._costs.state()

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the costs' ranges."""
        if self._costs is not None:
            self._costs.load_state(state)

    def summary(self, examples_in: int, examples_out: int) -> str | None:
        """Suggest another stage if the choices' costs have a large part in common."""
        if not self._shared:
            return None
        remedy = "`wap`" if self.context.classes_left_out else "`oaa --relative`"
        return (
            "an example's choices share a cost that is much larger than their differences. Use "
            f"{remedy}."
        )

    def scores_are(self) -> str | None:
        """Say that the scores are votes, unless they are probabilities or costs."""
        return "shares of the yes votes" if self.makes is Problem.BINARY else None

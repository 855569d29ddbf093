"""Doubly robust estimation (Dudík, Langford and Li 2011) turns bandit feedback into costs."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import Stage, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem

FOLDS = Option("folds", int, 3, "Fit the cost model over this many folds.", above=1, most=100)


class DoublyRobust(Stage):
    """Logged bandit feedback shows one action's cost, and a cost is wanted for every action.

    A cost model, fitted on other folds than the example's own, estimates each action's cost. Its
    error on the logged action, divided by that action's probability, is added there. As a filter
    it writes plain examples with costs.
    """

    name = "doubly-robust"
    takes = (Problem.BANDIT,)
    options = (FOLDS, SEED)
    example = (
        'seq 200 | awk \'{ print $1 % 2 ":" ($1 % 2 == $1 % 5) ":0.5 |f x=" $1 % 5 }\' '
        "| reduce doubly-robust | reductions train -o log.model"
    )
    makes = Problem.COST
    gives = PredictionType.COST_SCORES
    adaptive = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.folds: int = self.settings["folds"]
        self.offset = 0.0  # the log's mean cost

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find the log's mean cost."""
        labels = Labels.join(list(batches))
        self.offset = float(np.average(labels.logged.cost, weights=labels.weight))

    def costs(self, labels: Labels, estimates: Floats | None = None) -> Labels:
        """Return unbiased costs, from a model's `estimates` or else from the offset.

        So a policy's expected regret on them is its true regret.
        """
        logged = labels.logged
        if estimates is None:
            estimates = np.full((len(labels), len(self.context.classes)), self.offset)
        taken = (np.arange(len(labels)), logged.action)
        corrected = estimates.copy()
        corrected[taken] += (logged.cost - estimates[taken]) / logged.propensity
        # Examples with costs have no weights, so this is what a filter can write.
        return labels.relabel(corrected * labels.weight[:, None], np.ones(len(labels)))

    def state(self) -> dict[str, Any]:
        """Return the offset."""
        return {"offset": self.offset}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the offset."""
        self.offset = float(state["offset"])

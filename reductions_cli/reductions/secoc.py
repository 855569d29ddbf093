"""Sensitive error-correcting output codes (Langford and Beygelzimer 2005) reduce costs."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.codes import CODE, Code
from reductions_cli.reductions.cost_targets import ClassCosts, SubsetShares, Targets
from reductions_cli.reductions.options import SEED, Option, grid_option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.sweep import Grid, TargetHistogram, soft, sweep


class Secoc(Reduction):
    """Each choice has its own cost.

    For each row of a code, a threshold sweep estimates the share of the total cost that falls on
    that row's classes. It predicts the class with the least share.
    """

    name = "secoc"
    takes = (Problem.COST,)
    options = (
        grid_option(10, "Use this many thresholds for each row of the code."),
        CODE,
        Option(
            "thresholds",
            str,
            "quantile",
            "Choose how to place the thresholds. With --classes, even and random save a pass over "
            "the data.",
            choices=("quantile", "range", "even", "random"),
        ),
        Option(
            "soft",
            bool,
            False,
            "Ask the learner for probabilities, which takes one fit for each row of the code.",
        ),
        Option("estimate_costs", bool, False, "Make `predict --scores` give costs, not shares."),
        SEED,
    )
    example = (
        "reduce secoc sample_data/satellite-costs.train.vw.gz --soft "
        "| reductions train -o costs.model"
    )
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.soft: bool = self.settings["soft"]
        self.makes = Problem.PROBABILITY if self.soft else Problem.WEIGHTED
        self._placed_by_data = not self.soft and self.settings["thresholds"] in _FROM_DATA
        self.needs_fit = (
            self._placed_by_data or self.settings["estimate_costs"] or context.classes_left_out
        )
        self.targets: Targets = (
            ClassCosts(context.classes)
            if context.classes_left_out
            else SubsetShares(context.classes, self.settings)
        )
        cells = self.settings["grid"]
        self.shape = (len(self.targets),) if self.soft else (len(self.targets), cells)
        self.edges = np.zeros((len(self.targets), 0 if self.soft else cells + 1))
        if not self.soft:
            self.edges[:] = np.linspace(0, 1, cells + 1)
        if not self.soft and self.settings["thresholds"] == "random":
            rows, inner = np.ogrid[: len(self.targets), : cells - 1]
            self.edges[:, 1:-1] = np.sort(uniform(self.seed, context.depth, rows, inner))

    @property
    def gives(self) -> PredictionType:
        """Return costs if it estimates them, and else their shares, which only order them."""
        return PredictionType.COSTS if self.targets.gives_costs else PredictionType.COST_SCORES

    @property
    def grid_cells(self) -> int:
        """Return the number of thresholds for each row, of which --soft has none."""
        return 0 if self.soft else self.shape[1]

    def output_code(self) -> Code | None:
        """Return its code. It uses none if some examples leave classes out."""
        return self.targets.code

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find the targets' ranges, and place each row's thresholds on its targets."""
        histograms = [
            TargetHistogram() for _ in range(self.targets.shares if self._placed_by_data else 0)
        ]
        for labels in batches:
            self.targets.fit(labels.target)
            for row, histogram in enumerate(histograms):
                target, mass = self.targets.target(labels.target, row)
                histogram.add(target[mass > 0])
        for row, histogram in enumerate(histograms):
            self.edges[row] = _FROM_DATA[self.settings["thresholds"]](histogram, self.shape[1])

    def grid(self, row: int) -> Grid:
        """Return the thresholds of one row of the code."""
        return Grid.between(self.edges[row])

    def _row_and_threshold(self, branch: int) -> tuple[int, float]:
        row, cell = divmod(branch, self.shape[1])
        return row, float(self.grid(row).thresholds[cell])

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask for a row's share of the cost: as a soft label, or against one threshold."""
        if self.soft:
            target, mass = self.targets.target(labels.target, branch)
            return soft(labels, target, mass * labels.weight)
        row, threshold = self._row_and_threshold(branch)
        target, mass = self.targets.target(labels.target, row)
        return sweep(labels, target, mass * labels.weight, threshold)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Estimate each row's share, and return each class's share or cost."""
        if not self.soft:
            by_row = predictions.reshape(len(predictions), *self.shape).swapaxes(0, 1)
            predictions = np.column_stack([self.grid(r).estimate(a) for r, a in enumerate(by_row)])
        return self.targets.costs(predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret by the root of the shares' squared error, for a Hadamard code alone."""
        if not self.targets.hadamard:
            return None
        mass = float(labels.weight @ self.targets.target(labels.target, 0)[1])
        by_row = regrets.reshape(self.shape)[: self.targets.shares]
        if self.soft:
            return math.sqrt(8 * mass * by_row.mean())
        squared = [
            self.grid(row).bound(each, mass) + self._beyond_grid(labels, row)
            for row, each in enumerate(by_row)
        ]
        return math.sqrt(8 * mass * np.mean(squared))

    def _beyond_grid(self, labels: Labels, row: int) -> float:
        """Return the squared error that a grid's ends cause, on shares that training never saw."""
        target, mass = self.targets.target(labels.target, row)
        beyond = target - np.clip(target, self.edges[row, 0], self.edges[row, -1])
        return float((labels.weight * mass) @ beyond**2)

    def describe(self, node: int, branch: int) -> str:
        """Name the row's classes, and the threshold."""
        if self.soft:
            return self.targets.describe(branch)
        row, threshold = self._row_and_threshold(branch)
        return f"{self.targets.describe(row)}, threshold {threshold:.4g}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Identify the row, and give the threshold as a number."""
        if self.soft:
            return {f"row={branch}": 1}
        row, threshold = self._row_and_threshold(branch)
        return {f"row={row}": 1, "threshold": threshold}

    def state(self) -> dict[str, Any]:
        """Return the targets' state and the grids."""
        return self.targets.state() | ({} if self.soft else {"edges": self.edges.tolist()})

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the targets' state and the grids."""
        self.targets.load_state(state)
        if not self.soft:
            self.edges = np.array(state["edges"], float).reshape(self.edges.shape)

    def scores_are(self) -> str | None:
        """Say that the scores are shares, unless they are costs."""
        if self.targets.gives_costs:
            return None
        return "shares of the total cost. For costs, train with `secoc --estimate-costs`"

    def summary(self, examples_in: int, examples_out: int) -> str:
        """Describe the code."""
        return self.targets.summary()


_FROM_DATA = {"quantile": TargetHistogram.quantile_edges, "range": TargetHistogram.range_edges}

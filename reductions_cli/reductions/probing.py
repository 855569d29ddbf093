"""Probing (Langford and Zadrozny 2005) reduces probabilities to weighted problems."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import Predict, Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option, grid_option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.sweep import Grid, sweep


class Probing(Reduction):
    """A probability is needed, and the learner says only yes or no.

    A classifier trained with weight |y - t| says yes just when the probability is above t. The
    share of thresholds t that say yes is the estimate.
    """

    name = "probe"
    takes = (Problem.PROBABILITY, Problem.BINARY, Problem.WEIGHTED)
    options = (
        grid_option(20),
        Option(
            "on_demand",
            bool,
            False,
            "Put the thresholds where the estimates fall. This needs `reductions train --stack`.",
        ),
        SEED,
    )
    example = "reduce probe sample_data/spam.train.vw.gz --grid 10 | reductions train -o spam.model"
    makes = Problem.WEIGHTED
    gives = PredictionType.PROBABILITY
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        cells = self.settings["grid"]
        self.shape = (cells,)
        self.adaptive = self.settings["on_demand"]
        # A split adds two cells, so start from the count that ends at exactly `cells`.
        self._first = 2 - cells % 2 if self.adaptive else cells
        thresholds = np.zeros(cells)
        thresholds[: self._first] = (np.arange(self._first) + 0.5) / self._first
        widths = np.zeros(cells)
        widths[: self._first] = 1 / self._first
        self.thresholds: Floats = np.broadcast_to(thresholds, (context.nodes, cells))
        self.widths: Floats = np.broadcast_to(widths, (context.nodes, cells))
        if self.adaptive:  # each node then refines a grid of its own
            self.thresholds = self.thresholds.copy()
            self.widths = self.widths.copy()

    @property
    def grid_cells(self) -> int:
        """Return the number of thresholds."""
        return self.fanout

    def grid(self, node: int) -> Grid:
        """Return a node's thresholds, with the widths of their cells."""
        return Grid(self.thresholds[node], self.widths[node])

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Weight each example by |y - t|, for this branch's threshold t."""
        return sweep(labels, labels.target, labels.weight, self.thresholds[labels.node, branch])

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Add up the widths of the cells whose classifiers say yes."""
        return self.grid(node).estimate(predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Return a bound on the squared error or, where only yes or no is wanted, on the regret.

        Rounding the wrong way is off by at least |q - 1/2|, and costs twice that. Where each
        example has one label, it is off by a half and costs 1.
        """
        mass = float(labels.weight.sum())
        squared = self.grid(node).bound(regrets, mass)
        if self.context.problem is Problem.PROBABILITY:
            return squared
        rounded = 2 * math.sqrt(mass * squared)
        has_one_label_each = len(np.unique(labels.index)) == len(labels)
        return min(rounded, 4 * squared) if has_one_label_each else rounded

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield the whole grid or, on demand, a coarse one and then two thresholds at a time."""
        yield range(self._first)
        for branch in range(self._first, self.fanout, 2):
            yield branch, branch + 1

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Refine the grid: split the cell with the most rounding error into three."""
        predictions = np.column_stack([predict(b, labels.index) for b in trained])
        done = len(trained)
        thresholds = self.thresholds[node, :done]
        widths = self.widths[node, :done]
        estimates = Grid(thresholds, widths).estimate(predictions)
        # An estimate of 0 or 1 lies on one cell's edge, and most others between two cells.
        touches = np.abs(estimates[:, None] - thresholds) <= widths / 2 + 1e-12
        mass = (labels.weight / np.maximum(touches.sum(axis=1), 1)) @ touches
        cell = int(np.argmax(mass * widths**2))
        third = widths[cell] / 3
        self.thresholds[node, done : done + 2] = thresholds[cell] + np.array([-third, third])
        self.widths[node, [cell, done, done + 1]] = third
        return labels

    def describe(self, node: int, branch: int) -> str:
        """Name the threshold."""
        return f"threshold {self.thresholds[node, branch]:.4g}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Give the threshold as a number."""
        return {"threshold": float(self.thresholds[node, branch])}

    def state(self) -> dict[str, Any]:
        """Return the grids, if they were placed on demand."""
        if not self.adaptive:
            return {}
        return {"thresholds": self.thresholds.tolist(), "widths": self.widths.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back grids that were placed on demand."""
        if self.adaptive:
            self.thresholds = np.array(state["thresholds"], float).reshape(self.thresholds.shape)
            self.widths = np.array(state["widths"], float).reshape(self.widths.shape)

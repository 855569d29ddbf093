"""Probing (Langford and Zadrozny 2005): probability -> weighted, by the threshold sweep."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import SEED, Option, Predict, Reduction, StageContext
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.sweep import Grid, sweep


class Probing(Reduction):
    """A probability is needed, and the learner says only yes or no.

    A classifier trained with weight |y - t| says yes just when the probability is above t. The
    share of thresholds t that answer yes is the estimate.
    """

    name = "probe"
    takes = (Problem.PROBABILITY, Problem.BINARY, Problem.WEIGHTED)
    options = (
        Option("grid", int, 20, "Thresholds, one classifier each.", above=0, most=10_000),
        Option(
            "on_demand",
            bool,
            False,
            "Put the thresholds where the estimates fall. Needs `reductions train --stack`.",
        ),
        SEED,
    )
    example = "reduce probe sample_data/spam.train.vw.gz --grid 10 | reductions train -o spam.model"
    gives_probabilities = True
    makes = Problem.WEIGHTED
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        cells = self.settings["grid"]
        self.shape = (cells,)
        self.adaptive = self.settings["on_demand"]
        # A split adds two cells, so start from the count that ends at exactly `cells`.
        self._first = 2 - cells % 2 if self.adaptive else cells
        start = np.zeros((2, 1, cells))
        start[0, 0, : self._first] = (np.arange(self._first) + 0.5) / self._first
        start[1, 0, : self._first] = 1 / self._first
        for_each_node = np.broadcast_to(start, (2, context.nodes, cells))
        self.thresholds, self.widths = for_each_node.copy() if self.adaptive else for_each_node

    def grid(self, node: int) -> Grid:
        return Grid(self.thresholds[node], self.widths[node])

    def encode(self, labels: Labels, branch: int) -> Labels:
        return sweep(labels, labels.target, labels.weight, self.thresholds[labels.node, branch])

    def decode(self, answers: Floats, node: int) -> Floats:
        return self.grid(node).estimate(answers)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        return self.grid(node).bound(regrets, float(labels.weight.sum()))

    def rounds(self) -> Iterator[Sequence[int]]:
        yield range(self._first)
        for branch in range(self._first, self.fanout, 2):
            yield branch, branch + 1

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Refine the grid: split the cell with the most rounding error into three."""
        answers = np.column_stack([predict(b, labels.index) for b in trained])
        done = len(trained)
        thresholds = self.thresholds[node, :done]
        widths = self.widths[node, :done]
        estimates = Grid(thresholds, widths).estimate(answers)
        # An estimate of 0 or 1 lies on one cell's edge, and most others between two cells.
        touches = np.abs(estimates[:, None] - thresholds) <= widths / 2 + 1e-12
        mass = (labels.weight / np.maximum(touches.sum(axis=1), 1)) @ touches
        cell = int(np.argmax(mass * widths**2))
        third = widths[cell] / 3
        self.thresholds[node, done : done + 2] = thresholds[cell] + np.array([-third, third])
        self.widths[node, [cell, done, done + 1]] = third
        return labels

    def describe(self, node: int, branch: int) -> str:
        return f"threshold {self.thresholds[node, branch]:.4g}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        return {"threshold": float(self.thresholds[node, branch])}

    def state(self) -> dict[str, Any]:
        if not self.adaptive:
            return {}
        return {"thresholds": self.thresholds.tolist(), "widths": self.widths.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        if self.adaptive:
            self.thresholds = np.array(state["thresholds"], float).reshape(self.thresholds.shape)
            self.widths = np.array(state["widths"], float).reshape(self.widths.shape)

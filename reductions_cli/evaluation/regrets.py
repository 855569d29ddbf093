"""This module measures the regret of every node of a stack, and the bounds that those imply.

Each example is its own x, so its regret is its loss above the least that it could have had.
All figures here are weighted sums over the examples.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import Predictions
from reductions_cli.reductions.base import Reduction
from reductions_cli.reductions.doubly_robust import DoublyRobust
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of


class Basis(IntEnum):
    """This names the regrets behind a bound: measured or 0, one stage down or at the leaves."""

    BRANCHES = 0
    LEAVES = 1
    PERFECT_LEAVES = 2
    PERFECT_BRANCHES = 3


def _root(stack: Stack, labels: Labels) -> Labels:
    """Return the labels as the first stage gets them. Their `index` is the position in `labels`."""
    task = task_of(stack)
    encoded = Labels.of(task.encoder_targets(labels.target), labels.weight)
    encoded = encoded.take(task.encodable(labels) & (labels.weight > 0))
    doubly_robust = stack.find(DoublyRobust)
    return doubly_robust.costs(encoded) if doubly_robust else encoded


def _branches(stack: Stack, labels: Labels, depth: int, node: int) -> Iterator[tuple[int, Labels]]:
    stage = stack.stages[depth]
    for branch in range(stage.fanout):
        made = stage.expected(labels, branch)
        below = node * stage.fanout + branch
        yield below, replace(made, node=np.full(len(made), below))


class Level(ABC):
    """A level holds the summed losses and regrets of the subproblems that one stage makes."""

    soft = False  # its loss is the squared error of a probability

    def __init__(self, nodes: int) -> None:
        self.loss = np.zeros(nodes)
        self.regret = np.zeros(nodes)
        self.weight = np.zeros(nodes)
        self.by_example: Floats = np.zeros(0)  # the regrets of the latest batch, over all nodes

    def add(self, node: int, labels: Labels, predicted: Floats) -> None:
        """Add a node's batch. The nodes of one batch must come in order."""
        losses, least = self._count(node, labels, predicted)
        regrets = np.maximum(losses - least, 0)
        self.loss[node] += losses.sum()
        self.regret[node] += regrets.sum()
        self.by_example = self.by_example + regrets if node else regrets

    @property
    def constant_regret(self) -> Floats:
        """Return the regret of each node's best constant prediction."""
        return np.maximum(self._constant_loss() - (self.loss - self.regret), 0)

    @abstractmethod
    def _count(self, node: int, labels: Labels, predicted: Floats) -> tuple[Floats, Floats]:
        """Add up the labels, and return each example's loss and the least that it could be."""

    @abstractmethod
    def _constant_loss(self) -> Floats:
        """Return the loss of each node's best constant prediction."""


class _ManyClassLevel(Level):
    """Each subproblem here is a multiclass or a cost problem."""

    def __init__(self, nodes: int, classes: int) -> None:
        super().__init__(nodes)
        self._totals = np.zeros((nodes, classes))  # the loss of always choosing each class

    def _count(self, node: int, labels: Labels, predicted: Floats) -> tuple[Floats, Floats]:
        costs = labels.target
        if costs.ndim == 1:  # a wrong class costs 1, and the highest score wins
            costs = costs[:, None] != np.arange(predicted.shape[1])
            predicted = -predicted
        by_example = np.zeros(predicted.shape)
        np.add.at(by_example, labels.index, labels.weight[:, None] * costs)
        self._totals[node] += by_example.sum(axis=0)
        self.weight[node] += labels.weight.sum()
        chosen = np.where(np.isnan(by_example), np.inf, predicted).argmin(axis=1)
        return by_example[np.arange(len(chosen)), chosen], np.nanmin(by_example, axis=1)

    def _constant_loss(self) -> Floats:
        least: Floats = np.fmin.reduce(self._totals, axis=1)
        return least


class _TwoClassLevel(Level):
    """A soft label here is a yes and a no, and an abstention is half a mistake."""

    def __init__(self, nodes: int, soft: bool) -> None:
        super().__init__(nodes)
        self.soft = soft
        self._yes = np.zeros(nodes)
        self._no = np.zeros(nodes)

    def _count(self, node: int, labels: Labels, predicted: Floats) -> tuple[Floats, Floats]:
        yes: Array = np.bincount(labels.index, labels.weight * labels.target, len(predicted))
        no: Array = np.bincount(labels.index, labels.weight * (1 - labels.target), len(predicted))
        self._yes[node] += yes.sum()
        self._no[node] += no.sum()
        self.weight[node] = self._yes[node] + self._no[node]
        power = 2 if self.soft else 1
        return yes * (1 - predicted) ** power + no * predicted**power, self._least(yes, no)

    def _constant_loss(self) -> Floats:
        return self._least(self._yes, self._no)

    def _least(self, yes: Floats, no: Floats) -> Floats:
        if not self.soft:
            return np.minimum(yes, no)
        least: Floats = yes * no / np.where(yes + no > 0, yes + no, 1)
        return least


def _level_under(stage: Reduction) -> Level:
    nodes = stage.context.nodes * stage.fanout
    if stage.makes in TWO_CLASS:
        return _TwoClassLevel(nodes, soft=stage.makes is Problem.PROBABILITY)
    return _ManyClassLevel(nodes, len(stage.made_classes))


class Regrets:
    """This adds up the regrets of every level of a stack, a batch at a time."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self.levels = [_level_under(stage) for stage in stack.stages]
        self._roots: list[Labels] = []

    def accumulate(self, batches: Iterable[Predictions]) -> Iterator[Predictions]:
        """Add each batch to the totals and yield it, so that no leaf's predictions are kept."""
        seen = 0
        for part in batches:
            if part.examples.labels is not None and self._stack.stages:
                leaf_predictions = part.leaf_predictions.__getitem__
                labels = self._replayed(_root(self._stack, part.examples.labels), leaf_predictions)
                if maker := row_maker_of(self._stack):
                    sources = maker.test_rows(Lists.of_labels(labels), part.examples.keys)
                    labels = maker.test_labels(labels, sources)
                self._add(leaf_predictions, labels, 0, 0)
                if maker:
                    top = self.levels[0]
                    size = len(part.examples)
                    top.by_example = np.bincount(sources.first, top.by_example, size) * 1.0
                self._roots.append(replace(labels, index=labels.index + seen))
                seen += part.leaf_predictions.shape[1]
            yield part

    def _replayed(self, labels: Labels, leaf_predictions: Callable[[int], Floats]) -> Labels:
        """Return the labels as the first stage's own predictions leave them."""
        stack = self._stack
        return stack.stages[0].replayed(
            labels, lambda branch, rows: stack.decode(leaf_predictions, 1, branch)[rows]
        )

    def _add(
        self, leaf_predictions: Callable[[int], Floats], labels: Labels, depth: int, node: int
    ) -> None:
        stack = self._stack
        branches = _branches(self._stack, labels, depth, node)
        fanout = stack.stages[depth].fanout
        predicted = stack.branch_predictions(leaf_predictions, depth, node, range(fanout))
        for column, (below, made) in zip(predicted.swapaxes(0, 1), branches, strict=True):
            self.levels[depth].add(below, made, column)
            if depth + 1 < len(stack):
                self._add(leaf_predictions, made, depth + 1, below)

    def bounds(self) -> list[Floats]:
        """Return each stage's bounds: a row per node, a column per `Basis`, NaN for none."""
        found: list[Floats] = [np.zeros((stage.context.nodes, 4)) for stage in self._stack.stages]
        if found:
            self._bound(self._stack.stages[0].joined(self._roots), 0, 0, found)
        return found

    def _bound(self, labels: Labels, depth: int, node: int, found: list[Floats]) -> None:
        stage = self._stack.stages[depth]
        own = slice(node * stage.fanout, (node + 1) * stage.fanout)
        measured = self.levels[depth].regret[own]
        none = np.zeros(stage.fanout)
        carried: Floats = np.column_stack([measured, none])
        if depth + 1 < len(self._stack):
            for below, made in _branches(self._stack, labels, depth, node):
                self._bound(made, depth + 1, below, found)
            carried = found[depth + 1][own][:, [Basis.LEAVES, Basis.PERFECT_LEAVES]]
        for basis, regrets in zip(Basis, (measured, *carried.T, none), strict=True):
            bound = None if np.isnan(regrets).any() else stage.bound(labels, regrets, node)
            found[depth][node, basis] = np.nan if bound is None else bound

"""The loss and regret of every node of a stack on a file, and the bounds that they imply.

Each example is its own x, so its regret is its loss above the least that it could have had.
All figures here are weighted sums over the examples.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import IntEnum

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import Predictions
from reductions_cli.reductions.probing import Probing
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of


class Basis(IntEnum):
    """The regrets behind a bound: measured or 0, one stage down or at the leaves."""

    BRANCHES, LEAVES, PERFECT_LEAVES, PERFECT_BRANCHES = range(4)


def _root(stack: Stack, labels: Labels) -> Labels:
    """The labels as the first stage gets them in training. `index` is the position in `labels`."""
    task = task_of(stack)
    encoded = Labels.of(task.encoder_targets(labels.target), labels.weight)
    encoded = encoded.take(task.encodable(labels) & (labels.weight > 0))
    return stack.estimator.costs(encoded) if stack.estimator else encoded


def _branches(stack: Stack, labels: Labels, depth: int, node: int) -> Iterator[tuple[int, Labels]]:
    stage = stack.stages[depth]
    for branch in range(stage.fanout):
        made = stage.expected(labels, branch)
        below = node * stage.fanout + branch
        yield below, replace(made, node=np.full(len(made), below))


class Level:
    """The summed losses and regrets of the binary subproblems that one stage makes."""

    def __init__(self, problem: Problem, nodes: int) -> None:
        self.soft = problem is Problem.PROBABILITY
        self.loss, self.regret, self.yes, self.no = np.zeros((4, nodes))
        self.by_example: Floats = np.zeros(0)  # the regrets of the latest batch, over all nodes

    def add(self, node: int, labels: Labels, predicted: Floats) -> None:
        """Add a node's batch. A soft label is a yes and a no; an abstention is half a mistake."""
        yes: Array = np.bincount(labels.index, labels.weight * labels.target, len(predicted))
        no: Array = np.bincount(labels.index, labels.weight * (1 - labels.target), len(predicted))
        power = 2 if self.soft else 1
        loss = yes * (1 - predicted) ** power + no * predicted**power
        self.loss[node] += loss.sum()
        regrets = np.maximum(loss - self._least(yes, no), 0)
        self.regret[node] += regrets.sum()
        self.by_example = self.by_example + regrets if node else regrets
        self.yes[node] += yes.sum()
        self.no[node] += no.sum()

    def _least(self, yes: Floats, no: Floats) -> Floats:
        if not self.soft:
            return np.minimum(yes, no)
        least: Floats = yes * no / np.where(yes + no > 0, yes + no, 1)
        return least

    @property
    def constant_regret(self) -> Floats:
        """The regret of each node's best constant prediction."""
        return np.maximum(self._least(self.yes, self.no) - (self.loss - self.regret), 0)


class Regrets:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self.levels = [Level(s.makes, s.context.nodes * s.fanout) for s in stack.stages]
        self._roots: list[Labels] = []

    def accumulate(self, batches: Iterable[Predictions]) -> Iterator[Predictions]:
        """Add each batch to the totals and yield it, so that no leaf's predictions are kept."""
        seen = 0
        for part in batches:
            if part.examples.labels is not None and self._stack.stages:
                answers = part.leaf_predictions.__getitem__
                labels = self._play_tournament(_root(self._stack, part.examples.labels), answers)
                if maker := self._stack.row_maker:
                    sources = maker.test_rows(Lists.of_labels(labels), part.examples.keys)
                    labels = maker.test_labels(labels, sources)
                self._add(answers, labels, 0, 0)
                if maker:
                    top = self.levels[0]
                    size = len(part.examples)
                    top.by_example = np.bincount(sources.first, top.by_example, size) * 1.0
                self._roots.append(replace(labels, index=labels.index + seen))
                seen += part.leaf_predictions.shape[1]
            yield part

    def _play_tournament(self, labels: Labels, answers: Callable[[int], Floats]) -> Labels:
        """Play the labels through a tournament, whose subproblems depend on its predictions."""
        if stage := self._stack.tournament:
            labels = stage.enter(labels)
            for branches in stage.rounds():
                labels = stage.play(
                    labels, branches, lambda b, rows: self._stack.decode(answers, 1, b)[rows]
                )
        return labels

    def _add(self, answers: Callable[[int], Floats], labels: Labels, depth: int, node: int) -> None:
        stack = self._stack
        branches = _branches(self._stack, labels, depth, node)
        fanout = stack.stages[depth].fanout
        predicted = stack.branch_predictions(answers, depth, node, range(fanout))
        for column, (below, made) in zip(predicted.T, branches, strict=True):
            self.levels[depth].add(below, made, column)
            if depth + 1 < len(stack):
                self._add(answers, made, depth + 1, below)

    def bounds(self) -> list[Floats]:
        """For each stage, a row per node and a column per `Basis`. NaN where none applies."""
        found: list[Floats] = [np.zeros((stage.context.nodes, 4)) for stage in self._stack.stages]
        if found:
            labels = Labels.join(self._roots)
            if self._stack.tournament:  # it needs its examples in order of their first column
                labels = labels.take(np.argsort(labels.target[:, 0], kind="stable"))
            self._bound(labels, 0, 0, found)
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
        rounded = isinstance(stage, Probing) and stage.context.problem is not Problem.PROBABILITY
        for kind, regrets in enumerate((measured, *carried.T, none)):
            bound = None if np.isnan(regrets).any() else stage.bound(labels, regrets, node)
            if bound is not None and rounded:
                bound = _after_rounding(bound, labels)
            found[depth][node, kind] = np.nan if bound is None else bound


def _after_rounding(squared: float, labels: Labels) -> float:
    """Turn a bound on squared error into one on the regret of the rounded probability.

    Rounding the wrong way is off by at least |q - 1/2|, and costs twice that. Where each
    example has one label, it is off by a half and costs 1.
    """
    bound = 2 * math.sqrt(float(labels.weight.sum()) * squared)
    one_label_each = len(np.unique(labels.index)) == len(labels)
    return min(bound, 4 * squared) if one_label_each else bound

"""The probabilistic label tree (Jasinska and others 2016) reduces many labels to probabilities.

The labels stand in a row, and each branch covers a run of positions. Branches are numbered level by
level, so a parent comes before its children.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints, last_result, ranges
from reductions_cli.data.label_sets import flattened
from reductions_cli.data.labels import Labels
from reductions_cli.errors import listing
from reductions_cli.randomness import scramble
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.binary_relevance import THRESHOLD, MultilabelReduction
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.routing import (
    Ask,
    Router,
    Wanted,
    ask_each,
    checked_order,
    in_two_halves,
)

_ROOT = -1
_AXES = 64  # of the random projection in which labels that occur together lie close
_BEAM = 2  # branches kept at each level, for each of the most likely labels that is wanted


class LabelTree(MultilabelReduction, Router):
    """An example may have several labels, out of thousands.

    Each node of a tree learns "some label below me" from the examples that its parent accepts. A
    label's probability is the product along its path, so a prediction visits few nodes.
    """

    name = "label-tree"
    options = (
        Option(
            "arity", int, 16, "Give each node at most this many children.", above=1, most=10_000
        ),
        THRESHOLD,
        SEED,
    )
    example = (
        'seq 300 | awk \'{ print "a" $1 % 2 ",b" $1 % 3, "|f r" $1 % 6 }\' '
        "| reduce label-tree --arity 3 | reductions train -o tags.model"
    )
    makes = Problem.PROBABILITY
    needs_fit = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        nodes = _children(0, len(context.classes), _ROOT, self.settings["arity"])
        for branch, (low, high, _) in enumerate(nodes):
            if high - low > 1:
                nodes += _children(low, high, branch, self.settings["arity"])
        self.low, self.high, self.parent = np.array(nodes).T
        self.shape = (len(nodes),)

    def fit(self, batches: Iterable[Labels]) -> None:
        """Put labels that occur together side by side. The sums are exact, so any order will do."""
        size = len(self.class_order)
        bits = scramble(self.seed, np.arange(size * _AXES)) & np.uint64(1)
        signs = 2 * bits.astype(np.int64).reshape(size, _AXES) - 1
        sums = np.zeros((size, _AXES))
        for labels in batches:
            rows, classes = flattened(labels.target)
            for axis, column in enumerate(signs.T):
                sums[:, axis] += np.bincount(
                    classes, np.bincount(rows, column[classes])[rows], size
                )
        centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1)
        for parent in np.unique(self.parent):
            below = np.flatnonzero(self.parent == parent)
            if self.high[below[-1]] - self.low[below[0]] > len(below):
                self._cluster([*self.low[below], self.high[below[-1]]], centres)
        self._indexed = last_result(self._index)  # the positions have changed

    def _cluster(self, edges: list[int], centres: Floats) -> None:
        """Deal the labels out to the runs between `edges`, by halving again and again."""
        if len(edges) > 2:
            run = slice(edges[0], edges[-1])
            middle = len(edges) // 2
            self.class_order[run] = self.class_order[run][
                in_two_halves(centres[self.class_order[run]])
            ]
            self._cluster(edges[: middle + 1], centres)
            self._cluster(edges[middle:], centres)

    def _accepted(self, labels: Labels, branch: int) -> Ints:
        if branch == _ROOT:
            return np.arange(len(labels))
        return self._with_any(labels, self.low[branch], self.high[branch])

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the example has a label under this branch, if it has one under its parent."""
        rows = self._accepted(labels, self.parent[branch])
        has = np.zeros(len(rows), bool)
        taken = labels.take(rows)
        has[np.searchsorted(rows, self._accepted(labels, branch))] = True
        return taken.relabel(has, taken.weight)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each label's probability, which is the product along its path."""
        paths = predictions.copy()
        above = self.parent
        while (below := above != _ROOT).any():
            paths[:, below] *= predictions[:, above[below]]
            above = np.where(below, self.parent[above], _ROOT)
        return paths[:, self._leaves]

    def paths(self) -> list[list[int]]:
        """Return the branches from the root down to each label."""
        to_branch: dict[int, list[int]] = {_ROOT: []}
        for branch, parent in enumerate(self.parent.tolist()):
            to_branch[branch] = [*to_branch[parent], branch]
        return [to_branch[leaf] for leaf in self._leaves.tolist()]

    @property
    def _leaves(self) -> Ints:
        """Return each label's own branch."""
        leaves = np.flatnonzero(self.high - self.low == 1)
        return leaves[np.argsort(self.class_order[self.low[leaves]])]

    def route(self, ask: Ask, rows: int, wanted: Wanted) -> Array:
        """Return each row's `Ranking`.

        No label above the threshold is missed, as products only fall.
        """
        row = np.arange(rows)
        node = np.full(rows, _ROOT)
        path = np.ones(rows)
        found = []
        while len(row):
            first = np.searchsorted(self.parent, node, "left")
            counts = np.searchsorted(self.parent, node, "right") - first
            node = ranges(first, counts)
            row = np.repeat(row, counts)
            path = np.repeat(path, counts) * ask_each(ask, node, row)
            order = np.lexsort([-path, row])
            row = row[order]
            node = node[order]
            path = path[order]
            rank = np.arange(len(row)) - np.searchsorted(row, row)
            kept = (path > self.cutoff) | (rank < _BEAM * wanted.ranked_labels)
            is_leaf = self.high[node] - self.low[node] == 1
            done = kept & is_leaf
            found.append((row[done], self.class_order[self.low[node[done]]], path[done]))
            goes_on = kept & ~is_leaf
            row = row[goes_on]
            node = node[goes_on]
            path = path[goes_on]
        row, label, path = map(np.concatenate, zip(*found, strict=True))
        return self.rank(rows, row, label, path, wanted.ranked_labels)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Bound the regret by the errors on each label's path (Wydmuch and others)."""
        parents, which = np.unique(self.parent, return_inverse=True)
        masses = np.array([labels.weight[self._accepted(labels, each)].sum() for each in parents])
        return float(2 * (self.high - self.low) @ np.sqrt(masses[which] * regrets))

    def describe(self, node: int, branch: int) -> str:
        """Name the labels under the branch."""
        names = [
            self.context.classes[c] for c in self.class_order[self.low[branch] : self.high[branch]]
        ]
        return f"has {'one of' if len(names) > 1 else 'the label'} {listing(names, 3)}"

    def state(self) -> dict[str, Any]:
        """Return the threshold and the labels' order."""
        return super().state() | {"seated": self.class_order.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the threshold and the labels' order."""
        super().load_state(state)
        self.class_order = checked_order(state["seated"], len(self.class_order))


def _children(low: int, high: int, parent: int, arity: int) -> list[tuple[int, int, int]]:
    """Return equal runs of positions, and no more of them than the least depth needs."""
    size = high - low
    depth = 1
    while arity**depth < size:
        depth += 1
    count = next(count for count in range(1, arity + 1) if count**depth >= size)
    edges = [low + size * child // count for child in range(count + 1)]
    return [(start, end, parent) for start, end in pairwise(edges)]

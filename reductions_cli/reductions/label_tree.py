"""The probabilistic label tree (Jasinska and others 2016): several labels -> probability.

The labels sit in a row, and each branch covers a run of seats. Branches are numbered level by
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
from reductions_cli.reductions.base import SEED, Option, StageContext
from reductions_cli.reductions.binary_relevance import THRESHOLD, MultilabelReduction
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
_BEAM = 2  # branches kept at each level, for each of the likeliest labels that is wanted


class LabelTree(MultilabelReduction, Router):
    """An example may have several labels, out of thousands.

    Each node of a tree learns "some label below me" from the examples that its parent accepts. A
    label's probability is the product along its path, so a prediction visits few nodes.
    """

    name = "label-tree"
    options = (
        Option("arity", int, 16, "The most children of a node.", above=1, most=10_000),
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
        """Seat labels that occur together side by side. The sums are exact, so in any order."""
        size = len(self.seated)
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
        self._indexed = last_result(self._index)  # the seats have changed

    def _cluster(self, edges: list[int], centres: Floats) -> None:
        """Deal the labels out to the runs between `edges`, by halving again and again."""
        if len(edges) > 2:
            run = slice(edges[0], edges[-1])
            middle = len(edges) // 2
            self.seated[run] = self.seated[run][in_two_halves(centres[self.seated[run]])]
            self._cluster(edges[: middle + 1], centres)
            self._cluster(edges[middle:], centres)

    def _accepted(self, labels: Labels, branch: int) -> Ints:
        if branch == _ROOT:
            return np.arange(len(labels))
        return self._with_any(labels, self.low[branch], self.high[branch])

    def encode(self, labels: Labels, branch: int) -> Labels:
        rows = self._accepted(labels, self.parent[branch])
        has = np.zeros(len(rows), bool)
        taken = labels.take(rows)
        has[np.searchsorted(rows, self._accepted(labels, branch))] = True
        return taken.relabel(has, taken.weight)

    def decode(self, answers: Floats, node: int) -> Floats:
        paths = answers.copy()
        above = self.parent
        while (below := above != _ROOT).any():
            paths[:, below] *= answers[:, above[below]]
            above = np.where(below, self.parent[above], _ROOT)
        return paths[:, self._leaves]

    def paths(self) -> list[list[int]]:
        to_branch: dict[int, list[int]] = {_ROOT: []}
        for branch, parent in enumerate(self.parent.tolist()):
            to_branch[branch] = [*to_branch[parent], branch]
        return [to_branch[leaf] for leaf in self._leaves.tolist()]

    @property
    def _leaves(self) -> Ints:
        """Each label's own branch."""
        leaves = np.flatnonzero(self.high - self.low == 1)
        return leaves[np.argsort(self.seated[self.low[leaves]])]

    def route(self, ask: Ask, rows: int, wanted: Wanted) -> Array:
        """Each row's `Ranking`. No label above the threshold is missed, as products only fall."""
        row = np.arange(rows)
        node = np.full(rows, _ROOT)
        path = np.ones(rows)
        found = []
        while len(row):
            first, end = (np.searchsorted(self.parent, node, side) for side in ("left", "right"))
            counts = end - first
            node = ranges(first, counts)
            row = np.repeat(row, counts)
            path = np.repeat(path, counts) * ask_each(ask, node, row)
            order = np.lexsort([-path, row])
            row = row[order]
            node = node[order]
            path = path[order]
            rank = np.arange(len(row)) - np.searchsorted(row, row)
            kept = (path > self.cutoff) | (rank < _BEAM * wanted.likeliest)
            is_leaf = self.high[node] - self.low[node] == 1
            done = kept & is_leaf
            found.append((row[done], self.seated[self.low[node[done]]], path[done]))
            row, node, path = (each[kept & ~is_leaf] for each in (row, node, path))
        row, label, path = map(np.concatenate, zip(*found, strict=True))
        return self.rank(rows, row, label, path, wanted.likeliest)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """A label's probability is off by at most the errors on its path (Wydmuch and others)."""
        parents, which = np.unique(self.parent, return_inverse=True)
        masses = np.array([labels.weight[self._accepted(labels, each)].sum() for each in parents])
        return float(2 * (self.high - self.low) @ np.sqrt(masses[which] * regrets))

    def describe(self, node: int, branch: int) -> str:
        names = [self.context.classes[c] for c in self.seated[self.low[branch] : self.high[branch]]]
        return f"has {'one of' if len(names) > 1 else 'the label'} {listing(names, 3)}"

    def state(self) -> dict[str, Any]:
        return super().state() | {"seated": self.seated.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state(state)
        self.seated = checked_order(state["seated"], len(self.seated))


def _children(low: int, high: int, parent: int, arity: int) -> list[tuple[int, int, int]]:
    """Equal runs, and no more of them than the least depth needs."""
    size = high - low
    depth = 1
    while arity**depth < size:
        depth += 1
    count = next(count for count in range(1, arity + 1) if count**depth >= size)
    edges = [low + size * child // count for child in range(count + 1)]
    return [(start, end, parent) for start, end in pairwise(edges)]

"""An adaptive stack trains in rounds, as its subproblems depend on earlier predictions."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.scaling import Scaling
from reductions_cli.learners.base import FeatureTable
from reductions_cli.training.subproblems import Subproblems

# Trains some leaves, and gives each one's predictions for the rows of the table listed with it.
TrainLeaves = Callable[[Mapping[int, Ints | None]], dict[int, Floats]]
_MOST_AXES = 256  # features beyond these share them, which keeps the classes' centres small


class Rounds:
    """This trains an adaptive stack depth first, and shows each stage its branches' predictions."""

    def __init__(
        self,
        subproblems: Subproblems,
        table: FeatureTable,
        positions: Ints,
        design: SamplingDesign,
        train: TrainLeaves,
    ) -> None:
        self._subproblems = subproblems
        self._stack = subproblems.stack
        self._train = train
        self._table = table
        self._positions = positions
        self._design = design
        self._predictions: dict[int, Floats] = {}  # by leaf

    def train(self) -> None:
        """Train every leaf."""
        self._grow(self._subproblems.data.depth, dict.fromkeys(self._subproblems.roots))

    def _grow(self, depth: int, nodes: Mapping[int, Ints | None]) -> None:
        """Train all under these nodes. Each has the rows that a stage above needs predicted."""
        if depth == len(self._stack):
            self._predictions |= self._train(nodes)
            return
        stage = self._stack.stages[depth]
        labels = partial(self._subproblems.labels, depth)
        self._subproblems.fit(depth, nodes)
        if stage.adaptive and not depth:
            centres = partial(self._centres, labels(0)) if self._table.names else None
            self._subproblems.carry(stage.start(labels(0), centres, self._design))
        trained: list[int] = []
        rows: dict[int, Ints | None] = {}

        def observe() -> None:
            for node in nodes:
                predict = partial(self._predict, depth, node, rows)
                observed = stage.observe(labels(node), trained, predict, node)
                if not depth:
                    self._subproblems.carry(observed)

        for branches in stage.rounds():
            trained += branches
            is_observed = stage.sequential or len(trained) < stage.fanout
            below = {}
            for node, branch in product(nodes, branches):
                asked = nodes[node]
                if is_observed:
                    own = self._positions[stage.observed(labels(node), branch).index]
                    asked = np.unique(own) if asked is None else np.union1d(asked, own)
                below[node * stage.fanout + branch] = asked
            rows |= below
            self._grow(depth + 1, below)
            if is_observed:
                observe()
            if stage.sequential:  # or the predictions of hundreds of rounds would fill the memory
                rows.clear()
                for child, asked in below.items():
                    self._forget(depth, child, asked, nodes[child // stage.fanout])

    def _forget(self, depth: int, child: int, asked: Ints | None, kept: Ints | None) -> None:
        """Drop the predictions under one of a stage's subproblems, but for the `kept` rows."""
        stage = self._stack.stages[depth]
        each = self._stack.leaves // (stage.context.nodes * stage.fanout)
        for leaf in range(child * each, (child + 1) * each):
            if kept is None or asked is None:
                self._predictions.pop(leaf, None)
            else:
                self._predictions[leaf] = self._predictions[leaf][np.searchsorted(asked, kept)]

    def _predict(
        self, depth: int, node: int, rows: Mapping[int, Ints | None], branch: int, indexes: Ints
    ) -> Floats:
        asked = rows[node * self._stack.stages[depth].fanout + branch]
        assert asked is not None
        column = self._stack.branch_predictions(
            self._predictions.__getitem__, depth, node, [branch]
        )
        return column[:, 0].take(np.searchsorted(asked, self._positions[indexes]), axis=0)

    def _centres(self, labels: Labels, classes: Ints) -> Floats:
        """Return each class's mean features, on a common scale."""
        table = self._table
        size = len(self._stack.classes)
        by_row = np.empty(table.height, np.int64)
        by_row[self._positions[labels.index]] = classes
        scaling = Scaling.measure(table.blocks, len(table.names))
        sums = np.zeros((size, min(len(table.names), _MOST_AXES)))
        first = 0
        for block in map(scaling.apply, table.blocks()):
            np.add.at(sums, (by_row[first + block.rows], block.columns % _MOST_AXES), block.values)
            first += len(block)
        centres: Floats = sums / np.maximum(np.bincount(classes, minlength=size), 1)[:, None]
        return centres

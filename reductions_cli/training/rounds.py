"""Training a stack in which some stage must hear answers before it can go on."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.scaling import Scaling
from reductions_cli.learners.base import Table
from reductions_cli.problems import Labels
from reductions_cli.reductions.tournament import Tournament
from reductions_cli.training.subproblems import Subproblems

# Trains some leaves, and gives each one's answers on the rows of the table that it is asked about.
TrainLeaves = Callable[[Sequence[int], Callable[[int], Ints] | None], dict[int, Floats]]
_MOST_AXES = 256  # features beyond these share them, which keeps the classes' centres small


class Rounds:
    def __init__(
        self, tree: Subproblems, table: Table, positions: Ints, train: TrainLeaves
    ) -> None:
        self._tree, self._stack, self._train = tree, tree.stack, train
        self._table, self._positions = table, positions
        self._every_row = np.arange(table.height)
        self._match_rows: dict[int, Ints] = {}  # a match is asked only about its own examples
        self._answers: dict[int, Floats] = {}

    def grow(self) -> None:
        if tournament := self._stack.tournament:
            self._play(tournament)
        else:
            self._grow(self._tree.data.depth, self._tree.roots, answers_needed=False)

    def _grow(self, depth: int, nodes: Sequence[int], answers_needed: bool = True) -> None:
        if depth == len(self._stack):
            self._answers |= self._train(
                nodes, partial(self._asked, depth) if answers_needed else None
            )
            return
        stage = self._stack.stages[depth]
        self._tree.fit(depth, nodes)
        trained: list[int] = []
        for branches in stage.rounds():
            for node in nodes if trained else ():
                labels = self._tree.labels(depth, node)
                heard = self._stack.branch_predictions(
                    self._answers.__getitem__, depth, node, trained
                )
                stage.observe(labels, heard[self._among(depth, node, labels.index)], node)
            trained += branches
            below = [node * stage.fanout + branch for node in nodes for branch in branches]
            self._grow(depth + 1, below, answers_needed or len(trained) < stage.fanout)

    def _play(self, stage: Tournament) -> None:
        def heard(branch: int, places: Ints) -> Floats:
            answers = self._stack.decode(self._answers.__getitem__, 1, branch)
            return answers[self._among(1, branch, places)]

        self._tree.fit(0, [0])
        labels = self._tree.labels(0, 0)
        if (favourites := stage.best_classes(labels)) is not None and self._table.names:
            stage.order_leaves(self._centres(labels, favourites))
        labels = stage.enter(labels)
        for branches in stage.rounds():
            self._tree.carry(labels)
            self._match_rows = {
                branch: np.sort(self._positions[stage.encode(labels, branch).index])
                for branch in branches
            }
            self._grow(1, branches)
            labels = stage.play(labels, branches, heard)
            self._answers.clear()
        self._tree.carry(labels)

    def _asked(self, depth: int, node: int) -> Ints:
        if not self._match_rows:
            return self._every_row
        stages = self._stack.stages
        nodes = stages[depth - 1].site.nodes * stages[depth - 1].fanout
        return self._match_rows[node * stages[0].fanout // nodes]

    def _among(self, depth: int, node: int, places: Ints) -> Ints:
        """Where some places stand among the rows that a node's leaves were asked about."""
        return np.searchsorted(self._asked(depth, node), self._positions[places])

    def _centres(self, labels: Labels, classes: Ints) -> Floats:
        """Each class's mean features, on a common scale."""
        table, size = self._table, len(self._stack.classes)
        by_row = np.empty(table.height, np.int64)
        by_row[self._positions[labels.index]] = classes
        scaling = Scaling.measure(table.blocks, len(table.names))
        sums, first = np.zeros((size, min(len(table.names), _MOST_AXES))), 0
        for block in map(scaling.apply, table.blocks()):
            np.add.at(sums, (by_row[first + block.rows], block.columns % _MOST_AXES), block.values)
            first += len(block)
        centres: Floats = sums / np.maximum(np.bincount(classes, minlength=size), 1)[:, None]
        return centres

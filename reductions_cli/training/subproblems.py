"""This module makes a stack's subproblems over a training set, one at a time as needed."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.learners.base import Subproblem
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack
from reductions_cli.training.training_set import TrainingSet

ABSTAIN = 0.5


class Subproblems:
    """This gives the labels of any node of a stack, which it encodes on demand."""

    def __init__(self, stack: Stack, data: TrainingSet) -> None:
        maker = row_maker_of(stack)
        if maker and not data.depth:
            data = data.with_rows_from(maker)
        self.stack = stack
        self.data = data
        self._latest: dict[int, tuple[int, Labels]] = {}  # siblings are asked for in turn
        self._carried: Labels | None = None

    @property
    def roots(self) -> range:
        """Return the subproblems that the input holds."""
        stages = self.stack.stages[self.data.depth :]
        return range(stages[0].context.nodes if stages else self.stack.leaves)

    def carry(self, labels: Labels) -> None:
        """Take these as the first stage's examples from now on, as its last round left them."""
        self._carried = labels
        self._latest.clear()

    def labels(self, depth: int, node: int) -> Labels:
        """Return the examples of a node that stands above stage `depth`."""
        if depth == self.data.depth and self._carried is not None:
            return self._carried
        if depth not in self._latest or self._latest[depth][0] != node:
            self._latest[depth] = node, self._encoded(depth, node)
        return self._latest[depth][1]

    def _encoded(self, depth: int, node: int) -> Labels:
        if depth == self.data.depth:
            return self.data.given(node)
        parent, branch = divmod(node, self.stack.stages[depth - 1].fanout)
        return self.stack.encode(self.labels(depth - 1, parent), depth - 1, branch)

    def fit(self, depth: int, nodes: Iterable[int]) -> None:
        """Give a stage the examples of these nodes, if it needs their statistics."""
        if self.stack.stages[depth].needs_fit:
            self.stack.stages[depth].fit(
                self.data.for_training(self.labels(depth, node)) for node in nodes
            )

    def fit_stages(self) -> None:
        """Fit every stage of a stack in which none adapts."""
        for depth in range(self.data.depth, len(self.stack)):
            self.fit(depth, range(self.stack.stages[depth].context.nodes))

    def leaves(self, which: Sequence[int]) -> Iterator[tuple[int, Labels]]:
        """Yield each of these leaves with its examples."""
        return ((leaf, self.labels(len(self.stack), leaf)) for leaf in which)

    def kept(self) -> Bools:
        """Return the stored rows that some leaf uses.

        This is also when each stage says what it did.
        """
        kept = np.zeros(self.data.stored, bool)
        examples_in = 0
        examples_out = 0
        for leaf, labels in self.leaves(range(self.stack.leaves)):
            kept[labels.index] = True
            examples_out += len(labels)
            if len(self.stack) > self.data.depth:
                parent, branch = divmod(leaf, self.stack.stages[-1].fanout)
                if branch == 0:
                    examples_in += len(self.labels(len(self.stack) - 1, parent))
        for stage in self.stack.stages[self.data.depth :]:
            if summary := stage.summary(examples_in, examples_out):
                log.info(f"{stage.name}: {summary}")
        return kept


def constant_prediction(labels: Labels, has_features: bool) -> float | None:
    """Return the prediction for a subproblem that needs no learner, and otherwise None.

    Many learners would fail on such a one.
    """
    if not len(labels):
        return ABSTAIN
    if labels.target.all() or not labels.target.any():
        return float(labels.target[0])
    if not has_features:
        return math.fsum(labels.weight[labels.target]) / math.fsum(labels.weight)
    return None


def as_subproblem(labels: Labels, positions: Ints, seed: int) -> Subproblem:
    """Return the learner's job, in an order that does not depend on how the examples came."""
    rows = positions[labels.index]
    yes = labels.target
    weights = labels.weight
    if (rows[1:] > rows[:-1]).all():
        return Subproblem(rows, yes, weights / weights.mean(), seed)
    # With as few copies as may be, since this is where a large file needs most memory.
    order: Ints = np.argsort(rows).astype(np.int32)
    rows.sort()
    if (rows[1:] == rows[:-1]).any():
        order = np.lexsort([weights, yes, positions[labels.index]])
    yes = yes[order]
    weights = weights[order]
    weights /= weights.mean()
    return Subproblem(rows, yes, weights, seed)

"""In the one-classifier trick, a subproblem's identity becomes features of a single classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.learners.base import FeatureTable, Subproblem
from reductions_cli.reductions.stack import Stack

_BLOCK_ENTRIES = 1 << 18


class Union:
    """This makes the features for pairs of a row and a leaf.

    To a linear learner a code row's identity could only shift the bias. So with `crossed`, each
    code row has its own copy of every feature.
    """

    def __init__(self, stack: Stack, names: Sequence[bytes], crossed: bool) -> None:
        traits = [
            {
                f"subproblem|{depth}.{name}": value
                for depth, (stage, node, branch) in enumerate(stack.steps(leaf))
                for name, value in stage.traits(node, branch).items()
            }
            for leaf in range(stack.leaves)
        ]
        trait_names = sorted({name for leaf in traits for name in leaf})
        columns = {name: column for column, name in enumerate(trait_names)}
        self._traits = Matrix.from_lengths(
            np.array([len(leaf) for leaf in traits]),
            np.array([columns[name] for leaf in traits for name in leaf], np.int64),
            np.array([value for leaf in traits for value in leaf.values()], np.float64),
        )
        for name, column in columns.items():
            if "=" not in name:  # a number, which must not be dwarfed by the other features
                entries = self._traits.columns == column
                values = self._traits.values[entries]
                self._traits.values[entries] = (values - values.mean()) / (values.std() or 1)
        self._own_width = len(names)
        self.names = [*names, *(name.encode() for name in trait_names)]
        self._width = len(self.names)
        code_rows = [next((n for n in leaf if ".row=" in n and crossed), "") for leaf in traits]
        groups, self._groups = np.unique(code_rows, return_inverse=True)
        if len(groups) > 1:
            self.names = [b"%s*%d" % (name, g) for g in range(len(groups)) for name in self.names]

    def _features(self, block: Matrix, rows: Ints, leaves: Ints) -> Iterator[Matrix]:
        step = max(1, _BLOCK_ENTRIES * len(block) // (len(block.values) + 4 * len(block)))
        for first in range(0, len(rows), step):
            part = slice(first, first + step)
            own = block.take(rows[part])
            traits = self._traits.take(leaves[part])
            pairs = np.concatenate([own.rows, traits.rows])
            columns = np.concatenate([own.columns, traits.columns + self._own_width])
            columns += self._groups[leaves[part]][pairs] * self._width
            values = np.concatenate([own.values, traits.values])
            yield Matrix.from_entries(len(own), pairs, columns, values, keep_zeros=True)

    def table(self, table: FeatureTable, rows: Ints, leaves: Ints) -> FeatureTable:
        """Return a table with a row for each pair of a row and a leaf. The `rows` must ascend."""

        def blocks() -> Iterator[Matrix]:
            first = 0
            for block in table.blocks():
                start, end = np.searchsorted(rows, [first, first + len(block)])
                yield from self._features(block, rows[start:end] - first, leaves[start:end])
                first += len(block)

        # A row's copies share its label, so one must not be validated on what another taught.
        design = replace(table.design.take(rows), duplicates=rows)
        return FeatureTable(self.names, len(rows), blocks, design=design)

    def merge(
        self, table: FeatureTable, parts: dict[int, Subproblem], seed: int
    ) -> tuple[FeatureTable, Subproblem]:
        """Return every leaf's examples as one subproblem, over a table of its own."""
        leaves = len(self._traits)
        keys = np.concatenate(
            [p.rows.astype(np.int64) * leaves + leaf for leaf, p in parts.items()]
        )
        order = np.argsort(keys, kind="stable")
        pairs, rows = np.unique(keys[order], return_inverse=True)
        yes = np.concatenate([part.yes for part in parts.values()])[order]
        weights = np.concatenate([part.weights for part in parts.values()])[order]
        merged = self.table(table, pairs // leaves, pairs % leaves)
        return merged, Subproblem(rows, yes, weights, seed)

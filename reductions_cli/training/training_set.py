"""Training examples, read once: their labels in memory and their features on disk."""

import copy
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from reductions_cli.arrays import Bools, Ints
from reductions_cli.data.block_file import BlockFile
from reductions_cli.data.folds import find_originals, find_repeats
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.row_store import RowStore
from reductions_cli.data.scaling import FeatureSpace, Scaling
from reductions_cli.errors import BadLine, DataError
from reductions_cli.io.batch import Batch, Examples
from reductions_cli.io.vw.fast_features import read_matrix
from reductions_cli.io.vw.features import Vocabulary
from reductions_cli.learners.base import Abilities, Table
from reductions_cli.limits import how_to_raise
from reductions_cli.log import Progress
from reductions_cli.problems import Labels
from reductions_cli.randomness import scramble
from reductions_cli.text.spans import taken
from reductions_cli.training.held_labels import HeldLabels


class TrainingSet:
    """A row's features are stored once, at its `place`, however many copies a stream holds."""

    def __init__(
        self, examples: Examples, depth: int, progress: Progress, ordered: bool = False
    ) -> None:
        self.depth = depth  # the stages that the examples have been through
        self._source = examples.source
        self._store, self._vocabulary = RowStore(), Vocabulary(ordered=ordered)
        self._places: dict[int, int] = {}
        self._checksums: list[int] = []
        self._skipped: list[int] = []  # places whose features were bad
        self._borrowed = False
        self.stored = 0
        progress.begin("reading")
        held = HeldLabels(of_stream=bool(depth))
        for batch in examples.batches(last=True):
            held.add(self._add_copies(batch) if self.depth else self._add(batch))
            progress.advance(len(batch.labels))
        self._places.clear()
        self.labels = held.whole()
        if not self.depth and not len(self.labels):
            raise DataError(f"{self._source.name}: every example has weight 0. Check the weights.")
        if self.depth:
            self.labels = self.labels.take(np.argsort(self.labels.node, kind="stable"))

    def close(self) -> None:
        """Let the features go. The labels, and a table that was arranged, stay."""
        if not self._borrowed:
            self._store.close()

    def with_only(self, labels: Labels) -> "TrainingSet":
        """Some of these examples, over the same store."""
        part = copy.copy(self)
        part.labels, part._borrowed = labels, True
        return part

    @property
    def width(self) -> int:
        return len(self._vocabulary)

    def features(self, places: Ints, names: Sequence[bytes]) -> Iterator[Matrix]:
        """The rows at `places`, in blocks, with a column for each of `names` and no others."""
        numbers = self._vocabulary.numbers
        columns = np.full(self.width, -1, np.int32)
        columns[[numbers[name] for name in names]] = np.arange(len(names))
        for block in self._store.blocks(places):
            renumbered = columns[block.columns]
            known = renumbered >= 0 if len(names) < self.width else slice(None)
            build = Matrix.in_order if self._vocabulary.ordered else Matrix.from_entries
            yield build(len(block), block.rows[known], renumbered[known], block.values[known])

    def originals(self) -> Ints:
        """For each example, the first of which it is a copy."""
        repeats = find_repeats(lambda: self._store.blocks(self.labels.index))
        return find_originals(repeats, self.labels.target, self.labels.weight)

    def given(self, node: int) -> Labels:
        """The examples of one of the subproblems that the input holds."""
        if not self.depth:
            return self.labels
        start, end = np.searchsorted(self.labels.node, [node, node + 1])
        return self.labels.take(slice(start, end))

    def _add(self, batch: Batch) -> Labels:
        labels = replace(batch.labels, index=batch.labels.index + self.stored)
        self._store_rows(batch, np.arange(len(batch.features)))
        return labels

    def _add_copies(self, batch: Batch) -> Labels:
        rows = self._rows_by_place(batch).tolist()
        places: list[int] = []
        new: list[int] = []
        for index, features in enumerate(batch.features):
            # An edit between stages may have made one copy of a row differ from another.
            checksum = zlib.crc32(features)
            key = rows[index] << 32 | checksum
            if key not in self._places:
                self._places[key] = self.stored + len(new)
                self._checksums.append(checksum)
                new.append(index)
            places.append(self._places[key])
        self._store_rows(batch, np.array(new, np.int64))
        labels = replace(batch.labels, index=np.array(places, np.int64)[batch.labels.index])
        return labels.take(~np.isin(labels.index, self._skipped)) if self._skipped else labels

    @staticmethod
    def _rows_by_place(batch: Batch) -> Ints:
        rows = np.zeros(len(batch.features), np.int64)
        rows[batch.labels.index] = batch.labels.row
        return rows

    def _store_rows(self, batch: Batch, indexes: Ints) -> None:
        def reject(index: int, fault: BadLine) -> None:
            if self.depth:
                row = self._rows_by_place(batch)[indexes[index]]
                fault = BadLine(f"{fault} This is example {row} of the original data.")
            self._source.reject(batch.name, batch.line_numbers[indexes[index]], fault)
            self._skipped.append(self.stored + index)

        self._store.add(read_matrix(taken(batch.features, indexes), self._vocabulary, reject))
        self.stored += len(indexes)
        if len(self._vocabulary) > (most := self._source.limits.features):
            raise DataError(
                f"{batch.name}: there are over {most:,} different features. Drop those that "
                f"identify a single example, or allow them with {how_to_raise('features')}."
            )

    def arrange(
        self, kept: Bools, abilities: Abilities, seed: int
    ) -> tuple[FeatureSpace, Table, Ints]:
        """The features of the `kept` places as the learner needs them, and each place's row there.

        Nothing here may depend on rows that no subproblem kept, or on the order in which rows
        came, because a pipe sees neither.
        """
        places = self._in_order(np.flatnonzero(kept).astype(np.int32), abilities.shuffle, seed)
        positions = np.full(self.stored, -1, np.int32)
        positions[places] = np.arange(len(places), dtype=np.int32)

        used = np.zeros(len(self._vocabulary), bool)
        for block in self._store.blocks(np.sort(places)):
            used[block.columns] = True
        names = sorted(compress(self._vocabulary.numbers, used.tolist()))
        arranged = BlockFile(self.features(places, names))
        scaling = (
            Scaling.measure(arranged.blocks, len(names), abilities.centre)
            if abilities.scale and names
            else None
        )
        space = FeatureSpace(names, scaling, self._vocabulary.ordered)
        digest = arranged.digest + bytes([abilities.scale, abilities.centre])
        table = Table(names, len(places), lambda: map(space.scale, arranged.blocks()), digest)
        return space, table, positions

    def _in_order(self, places: Ints, shuffle: bool, seed: int) -> Ints:
        keys = np.zeros(self.stored, np.uint64)
        keys[self.labels.index] = self.labels.row
        keys = keys[places]
        for part in np.array_split(keys, 64) if shuffle else ():  # whole, it would need more room
            part[:] = scramble(seed, part)
        if self.depth:
            return places[np.lexsort([np.array(self._checksums)[places], keys])]
        order = np.argsort(keys)  # no two rows have the same key
        del keys
        return places[order]

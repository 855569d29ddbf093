"""A training set is read once. Its labels stay in memory, and its features go to disk."""

import copy
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Bools, Growing, Ints
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.examples import Examples
from reductions_cli.data.feature_kinds import vector_blocks
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.privacy import FEWEST_ROWS, concealed
from reductions_cli.data.raw_rows import RawRows, RawStore, TextRows
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.scaling import ROWS_FOR_USUAL, FeatureSpace, Scaling, constant_features
from reductions_cli.data.spans import Spans
from reductions_cli.data.store import RowStore
from reductions_cli.data.vocabulary import Vocabulary, as_matrix
from reductions_cli.data.word_weights import WordWeights, find_bags, worth_keeping
from reductions_cli.errors import DataError, UsageError
from reductions_cli.learners.base import Abilities, FeatureTable
from reductions_cli.limits import how_to_raise
from reductions_cli.log import Progress
from reductions_cli.randomness import scramble
from reductions_cli.reductions.row_maker import (
    ROWS_AT_ONCE,
    ListFeatures,
    RowMaker,
    with_concealed_sources,
)
from reductions_cli.training.input import TrainingInput


class TrainingSet:
    """A row's features are stored once, at its `index`, however often a stream repeats them."""

    def __init__(
        self,
        given: TrainingInput,
        progress: Progress,
        ordered: bool = False,
        validates: bool = True,
        last: bool = True,
    ) -> None:
        """Read the examples, and then those of --valid if it `validates`.

        Only the `last` reading may use a pipe up.
        """
        self._name = given.name
        self.limits = given.limits
        self.featurizer = given.featurizer
        self.depth = given.depth  # the stages that the examples have been through
        self._store = RowStore()
        self.is_raw = given.is_raw
        self._raw = RawStore() if given.is_raw else None
        self._vocabulary = Vocabulary(ordered=ordered)
        self._keys = Growing()  # of a stream's rows
        self.stored = 0
        self.entries = 0
        progress.begin("reading")
        held = _GrowingLabels(of_stream=bool(self.depth))
        designs = self._add(given.examples(self._vocabulary, last=last), held, progress)
        self._first_validation = self.stored
        if validates:
            designs += self._add(given.validation(self._vocabulary, self.stored), held, Progress())
        self.design = SamplingDesign.join(designs)
        if self._first_validation < self.stored:
            is_valid = np.arange(self.stored) >= self._first_validation
            self.design = replace(self.design, is_validation=is_valid)
        else:
            self._warn_if_none_can_be_held_out()
        self.labels = held.whole()
        if not self.depth and not len(self.labels):
            raise DataError(f"{self._name}: every example has weight 0. Check the weights.")
        if self.depth:
            self.labels = self.labels.take(np.argsort(self.labels.node, kind="stable"))

    def _add(
        self, parts: Iterable[Examples], held: "_GrowingLabels", progress: Progress
    ) -> list[tuple[int, SamplingDesign]]:
        first = self.stored
        designs = []
        for part in parts:
            assert part.labels is not None
            held.add(replace(part.labels, index=part.labels.index + first))
            self._store_rows(part.matrix)
            if self._raw and part.raw is not None:
                self._raw.add(part.raw)
            designs.append((len(part), part.design))
            if self.depth:
                self._keys.add(part.keys)
            progress.advance(len(part.labels))
        return designs

    def _warn_if_none_can_be_held_out(self) -> None:
        if self.design.times is not None and not np.ptp(self.design.times):
            log.warn("every row has the same --time, so validation rows cannot be later ones.")
        if self.design.groups is not None and not np.ptp(self.design.groups):
            log.warn("every row has the same --group, so no other group can be held out.")

    def release_features(self) -> None:
        """Free the stored features. The labels, and a table that was arranged, stay."""
        del self._store

    def with_only(self, labels: Labels) -> "TrainingSet":
        """Return some of these examples, over the same store."""
        part = copy.copy(self)
        part.labels = labels
        return part

    def with_rows_from(self, stage: RowMaker) -> "TrainingSet":
        """Return the new rows that a first stage makes from these lists, in their own store."""
        if self._raw:
            raise UsageError(
                f"`{stage.name}` makes new features from several rows, so it cannot use raw "
                "ones. Leave out --stack, or give --features encoded."
            )
        made = copy.copy(self)
        names = self.names
        made._store = RowStore()
        made._vocabulary = Vocabulary(ordered=self._vocabulary.ordered)
        made.stored = 0
        made.entries = 0
        parts = []
        origins = []
        for part in Lists.of_labels(self.labels).parts(ROWS_AT_ONCE):
            labels = self.labels.take(part)
            sources, new = stage.training_rows(labels)
            matrix = Matrix.join(list(self._store.blocks(labels.index)))
            used, columns = np.unique(matrix.columns, return_inverse=True)
            named = NamedMatrix([names[at] for at in used], replace(matrix, columns=columns))
            features = stage.features(ListFeatures(named, Lists.of_labels(labels)), sources)
            parts.append(replace(new, index=new.index + made.stored))
            origins.append(labels.index[sources.first])
            made._store_rows(as_matrix(features.entries(made._vocabulary), made._vocabulary))
        made.labels = Labels.join(parts)
        rows = np.concatenate(origins)
        if not len(rows):
            raise DataError(
                f"{self._name}: no list has two rows with different labels, so there is "
                "nothing to compare. Check which rows are in a list."
            )
        made.design = self.design.take(rows)
        made._first_validation = int((rows < self._first_validation).sum())
        return made

    def for_training(self, labels: Labels) -> Labels:
        """Return the labels without the examples of --valid."""
        if self._first_validation == self.stored:
            return labels
        return labels.take(labels.index < self._first_validation)

    @property
    def width(self) -> int:
        """Return the number of different features."""
        return len(self._vocabulary)

    def features(self, indexes: Ints, names: Sequence[bytes]) -> Iterator[Matrix]:
        """Yield the rows at `indexes`, in blocks, with a column for each of `names` alone."""
        wanted = Vocabulary(names, grows=False)
        columns = wanted.numbers_of(self._vocabulary.numbers).astype(np.int32)
        for block in self._store.blocks(indexes):
            renumbered = columns[block.columns]
            known = renumbered >= 0 if len(names) < self.width else slice(None)
            build = Matrix.in_order if self._vocabulary.ordered else Matrix.from_entries
            yield build(len(block), block.rows[known], renumbered[known], block.values[known])

    def raw_rows(self, indexes: Ints) -> RawRows | None:
        """Return the raw features of the rows at `indexes`, if there are any."""
        return self._raw.table(indexes).whole() if self._raw else None

    @property
    def names(self) -> list[bytes]:
        """Return the features' names, in the order that they were met."""
        return list(self._vocabulary.numbers)

    def examples(self, labels: Labels, names: Sequence[bytes]) -> Iterator[Examples]:
        """Yield some examples, in blocks, over the features in `names`.

        Their `index` starts anew.
        """
        first = 0
        design = replace(self.design, is_validation=None)
        for matrix in self.features(labels.index, names):
            rows = np.arange(first, first + len(matrix))
            first += len(matrix)
            own = labels.take(rows)
            yield Examples(
                matrix,
                matrix.fingerprints(),
                replace(own, index=rows),
                design=design.take(own.index),
                raw=self.raw_rows(own.index),
            )

    def design_of_examples(self, are_lists: bool = False) -> SamplingDesign:
        """Return the design of the examples in `labels`, with their duplicates and weights."""
        labels = self.labels
        repeats = find_repeats(lambda: self._store.blocks(labels.index))
        targets = labels.list_rows.label_table() if are_lists else labels.target
        duplicates = find_duplicates(repeats, targets, labels.weight)
        return replace(self.design.take(labels.index), duplicates=duplicates, weights=labels.weight)

    def given(self, node: int) -> Labels:
        """Return the examples of one of the subproblems that the input holds."""
        if not self.depth:
            return self.labels
        start, end = np.searchsorted(self.labels.node, [node, node + 1])
        return self.labels.take(slice(start, end))

    def _store_rows(self, matrix: Matrix) -> None:
        self._store.add(matrix)
        self.stored += len(matrix)
        self.entries += len(matrix.values)
        if len(self._vocabulary) > (most := self.limits.features):
            raise DataError(
                f"{self._name}: there are over {most:,} different features. Drop those "
                f"that identify a single example, or allow them with {how_to_raise('features')}."
            )

    def arrange(
        self, kept: Bools, abilities: Abilities, seed: int, rows_are_made: bool = False
    ) -> tuple[FeatureSpace, FeatureTable, Ints]:
        """Return the `kept` rows as the learner needs them, and each one's position in that table.

        Nothing here may depend on rows that no subproblem kept, or on the order in which rows
        came, because a pipe sees neither. `rows_are_made` says that a first stage made them.
        """
        indexes = self._in_order(np.flatnonzero(kept).astype(np.int32), abilities.shuffle, seed)
        positions = np.full(self.stored, -1, np.int32)
        positions[indexes] = np.arange(len(indexes), dtype=np.int32)

        every = list(self._vocabulary.numbers)
        trained = np.sort(indexes[indexes < self._first_validation])
        # A learner that reads a row's words in order has its own way to weight them.
        bags, rows_with = find_bags(
            every, self._store.blocks(trained), not self._vocabulary.ordered
        )
        constant = constant_features(every, self._store.blocks(trained), self._vocabulary.ordered)
        if self.featurizer:  # a decision by the gain reads these, even if they are constant
            for name in self._vocabulary.numbers.keys() & self.featurizer.amount_features():
                constant[self._vocabulary.numbers[name]] = False
        useful = np.flatnonzero(worth_keeping(bags, rows_with) & ~constant)
        stored_names = self._names_to_store(useful, trained, rows_with, rows_are_made)
        columns = sorted(stored_names, key=stored_names.__getitem__)
        names = [stored_names[column] for column in columns]
        design = self.design.take(indexes)
        words = WordWeights.fit(bags[columns], rows_with[columns], len(trained))
        arranged = RowStore()
        digest = hashlib.sha256(bytes([abilities.scale, abilities.centre]))
        digest.update(design.fingerprint())
        for block in self.features(indexes, [every[column] for column in columns]):
            digest.update(arranged.add(block) + block.lengths.tobytes())
        raw = self._raw.table(indexes) if self._raw else None
        for rows in raw.blocks() if raw else ():
            if isinstance(rows, TextRows):  # only a program's fits are cached
                records = Spans.of(rows.records)
                digest.update(ascii(rows.names).encode() + records.lengths.tobytes())
                digest.update(records.joined())
        scaling = None
        if abilities.scale and names and not raw:
            blocks = (
                arranged.blocks if words is None else lambda: map(words.others, arranged.blocks())
            )
            # Many pairs may hold one row's value, and a tiny table has no value of many rows.
            coarse = bool(self.featurizer) and (rows_are_made or len(indexes) < ROWS_FOR_USUAL)
            vectors = vector_blocks(names)
            scaling = Scaling.measure(blocks, len(names), abilities.centre, vectors, coarse)
        space = FeatureSpace(
            names, scaling, self._vocabulary.ordered, words, raw.names if raw else None
        )
        table = FeatureTable(
            names,
            len(indexes),
            lambda: map(space.scale, arranged.blocks()),
            digest.digest(),
            design,
            None if words is None else words.bags >= 0,
            arranged.blocks,
            raw,
        )
        return space, table, positions

    def _names_to_store(
        self, columns: Ints, trained: Ints, rows_with: Ints, rows_are_made: bool
    ) -> dict[int, bytes]:
        """Return the name of each of these columns, which is concealed if few rows have it."""
        every = self.names
        names = {column: every[column] for column in columns.tolist()}
        if rows_are_made:
            # One row of a table may be in many pairs, so their number says nothing of its values.
            if self.featurizer:
                return dict(zip(names, with_concealed_sources(names.values()), strict=True))
            return names
        if self._vocabulary.ordered:  # a row may then repeat a word
            rows_with = np.zeros(self.width, np.int64)
            for block in self._store.blocks(trained):
                places = np.unique(block.rows.astype(np.int64) * self.width + block.columns)
                np.add.at(rows_with, places % self.width, 1)
        rare = columns[rows_with[columns] < FEWEST_ROWS]
        return names | {column: concealed(every[column]) for column in rare.tolist()}

    def _in_order(self, indexes: Ints, shuffle: bool, seed: int) -> Ints:
        keys = np.zeros(self.stored, np.uint64)
        keys[self.labels.index] = self.labels.row
        keys = keys[indexes]
        if shuffle:
            for part in np.array_split(keys, 64):  # all at once would need more room
                part[:] = scramble(seed, part)
        if self.depth:
            return indexes[np.lexsort([self._keys.whole()[indexes], keys])]
        order = np.argsort(keys)  # no two rows have the same key
        del keys
        return indexes[order]


class _GrowingLabels:
    """This gathers labels in as little memory as they need, since training holds them all."""

    def __init__(self, of_stream: bool) -> None:
        """Plain examples are all of node 0, and their rows are as few as their indexes."""
        self._of_stream = of_stream
        self._targets = Growing()
        self._weights = Growing()
        self._rows = Growing()
        self._indexes = Growing()
        self._nodes = Growing()

    def add(self, labels: Labels) -> None:
        self._targets.add(labels.target)
        self._weights.add(labels.weight)
        self._rows.add(labels.row.astype(np.int64 if self._of_stream else np.int32))
        self._indexes.add(labels.index.astype(np.int32))
        if self._of_stream:
            self._nodes.add(labels.node)

    def whole(self) -> Labels:
        weights = self._weights.whole()
        nodes = np.broadcast_to(np.int64(0), len(weights))
        if self._of_stream:
            nodes = self._nodes.whole()
        return Labels(
            self._targets.whole(), weights, self._rows.whole(), self._indexes.whole(), nodes
        )

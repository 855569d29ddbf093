"""A row maker is a first stage whose examples have new features, made from the rows of a list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.design_features import GROUP, TIME
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import FeaturePart, NamedMatrix
from reductions_cli.data.privacy import concealed
from reductions_cli.reductions.base import Reduction
from reductions_cli.reductions.options import Option
from reductions_cli.reductions.stack import Stack

ROWS_AT_ONCE = 512  # of lists, whose new rows may take many times their room
_LARGEST = 3e38  # that a VW line may hold
CROSS = Option(
    "cross",
    bool,
    False,
    "Add the products of a list's shared features and each row's own.",
)


class Sources(NamedTuple):
    """These are the rows that each new row is made from. They are the same, unless it is a pair."""

    first: Ints
    second: Ints

    def take(self, which: slice | Bools) -> "Sources":
        """Return the sources of some of the new rows."""
        return Sources(self.first[which], self.second[which])


class ListFeatures:
    """These are the features of some whole lists.

    One is shared if all a list's rows agree on it.
    """

    def __init__(self, named: NamedMatrix, lists: Lists) -> None:
        self._names = named.names
        given = named.matrix
        every = Matrix.from_entries(len(given), given.rows, given.columns, given.values)
        for_folds = np.array([name in (GROUP, TIME) for name in named.names], bool)
        self._folds = every.only(for_folds[every.columns])
        every = every.only(~for_folds[every.columns])
        self.all = every
        of_entry = lists.of_row[every.rows]
        _, firsts, kinds = np.unique(
            of_entry * len(named.names) + every.columns, return_index=True, return_inverse=True
        )
        alike = np.bincount(kinds, every.values == every.values[firsts[kinds]])
        is_shared = alike[kinds] == lists.sizes[of_entry]
        self.shared = every.only(is_shared)
        self.own = every.only(~is_shared)

    def part(self, namespace: bytes, matrix: Matrix) -> FeaturePart:
        """Return these entries as features of a new namespace."""
        used, columns = np.unique(matrix.columns, return_inverse=True)
        names = [namespace + b"|" + _as_word(self._names[column]) for column in used.tolist()]
        return FeaturePart(names, matrix.rows, columns, matrix.values)

    def products(self, left: Matrix, right: Matrix) -> FeaturePart:
        """Return, row by row, each entry of one matrix times each entry of the other."""
        repeated = right.take(left.rows)
        lefts = repeated.rows
        width = len(self._names)
        keys = left.columns[lefts].astype(np.int64) * width + repeated.columns
        used, columns = np.unique(keys, return_inverse=True)
        words = {c: _as_word(self._names[c]) for c in np.union1d(left.columns, right.columns)}
        names = [b"cross|%s*%s" % (words[k // width], words[k % width]) for k in used.tolist()]
        values = left.values[lefts] * repeated.values
        return FeaturePart(names, left.rows[lefts], columns, values)

    def named(self, rows: Ints, parts: Sequence[FeaturePart]) -> NamedMatrix:
        """Return the new rows, with the groups and times of `rows`."""
        folds = self._folds.take(rows)
        used, columns = np.unique(folds.columns, return_inverse=True)
        names = [self._names[column] for column in used.tolist()]
        parts = [part._replace(values=part.values.clip(-_LARGEST, _LARGEST)) for part in parts]
        parts.append(FeaturePart(names, folds.rows, columns, folds.values))
        return NamedMatrix.of(len(rows), parts)


def _as_word(name: bytes) -> bytes:
    return quote_from_bytes(name, "=|").replace("|", "^").encode()


def _as_name(word: bytes) -> bytes:
    return unquote_to_bytes(word.replace(b"^", b"|"))


def source_names(names: Sequence[bytes]) -> list[bytes]:
    """Return the features that these new ones are made from."""
    words = {word for name in names for word in name.partition(b"|")[2].split(b"*")}
    return sorted(map(_as_name, words))


def with_concealed_sources(names: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the name that each new feature has when it is made from concealed ones."""
    concealed_word = cache(lambda word: _as_word(concealed(_as_name(word))))
    for name in names:
        namespace, _, words = name.partition(b"|")
        yield namespace + b"|" + b"*".join(map(concealed_word, words.split(b"*")))


class RowMaker(Reduction):
    """Its `fit`, `encode` and `bound` get the new rows' labels. By default, a row makes one."""

    must_be_first = True
    makes_rows = True  # its settings may leave the rows as they are
    growth = 1  # the most new rows that predicting a row takes

    def training_rows(self, labels: Labels) -> tuple[Sources, Labels]:
        """Return the new rows to train on, from whole lists. Their labels' `index` counts them."""
        rows = np.arange(len(labels))
        return Sources(rows, rows), replace(labels, index=rows)

    def test_rows(self, lists: Lists, keys: Array) -> Sources:
        """Return the new rows whose predictions score these lists."""
        rows = np.arange(len(keys))
        return Sources(rows, rows)

    def test_labels(self, labels: Labels, sources: Sources) -> Labels:
        """Return the labels of the `test_rows`, for an audit."""
        return labels

    def features(self, given: ListFeatures, sources: Sources) -> NamedMatrix:
        """Return the new rows' features: a row's own, and their products with the shared ones."""
        rows = sources.first
        crossed = given.products(given.shared.take(rows), given.own.take(rows))
        return given.named(rows, [given.part(b"row", given.all.take(rows)), crossed])

    def row_scores(self, decoded: Floats, sources: Sources, height: int) -> Floats:
        """Return a score for each original row, from what `decode` gave for the new ones."""
        return decoded


def row_maker_of(stack: Stack) -> RowMaker | None:
    """Return the stack's first stage, if it gives the learner new rows in place of the user's."""
    stage = stack.find(RowMaker)
    return stage if stage and stage.makes_rows else None

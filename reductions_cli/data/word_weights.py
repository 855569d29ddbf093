"""This module finds the namespaces that hold counts of words, and weights them by tf-idf."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.feature_kinds import CHARACTER_NGRAMS, TEXT, VECTOR, of_kind
from reductions_cli.data.matrix import Matrix

MOST_WORDS = 1 << 17  # that a model keeps of one namespace: those in the most rows
_FEWEST_WORDS = 200
_LENGTH = 4  # of a weighted row, at which a linear learner's usual penalty suits text


def find_bags(names: Sequence[bytes], blocks: Iterable[Matrix], wanted: bool) -> tuple[Ints, Ints]:
    """Return each feature's bag of words or -1, and the number of rows that have it.

    A namespace is a bag if it has many rare counts, and rows vary in how many of them they have.
    Categories do not: every row has about as many.
    """
    numbers: dict[bytes, int] = {}
    spaces = np.array([numbers.setdefault(n.partition(b"|")[0], len(numbers)) for n in names], int)
    own_names = (name.partition(b"|")[2] for name in names)
    is_word = np.array([b"=" not in name and b":" not in name for name in own_names], bool)
    is_word &= ~np.array([space.endswith(VECTOR) for space in numbers], bool)[spaces]
    sizes = np.bincount(spaces[is_word], minlength=len(numbers))
    declared = np.array([space.endswith(TEXT) for space in numbers], bool)
    height = 0
    rows_with = np.zeros(len(names), np.int64)
    lengths = np.zeros(len(numbers))
    squares = np.zeros(len(numbers))
    for block in blocks:
        height += len(block)
        np.add.at(rows_with, block.columns, 1)
        if wanted and (sizes[~declared] >= _FEWEST_WORDS).any():
            is_word[block.columns[(block.values < 1) | (block.values % 1 != 0)]] = False
            keys, counts = np.unique(
                block.rows * len(numbers) + spaces[block.columns], return_counts=True
            )
            lengths += np.bincount(keys % len(numbers), counts, len(numbers))
            squares += np.bincount(keys % len(numbers), counts**2, len(numbers))
    # What most rows have may be a measurement among the words.
    is_word &= (rows_with > 0) & (2 * rows_with < height)
    words = np.bincount(spaces[is_word], minlength=len(numbers))
    means = lengths / max(height, 1)
    varied = squares / max(height, 1) - means**2 > (0.25 * means) ** 2
    found = (words >= _FEWEST_WORDS) & (words > 5 * means) & (means >= 3) & varied
    return np.where((declared[spaces] | (found[spaces] & is_word)) & wanted, spaces, -1), rows_with


def are_character_ngrams(names: Sequence[bytes]) -> Bools:
    """Return which features are character n-grams."""
    return of_kind(names, CHARACTER_NGRAMS)


def worth_keeping(bags: Ints, rows_with: Ints) -> Bools:
    """Return the features to keep.

    A word in one row teaches nothing, and a bag's size is bounded.
    """
    kept = rows_with >= np.where(bags >= 0, 2, 1)
    for bag in np.flatnonzero(np.bincount(bags[kept] + 1)[1:] > MOST_WORDS):
        inside = bags == bag
        kept[inside] &= rows_with[inside] > np.sort(rows_with[inside])[-MOST_WORDS - 1]
    return kept


@dataclass(frozen=True)
class WordWeights:
    """A count c becomes (1 + ln c) x idf, and then each bag of a row is brought to one length."""

    bags: Ints  # -1 for a feature that is no word
    idf: Floats

    @classmethod
    def fit(cls, bags: Ints, rows_with: Ints, height: int) -> "WordWeights | None":
        """Return the weights, or None if there are no words.

        Bags are numbered afresh, in the order of the features.
        """
        _, firsts, members = np.unique(bags, return_index=True, return_inverse=True)
        numbered = np.where(bags < 0, -1, np.argsort(np.argsort(firsts))[members])
        idf = (1 + np.log((1 + height) / (1 + rows_with))) * (bags >= 0)
        return cls(numbered, idf.astype(np.float32)) if (bags >= 0).any() else None

    @cached_property
    def _bag_count(self) -> int:
        return int(self.bags.max()) + 1

    def others(self, matrix: Matrix) -> Matrix:
        """Return the matrix without the words, which need no more scaling."""
        return matrix.only(self.bags[matrix.columns] < 0)

    def apply(self, matrix: Matrix) -> Matrix:
        """Return the matrix with its words weighted."""
        bags = self.bags[matrix.columns]
        words = slice(None) if bags.min(initial=0) >= 0 else np.flatnonzero(bags >= 0)
        counts = matrix.values[words]
        keys = (matrix.rows * self._bag_count + bags)[words]
        weights = (1 + np.log(np.maximum(counts, 1))) * self.idf[matrix.columns[words]]
        values = matrix.values.copy()
        values[words] = weights * (_LENGTH / np.sqrt(np.bincount(keys, weights**2) + 1e-30))[keys]
        return Matrix(matrix.starts, matrix.columns, values)

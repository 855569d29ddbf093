"""Target statistics (Micci-Barreca 2001) let trees split on a category with thousands of values.

Each value, and each pair of values, becomes the shrunken mean of its rows' labels. A training
row's own statistics come from other folds, or under --time from earlier rows.
"""

import json
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.learners.builtin.constants import STATISTICS
from reductions_cli.learners.builtin.soft_examples import SoftExamples
from reductions_cli.randomness import uniform

Pair = tuple[int, int]  # of categories. A category alone is paired with itself


def find_categories(names: Sequence[bytes], values: Any) -> Ints | None:
    """Return the category that each feature of a sparse table indicates, or else -1.

    Categories are numbered from the largest. It is None unless one has many values.
    """
    prefixes = [_prefix(name) for name in names]
    numbers = {prefix: number for number, prefix in enumerate(dict.fromkeys(prefixes))}
    groups = np.array([numbers[prefix] for prefix in prefixes])
    sizes = np.bincount(groups)
    if None in numbers:
        sizes[numbers[None]] = 0
    categories = np.full(len(names), -1, np.int16)
    largest = np.argsort(-sizes, kind="stable")[: STATISTICS.most_categories]
    for group in largest[sizes[largest] >= STATISTICS.fewest_values]:
        indicators = values[:, np.flatnonzero(groups == group)]
        if (indicators.data == 1).all() and np.diff(indicators.indptr).max() <= 1:
            categories[groups == group] = categories.max() + 1
    return categories if (categories == 0).sum() >= STATISTICS.many_values else None


def _prefix(name: bytes) -> bytes | None:
    """Return what the names of one category's indicators share."""
    namespace, _, feature = name.partition(b"|")
    column, equals, _ = feature.partition(b"=")
    return namespace + b"|" + column if equals else None


def _codes(values: Any, categories: Ints) -> Ints:
    """Return the feature that each row has of each category, or -1 if it has none."""
    codes = np.full((values.shape[0], categories.max() + 1), -1, np.int32)
    owners = categories[values.indices]
    rows = np.repeat(np.arange(values.shape[0], dtype=np.int32), np.diff(values.indptr))
    codes[rows[owners >= 0], owners[owners >= 0]] = values.indices[owners >= 0]
    return codes


def _keys(first: Ints, second: Ints, width: int) -> Ints:
    """Return a number for each pair of features, or -1 where one is missing."""
    return np.where((first >= 0) & (second >= 0), first.astype(np.int64) * width + second, -1)


class _Totals(NamedTuple):
    """These are sums over the rows that have one key."""

    residuals: Floats  # weighted labels, less the mean label
    weights: Floats
    rows: Floats


class StatisticsFit:
    """This chooses one subproblem's statistics, and gives them to its rows out of fold."""

    def __init__(self, values: Any, categories: Ints, sample: SoftExamples, penalty: float) -> None:
        """`values` are the sample's rows. Means are shrunk as the linear `penalty` would do it."""
        self._categories = categories
        self._codes = _codes(values, categories)
        self._sample = sample
        times = sample.design.times
        self._is_timed = times is not None and bool(np.ptp(times))
        self._folds = _stretches(sample.design) if self._is_timed else _random_folds(sample)
        mean = np.average(sample.labels, weights=sample.weights * sample.training)
        self._residuals = sample.labels - mean
        rows = STATISTICS.caution * penalty / max(sample.curvature, 1e-9)
        self._shrinkage = np.clip(rows, *STATISTICS.shrinkage)
        sizes = np.bincount(categories[categories >= 0])
        self._singles = [(n, n) for n in range(int((sizes >= STATISTICS.many_values).sum()))]
        self._pairs = self._useful_pairs(sample.folds[0].training) if sample.folds else []

    def _totals(self, pair: Pair, training: Bools) -> tuple[Ints, Ints, _Totals]:
        """Return the distinct keys, each row's place among them, and totals by key and fold."""
        keys = _keys(self._codes[:, pair[0]], self._codes[:, pair[1]], len(self._categories))
        distinct, places = np.unique(keys, return_inverse=True)
        cells = places * STATISTICS.folds + self._folds
        counted = training & (keys >= 0)
        weights = self._sample.weights * counted
        if (originals := self._sample.design.duplicates) is not None:
            counted = _first_copies(counted, places, originals)
        sums: list[Any] = [
            np.bincount(cells, each, len(distinct) * STATISTICS.folds).reshape(len(distinct), -1)
            for each in (weights * self._residuals, weights, counted)
        ]
        return distinct, places, _Totals(*sums)

    def _means(self, pair: Pair, totals: _Totals) -> Floats:
        """Return shrunken means. Rare pairs have none, as they would piece rows together."""
        fewest = 1 if pair[0] == pair[1] else FEWEST_ROWS
        means = totals.residuals / (totals.weights + self._shrinkage)
        return np.where(totals.rows >= fewest, means, 0)

    def _out_of_fold(self, pair: Pair, training: Bools) -> tuple[Floats, Floats]:
        """Return each row's mean and count. Rows that are not for `training` count as new."""
        _, places, totals = self._totals(pair, training)
        known = []
        for by_fold in totals:
            whole = by_fold.sum(axis=1)[places]
            if self._is_timed:
                others = (by_fold.cumsum(axis=1) - by_fold)[places, self._folds]
            else:
                others = whole - by_fold[places, self._folds]
            known.append(np.where(training, others, whole))
        seen = _Totals(*known)
        return self._means(pair, seen), seen.rows

    def _useful_pairs(self, training: Bools) -> list[Pair]:
        """Return the pairs whose means tell most of what their two categories' means do not."""
        if len(self._sample) > STATISTICS.most_rows_for_pairs:
            return []
        roots = np.sqrt(self._sample.weights[training])
        residuals = roots * self._residuals[training]

        def means(pair: Pair) -> Floats:
            return roots * self._out_of_fold(pair, training)[0][training]

        alone = [means((n, n)) for n in range(self._codes.shape[1])]
        z_scores = {}
        for first, second in combinations(range(len(alone)), 2):
            if first < len(self._singles):
                both = np.column_stack([alone[first], alone[second]])
                unexplained = np.column_stack([means((first, second)), residuals])
                unexplained -= both @ np.linalg.lstsq(both, unexplained, rcond=None)[0]
                products = unexplained.prod(axis=1)
                z_scores[first, second] = products.sum() / (np.linalg.norm(products) or 1)
        best = sorted(z_scores, key=z_scores.__getitem__)[-STATISTICS.most_pairs :]
        return sorted(pair for pair in best if z_scores[pair] > STATISTICS.least_z_score)

    def of_rows(self, training: Bools) -> Floats:
        """Return the columns that `TargetStatistics` would give, without each row's own fold."""
        singles = [self._out_of_fold(pair, training) for pair in self._singles]
        columns = [means for means, _ in singles]
        columns += [self._out_of_fold(pair, training)[0] for pair in self._pairs]
        columns += [counts for _, counts in singles]
        return np.array(columns, np.float32).T

    def packed(self) -> bytes:
        """Return the bytes that `TargetStatistics` reads."""
        entries = []
        for pair in self._singles + self._pairs:
            keys, _, by_fold = self._totals(pair, self._sample.training)
            totals = _Totals(*(each.sum(axis=1) for each in by_fold))
            means = self._means(pair, totals)
            counts = totals.rows * (pair in self._singles)
            kept = (means != 0) | (counts > 0)
            entries.append((keys[kept], means[kept], counts[kept]))
        keys, means, counts = map(np.concatenate, zip(*entries, strict=True))
        order = np.argsort(keys)
        header = {"features": len(self._categories), "pairs": self._singles + self._pairs}
        arrays = (
            self._categories.astype("<i2"),
            keys[order].astype("<i8"),
            np.column_stack([means, counts])[order].astype("<f4"),
        )
        return json.dumps(header).encode() + b"\n" + b"".join(each.tobytes() for each in arrays)


def _first_copies(counted: Bools, places: Ints, originals: Ints) -> Bools:
    """Return one of the `counted` copies of each row for each key, so that a rare key stays so."""
    rows = np.flatnonzero(counted)
    both = places[rows].astype(np.int64) * (int(originals.max()) + 1) + originals[rows]
    firsts = np.zeros(len(counted), bool)
    firsts[rows[np.unique(both, return_index=True)[1]]] = True
    return firsts


def _random_folds(sample: SoftExamples) -> Ints:
    """Return each row's fold, which a group shares."""
    draws = uniform(sample.seed, STATISTICS.folds, sample.rows)
    # Stratified folds would give away a row's label, by the count of its own kind.
    return sample.design.assign_folds(STATISTICS.folds, np.zeros(len(sample)), draws)


def _stretches(design: SamplingDesign) -> Ints:
    """Return each row's fold, which is a stretch of time. A group has that of its latest row."""
    times = design.times
    assert times is not None
    if design.units is not None:
        latest = np.full(design.units.max() + 1, -np.inf)
        np.maximum.at(latest, design.units, times)
        times = latest[design.units]
    return np.searchsorted(np.sort(times), times) * STATISTICS.folds // len(times)


class TargetStatistics:
    """These are stored statistics."""

    def __init__(self, packed: bytes) -> None:
        """Read them, or raise ValueError if they are damaged."""
        line, _, arrays = packed.partition(b"\n")
        header = json.loads(line)
        self.width = int(header["features"])
        self._first, self._second = np.array(header["pairs"], np.int64).T
        self._is_single = self._first == self._second
        self.count = len(self._first) + int(self._is_single.sum())
        self._categories = np.frombuffer(arrays, "<i2", self.width)
        arrays = arrays[self._categories.nbytes :]
        keys = np.frombuffer(arrays, "<i8", len(arrays) // 16)
        entries = np.frombuffer(arrays[keys.nbytes :], "<f4").reshape(len(keys), 2)
        self._size = int(self._categories.max()) + 1
        in_range = (
            self._categories.min() >= -1
            and self._first.min() >= 0
            and self._second.max() < self._size <= STATISTICS.most_categories
        )
        if not (in_range and (self._first <= self._second).all() and np.isfinite(entries).all()):
            raise ValueError("its target statistics do not match their categories")
        # An unknown key finds this last entry.
        self._keys = np.append(keys, np.iinfo(np.int64).max)
        self._entries = np.vstack([entries, np.zeros(2, np.float32)])

    def of_rows(self, values: Any) -> Floats:
        """Return, for each row of a sparse table, each mean and then each category's count."""
        return self._looked_up(_codes(values, self._categories))

    def of_row(self, features: Ints) -> Floats:
        """Return the same for the one row that has these features."""
        codes = np.full(self._size + 1, -1)
        codes[self._categories[features]] = features
        row: Floats = self._looked_up(codes[None])[0]
        return row

    def _looked_up(self, codes: Ints) -> Floats:
        keys = _keys(codes[:, self._first], codes[:, self._second], self.width)
        places = self._keys.searchsorted(keys)
        entries = self._entries[np.where(self._keys[places] == keys, places, -1)]
        return np.concatenate([entries[:, :, 0], entries[:, self._is_single, 1]], axis=1)

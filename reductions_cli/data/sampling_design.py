"""A sampling design says which rows are independent, and which a validation set may hold."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.randomness import scramble


class Fold(NamedTuple):
    """A fold has the rows to train on, and the rows to validate on."""

    training: Bools
    validation: Bools


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """Every fold split, calibration set, standard error and test must know this of its rows.

    A unit is one independent observation: a group if there are groups, and otherwise a row, each
    with its duplicates. Each array has an entry for each row, or is None if it would say nothing.
    """

    groups: Array | None = None  # a number above 0, or 0 for a row that is in no group
    times: Floats | None = None
    is_validation: Bools | None = None  # the rows of --valid, which nothing may be trained on
    duplicates: Ints | None = None  # a number that a row shares with its duplicates alone
    weights: Floats | None = None
    files: Ints | None = None  # numbered from 0

    @classmethod
    def join(cls, parts: Sequence[tuple[int, "SamplingDesign"]]) -> "SamplingDesign":
        """Return the groups, times and files of parts that have so many rows each.

        Duplicates are found afterwards, over all the rows. A part that lacks an array has zeros.
        """
        joined = {}
        for name in ("groups", "times", "files"):
            arrays = [(rows, getattr(part, name)) for rows, part in parts]
            if any(array is not None for _, array in arrays):
                joined[name] = np.concatenate(
                    [np.zeros(rows, np.int64) if array is None else array for rows, array in arrays]
                )
        return cls(**joined)

    def _arrays(self) -> dict[str, Array]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: array for name, array in arrays.items() if array is not None}

    def take(self, rows: Ints | Bools) -> "SamplingDesign":
        """Return the design of some of the rows."""
        return SamplingDesign(**{name: array[rows] for name, array in self._arrays().items()})

    def with_weights(self, weights: Floats | None) -> "SamplingDesign":
        """Return the design of the same rows under other weights."""
        return replace(self, weights=weights)

    def row_weights(self, rows: int) -> Floats:
        """Return the weight of each of its `rows`."""
        return np.ones(rows) if self.weights is None else self.weights

    def fingerprint(self) -> bytes:
        """Return bytes that tell this design from any other."""
        return b"".join(name.encode() + array.tobytes() for name, array in self._arrays().items())

    @cached_property
    def units(self) -> Ints | None:
        """Return each row's unit, numbered from 0, or None if every row is a unit by itself."""
        shared = self.duplicates
        if self.groups is not None:
            alone = np.arange(len(self.groups)) if shared is None else shared
            groups = self.groups if shared is None else _first_of_copies(self.groups, shared)
            shared = np.where(self.groups > 0, groups, -1 - alone)
        if shared is None:
            return None
        distinct, units = np.unique(shared, return_inverse=True)
        return units if len(distinct) < len(units) else None

    def unit_totals(self, values: Array) -> Floats:
        """Return the sum of the rows' values in each unit."""
        if self.units is None:
            return values.astype(np.float64, copy=False)
        return np.bincount(self.units, values).astype(np.float64, copy=False)

    def effective_units(self, rows: int) -> float:
        """Return the number of units of equal size that would tell as much (Kish 1965)."""
        sizes = self.unit_totals(np.ones(rows))
        return rows**2 / float(sizes @ sizes) if rows else 0.0

    def effective_rows(self, happened: Array) -> float:
        """Return how many independent rows would estimate this proportion as well.

        It is Korn and Graubard's (1998) sample size, which allows for few units too.
        """
        weights = self.row_weights(len(happened))
        rows = float(weights.sum() ** 2 / (weights @ weights))
        if self.units is None:
            return rows
        from scipy.special import ndtri, stdtrit

        sizes = self.unit_totals(weights)
        units = float(sizes.sum() ** 2 / (sizes @ sizes))
        residuals = weights * (happened - np.average(happened, weights=weights))
        if np.abs(residuals).max() < 1e-12 or units < 2:
            return units  # nothing shows how alike a unit's rows are
        totals = self.unit_totals(residuals) / np.sqrt(1 - sizes / sizes.sum())
        design_effect = max(1.0, float(totals @ totals / (residuals @ residuals)))
        for_few_units = float(ndtri(0.975) / stdtrit(units - 1, 0.975)) ** 2
        return max(min(units, rows), rows / design_effect * for_few_units)

    def z_score(self, values: Floats) -> float:
        """Return by how many standard errors the mean of the rows' values lies above 0."""
        error = float(np.linalg.norm(self.unit_totals(values - values.mean())))
        return float(values.sum()) / (error or 1e-30)

    def assign_folds(self, count: int, strata: Array, draws: Floats) -> Ints:
        """Return each row's fold. A unit's rows share one, and rare strata reach every fold."""
        if self.units is not None:
            firsts = np.unique(self.units, return_index=True)[1]
            return INDEPENDENT.assign_folds(count, strata[firsts], draws[firsts])[self.units]
        assigned = np.empty(len(draws), np.int64)
        assigned[np.lexsort([draws, strata])] = np.arange(len(draws)) % count
        return assigned

    def folds(self, count: int, wanted: int, strata: Array, draws: Floats) -> list[Fold]:
        """Return at most `wanted` folds, which each validate on about one row in `count`."""
        if self.is_validation is not None and self.is_validation.any():
            folds = [Fold(~self.is_validation, self.is_validation)]
        elif self.times is not None and np.ptp(self.times) > 0:
            # Each validates on a later stretch than it trains on, which is at least half of all.
            shares = 1 - np.arange(1, max(1, min(wanted, count // 2)) + 1) / count
            starts = np.quantile(self.times, shares, method="higher")
            starts = np.maximum(starts, self.times[self.times > self.times.min()].min())
            cuts = pairwise([np.inf, *np.unique(starts)[::-1]])
            folds = [self._later(self.times, start, end, strata, draws) for end, start in cuts]
        else:
            assigned = self.assign_folds(count, strata, draws)
            turns = range(count - wanted, count)
            folds = [Fold(assigned != turn, assigned == turn) for turn in turns]
        return [fold for fold in folds if fold.training.any() and fold.validation.any()]

    def _later(self, times: Floats, start: float, end: float, strata: Array, draws: Floats) -> Fold:
        earlier = times < start
        later = (start <= times) & (times < end)
        if self.units is None:
            return Fold(earlier, later)
        if 2 * np.isin(self.units[earlier], self.units[later]).mean() > 1:
            later &= self.assign_folds(3, strata, draws) == 0  # or too few would be left
        return Fold(earlier & ~np.isin(self.units, self.units[later]), later)


INDEPENDENT = SamplingDesign()


def _first_of_copies(groups: Array, duplicates: Ints) -> Array:
    """Return each row's group, with one number for groups that have all their rows in common.

    Groups that share only some rows stay apart, or they could chain into a single unit.
    """
    names, members = np.unique(groups, return_inverse=True)
    contents = np.zeros(len(names), np.uint64)
    np.add.at(contents, members, scramble(duplicates))
    _, firsts, copies = np.unique(contents, return_index=True, return_inverse=True)
    merged: Array = names[firsts[copies]][members]
    return merged


def stratified_order(strata: Array, draws: Floats) -> Ints:
    """Return a shuffle by `draws`, any run of which holds each stratum in proportion."""
    order = np.lexsort([draws, strata])
    _, firsts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    # Each stratum starts at its own offset, or all the rare ones would fall in one fold.
    offsets = np.repeat(draws[order[firsts]] * 1e6 % 1 - firsts, sizes)
    turns = (np.arange(len(order)) + offsets) / np.repeat(sizes, sizes)
    return order[np.argsort(turns, kind="stable")]

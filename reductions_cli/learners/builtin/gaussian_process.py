"""For regression, the default learner's kernel part is a Gaussian process.

Trees approach a smooth function only in steps. This has a Matérn 3/2 kernel on the features'
ranks, with a length scale for each that maximises the marginal likelihood (Rasmussen and Williams
2006). It is fitted over random Fourier features, so that it stores no rows.
"""

from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.privacy import FEWEST_ROWS, RoundNumbers
from reductions_cli.learners.builtin.constants import PROCESS
from reductions_cli.learners.builtin.fourier import matern_directions, waves_of
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.randomness import uniform

_HEADER = 4  # numbers: the width, the number of knots, the number of frequencies and the mean
_ROWS_AT_ONCE = 64  # whose waves stay in the processor's cache


def _knots(values: Floats) -> Floats:
    """Return each feature's means over equal shares of its sorted values. None is one row's."""
    count = min(PROCESS.knots, len(values) // FEWEST_ROWS)
    columns = np.sort(values, axis=0).T.astype(np.float64)
    return np.array([_share_means(column, count) for column in columns], np.float32)


def _share_means(ordered: Floats, count: int) -> list[float]:
    """Return the means of so many shares.

    A rare value among copies of one that fills a whole share is rounded first, as those copies
    could be subtracted from the mean.
    """
    rows_with = ordered.searchsorted(ordered, "right") - ordered.searchsorted(ordered)
    means = []
    for rows in np.array_split(np.arange(len(ordered)), count):
        share = ordered[rows]
        is_rare = rows_with[rows] < FEWEST_ROWS
        if is_rare.any() and len(np.unique(share)) == 2 and rows_with[rows].max() >= len(rows):
            share[is_rare] = RoundNumbers(ordered).near(share[is_rare][0])
        means.append(float(share.mean()))
    return means


class _Ranks:
    """This maps each feature to about its rank, by lines between its knots."""

    def __init__(self, knots: Floats) -> None:
        self._curves = []
        for own in knots.astype(np.float64):
            values, firsts, ties = np.unique(own, return_index=True, return_counts=True)
            ranks = (firsts + ties / 2) / len(own)
            # The outer lines go on for one more step, as the outer knots are not the extremes.
            self._curves.append(
                [np.pad(each, 1, "reflect", reflect_type="odd") for each in (values, ranks)]
            )

    def __call__(self, values: Floats) -> Floats:
        columns = zip(values.T, self._curves, strict=True)
        return np.array([np.interp(column, knots, ranks) for column, (knots, ranks) in columns]).T


def _likeliest_scales(points: Floats, targets: Floats, clock: Clock) -> tuple[Floats, float]:
    """Return each feature's inverse length scale, and the noise's variance over the signal's."""
    from scipy.linalg import cho_factor, cho_solve
    from scipy.optimize import minimize

    identity = np.eye(len(points))

    def cost(logarithms: Floats) -> tuple[float, Floats]:
        clock.check()
        scaled = points * np.exp(logarithms[:-1])
        noise = np.exp(logarithms[-1])
        lengths = (scaled**2).sum(axis=1)
        distances = np.sqrt(3 * np.maximum(lengths[:, None] + lengths - 2 * scaled @ scaled.T, 0))
        decay = np.exp(-distances)
        factor = cho_factor((1 + distances) * decay + noise * identity, lower=True)
        inverse = cho_solve(factor, identity)
        coefficients = inverse @ targets
        variance = max(coefficients @ targets / len(targets), 1e-30)
        by_kernel = inverse - np.outer(coefficients, coefficients) / variance
        by_distance = by_kernel * decay
        by_scale = 3 * (scaled * (by_distance @ scaled - by_distance.sum(axis=1)[:, None] * scaled))
        gradient = np.append(by_scale.sum(axis=0), noise * np.trace(by_kernel) / 2)
        return len(targets) / 2 * np.log(variance) + np.log(np.diag(factor[0])).sum(), gradient

    width = points.shape[1]
    start = np.log([*[3 / np.sqrt(width)] * width, 0.05])
    bounds = np.log([*[PROCESS.scales] * width, PROCESS.noise])
    options = {"maxfun": PROCESS.steps, "ftol": 1e-4}
    found = np.exp(minimize(cost, start, jac=True, bounds=bounds, options=options).x)
    return found[:-1].astype(np.float32), float(found[-1])


class ProcessFit:
    """This fits a Gaussian process to one subproblem's fractional labels."""

    def __init__(self, table: Floats, sample: SoftExamples, clock: Clock) -> None:
        self._sample = sample
        self._clock = clock
        self._values = table[sample.rows]
        order = np.argsort(uniform(sample.seed, sample.rows))
        self._rows = order[sample.training[order]][: PROCESS.most_rows]
        self._knots = _knots(self._values[sample.training])
        points = _Ranks(self._knots)(self._values[self._rows])
        labels = sample.labels[self._rows]
        self._mean = float(np.average(labels, weights=sample.weights[self._rows]))
        self._targets = labels - self._mean
        few = np.flatnonzero(sample.folds[0].training[self._rows])[: PROCESS.rows_for_scales]
        self._scales, self._noise = _likeliest_scales(points[few], self._targets[few], clock)
        directions = matern_directions(points.shape[1], PROCESS.frequencies)
        self._waves = waves_of(points * self._scales, directions)
        self._gram = self._waves @ self._waves.T / PROCESS.frequencies

    def packed(self, training: Bools) -> bytes:
        """Return the bytes that `GaussianProcess` reads, after a fit to some of the rows."""
        from scipy.linalg import solve

        self._clock.check()
        used = training[self._rows]
        system = self._gram[np.ix_(used, used)].astype(np.float64)
        weights = np.clip(self._sample.weights[self._rows][used], 1e-9, PROCESS.largest_weight)
        system[np.diag_indices(len(system))] += self._noise / weights
        coefficients = np.zeros(len(used), np.float32)
        coefficients[used] = solve(system, self._targets[used], assume_a="pos", overwrite_a=True)
        header = [*self._knots.shape, PROCESS.frequencies, self._mean]
        by_wave = coefficients @ self._waves / PROCESS.frequencies
        numbers = np.concatenate([header, self._scales, self._knots.ravel(), by_wave])
        return numbers.astype("<f4").tobytes()

    def held_out_logits(self) -> Floats:
        """Return the log-odds of each fold's validation rows in turn."""
        logits = [
            GaussianProcess(self.packed(fold.training)).logits(self._values[fold.validation])
            for fold in self._sample.folds
        ]
        return np.concatenate(logits)


class GaussianProcess:
    """This is a stored process."""

    def __init__(self, packed: bytes) -> None:
        """Read it, or raise ValueError if it is damaged."""
        numbers = np.frombuffer(packed, "<f4").astype(np.float64)
        if not np.isfinite(numbers).all():
            raise ValueError("its kernel's weights are not numbers")
        width, knots, self._count = map(int, numbers[: _HEADER - 1])
        self.width = width
        (self._mean,) = numbers[_HEADER - 1 : _HEADER]
        self._scales, at, self._weights = np.split(numbers[_HEADER:], [width, width * (1 + knots)])
        in_range = 0 < width <= PROCESS.widest and 0 < self._count <= PROCESS.frequencies
        if not (in_range and knots > 0 and len(self._weights) == 2 * self._count):
            raise ValueError("its kernel's weights do not match their number")
        self._ranks = _Ranks(at.reshape(width, knots))

    def logits(self, values: Any) -> Floats:
        """Return each row's log-odds."""
        points = self._ranks(values) * self._scales
        directions = matern_directions(self.width, self._count)
        blocks = np.array_split(points, 1 + len(points) // _ROWS_AT_ONCE)
        sums = np.concatenate([waves_of(block, directions) @ self._weights for block in blocks])
        estimates = np.clip(self._mean + sums, PROCESS.least_estimate, 1 - PROCESS.least_estimate)
        logits: Floats = np.log(estimates / (1 - estimates))
        return logits

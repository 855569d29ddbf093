"""This module fits logistic regression by Newton's method. The last coefficient is the bias."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.learners.builtin.constants import NEWTON
from reductions_cli.learners.builtin.soft_examples import Clock, log_loss, probability
from reductions_cli.randomness import uniform


class Logistic:
    """This fits a dense array or a sparse matrix. Each fit starts from the last."""

    def __init__(self, values: Any, labels: Floats, weights: Floats, clock: Clock) -> None:
        self._is_dense = isinstance(values, np.ndarray)
        self._values = values.astype(np.float64) if self._is_dense else values
        self._labels = labels
        self._weights = weights
        self._clock = clock
        self.coefficients: Floats = np.zeros(values.shape[1] + 1)
        rate = (weights @ labels + 0.5) / (weights.sum() + 1)
        self.coefficients[-1] = np.log(rate / (1 - rate))
        # Each row's chance of being fitted. Only rows of the commoner label may be left out.
        self._chances = (labels != (2 * labels.mean() > 1)).astype(np.float64)
        self._sampled = NEWTON.sampled_per_rare_row * self._chances.sum() + 60
        self._rounds = NEWTON.sampling_rounds

    def fit(self, penalty: float) -> Floats:
        """Return the coefficients under this L2 penalty."""
        if self._is_dense or 4 * self._sampled > len(self._labels):
            return self._newton(penalty, 1e-4 if self._is_dense else 2e-3)
        for later_rounds in reversed(range(self._rounds)):
            self._fit_sample(penalty, 0.05 if later_rounds else 0.01)
        # A later fit starts near its solution, so it needs fewer rounds.
        self._rounds = 2 if self._rounds == NEWTON.sampling_rounds else 1
        return self.coefficients

    def _fit_sample(self, penalty: float, tolerance: float) -> None:
        """Fit one class against many by local case-control sampling (Fithian and Hastie 2014).

        A row is drawn in proportion to its error and weighted by the inverse, so most easy rows
        are skipped, with the features that only they have.
        """
        errors = np.abs(probability(linear_logits(self._values, self.coefficients)) - self._labels)
        errors *= self._weights * (self._labels == (2 * self._labels.mean() > 1))
        chances = np.minimum(1, errors * self._sampled / max(errors.sum(), 1e-300))
        self._chances = np.maximum(self._chances, chances)
        rows = np.flatnonzero(uniform(np.arange(len(errors))) < self._chances)
        values = self._values[rows]
        used = np.zeros(len(self.coefficients), bool)
        used[values.indices] = used[-1] = True
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[values.indices]
        values = type(values)((values.data, renumbered, values.indptr), (len(rows), used.sum() - 1))
        weights = self._weights[rows] / self._chances[rows]
        sample = Logistic(values, self._labels[rows], weights, self._clock)
        sample.coefficients = self.coefficients[used]
        self.coefficients = np.zeros(len(used))
        self.coefficients[used] = sample._newton(penalty, tolerance)

    def _newton(self, penalty: float, tolerance: float) -> Floats:
        penalties = np.append(np.full(self._values.shape[1], penalty), 1e-3)
        logits = linear_logits(self._values, self.coefficients)

        def objective(logits: Floats, change: Floats, step: Floats, length: float) -> float:
            loss = log_loss(logits - length * change, self._labels, self._weights)
            return loss + float(penalties @ (self.coefficients - length * step) ** 2) / 2

        least = objective(logits, logits, self.coefficients, 0)
        for _ in range(NEWTON.most_steps):
            self._clock.check()
            probabilities = probability(logits)
            gradient = self._summed(self._weights * (probabilities - self._labels))
            gradient = gradient + penalties * self.coefficients
            curvature = self._weights * probabilities * (1 - probabilities)
            step = self._solve(curvature, penalties, gradient)
            change = linear_logits(self._values, step)
            before = least
            least, best = _line_search(partial(objective, logits, change, step), least)
            self.coefficients = self.coefficients - best * step
            logits = logits - best * change
            if not least < before * (1 - tolerance):
                break
        return self.coefficients

    def _summed(self, by_row: Floats) -> Floats:
        by_row = by_row.astype(self._values.dtype, copy=False)
        return np.append(self._transposed @ by_row, by_row.sum())

    @cached_property
    def _transposed(self) -> Any:
        return self._values.T

    def _solve(self, curvature: Floats, penalties: Floats, gradient: Floats) -> Floats:
        if self._is_dense:
            rows = np.column_stack([self._values, np.ones(len(curvature))])
            rows *= np.sqrt(curvature)[:, None]
            return np.asarray(np.linalg.solve(rows.T @ rows + np.diag(penalties), gradient))
        # Conjugate gradients, in single precision and only as far as Newton's method needs.
        curvature, penalties, residual = (
            a.astype(np.float32) for a in (curvature, penalties, gradient)
        )
        step: Floats = np.zeros_like(residual)
        direction: Floats = residual.copy()
        size = residual @ residual
        first = size
        for _ in range(NEWTON.most_gradient_steps):
            if size <= 0.02 * first:
                break
            curved = self._summed(curvature * linear_logits(self._values, direction))
            curved += penalties * direction
            if not (bend := direction @ curved) > 0:
                break
            step += size / bend * direction
            residual -= size / bend * curved
            last = size
            size = residual @ residual
            direction = residual + size / last * direction
        return step


def _line_search(objective: Callable[[float], float], start: float) -> tuple[float, float]:
    """Return the least value found and its step. On separable rows Newton's step falls short."""
    least = start
    best = 0.0
    for length in (1, 1.5, 2.25, 3.4):
        if not (value := objective(length)) < least:
            break
        least = value
        best = length
    if best:
        return least, best
    for halvings in range(1, 12):
        if (value := objective(0.5**halvings)) < least:
            return value, 0.5**halvings
    return least, best


def linear_logits(values: Any, coefficients: Floats) -> Floats:
    """Return the log-odds, in the precision of sparse values, which scipy would otherwise copy."""
    if not isinstance(values, np.ndarray):
        coefficients = coefficients.astype(values.dtype, copy=False)
    return np.asarray(values @ coefficients[:-1] + coefficients[-1])

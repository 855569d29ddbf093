"""The default learner's linear part: logistic regression, with the penalty that validates best."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.learners.builtin.sample import LARGE, Clock, Sample, log_loss, probability

_PENALTIES = 10.0 ** np.linspace(2.5, -3.1, 9)  # falling, so that each fit starts from the last
_LENGTH = 4  # of an evened row: about that of a short text, so the same penalties suit both
_PERFECT = 0.01  # of a constant answer's held-out loss
_ENOUGH = 1000  # rows for each coefficient, beyond which a refit on all rows gains nothing
_MOST_STEPS = 30
_MOST_GRADIENT_STEPS = 50


class Logistic:
    """Newton's method on a dense array or a sparse matrix. The last coefficient is the bias."""

    def __init__(self, values: Any, labels: Floats, weights: Floats, clock: Clock) -> None:
        self._values, self._labels = values.astype(np.float64), labels
        self._weights, self._clock = weights, clock
        self.coefficients: Floats = np.zeros(values.shape[1] + 1)
        rate = (weights @ labels + 0.5) / (weights.sum() + 1)
        self.coefficients[-1] = np.log(rate / (1 - rate))

    def fit(self, penalty: float) -> Floats:
        penalties = np.append(np.full(self._values.shape[1], penalty), 1e-3)

        def objective(coefficients: Floats) -> tuple[float, Floats]:
            logits = linear_logits(self._values, coefficients)
            loss = log_loss(logits, self._labels, self._weights)
            return loss + float(penalties @ coefficients**2) / 2, logits

        least, logits = objective(self.coefficients)
        for _ in range(_MOST_STEPS):
            self._clock.check()
            probabilities = probability(logits)
            slope = self._summed(self._weights * (probabilities - self._labels))
            slope += penalties * self.coefficients
            step = self._solve(
                self._weights * probabilities * (1 - probabilities), penalties, slope
            )
            for length in 0.5 ** np.arange(12):
                value, logits = objective(self.coefficients - length * step)
                if value < least:
                    self.coefficients = self.coefficients - length * step
                    break
            if not value < least * (1 - 1e-4):
                break
            least = value
        return self.coefficients

    def _summed(self, by_row: Floats) -> Floats:
        return np.append(self._values.T @ by_row, by_row.sum())

    def _solve(self, curvature: Floats, penalties: Floats, slope: Floats) -> Floats:
        if isinstance(self._values, np.ndarray):
            rows = np.column_stack([self._values, np.ones(len(curvature))])
            rows *= np.sqrt(curvature)[:, None]
            return np.asarray(np.linalg.solve(rows.T @ rows + np.diag(penalties), slope))
        from scipy.sparse.linalg import LinearOperator, cg  # LightGBM itself depends on scipy

        def curved(step: Floats) -> Floats:
            return self._summed(curvature * linear_logits(self._values, step)) + penalties * step

        hessian = LinearOperator((len(slope), len(slope)), curved, dtype=np.float64)
        return np.asarray(cg(hessian, slope, rtol=0.05, maxiter=_MOST_GRADIENT_STEPS)[0])


def linear_logits(values: Any, coefficients: Floats) -> Floats:
    return np.asarray(values @ coefficients[:-1] + coefficients[-1])


def _evened(values: Any) -> Any:
    """Sparse rows damped and brought to one length, so that a long text counts as a short one."""
    from scipy.sparse import csr_matrix

    evened = csr_matrix(values, dtype=np.float64, copy=True)
    evened.data = np.arcsinh(2 * evened.data)
    lengths = np.sqrt(np.asarray(evened.power(2).sum(axis=1)).ravel())
    evened.data *= _LENGTH / np.repeat(np.maximum(lengths, 1e-30), np.diff(evened.indptr))
    return evened


class LinearFit:
    def __init__(self, table: Any, sample: Sample, penalty: float | None, clock: Clock) -> None:
        self._values = table if len(sample) == table.shape[0] else table[sample.rows]
        self._sample, self._clock = sample, clock
        self._penalty, self._evens = 1.0 if penalty is None else max(penalty, 1e-6), False
        self._start: Floats | None = None
        self._least = np.inf
        self.held_out_logits: Floats = np.zeros(0)  # for each fold's rows in turn
        if sample.folds:
            self._validate(_PENALTIES.tolist() if penalty is None else [self._penalty], False)
        if sample.folds and penalty is None and not isinstance(table, np.ndarray):
            self._validate(_PENALTIES.tolist(), True)

    def _validate(self, penalties: list[float], evens: bool) -> None:
        values, sample = _evened(self._values) if evens else self._values, self._sample
        fits = []
        for held in sample.folds:
            # Few coefficients are settled long before the rows run out.
            step = 1 + len(sample) // LARGE if isinstance(values, np.ndarray) else 1
            rows = np.flatnonzero(~held)[::step]
            fit = Logistic(values[rows], sample.labels[rows], sample.weights[rows], self._clock)
            fits.append((fit, values[held]))
        least, failures = np.inf, 0
        for penalty in penalties:
            logits = np.concatenate([linear_logits(held, fit.fit(penalty)) for fit, held in fits])
            if (loss := sample.held_out_loss(logits)) < least * 0.999:
                least, failures = loss, 0
            elif (failures := failures + 1) >= 2 and penalty < 10:
                break
            if loss < self._least * 0.999:
                self._least, self._penalty, self._evens = loss, penalty, evens
                self.held_out_logits, self._start = logits, fits[0][0].coefficients

    def is_perfect(self) -> bool:
        """Whether it leaves next to nothing for another model to learn."""
        sample = self._sample
        constant = np.full(len(self.held_out_logits), sample.constant_logit)
        return self._least < _PERFECT * sample.held_out_loss(constant)

    def packed(self) -> bytes:
        if self._start is not None and len(self._sample) >= _ENOUGH * len(self._start) + LARGE:
            return np.append(self._evens, self._start).astype("<f4").tobytes()
        values = _evened(self._values) if self._evens else self._values
        final = Logistic(values, self._sample.labels, self._sample.weights, self._clock)
        if self._start is not None:
            final.coefficients = self._start
        return np.append(self._evens, final.fit(self._penalty)).astype("<f4").tobytes()


def constant_model(width: int, logit: float) -> bytes:
    """A linear model that is only its bias."""
    return np.append(np.zeros(width + 1), logit).astype("<f4").tobytes()


class Linear:
    def __init__(self, packed: bytes) -> None:
        """Raises ValueError if `packed` is damaged."""
        numbers = np.frombuffer(packed, "<f4").astype(np.float64)
        if len(numbers) < 2 or not np.isfinite(numbers).all():
            raise ValueError("its coefficients are not numbers")
        self._evens, self._coefficients = bool(numbers[0]), numbers[1:]
        self.width = len(self._coefficients) - 1

    def logits(self, values: Any) -> Floats:
        return linear_logits(_evened(values) if self._evens else values, self._coefficients)

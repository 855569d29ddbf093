"""The default learner's linear part is logistic regression, with a validated penalty."""

from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.learners.builtin.constants import LINEAR, VALIDATION
from reductions_cli.learners.builtin.logistic import Logistic, linear_logits
from reductions_cli.learners.builtin.memory_table import MemoryTable
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples

_PENALTIES = 10.0 ** np.linspace(*LINEAR.log_penalties)


def normalised_rows(values: Any) -> Any:
    """Return sparse rows damped and of one length, so that a long text counts as a short one."""
    from scipy.sparse import csr_matrix

    normalised = csr_matrix(values, copy=True)
    normalised.data = np.arcsinh(2 * normalised.data)
    lengths = np.sqrt(np.asarray(normalised.power(2).sum(axis=1)).ravel())
    normalised.data *= LINEAR.row_length / np.repeat(
        np.maximum(lengths, 1e-30), np.diff(normalised.indptr)
    )
    return normalised


def normalised_row(values: Floats) -> Floats:
    """Return `normalised_rows` for the entries of one row."""
    damped: Floats = np.arcsinh(2 * values)
    return damped * (LINEAR.row_length / max(float(damped @ damped) ** 0.5, 1e-30))


def _lengths_vary(values: Any) -> bool:
    """Return whether rows differ in length, as tf-idf rows and one-hot rows do not."""
    lengths = np.sqrt(np.asarray(values[:: 1 + values.shape[0] // 500].power(2).sum(axis=1)))
    return bool(lengths.std() > 0.3 * lengths.mean())


class Scale(StrEnum):
    """This says what is done to the features first."""

    PLAIN = "plain"
    NORMALISED = "normalised"  # rows are brought to one length
    RESCALED = "rescaled"  # the columns that are neither words nor vectors are magnified
    DAMPED = "damped"  # vectors are shrunk, beside words


class LinearFit:
    """This fits the linear model to one subproblem."""

    def __init__(
        self,
        table: MemoryTable,
        sample: SoftExamples,
        penalty: float | None,
        scale: Scale,
        clock: Clock,
    ) -> None:
        """With no `penalty`, validation chooses it, and the `scale`."""
        self._values = table.take(sample.rows)
        self._sample = sample
        self._clock = clock
        self._is_sparse = table.is_sparse
        self._words = table.words
        self._places = table.places
        self._is_given = penalty is not None
        self.penalty = 1.0 if penalty is None else max(penalty, 1e-6)
        self.scale = scale
        self._start: Floats | None = None
        self._least = np.inf
        self._logits: Floats = np.zeros(0)

    @cached_property
    def held_out_logits(self) -> Floats:
        """Return the log-odds of each fold's validation rows in turn."""
        if self._sample.folds and self._is_given:
            self._validate([self.penalty], self.scale)
        elif self._sample.folds:
            for scale in filter(self._suits, Scale):
                self._validate(_PENALTIES.tolist(), scale)
        return self._logits

    def _suits(self, scale: Scale) -> bool:
        if scale == Scale.PLAIN or not self._is_sparse:
            return scale == Scale.PLAIN
        if scale == Scale.NORMALISED:
            return not self._places.any() and _lengths_vary(self._values)
        return bool((self._factors(scale) != 1).any())

    def _factors(self, scale: Scale) -> Floats:
        """Return what a scale multiplies each coefficient by."""
        factors = np.ones(self._values.shape[1] + 1, np.float32)
        if scale == Scale.RESCALED and self._words is not None:
            factors[:-1][~self._words & ~self._places] = LINEAR.rescaling
        if scale == Scale.DAMPED and self._words is not None:
            factors[:-1][self._places] = LINEAR.damping
        return factors

    def _scaled(self, values: Any, scale: Scale) -> Any:
        if scale in (Scale.RESCALED, Scale.DAMPED):
            rescaled = values.data * self._factors(scale)[values.indices]
            return type(values)((rescaled, values.indices, values.indptr), values.shape)
        return normalised_rows(values) if scale == Scale.NORMALISED else values

    def _validate(self, penalties: list[float], scale: Scale) -> None:
        values = self._scaled(self._values, scale)
        sample = self._sample
        fits = []
        for fold in sample.folds:
            # Few coefficients are settled long before the rows run out.
            step = 1 if self._is_sparse else 1 + len(sample) // VALIDATION.large
            rows = np.flatnonzero(fold.training)[::step]
            fit = Logistic(values[rows], sample.labels[rows], sample.weights[rows], self._clock)
            fits.append((fit, values[fold.validation]))
        least = np.inf
        failures = 0
        for penalty in penalties:
            logits = np.concatenate([linear_logits(held, fit.fit(penalty)) for fit, held in fits])
            if (loss := sample.held_out_loss(logits)) < least * 0.999:
                least = loss
                failures = 0
            else:
                failures += 1
                if (failures >= 2 or loss > 1.02 * least) and penalty < 10:
                    break
            if loss < self._least * 0.999:
                self._least = loss
                self.penalty = penalty
                self.scale = scale
                self._logits = logits
                self._start = fits[0][0].coefficients

    @property
    def has_chosen(self) -> bool:
        """Return whether validation chose its penalty."""
        return not self._is_given and self._start is not None

    def packed(self) -> tuple[bytes, Bools | None]:
        """Return the final model's bytes, and the columns that it uses if not all."""
        final = self._final()
        columns = notable(final) if self._is_sparse else None
        coefficients = final * self._factors(self.scale)
        return pack_linear(coefficients, self.scale == Scale.NORMALISED, columns), columns

    def _final(self) -> Floats:
        sample = self._sample
        training = self._sample.training
        if not self._is_given:
            self.held_out_logits  # noqa: B018
        is_ample = (
            self._start is not None
            and len(sample) >= LINEAR.ample_rows * len(self._start) + VALIDATION.large
        )
        if self._start is not None and is_ample and not sample.needs_refit:
            return self._start
        values = self._values if training.all() else self._values[training]
        values = self._scaled(values, self.scale)
        final = Logistic(values, sample.labels[training], sample.weights[training], self._clock)
        if self._start is not None:
            final.coefficients = self._start
        return final.fit(self.penalty)


def notable(coefficients: Floats) -> Bools:
    """Return the columns whose coefficients are worth storing."""
    sizes = np.abs(coefficients[:-1])
    columns: Bools = sizes > LINEAR.negligible * sizes.max()
    return columns


def pack_linear(
    coefficients: Floats, normalises: bool = False, columns: Bools | None = None
) -> bytes:
    """Return the bytes that `Linear` reads."""
    kept = coefficients if columns is None else coefficients[np.append(columns, True)]
    return np.append(normalises, kept).astype("<f4").tobytes()


class Linear:
    """This is a stored linear model."""

    def __init__(self, packed: bytes, columns: Bools | None) -> None:
        """Read a stored model, or raise ValueError if it is damaged."""
        numbers = np.frombuffer(packed, "<f4").astype(np.float64)
        if len(numbers) < 2 or not np.isfinite(numbers).all():
            raise ValueError("its coefficients are not numbers")
        self.normalises = bool(numbers[0])
        self._coefficients = numbers[1:]
        self.width = len(self._coefficients) - 1 if columns is None else len(columns)
        self._columns = None if columns is None else np.flatnonzero(np.append(columns, True))
        if self._columns is not None and len(self._columns) != len(self._coefficients):
            raise ValueError("its coefficients do not match their columns")

    def coefficients(self) -> Floats:
        """Return a coefficient for each feature, and then the bias."""
        if self._columns is None:
            return self._coefficients
        coefficients = np.zeros(self.width + 1, np.float32)
        coefficients[self._columns] = self._coefficients
        return coefficients

    def logits(self, values: Any) -> Floats:
        """Return each row's log-odds."""
        coefficients = self.coefficients()
        if self._columns is None:
            values = values.astype(np.float64)
        logits = linear_logits(normalised_rows(values) if self.normalises else values, coefficients)
        return logits.astype(np.float64)

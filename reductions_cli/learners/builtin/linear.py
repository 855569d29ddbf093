"""The default learner's linear part: logistic regression, with the penalty that validates best."""

from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.learners.builtin.logistic import Logistic, linear_logits
from reductions_cli.learners.builtin.rows import Rows
from reductions_cli.learners.builtin.sample import LARGE, Clock, Sample

_PENALTIES = 10.0 ** np.linspace(2.5, -3.1, 9)  # falling, so that each fit starts from the last
_LENGTH = 4  # of an evened row: about that of a short text, so the same penalties suit both
_BOOST = 6  # of the columns beside words, which can bear a far smaller penalty if they matter
_NEGLIGIBLE = 1e-3  # of the largest coefficient
_PERFECT = 0.01  # of a constant answer's held-out loss
_ENOUGH = 1000  # rows for each coefficient, beyond which a refit on all rows gains nothing


def _evened(values: Any) -> Any:
    """Sparse rows damped and brought to one length, so that a long text counts as a short one."""
    from scipy.sparse import csr_matrix

    evened = csr_matrix(values, copy=True)
    evened.data = np.arcsinh(2 * evened.data)
    lengths = np.sqrt(np.asarray(evened.power(2).sum(axis=1)).ravel())
    evened.data *= _LENGTH / np.repeat(np.maximum(lengths, 1e-30), np.diff(evened.indptr))
    return evened


def _lengths_vary(values: Any) -> bool:
    """Not so once words are weighted, or where every row has the same categories."""
    lengths = np.sqrt(np.asarray(values[:: 1 + values.shape[0] // 500].power(2).sum(axis=1)))
    return bool(lengths.std() > 0.3 * lengths.mean())


class Scale(StrEnum):
    """What is done to the features first."""

    PLAIN = "plain"
    EVENED = "evened"  # rows are brought to one length
    BOOSTED = "boosted"  # the columns that are not words are magnified


class LinearFit:
    def __init__(
        self, table: Rows, sample: Sample, penalty: float | None, scale: Scale, clock: Clock
    ) -> None:
        """With no `penalty`, validation chooses it, and the `scale`."""
        self._values, self._sample, self._clock = table.take(sample.rows), sample, clock
        self._is_sparse, self._words = table.is_sparse, table.words
        self._is_given = penalty is not None
        self.penalty, self.scale = 1.0 if penalty is None else max(penalty, 1e-6), scale
        self._start: Floats | None = None
        self._least = np.inf
        self._logits: Floats = np.zeros(0)

    @cached_property
    def held_out_logits(self) -> Floats:
        """For each fold's rows in turn."""
        if self._sample.folds and self._is_given:
            self._validate([self.penalty], self.scale)
        elif self._sample.folds:
            self._validate(_PENALTIES.tolist(), Scale.PLAIN)
            if self._is_sparse and _lengths_vary(self._values):
                self._validate(_PENALTIES.tolist(), Scale.EVENED)
            if self._is_sparse and self._words is not None and not self._words.all():
                self._validate(_PENALTIES.tolist(), Scale.BOOSTED)
        return self._logits

    def _factors(self, scale: Scale) -> Floats:
        """For each coefficient."""
        if scale != Scale.BOOSTED or self._words is None:
            return np.ones(self._values.shape[1] + 1, np.float32)
        return np.where(np.append(self._words, True), 1, _BOOST).astype(np.float32)

    def _scaled(self, values: Any, scale: Scale) -> Any:
        if scale == Scale.BOOSTED:
            boosted = values.data * self._factors(scale)[values.indices]
            return type(values)((boosted, values.indices, values.indptr), values.shape)
        return _evened(values) if scale == Scale.EVENED else values

    def _validate(self, penalties: list[float], scale: Scale) -> None:
        values, sample, fits = self._scaled(self._values, scale), self._sample, []
        for fold in sample.folds:
            # Few coefficients are settled long before the rows run out.
            step = 1 if self._is_sparse else 1 + len(sample) // LARGE
            rows = np.flatnonzero(fold.training)[::step]
            fit = Logistic(values[rows], sample.labels[rows], sample.weights[rows], self._clock)
            fits.append((fit, values[fold.validation]))
        least, failures = np.inf, 0
        for penalty in penalties:
            logits = np.concatenate([linear_logits(held, fit.fit(penalty)) for fit, held in fits])
            if (loss := sample.held_out_loss(logits)) < least * 0.999:
                least, failures = loss, 0
            elif ((failures := failures + 1) >= 2 or loss > 1.02 * least) and penalty < 10:
                break
            if loss < self._least * 0.999:
                self._least, self.penalty, self.scale = loss, penalty, scale
                self._logits, self._start = logits, fits[0][0].coefficients

    @property
    def has_chosen(self) -> bool:
        return not self._is_given and self._start is not None

    def is_perfect(self) -> bool:
        """Whether it leaves next to nothing for another model to learn."""
        sample = self._sample
        constant = np.full(len(self.held_out_logits), sample.constant_logit)
        return self._least < _PERFECT * sample.held_out_loss(constant)

    def packed(self) -> tuple[bytes, Bools | None]:
        final = self._final()
        columns = notable(final) if self._is_sparse else None
        coefficients = final * self._factors(self.scale)
        return pack_linear(coefficients, self.scale == Scale.EVENED, columns), columns

    def _final(self) -> Floats:
        sample, training = self._sample, self._sample.training
        if not self._is_given:
            self.held_out_logits  # noqa: B018
        is_ample = self._start is not None and len(sample) >= _ENOUGH * len(self._start) + LARGE
        if self._start is not None and is_ample and not sample.needs_refit:
            return self._start
        values = self._values if training.all() else self._values[training]
        values = self._scaled(values, self.scale)
        final = Logistic(values, sample.labels[training], sample.weights[training], self._clock)
        if self._start is not None:
            final.coefficients = self._start
        return final.fit(self.penalty)


def notable(coefficients: Floats) -> Bools:
    """The columns whose coefficients are worth storing."""
    sizes = np.abs(coefficients[:-1])
    columns: Bools = sizes > _NEGLIGIBLE * sizes.max()
    return columns


def pack_linear(coefficients: Floats, evens: bool = False, columns: Bools | None = None) -> bytes:
    kept = coefficients if columns is None else coefficients[np.append(columns, True)]
    return np.append(evens, kept).astype("<f4").tobytes()


class Linear:
    def __init__(self, packed: bytes, columns: Bools | None) -> None:
        """Raises ValueError if `packed` is damaged."""
        numbers = np.frombuffer(packed, "<f4").astype(np.float64)
        if len(numbers) < 2 or not np.isfinite(numbers).all():
            raise ValueError("its coefficients are not numbers")
        self._evens, self._coefficients = bool(numbers[0]), numbers[1:]
        self.width = len(self._coefficients) - 1 if columns is None else len(columns)
        self._columns = None if columns is None else np.flatnonzero(np.append(columns, True))
        if self._columns is not None and len(self._columns) != len(self._coefficients):
            raise ValueError("its coefficients do not match their columns")

    def logits(self, values: Any) -> Floats:
        if self._columns is None:
            coefficients, values = self._coefficients, values.astype(np.float64)
        else:
            coefficients = np.zeros(self.width + 1, np.float32)
            coefficients[self._columns] = self._coefficients
        logits = linear_logits(_evened(values) if self._evens else values, coefficients)
        return logits.astype(np.float64)

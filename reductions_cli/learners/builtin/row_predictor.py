"""This module runs all of a model's classifiers on one row, with as few calls as can be."""

import ctypes
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError
from reductions_cli.learners.builtin.constants import TABLE
from reductions_cli.learners.builtin.fourier import FourierKernel, StackedFourierKernels
from reductions_cli.learners.builtin.gaussian_process import GaussianProcess
from reductions_cli.learners.builtin.kernel import Kernel, StackedKernels
from reductions_cli.learners.builtin.linear import Linear, normalised_row
from reductions_cli.learners.builtin.memory_table import lightgbm_module
from reductions_cli.learners.builtin.soft_examples import probability
from reductions_cli.learners.builtin.trees import Trees

Part = Trees | Linear | Kernel | FourierKernel | GaussianProcess
Mixture = list[tuple[float, Part]]  # each part, after its share
_MOST_DENSE_WEIGHTS = 1 << 24  # 64 MB
# as LightGBM's c_api.h numbers them
_RAW_SCORE = 1
_FLOAT32 = 0


class RowPredictor:
    """This gives a row of probabilities for each mixture. Several threads may call it at once."""

    def __init__(self, mixtures: Sequence[Mixture], width: int) -> None:
        # A mixture with several parts of a kind has a place for each, and their log-odds are added.
        kinds = [[type(part) for _, part in mixture] for mixture in mixtures]
        parts = [
            (at + len(mixtures) * kinds[at][:number].count(type(part)), share, part)
            for at, mixture in enumerate(mixtures)
            for number, (share, part) in enumerate(mixture)
        ]
        self._layers = max((own.count(kind) for own in kinds for kind in own), default=1)
        self._width = width
        self._count = self._layers * len(mixtures)
        kernels = [(at, share, p) for at, share, p in parts if isinstance(p, Kernel)]
        self._kernels: list[StackedKernels | StackedFourierKernels] = [
            StackedKernels([each for each in kernels if each[2].gamma == gamma], self._count)
            for gamma in sorted({kernel.gamma for _, _, kernel in kernels})
        ]
        fourier = [(at, share, p) for at, share, p in parts if isinstance(p, FourierKernel)]
        for gamma in sorted({kernel.gamma for _, _, kernel in fourier}):
            alike_kernels = [each for each in fourier if each[2].gamma == gamma]
            self._kernels.append(StackedFourierKernels(alike_kernels, self._count))
        self._processes = [
            (at, share, p) for at, share, p in parts if isinstance(p, GaussianProcess)
        ]
        trees = [(at, share, p) for at, share, p in parts if isinstance(p, Trees)]
        self._trees = [(at, share, _RowTrees(p)) for at, share, p in trees]
        linear = [(at, share, p) for at, share, p in parts if isinstance(p, Linear)]
        self._linear = [
            _StackedLinear(alike, self._count)
            for normalises in (False, True)
            if (alike := [each for each in linear if each[2].normalises == normalises])
        ]
        scores = [(at, 1.0, p.score) for at, _, p in trees if p.score]
        self._scores = _StackedLinear(scores, self._count) if scores else None

    def __call__(self, matrix: Matrix) -> Floats:
        logits = np.zeros((len(matrix), self._count))
        starts = matrix.starts.tolist()
        values = matrix.values.astype(np.float32)
        for row, own in enumerate(logits):
            entries = slice(starts[row], starts[row + 1])
            self._add_logits(own, matrix.columns[entries], values[entries])
        if self._layers > 1:
            logits = logits.reshape(len(matrix), self._layers, self._count // self._layers).sum(1)
        return probability(logits.T)

    def _add_logits(self, logits: Floats, columns: Ints, values: Floats) -> None:
        for linear in self._linear:
            logits += linear.logits(columns, values)
        if self._trees or self._kernels or self._processes:
            row = np.zeros(self._width, np.float32)
            row.put(columns, values)
            scores = self._scores.logits(columns, values) if self._scores else logits
            for at, share, trees in self._trees:
                logits[at] += share * trees.logit(row, columns, scores[at])
            for at, share, process in self._processes:
                logits[at] += share * process.logits(row[None])[0]
            for kernels in self._kernels:
                logits += kernels.logits(row)


class _StackedLinear:
    """This holds linear models as the columns of one matrix, each at its mixture's place."""

    def __init__(self, parts: Sequence[tuple[int, float, Linear]], count: int) -> None:
        from scipy.sparse import csr_matrix

        width = parts[0][2].width
        self._normalises = parts[0][2].normalises
        # As in `Linear.logits`, a wide table is summed in single precision.
        kind = np.float32 if width > TABLE.widest_dense else np.float64
        self._count = count
        self._shares = np.zeros(count)
        self._biases = np.zeros(count, kind)
        entries = []
        for at, share, part in parts:
            coefficients = part.coefficients()
            self._shares[at] = share
            self._biases[at] = coefficients[-1]
            used = np.flatnonzero(coefficients[:-1]).astype(np.int32)
            entries.append((coefficients[used], used, np.full(len(used), at, np.int32)))
        weights, *places = map(np.concatenate, zip(*entries, strict=True))
        # With two columns or more numpy sums in scipy's order, so trees get the very same score.
        stacked = csr_matrix((weights, tuple(places)), (width, max(2, count)), kind)
        self._is_dense = width * count <= _MOST_DENSE_WEIGHTS
        self._weights: Any = stacked.toarray() if self._is_dense else stacked

    def logits(self, columns: Ints, values: Floats) -> Floats:
        """Return each one's log-odds, times its share."""
        weights = self._weights
        terms = weights.take(columns, axis=0) if self._is_dense else weights[columns].toarray()
        terms *= (normalised_row(values) if self._normalises else values)[:, None]
        logits: Floats = (np.add.reduce(terms)[: self._count] + self._biases) * self._shares
        return logits


class _RowTrees:
    """This calls LightGBM's C interface, as its Python one takes far longer than the trees."""

    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._library = lightgbm_module().basic._LIB
        self._lock = threading.Lock()
        self._row = np.zeros(trees.booster.num_feature(), np.float32)
        self._logit = ctypes.c_double()
        handle = ctypes.c_void_p()
        if self._library.LGBM_BoosterPredictForMatSingleRowFastInit(
            trees.booster._handle,
            _RAW_SCORE,
            0,  # from the first tree
            -1,  # to the last
            _FLOAT32,
            len(self._row),
            b"num_threads=1 verbose=-1",
            ctypes.byref(handle),
        ):
            raise self._failure()
        weakref.finalize(self, self._library.LGBM_FastConfigFree, handle).atexit = False
        row = ctypes.c_void_p(self._row.ctypes.data)
        count = ctypes.c_int64()
        self._arguments = handle, row, ctypes.byref(count), ctypes.byref(self._logit)

    def logit(self, row: Floats, present: Ints, score: float) -> float:
        """Return the log-odds of a row, which has the features that are `present`.

        `score` is used only by trees that were grown with one.
        """
        trees = self._trees
        own = row if trees.columns is None else row[trees.columns]
        with self._lock:
            self._row[: len(own)] = own
            if trees.statistics:
                self._row[len(own) :][: trees.statistics.count] = trees.statistics.of_row(present)
            if trees.score:
                self._row[-1] = score
            if self._library.LGBM_BoosterPredictForMatSingleRowFast(*self._arguments):
                raise self._failure()
            return self._logit.value

    def _failure(self) -> LearnerError:
        return LearnerError(f"LightGBM failed: {self._library.LGBM_GetLastError().decode()}")

"""The default learner's kernel part: a Gaussian support vector machine with squared hinge loss.

It is solved in the primal (Chapelle 2007): least squares on the rows inside the margin, until
they settle. Each solution starts from that of half the rows. Leave-one-out answers come with it,
and Platt's scaling on those gives the probabilities.
"""

from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.folds import stratified_order
from reductions_cli.learners.builtin.constants import KERNEL, VALIDATION
from reductions_cli.learners.builtin.logistic import Logistic
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.randomness import uniform

_BLOCK_CELLS = 1 << 19


def _squashed(values: Any) -> Floats:
    """Far out, a scaled feature counts by its logarithm, or one outlier would be near nothing."""
    dense = values if isinstance(values, np.ndarray) else values.toarray()
    squashed: Floats = np.arcsinh(dense.astype(np.float32))
    return squashed


def _gaussian(points: Floats, vectors: Floats, gamma: float) -> Floats:
    cells = points @ (vectors.T * (2 * gamma))
    cells -= gamma * (points**2).sum(axis=1)[:, None]
    cells -= gamma * (vectors**2).sum(axis=1)
    kernel: Floats = np.exp(np.clip(cells, -60, 0, out=cells), out=cells)
    return kernel


def _margins(points: Floats, vectors: Floats, gamma: float, coefficients: Floats) -> Floats:
    """The kernel has a constant of 1 added, which serves as a bias."""
    blocks = np.array_split(points, 1 + len(points) * len(vectors) // _BLOCK_CELLS)
    sums = [
        _gaussian(block, vectors, gamma) @ coefficients.astype(points.dtype) for block in blocks
    ]
    return np.concatenate(sums) + float(coefficients.sum())


def fit_kernel(table: Any, sample: SoftExamples, gamma: float, c: float, clock: Clock) -> bytes:
    """A `gamma` of 1 is one over the features' total variance. `c` is the cost of a mistake."""
    from scipy.linalg import cho_solve, cholesky, lapack  # LightGBM itself depends on scipy

    is_yes = sample.labels > 0.5
    order = stratified_order(is_yes, uniform(sample.seed, sample.rows))
    order = order[sample.training[order]]
    # A rare label must be among the first rows too.
    firsts = np.unique(is_yes[order], return_index=True)[1]
    order = np.concatenate([order[firsts], np.delete(order, firsts)])[: VALIDATION.large]
    points = _squashed(table[sample.rows[order]])
    labels, weights = sample.labels[order], sample.weights[order]
    gamma /= float(points.var(axis=0, dtype=np.float64).sum()) or 1.0

    def inside(margins: Floats) -> tuple[Ints, Floats, Floats]:
        """The rows inside the margin, with their targets and costs."""
        first = slice(len(margins))
        yes, no = labels[first] * (margins < 1), (1 - labels[first]) * (margins > -1)
        rows = np.flatnonzero(yes + no)[: KERNEL.most_vectors]
        return rows, (yes - no)[rows] / (yes + no)[rows], c * weights[rows] * (yes + no)[rows]

    size = min(len(points), KERNEL.first_rows)
    rows, targets, costs = inside(np.zeros(size))
    steps = 0
    while True:
        clock.check()
        vectors = points[rows].astype(np.float64)
        system = _gaussian(vectors, vectors, gamma) + 1
        system[np.diag_indices(len(rows))] += 1 / np.clip(costs, 1e-12, 1e6)
        factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
        coefficients, steps = cho_solve((factor, True), targets, check_finite=False), steps + 1
        found = inside(_margins(points[:size], points[rows], gamma, coefficients))
        is_last = size == len(points) or len(found[0]) == KERNEL.most_vectors
        changed = len(np.setxor1d(rows, found[0])) / len(rows)
        if (
            changed <= (0.05 if is_last else 0.25)
            or steps == KERNEL.most_steps
            or not len(found[0])
        ):
            if is_last:
                break
            size, steps = min(len(points), 2 * size), 0
            found = inside(_margins(points[:size], points[rows], gamma, coefficients))
        if len(found[0]):
            rows, targets, costs = found

    left_out = _margins(points, points[rows], gamma, coefficients).astype(np.float64)
    inverse_diagonal = (lapack.dtrtri(factor, lower=True)[0] ** 2).sum(axis=0)
    left_out[rows] = targets - coefficients / inverse_diagonal
    slope, shift = Logistic(left_out[:, None], labels, weights, clock).fit(0.02)
    numbers = [np.array([points.shape[1], gamma, slope, shift]), coefficients, points[rows].ravel()]
    return np.concatenate(numbers).astype("<f4").tobytes()


class Kernel:
    def __init__(self, packed: bytes) -> None:
        """Raises ValueError if `packed` is damaged."""
        numbers = np.frombuffer(packed, "<f4")
        if not np.isfinite(numbers).all():
            raise ValueError("its support vectors are not numbers")
        width, self._gamma, self._slope, self._shift = numbers[:4].tolist()
        self.width = max(int(width), 0)
        size = (len(numbers) - 4) // (self.width + 1)
        self._coefficients, vectors = np.split(numbers[4:].astype(np.float64), [size])
        self._vectors = vectors.reshape(len(self._coefficients), self.width)

    def logits(self, values: Any) -> Floats:
        """In double precision, so that an answer does not depend on the rows beside it."""
        starts = range(0, values.shape[0], 4096)
        blocks = (_squashed(values[at : at + 4096]).astype(np.float64) for at in starts)
        margins = [_margins(b, self._vectors, self._gamma, self._coefficients) for b in blocks]
        logits: Floats = self._slope * np.concatenate(margins) + self._shift
        return logits

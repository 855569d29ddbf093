"""The default learner's kernel part is a Gaussian SVM with the squared hinge loss.

It is solved in the primal (Chapelle 2007): least squares on the rows inside the margin, until
they settle. Each solution starts from that of half the rows. Leave-one-out answers come with it,
and Platt's scaling on those gives the probabilities.

Support vectors are training rows. So, unless they were asked for, the solution is only the start
of another one over random Fourier features, which is what the model stores.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.sampling_design import stratified_order
from reductions_cli.learners.builtin.constants import KERNEL, VALIDATION
from reductions_cli.learners.builtin.fourier import FourierBasis, FourierKernel, squashed
from reductions_cli.learners.builtin.logistic import Logistic
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples, log_loss
from reductions_cli.randomness import uniform

_BLOCK_CELLS = 1 << 19


def _gaussian(points: Floats, vectors: Floats, gamma: float) -> Floats:
    cells = points @ (vectors.T * (2 * gamma))
    cells -= gamma * (points**2).sum(axis=1)[:, None]
    cells -= gamma * (vectors**2).sum(axis=1)
    kernel: Floats = np.exp(np.clip(cells, -60, 0, out=cells), out=cells)
    return kernel


def _margins(points: Floats, vectors: Floats, gamma: float, coefficients: Floats) -> Floats:
    """Return each point's margin. The kernel has a constant of 1 added, which serves as a bias."""
    blocks = np.array_split(points, 1 + len(points) * len(vectors) // _BLOCK_CELLS)
    sums = [
        _gaussian(block, vectors, gamma) @ coefficients.astype(points.dtype) for block in blocks
    ]
    return np.concatenate(sums) + float(coefficients.sum())


class _ExactBasis:
    """This is the Gaussian kernel itself, with the methods of `FourierBasis`."""

    file = "kernel"

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma

    def gram(self, vectors: Floats) -> Floats:
        vectors = vectors.astype(np.float64)
        return _gaussian(vectors, vectors, self.gamma) + 1

    def margins(self, points: Floats, vectors: Floats, coefficients: Floats) -> Floats:
        return _margins(points, vectors, self.gamma, coefficients)

    def pack(self, vectors: Floats, coefficients: Floats, slope: float, shift: float) -> bytes:
        header = np.array([vectors.shape[1], self.gamma, slope, shift])
        return np.concatenate([header, coefficients, vectors.ravel()]).astype("<f4").tobytes()


class KernelSetting(NamedTuple):
    """These are the two hyperparameters of a kernel machine."""

    gamma: float  # 1 is one over the features' total variance
    c: float  # the cost of a mistake


class Machine(NamedTuple):
    """This is a fitted kernel machine, with its leave-one-out predictions."""

    setting: KernelSetting
    support: Ints
    files: dict[str, bytes]  # as `load_kernel` takes them
    left_out: Floats  # each point's log-odds, had it not been trained on
    loss: float  # of those, or infinite if they point the wrong way


class KernelFit:
    """This fits kernel machines to one subproblem."""

    def __init__(self, table: Any, sample: SoftExamples, clock: Clock) -> None:
        is_yes = sample.labels > 0.5
        order = stratified_order(is_yes, uniform(sample.seed, sample.rows))
        order = order[sample.training[order]]
        # A rare label must be among the first rows too.
        firsts = np.unique(is_yes[order], return_index=True)[1]
        order = np.concatenate([order[firsts], np.delete(order, firsts)])[: VALIDATION.large]
        self._table = table
        self._sample = sample
        self._clock = clock
        self._order = order
        self._points = squashed(table[sample.rows[order]])
        self._labels = sample.labels[order]
        self._weights = sample.weights[order]
        self._variance = float(self._points.var(axis=0, dtype=np.float64).sum()) or 1.0

    def solve(
        self, setting: KernelSetting, most: float = np.inf, start: Machine | None = None
    ) -> Machine | None:
        """Return a machine, or None as soon as it plainly needs over the `most` support vectors."""
        return self._solve(_ExactBasis(setting.gamma / self._variance), setting, most, start)

    def without_rows(self, machine: Machine) -> Machine:
        """Return a machine of the same setting that stores no support vectors."""
        gamma = machine.setting.gamma / self._variance
        basis = FourierBasis.for_support(self._points.shape[1], gamma, len(machine.support))
        approximate = self._solve(basis, machine.setting, np.inf, machine)
        assert approximate
        return approximate

    def _solve(
        self,
        basis: _ExactBasis | FourierBasis,
        setting: KernelSetting,
        most: float,
        start: Machine | None,
    ) -> Machine | None:
        from scipy.linalg import cho_solve, cholesky, lapack

        points = self._points
        size = len(points) if start else min(len(points), KERNEL.first_rows)
        margins: Floats = np.zeros(size)
        if start:
            margins = np.where(self._labels > 0.5, np.inf, -np.inf)
            margins[start.support] = 0
        rows, targets, costs = self._inside(margins)
        steps = 0
        while True:
            self._clock.check()
            system = basis.gram(points[rows])
            system[np.diag_indices(len(rows))] += 1 / np.clip(setting.c * costs, 1e-12, 1e6)
            factor = cholesky(system.T, lower=True, overwrite_a=True, check_finite=False)
            coefficients = cho_solve((factor, True), targets, check_finite=False)
            steps += 1
            margins = basis.margins(points[:size], points[rows], coefficients)
            found = self._inside(margins)
            is_last = size == len(points) or len(found[0]) == KERNEL.most_vectors
            changed = len(np.setxor1d(rows, found[0])) / len(rows)
            if (
                changed <= (0.05 if is_last else 0.25)
                or steps == KERNEL.most_steps
                or not len(found[0])
            ):
                if size > KERNEL.first_rows and (
                    len(found[0]) * (len(points) / size) ** KERNEL.growth > most
                ):
                    return None
                if is_last:
                    break
                size = min(len(points), 2 * size)
                steps = 0
                found = self._inside(basis.margins(points[:size], points[rows], coefficients))
            if len(found[0]):
                rows, targets, costs = found

        if size < len(points):
            margins = basis.margins(points, points[rows], coefficients)
        left_out = margins.astype(np.float64)
        inverse_diagonal = (lapack.dtrtri(factor, lower=True)[0] ** 2).sum(axis=0)
        left_out[rows] = targets - coefficients / inverse_diagonal
        platt = Logistic(left_out[:, None], self._labels, self._weights, self._clock)
        slope, shift = platt.fit(0.02)
        logits = slope * left_out + shift
        packed = basis.pack(points[rows], coefficients, slope, shift)
        # On noise, leaving a row out tilts the rest against it, which a slope below 0 exploits.
        loss = log_loss(logits, self._labels, self._weights) if slope > 0 else np.inf
        return Machine(setting, rows, {basis.file: packed}, logits, loss)

    def _inside(self, margins: Floats) -> tuple[Ints, Floats, Floats]:
        """Return those of the first rows that are inside the margin, with their targets and
        weights.
        """
        labels = self._labels[: len(margins)]
        yes = labels * (margins < 1)
        no = (1 - labels) * (margins > -1)
        rows = np.flatnonzero(yes + no)[: KERNEL.most_vectors]
        return rows, (yes - no)[rows] / (yes + no)[rows], self._weights[rows] * (yes + no)[rows]

    def held_out_logits(self, machine: Machine) -> Floats:
        """Return a machine's log-odds for each fold's validation rows in turn."""
        logits = np.full(len(self._sample), np.nan)
        logits[self._order] = machine.left_out
        if (unseen := np.isnan(logits)).any():
            values = self._table[self._sample.rows[unseen]]
            logits[unseen] = load_kernel(machine.files).logits(values)
        return logits[self._sample.held]

    def search(self, rival_loss: float) -> Machine | None:
        """Return the machine with the least leave-one-out loss, if the first nears its rival."""
        most = KERNEL.most_vectors_unasked
        if not (best := self.solve(KernelSetting(*KERNEL.first_setting), most)):
            return None
        loss = self._sample.held_out_loss(self.held_out_logits(best))
        if loss > KERNEL.within_reach * rival_loss:
            return best
        for step in np.array(KERNEL.steps):
            before = best
            for factors in (step, 1 / step):
                for _ in range(KERNEL.most_moves):
                    setting = KernelSetting(*(factors * best.setting).tolist())
                    tried = self.solve(setting, most, best)
                    if not tried or tried.loss >= best.loss * (1 - KERNEL.least_gain):
                        break
                    best = tried
                if best is not before:
                    break
        return best


class Kernel:
    """This is a stored machine with its support vectors."""

    def __init__(self, packed: bytes) -> None:
        """Read a stored machine, or raise ValueError if it is damaged."""
        numbers = np.frombuffer(packed, "<f4")
        if not np.isfinite(numbers).all():
            raise ValueError("its support vectors are not numbers")
        width, self.gamma, self.slope, self.shift = numbers[:4].tolist()
        self.width = max(int(width), 0)
        size = (len(numbers) - 4) // (self.width + 1)
        self.coefficients, vectors = np.split(numbers[4:].astype(np.float64), [size])
        self.vectors = vectors.reshape(len(self.coefficients), self.width)

    def logits(self, values: Any) -> Floats:
        """Return each row's log-odds, in double precision so that other rows have no effect."""
        starts = range(0, values.shape[0], 4096)
        blocks = (squashed(values[at : at + 4096]).astype(np.float64) for at in starts)
        margins = [_margins(b, self.vectors, self.gamma, self.coefficients) for b in blocks]
        logits: Floats = self.slope * np.concatenate(margins) + self.shift
        return logits


def load_kernel(files: Mapping[str, bytes]) -> Kernel | FourierKernel:
    """Return a stored machine, or raise KeyError or ValueError if it is damaged."""
    if FourierBasis.file in files:
        return FourierKernel(files[FourierBasis.file])
    return Kernel(files[_ExactBasis.file])


class StackedKernels:
    """These machines have one gamma, and predict a row at a time. They share their vectors."""

    def __init__(self, parts: Sequence[tuple[int, float, Kernel]], count: int) -> None:
        """Each part comes after its place among `count` predictions, and its share."""
        from scipy.sparse import csr_matrix

        gamma = parts[0][2].gamma
        self._gamma = gamma
        every = np.concatenate([part.vectors for _, _, part in parts])
        vectors, columns = np.unique(every, axis=0, return_inverse=True)
        # With its squared length beside each vector, one product gives the exponents.
        self._vectors = np.vstack([2 * gamma * vectors.T, -gamma * (vectors**2).sum(axis=1)])
        weights = np.concatenate([share * p.slope * p.coefficients for _, share, p in parts])
        places = np.concatenate([np.full(len(p.coefficients), at) for at, _, p in parts])
        self._weights = csr_matrix((weights, (places, columns.ravel())), (count, len(vectors)))
        self._biases = np.zeros(count)
        for at, share, part in parts:
            self._biases[at] = share * (part.slope * part.coefficients.sum() + part.shift)

    def logits(self, row: Floats) -> Floats:
        """Return each one's log-odds, times its share."""
        point = np.ones(len(row) + 1)
        point[:-1] = np.arcsinh(row)
        cells = point @ self._vectors
        cells -= self._gamma * (point @ point - 1)
        logits: Floats = self._weights @ np.exp(np.maximum(cells, -60, out=cells), out=cells)
        return logits + self._biases

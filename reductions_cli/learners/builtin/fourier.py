"""Random Fourier features (Rahimi and Recht 2007) give a Gaussian kernel that stores no rows.

The kernel of two points is the mean cosine of their difference along random directions. So a
machine is one weight for the cosine and one for the sine of each direction, and the directions
are drawn again from fixed keys. formats/model.md specifies them.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.learners.builtin.constants import KERNEL
from reductions_cli.randomness import uniform

_BLOCK_CELLS = 1 << 17  # angles at once, which stay in the processor's cache
_HEADER = 4  # numbers: the width, gamma, the number of frequencies and the bias


def squashed(values: Any) -> Floats:
    """Return points in which a far value counts by its logarithm, so no outlier is near nothing."""
    dense = values if isinstance(values, np.ndarray) else values.toarray()
    points: Floats = np.arcsinh(dense.astype(np.float32))
    return points


@lru_cache(maxsize=4)
def _directions(width: int, count: int) -> Floats:
    """Return standard normal draws (Box and Muller 1958), with a column for each frequency."""
    features = np.arange(width)[:, None]
    frequencies = np.arange(count)
    radii = np.sqrt(-2 * np.log1p(-uniform(0, features, frequencies)))
    draws: Floats = radii * np.cos(2 * np.pi * uniform(1, features, frequencies))
    return draws


@lru_cache(maxsize=4)
def matern_directions(width: int, count: int) -> Floats:
    """Return draws from Student's t with 3 degrees of freedom, which give the Matérn 3/2 kernel."""
    normal = _directions(width + 3, count)
    draws: Floats = normal[3:] / np.sqrt((normal[:3] ** 2).mean(axis=0))
    return draws


def _waves(points: Floats, gamma: float, directions: Floats) -> Floats:
    return waves_of(np.sqrt(2 * gamma) * points.astype(np.float64), directions)


def waves_of(points: Floats, directions: Floats) -> Floats:
    """Return each point's cosines, and then its sines.

    The angles are summed in double precision, so that a row does not depend on those beside it.
    """
    angles = (points @ directions).astype(np.float32)
    count = angles.shape[1]
    waves = np.empty((len(points), 2 * count), np.float32)
    np.cos(angles, out=waves[:, :count])
    np.sin(angles, out=waves[:, count:])
    return waves


class FourierBasis:
    """This is the approximate kernel, with a constant of 1 added, which serves as a bias."""

    file = "fourier"

    def __init__(self, width: int, gamma: float, count: int) -> None:
        self.gamma = gamma
        self._count = count
        self._directions = _directions(width, count)

    @classmethod
    def for_support(cls, width: int, gamma: float, support_vectors: int) -> "FourierBasis":
        """Return a basis that is large enough to stand in for so many support vectors."""
        count = KERNEL.fewest_frequencies
        wanted = min(KERNEL.frequencies_per_vector * support_vectors, KERNEL.most_frequencies)
        while count < wanted:
            count *= 2
        return cls(width, gamma, count)

    def waves(self, points: Floats) -> Iterator[Floats]:
        """Yield the features of a few points at a time."""
        step = max(1, _BLOCK_CELLS // self._count)
        for first in range(0, len(points), step):
            yield _waves(points[first : first + step], self.gamma, self._directions)

    def gram(self, vectors: Floats) -> Floats:
        """Return the kernel of each pair of vectors."""
        products = np.zeros((len(vectors), len(vectors)))
        for first in range(0, self._count, KERNEL.fewest_frequencies):
            some = self._directions[:, first : first + KERNEL.fewest_frequencies]
            waves = _waves(vectors, self.gamma, some).astype(np.float64)
            products += waves @ waves.T
        return products / self._count + 1

    def _weights(self, vectors: Floats, coefficients: Floats) -> Floats:
        weights = np.zeros(2 * self._count)
        first = 0
        for waves in self.waves(vectors):
            weights += coefficients[first : first + len(waves)] @ waves
            first += len(waves)
        return weights / self._count

    def margins(self, points: Floats, vectors: Floats, coefficients: Floats) -> Floats:
        """Return each point's margin under these vectors and coefficients."""
        weights = self._weights(vectors, coefficients).astype(np.float32)
        sums = np.concatenate([waves @ weights for waves in self.waves(points)])
        return sums + float(coefficients.sum())

    def pack(self, vectors: Floats, coefficients: Floats, slope: float, shift: float) -> bytes:
        """Return the file of a machine whose log-odds are slope x margin + shift."""
        header = [vectors.shape[1], self.gamma, self._count, slope * coefficients.sum() + shift]
        weights = slope * self._weights(vectors, coefficients)
        return np.concatenate([header, weights]).astype("<f4").tobytes()


class FourierKernel:
    """This is a stored machine over random Fourier features."""

    def __init__(self, packed: bytes) -> None:
        """Read a stored machine, or raise ValueError if it is damaged."""
        numbers = np.frombuffer(packed, "<f4").astype(np.float64)
        if not np.isfinite(numbers).all():
            raise ValueError("its kernel's weights are not numbers")
        width, self.gamma, count, self.bias = numbers[:_HEADER].tolist()
        self.width = int(width)
        self.count = int(count)
        self.weights = numbers[_HEADER:]
        in_range = 0 < self.width <= KERNEL.widest and 0 < self.count <= KERNEL.most_frequencies
        if not (in_range and self.gamma >= 0 and len(self.weights) == 2 * self.count):
            raise ValueError("its kernel's weights do not match their number")

    def logits(self, values: Any) -> Floats:
        """Return each row's log-odds."""
        basis = FourierBasis(self.width, self.gamma, self.count)
        sums = [np.zeros(0)]
        for first in range(0, values.shape[0], 4096):
            points = squashed(values[first : first + 4096])
            sums += (waves @ self.weights for waves in basis.waves(points))
        logits: Floats = np.concatenate(sums) + self.bias
        return logits


class StackedFourierKernels:
    """These machines have one gamma and share their features. They predict a row at a time."""

    def __init__(self, parts: Sequence[tuple[int, float, FourierKernel]], count: int) -> None:
        """Each part comes after its place among `count` predictions, and its share."""
        first = parts[0][2]
        frequencies = max(part.count for _, _, part in parts)
        self._gamma = first.gamma
        self._directions = _directions(first.width, frequencies)
        self._count = count
        self._places = np.array([at for at, _, _ in parts])
        self._biases = np.array([share * part.bias for _, share, part in parts])
        # A machine with fewer frequencies has the first ones.
        weights = np.zeros((len(parts), 2, frequencies))
        for row, (_, share, part) in zip(weights, parts, strict=True):
            row[:, : part.count] = share * part.weights.reshape(2, -1)
        self._weights = weights.reshape(len(parts), -1)

    def logits(self, row: Floats) -> Floats:
        """Return each one's log-odds, times its share."""
        (waves,) = _waves(squashed(row[None]), self._gamma, self._directions)
        logits = np.zeros(self._count)
        logits[self._places] = self._weights @ waves + self._biases
        return logits

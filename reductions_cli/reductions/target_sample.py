"""This module samples a regression problem's targets, so that a grid can be placed on them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.randomness import uniform

_SAMPLE = 8192
_EXTREMES = 64
_SENTINEL_GAP = 10  # times the range of the other targets
_FEWEST_VALUES = 10  # on fewer, a gap says little


@dataclass(frozen=True)
class TargetSample:
    """This sample of the targets does not depend on the order or the size of the batches."""

    targets: Floats
    least: Floats  # of all the targets, rising
    largest: Floats  # rising too
    examples: int

    @classmethod
    def of(cls, batches: Iterable[Labels], seed: int) -> "TargetSample":
        """Draw the sample, and keep the extremes of all the targets."""
        sample = np.zeros((2, 0))
        least = np.zeros(0)
        largest = np.zeros(0)
        examples = 0
        for labels in batches:
            least = np.sort(np.concatenate([least, labels.target]))[:_EXTREMES]
            largest = np.sort(np.concatenate([largest, labels.target]))[-_EXTREMES:]
            sample = np.hstack([sample, [uniform(seed, labels.row), labels.target]])
            sample = sample[:, np.argsort(sample[0])[:_SAMPLE]]
            examples += len(labels)
        return cls(sample[1], least, largest, examples)

    def with_ends(self) -> Floats:
        """Return the sample, with the least and the largest of all the targets."""
        return np.concatenate([self.least[:1], self.largest[-1:], self.targets])


def warn_of_sentinels(targets: Floats) -> None:
    """Warn of one value that recurs far from all others. It may be real, so it is not clipped."""
    values, counts = np.unique(targets, return_counts=True)
    if len(values) <= _FEWEST_VALUES:
        return
    for end, others in ((0, values[1:]), (-1, values[:-1])):
        is_far = abs(values[end] - others[end]) > _SENTINEL_GAP * np.ptp(others)
        if is_far and values[end] and counts[end] > 3:
            log.warn(
                f"about {100 * counts[end] / len(targets):.2g}% of the targets are "
                f"{values[end]:.12g}, which is far from all the others and will sway the "
                "predictions. If it is a code for a missing value, remove those rows or, for a "
                f"table, give --missing={values[end]:.12g}.",
                topic="sentinel targets",
            )


def share_of_cell(targets: Floats, low: float, high: float) -> Floats:
    """Return how much of the cell lies below each target.

    Its mean is that of the survival curve on the cell.
    """
    shares = np.clip((targets - low) / (high - low), 0, 1) if low < high else targets > low
    return shares.astype(np.float64)


def checked_edges(stored: object, like: Floats) -> Floats:
    """Return a grid's stored edges, or raise ValueError if they are out of order."""
    edges = np.array(stored, float).reshape(like.shape)
    if not (np.isfinite(edges).all() and (np.diff(edges) >= 0).all()):
        raise ValueError("its thresholds are out of order")
    return edges


def is_skewed(targets: Floats) -> bool:
    """Return whether one tail of the distinct targets is several times as long as the other."""
    low, middle, high = np.quantile(np.unique(targets), [0.1, 0.5, 0.9])
    return bool(max(high - middle, middle - low) > 5 * min(high - middle, middle - low))

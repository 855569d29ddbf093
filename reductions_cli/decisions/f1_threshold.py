"""Choosing one threshold for all labels, for the best micro F1."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.reductions.binary_relevance import MultilabelReduction, Ranking
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack

NEGLIGIBLE = 0.01  # a probability that does not count
_CANDIDATES = np.arange(2, 71, 2) / 100
# that are validated
_FEWEST_LABELS = 3
_MOST_LABELS = 48
_ONE_IN = 7
_FEWEST_YESES = 100  # that must be held out


class HeldOut(NamedTuple):
    """A leaf on the held-out examples. One that it does not concern counts as a no."""

    predictions: Floats
    yes: Floats
    design: SamplingDesign


class ValidationResults(Protocol):
    """What can be found out about a model that has just been trained."""

    def predict_sample(self) -> Array:
        """Its predictions for some of the training examples."""

    def yes_counts(self) -> Floats:
        """For each leaf. It is 0 for one with no classifier of its own."""

    def validate(self, leaves: Sequence[int]) -> dict[int, HeldOut]:
        """Train these again, with the same examples held out. Empty if none can be."""


def fit_threshold(stack: Stack, validation: ValidationResults) -> None:
    """Give a multilabel stack that has just been trained its threshold, unless the user did."""
    first = stack.stages[0] if stack.stages else None
    if not isinstance(first, MultilabelReduction):
        return
    if first.settings["threshold"] or first.makes is not Problem.PROBABILITY:
        return
    first.cutoff = NEGLIGIBLE
    first.cutoff = plug_in_threshold(validation.predict_sample())
    if len(stack) == 1:  # so that its leaves are its branches
        first.cutoff = validated_threshold(first, validation, first.cutoff)


def plug_in_threshold(rankings: Iterable[Ranking]) -> float:
    """Half the best F1 that the probabilities expect (Lipton, Elkan and Naryanaswamy 2014)."""
    falling = -np.sort([-p for each in rankings for p in each.probabilities])
    expected = 2 * np.cumsum(falling) / (np.arange(1, len(falling) + 1) + falling.sum())
    return max(NEGLIGIBLE, round(float(expected.max(initial=0)) / 2, 3))


def validated_threshold(
    stage: MultilabelReduction, validation: ValidationResults, start: float
) -> float:
    """The one nearest `start` that is within a standard error of the best on held-out examples.

    The plug-in rule trusts the probabilities, and on text those of true labels run low. To save
    time, only a sample of the labels is trained again.
    """
    paths = stage.paths()
    counts = validation.yes_counts()[[path[-1] for path in paths]]
    if counts.sum() < 4 * _FEWEST_YESES:
        return start
    sampled = _sample_labels(counts)
    held = validation.validate(sorted({branch for label in sampled for branch in paths[label]}))
    if not held:
        return start
    thresholds = np.append(_CANDIDATES, start)[:, None]
    hits, sizes = np.zeros((2, len(thresholds), len(next(iter(held.values())).yes)))
    for label, weight in sampled.items():
        yes = held[paths[label][-1]].yes
        given = np.prod([held[branch].predictions for branch in paths[label]], axis=0) > thresholds
        hits += weight * 2 * given * yes
        sizes += weight * (given + yes)
    totals = np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    f1 = hits.sum(axis=1, keepdims=True) / totals
    influence = (hits - f1 * sizes) / totals
    best = f1.argmax()
    design = next(iter(held.values())).design
    errors = [np.linalg.norm(design.unit_totals(each - influence[best])) for each in influence]
    good = thresholds[f1[best, 0] - f1[:, 0] <= errors, 0]
    return float(good[np.abs(good - start).argmin()])


def _sample_labels(counts: Floats) -> dict[int, float]:
    """A systematic sample, in proportion to the root of each label's count, with its weights."""
    size = int(np.clip(len(counts) // _ONE_IN, _FEWEST_LABELS, _MOST_LABELS))
    order = np.argsort(counts, kind="stable")
    expected = size * np.sqrt(counts) / np.sqrt(counts).sum()
    drawn = order[np.searchsorted(np.cumsum(expected[order]), np.arange(size) + 0.5)]
    labels, times = np.unique(drawn, return_counts=True)
    return dict(zip(labels.tolist(), (times / expected[labels]).tolist(), strict=True))

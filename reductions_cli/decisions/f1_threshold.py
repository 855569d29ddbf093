"""This module chooses one threshold for all the labels, for the best micro F1."""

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
# One label in so many is validated, within these limits.
_ONE_IN = 7
_FEWEST_LABELS = 3
_MOST_LABELS = 48
_FEWEST_YESES = 100  # that must be held out


class HeldOut(NamedTuple):
    """This is a leaf on the validation set. An example that it does not concern counts as a no."""

    predictions: Floats
    yes: Floats
    design: SamplingDesign


class ValidationResults(Protocol):
    """This is what can be found out about a model that has just been trained."""

    def predict_sample(self) -> Array:
        """Return the model's predictions for some of the training examples."""

    def yes_counts(self) -> Floats:
        """Return each leaf's number of yeses. It is 0 for a leaf with no classifier of its own."""

    def validate(self, leaves: Sequence[int]) -> dict[int, HeldOut]:
        """Train these leaves again, with the same examples held out.

        Return nothing if none can be.
        """


def fit_threshold(stack: Stack, validation: ValidationResults) -> None:
    """Give a multilabel stack that has just been trained its threshold, unless the user did."""
    first = stack.find(MultilabelReduction)
    if not first:
        return
    if first.settings["threshold"] or first.makes is not Problem.PROBABILITY:
        return
    first.cutoff = NEGLIGIBLE
    first.cutoff = plug_in_threshold(validation.predict_sample())
    if len(stack) == 1:  # so that its leaves are its branches
        first.cutoff = validated_threshold(first, validation, first.cutoff)


def plug_in_threshold(rankings: Iterable[Ranking]) -> float:
    """Return half the best F1 that the probabilities expect (Lipton and others 2014)."""
    falling = -np.sort([-p for each in rankings for p in each.probabilities])
    expected = 2 * np.cumsum(falling) / (np.arange(1, len(falling) + 1) + falling.sum())
    return max(NEGLIGIBLE, round(float(expected.max(initial=0)) / 2, 3))


def validated_threshold(
    stage: MultilabelReduction, validation: ValidationResults, start: float
) -> float:
    """Return the threshold nearest `start` that is within a standard error of the best, held out.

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
    any_leaf = next(iter(held.values()))
    hits = np.zeros((len(thresholds), len(any_leaf.yes)))
    sizes = np.zeros_like(hits)
    for label, weight in sampled.items():
        yes = held[paths[label][-1]].yes
        given = np.prod([held[branch].predictions for branch in paths[label]], axis=0) > thresholds
        hits += weight * 2 * given * yes
        sizes += weight * (given + yes)
    totals = np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    f1 = hits.sum(axis=1, keepdims=True) / totals
    influence = (hits - f1 * sizes) / totals
    best = f1.argmax()
    design = any_leaf.design
    errors = [np.linalg.norm(design.unit_totals(each - influence[best])) for each in influence]
    good = thresholds[f1[best, 0] - f1[:, 0] <= errors, 0]
    return float(good[np.abs(good - start).argmin()])


def _sample_labels(counts: Floats) -> dict[int, float]:
    """Return a systematic sample of labels, by the root of each one's count, with its weights."""
    size = int(np.clip(len(counts) // _ONE_IN, _FEWEST_LABELS, _MOST_LABELS))
    order = np.argsort(counts, kind="stable")
    expected = size * np.sqrt(counts) / np.sqrt(counts).sum()
    drawn = order[np.searchsorted(np.cumsum(expected[order]), np.arange(size) + 0.5)]
    labels, times = np.unique(drawn, return_counts=True)
    return dict(zip(labels.tolist(), (times / expected[labels]).tolist(), strict=True))

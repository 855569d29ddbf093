"""This module measures how well rows are ranked: AUC, and the top of the list."""

import math
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.evaluation.intervals import Estimate, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions

DEFAULT_SHARE = 0.1


@dataclass(frozen=True)
class Top:
    """This measures the rows that `predict --top` would list.

    Each counts once, whatever its weight.
    """

    rows: int
    precision: Estimate
    base_rate: float  # the precision of a random list
    recall: float
    lift: float
    gain: float | None  # in total, where rows have amounts or weights
    curve: list[float]  # the recall of the top 0%, 1%, ... 100%: the cumulative gains chart


def ranking_metrics(
    labelled: LabelledPredictions, rows: int | None
) -> tuple[float | None, Top | None]:
    """Return AUC and the top of the list. Neither is defined unless both classes have rows."""
    positive = labelled.labels.target == 1
    size = len(labelled)
    if positive.all() or not positive.any():
        return None, None
    ranking_scores = (
        labelled.predictions if labelled.ranking_scores is None else labelled.ranking_scores
    )
    length = min(rows or math.ceil(DEFAULT_SHARE * size), size)
    listed = chances_of_listing(ranking_scores, length)
    gains = labelled.gains
    if gains is None and labelled.metric == "weighted":
        gains = np.where(positive, 1, -1) * labelled.labels.weight
    top = listed > 0
    precision = rate_of(positive[top], labelled.design.with_weights(listed).take(top))
    return auc_of(ranking_scores, positive), Top(
        rows=length,
        precision=precision,
        base_rate=float(positive.mean()),
        recall=float(listed @ positive / positive.sum()),
        lift=precision.value / float(positive.mean()),
        gain=None if gains is None else float(listed @ gains),
        curve=cumulative_curve(ranking_scores, positive, positive.sum()),
    )


def chances_of_listing(ranking_scores: Array, length: float) -> Floats:
    """Return each row's chance to be on a list of that length. Ties at the cut share the rest."""
    cut = np.sort(ranking_scores)[-max(1, math.ceil(length))]
    is_above = ranking_scores > cut
    is_tied = ranking_scores == cut
    chances: Floats = np.where(is_tied, (length - is_above.sum()) / is_tied.sum(), is_above)
    return chances


def cumulative_curve(ranking_scores: Array, values: Array, unit: float) -> list[float]:
    """Return the sum of `values` over the top 0%, 1%, ... 100%, in `unit`s.

    The curve is straight across ties.
    """
    rows, sums = (np.append(0, each.cumsum()) for each in _by_score(ranking_scores, values))
    return list(
        map(float, np.interp(np.linspace(0, 1, 101), rows / len(ranking_scores), sums / unit))
    )


def _by_score(ranking_scores: Array, values: Array) -> tuple[Floats, Floats]:
    """Return how many rows have each score, and the sum of their values, from the highest."""
    ranks = np.unique(-ranking_scores.astype(np.float64), return_inverse=True)[1]
    return np.bincount(ranks).astype(np.float64), np.bincount(ranks, values).astype(np.float64)


def auc_of(scores: Array, targets: Array) -> float | None:
    """Return the chance that a positive row is above a negative one. A tie counts half."""
    sizes, hits = _by_score(scores, targets == 1)
    pairs = hits.sum() * (sizes - hits).sum()
    return float((sizes - hits) @ (hits.cumsum() - hits / 2) / pairs) if pairs else None

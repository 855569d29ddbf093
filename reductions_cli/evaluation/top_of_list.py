"""How well rows are ranked: AUC, and the precision and gain at the top of the list."""

import math
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.evaluation.intervals import Estimate, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions

DEFAULT_SHARE = 0.1


@dataclass(frozen=True)
class Top:
    """The rows that `predict --top` would list. Each row counts once, whatever its weight."""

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
    """AUC and the top of the list. Neither is defined unless there are rows of both classes."""
    positive, size = labelled.labels.target == 1, len(labelled)
    if positive.all() or not positive.any():
        return None, None
    ranking_scores = (
        labelled.predictions if labelled.ranking_scores is None else labelled.ranking_scores
    )
    order = np.argsort(-ranking_scores.astype(np.float64), kind="stable")
    top = order[: rows or math.ceil(DEFAULT_SHARE * size)]
    gains = labelled.gains
    if gains is None and labelled.metric == "weighted":
        gains = np.where(positive, 1, -1) * labelled.labels.weight
    precision = rate_of(positive[top], np.ones(len(top)))
    return auc_of(ranking_scores, positive), Top(
        rows=len(top),
        precision=precision,
        base_rate=float(positive.mean()),
        recall=float(positive[top].sum() / positive.sum()),
        lift=precision.value / float(positive.mean()),
        gain=None if gains is None else float(gains[top].sum()),
        curve=cumulative_curve(ranking_scores, positive, positive.sum()),
    )


def cumulative_curve(ranking_scores: Array, values: Array, unit: float) -> list[float]:
    """The sum of `values` over the top 0%, 1%, ... 100%, in `unit`s. It is straight across ties."""
    rows, sums = (np.append(0, each.cumsum()) for each in _by_score(ranking_scores, values))
    return list(
        map(float, np.interp(np.linspace(0, 1, 101), rows / len(ranking_scores), sums / unit))
    )


def _by_score(ranking_scores: Array, values: Array) -> tuple[Floats, Floats]:
    """The number of rows that have each score, and the sum of their values, from the highest."""
    ranks = np.unique(-ranking_scores.astype(np.float64), return_inverse=True)[1]
    return np.bincount(ranks).astype(np.float64), np.bincount(ranks, values).astype(np.float64)


def auc_of(scores: Array, targets: Array) -> float | None:
    """The chance that a positive row is above a negative one. A tie counts half."""
    sizes, hits = _by_score(scores, targets == 1)
    pairs = hits.sum() * (sizes - hits).sum()
    return float((sizes - hits) @ (hits.cumsum() - hits / 2) / pairs) if pairs else None

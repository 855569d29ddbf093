"""This module keeps the best rows of a stream of predictions, in memory that `top` bounds."""

from collections.abc import Iterable

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.decisions.base import DecisionRule, DecisionType, Predictions
from reductions_cli.errors import count
from reductions_cli.prediction.top_rows import RankingScores


def best_rows(
    parts: Iterable[Predictions], rule: DecisionRule, ranking: RankingScores, top: int
) -> list[Predictions]:
    """Return the `top` rows as one part, best first, or no part. Ties keep the file's order."""
    kept: list[Predictions] = []
    scores: Floats = np.zeros(0)
    least = -np.inf
    only_yes_or_no = rule.decision_type is DecisionType.CLASS and rule.is_ranked
    for part in parts:
        own = ranking(part).max(axis=1)
        if rule.gives_uplift:  # a row that is best left alone has no rank
            own = np.where(own > 0, own, -np.inf)
        only_yes_or_no &= bool(np.isin(own, (-1, 0, 1)).all())
        rows = _highest(own, top)
        rows = rows[own[rows] > least]
        if not len(rows):
            continue
        kept.append(part.take(rows))
        scores = np.concatenate([scores, own[rows]])
        if len(scores) >= 2 * top:  # sorting after every part would be slow for a long list
            order = _highest(scores, top)
            kept = [Predictions.join(kept).take(order)]
            scores = scores[order]
            least = scores[-1]
    _remark_on_order(scores, rule, top, only_yes_or_no)
    return [Predictions.join(kept).take(_highest(scores, top))] if kept else []


def _highest(scores: Floats, top: int) -> Ints:
    return np.argsort(-scores, kind="stable")[:top]


def _remark_on_order(scores: Floats, rule: DecisionRule, top: int, only_yes_or_no: bool) -> None:
    if only_yes_or_no and len(scores) > 1:
        log.warn(
            "the learner said only yes or no, so rows with the same prediction are in the file's "
            "order. To rank them, train with --task probability, or with --stack costing."
        )
    if not rule.gives_uplift:
        return
    if len(scores) < top:
        log.info(f"the list has {count(len(scores), 'row')}, as all others are best left alone.")
    elif len(scores) > 1 and np.ptp(scores) <= 1e-9 * scores.max():
        log.warn("these rows all have the same uplift, so they are in the file's order.")

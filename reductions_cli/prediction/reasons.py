"""Why a row got its answer: each column's Shapley value, sampled (Štrumbelj and Kononenko 2014).

A typical row becomes this one a column at a time, and each is credited with the change that it
brings. That needs only the model's scores, so it serves any learner.
"""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.matrix import Matrix
from reductions_cli.decisions.base import Answer, Predictions
from reductions_cli.decisions.promised import PromisedRule
from reductions_cli.errors import UsageError
from reductions_cli.prediction.feature_groups import feature_groups
from reductions_cli.prediction.predictor import Predictor, gathered
from reductions_cli.randomness import uniform
from reductions_cli.reductions.binary_relevance import Ranking

_ORDERS = {True: 8, False: 32}  # of the columns, by whether the scores are finer than votes
_MOST_COLUMNS = 500  # in one row. The work grows with their square
_ENTRIES_IN_A_CALL = 1 << 21


class Reasons:
    def __init__(self, predictor: Predictor, most: int) -> None:
        if predictor.rule.needs_lists:
            raise UsageError("--reasons is for a row's own answer, and this model answers a list.")
        rule = predictor.rule
        self._predictor = predictor.with_rule(rule.own if isinstance(rule, PromisedRule) else rule)
        self._names, self._groups = feature_groups(predictor.model, Matrix.empty(0))
        self.most, orders = most, _ORDERS[predictor.has_fine_scores]
        draws = uniform(np.arange(orders // 2)[:, None], np.arange(len(self._names)))
        self._turns = np.vstack([draws, -draws])  # each order and its reverse
        self._typical = _typical_rows(predictor, self._groups, orders)

    @property
    def columns(self) -> list[str]:
        return [f"reason_{place}" for place in range(1, self.most + 1)]

    def of(self, examples: Examples) -> list[list[str]]:
        """For each row, the columns that did most for its answer. Those against it are left out."""
        walks = (self._walks(examples, row) for row in range(len(examples)))
        most_rows, found = self._predictor.row_limits(True)[0], []
        for batch in gathered(walks, itemgetter(0), most_rows, _ENTRIES_IN_A_CALL):
            part, first = self._predictor.predict(Examples.join([walk for walk, _ in batch])), 0
            for walk, steps in batch:
                rows = slice(first, first := first + len(walk))
                support = self._support(part, rows, len(steps))
                credit = np.bincount(steps.ravel(), np.diff(support).ravel(), len(self._names))
                best = np.argsort(-credit, kind="stable")[: self.most]
                found.append(
                    [self._names[at] for at in best[credit[best] > 1e-9 * np.abs(credit).sum()]]
                )
        return found

    def _walks(self, examples: Examples, row: int) -> tuple[Examples, Ints]:
        """The rows on the way from each typical row to this one, and the column of each step."""
        own, groups = examples.matrix.take(np.array([row])), self._groups
        used = np.union1d(groups[own.columns], groups[self._typical.columns])
        if len(used) > _MOST_COLUMNS:
            raise UsageError(
                f"--reasons takes rows of up to {_MOST_COLUMNS} columns, and here are "
                f"{len(used):,}. Use `reductions explain`, for the model as a whole."
            )
        steps, walks = used[np.argsort(self._turns[:, used], axis=1)], []
        build = Matrix.in_order if self._predictor.vocabulary.ordered else Matrix.from_entries
        for order, typical in zip(steps, self._typical.blocks(1), strict=True):
            both, place = Matrix.join([own, typical]), np.zeros(len(self._names), np.int64)
            place[order] = np.arange(len(order))
            changed = place[groups[both.columns]] < np.arange(len(order) + 1)[:, None]
            rows, entries = np.nonzero(changed == (both.rows == 0))
            walks.append(build(len(order) + 1, rows, both.columns[entries], both.values[entries]))
        matrix = Matrix.join(walks)
        return replace(examples.take(np.full(len(matrix), row)), matrix=matrix), steps

    def _support(self, part: Predictions, rows: slice, orders: int) -> Floats:
        """Along each walk, how far the scores speak for the answer that its last row gets."""
        rule, answer = self._predictor.rule, part.decisions[rows][-1]
        if part.ranking_scores is not None:
            support = part.ranking_scores[rows].reshape(orders, -1)
            # For a number, the reasons are why it is above that of a typical row, or below.
            is_high = (
                answer if rule.answer is Answer.CLASS else support[0, -1] >= support[:, 0].mean()
            )
            return support if is_high else -support
        scores = part.scores[rows]
        if rule.scores_are_costs:
            scores = scores.mean(axis=1, keepdims=True) - scores
        else:
            scores = rule.class_scores(scores)
        chosen = list(answer.labels[: answer.chosen]) if isinstance(answer, Ranking) else [answer]
        total: Floats = scores[:, chosen].sum(axis=1) if chosen else -scores.max(axis=1)
        return total.reshape(orders, -1)


def _typical_rows(predictor: Predictor, groups: Ints, height: int) -> Matrix:
    """Numbers and dates at their medians, no text, and each category at its values in turn."""
    if not (featurizer := predictor.model.featurizer):
        return Matrix.empty(height)
    columns = featurizer.schema.features()
    gaps = featurizer.transform_one(dict.fromkeys(columns))
    numbers = predictor.vocabulary.numbers
    medians = {
        numbers[n]: v for n, v in gaps.items() if n in numbers and not n.endswith(b"=missing")
    }
    rows = [dict(medians) for _ in range(height)]
    for name in featurizer.schema.named("category", "text"):
        values = np.flatnonzero(groups == columns.index(name)).tolist()
        for turn, row in enumerate(rows if values else ()):
            row[values[turn * len(values) // height]] = 1
    return Matrix.from_lengths(
        np.array(list(map(len, rows))),
        np.array([column for row in rows for column in row], np.int64),
        np.array([value for row in rows for value in row.values()], np.float64),
    )

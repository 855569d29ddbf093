"""A row's reasons are its columns' Shapley values, sampled (Štrumbelj and Kononenko 2014).

A typical row becomes this one a column at a time, and each is credited with the change that it
brings. That needs only the model's scores, so it serves any learner.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints, ranges
from reductions_cli.data.examples import Examples
from reductions_cli.data.matrix import Matrix
from reductions_cli.decisions.base import DecisionType, Predictions
from reductions_cli.errors import UsageError
from reductions_cli.prediction.feature_groups import feature_groups
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.top_rows import RankingScores
from reductions_cli.prediction.typical_rows import typical_rows
from reductions_cli.randomness import scramble, uniform

_ORDERS = 8  # of the columns, that are sampled
_ORDERS_FOR_VOTES = 32  # as a vote changes in few of the steps
_MOST_COLUMNS = 500  # in one row. The work grows with their square
_ENTRIES_IN_A_CALL = 1 << 21


class _Walks(NamedTuple):
    """These are the rows on the way from each typical row to each row that is explained."""

    matrix: Matrix
    owners: Ints  # the row that each is on the way to
    columns: Ints  # the one that each has just changed, or -1 at the start of a walk
    ends: Ints  # for each row that is explained, its place here


class Reasons:
    """This finds the columns that did most for each row's prediction."""

    def __init__(self, predictor: Predictor, most: int, rank: RankingScores | None = None) -> None:
        """With `rank`, it explains the score by which a list is ranked, and not the decision."""
        if predictor.rule.needs_lists:
            raise UsageError(
                "--reasons explains one row's prediction, and this model predicts a whole list."
            )
        if predictor.model.space.raw_columns is not None:
            raise UsageError(
                "--reasons compares a row with typical ones, and a model of raw features keeps "
                "no cells to make those from. Use `reductions explain`, for the model as a whole."
            )
        if not rank:
            predictor = predictor.with_rule(predictor.rule.without_guarantee())
        self._predictor = predictor
        self._rank = rank
        self._names, self._groups = feature_groups(predictor.model, Matrix.empty(0))
        self._feature_names: list[str] | None = None
        if predictor.model.common_features:
            # A typical line's status=ok gives way to this line's status=fraud in one step.
            self._feature_names = [self._names[group] for group in self._groups.tolist()]
            columns = [name.partition("=")[0] for name in self._feature_names]
            numbers = {name: number for number, name in enumerate(dict.fromkeys(columns))}
            self._names = list(numbers)
            self._groups = np.array([numbers[name] for name in columns], np.int64)
        self.most = most
        orders = _ORDERS if predictor.has_fine_scores else _ORDERS_FOR_VOTES
        draws = uniform(np.arange(orders // 2)[:, None], np.arange(len(self._names)))
        draws = np.vstack([draws, -draws])  # each order and its reverse
        self._turns = draws.argsort(axis=1).argsort(axis=1)
        self._typical = typical_rows(predictor, self._groups, orders)

    @property
    def columns(self) -> list[str]:
        """Return the names of the columns that hold the reasons."""
        return [f"reason_{place}" for place in range(1, self.most + 1)]

    def of(self, examples: Examples) -> list[list[str]]:
        """Return the columns that did most for each row. Those against it are left out."""
        return [names for part in self._parts(examples) for names in self._best_columns(part)]

    def _parts(self, examples: Examples) -> Iterator[Examples]:
        """Yield as many rows at a time as have walks that suit one call of the learner."""
        matrix = examples.matrix
        typical = self._typical
        width = max(1, len(self._names))
        shared = np.unique(self._groups[typical.columns])
        own = self._groups[matrix.columns]
        others = np.unique((matrix.rows * width + own)[~np.isin(own, shared)]) // width
        used = len(shared) + np.bincount(others, minlength=len(matrix))
        widest = int(np.bincount(np.unique(matrix.rows * width + own) // width).max(initial=0))
        if (widest := max(widest, len(shared))) > _MOST_COLUMNS:
            raise UsageError(
                f"--reasons takes rows of up to {_MOST_COLUMNS} columns, and here are "
                f"{widest:,}. Use `reductions explain`, for the model as a whole."
            )
        rows = len(typical) * (used + 1)
        entries = rows * (matrix.lengths + typical.lengths.max())
        loads = np.maximum(
            rows / self._predictor.row_limits(True).to_predict, entries / _ENTRIES_IN_A_CALL
        )
        firsts = np.unique(np.cumsum(loads).astype(np.int64), return_index=True)[1]
        for first, end in pairwise([*firsts.tolist(), len(matrix)]):
            yield examples.take(np.arange(first, end))

    def _best_columns(self, examples: Examples) -> Iterator[list[str]]:
        walks = self._walks(examples.matrix)
        width = max(1, len(self._names))
        changes = np.diff(self._support(examples, walks), prepend=0)
        is_step = walks.columns >= 0
        cells, codes = np.unique(
            (walks.owners * width + walks.columns)[is_step], return_inverse=True
        )
        credits = np.bincount(codes, changes[is_step], len(cells))
        rows, columns = np.divmod(cells, width)
        noise = 1e-9 * np.bincount(rows, np.abs(credits), len(examples))
        order = np.lexsort((-credits, rows))
        order = order[(credits > noise[rows])[order]]
        bounds = np.searchsorted(rows[order], np.arange(len(examples) + 1))
        for row, (first, end) in enumerate(pairwise(bounds.tolist())):
            best = columns[order[first:end][: self.most]].tolist()
            yield [self._name(column, examples.matrix, row) for column in best]

    def _name(self, column: int, matrix: Matrix, row: int) -> str:
        """Return a column's name or, on a VW line with one of its values, that feature's."""
        if self._feature_names:
            features = matrix.columns[matrix.starts[row] : matrix.starts[row + 1]]
            if len(own := features[self._groups[features] == column]) == 1:
                return self._feature_names[int(own[0])]
        return self._names[column]

    def _walks(self, matrix: Matrix) -> _Walks:
        """Return a walk for each row and order. A column that would not change takes no step."""
        orders = len(self._typical)
        width = max(1, len(self._names))
        owners, order = np.divmod(np.arange(len(matrix) * orders), orders)
        both = Matrix.join([matrix.take(owners), self._typical.take(order)])
        is_typical, walk = np.divmod(both.rows, len(owners))
        groups = self._groups[both.columns]
        turns = walk * width + self._turns[order[walk], groups]
        turns, firsts, turn = np.unique(turns, return_index=True, return_inverse=True)
        hashes = both.entry_hashes()
        differences = np.zeros(len(turns), np.uint64)
        np.add.at(differences, turn, np.where(is_typical, -hashes, hashes))
        changes = differences != 0
        walk_of_turn = turns // width

        lengths = 1 + np.bincount(walk_of_turn[changes], minlength=len(owners))
        ends = np.cumsum(lengths)
        starts = ends - lengths
        height = int(ends[-1])
        # The first row that has the column's own value. Each walk so far has added its start.
        switches = np.where(changes, np.cumsum(changes) + walk_of_turn, starts[walk_of_turn])
        first = np.where(is_typical, starts[walk], switches[turn])
        spans = np.where(is_typical, switches[turn], ends[walk]) - first
        build = Matrix.in_order if self._predictor.vocabulary.ordered else Matrix.from_entries
        entries = ranges(first, spans), both.columns.repeat(spans), both.values.repeat(spans)
        columns = np.full(height, -1)
        columns[switches[changes]] = groups[firsts[changes]]
        return _Walks(build(height, *entries), owners.repeat(lengths), columns, ends[::orders] - 1)

    def _support(self, examples: Examples, walks: _Walks) -> Floats:
        """Return how far each row of the walks speaks for what is shown of the row at its end."""
        keys = walks.matrix.fingerprints()
        rule = self._predictor.rule
        if examples.allowed is not None or self._predictor.vocabulary.ordered:
            keys = scramble(keys, walks.owners)
        # Walks meet often, and the learner is asked about each row once.
        _, asked, places = np.unique(keys, return_index=True, return_inverse=True)
        distinct = replace(examples.take(walks.owners[asked]), matrix=walks.matrix.take(asked))
        part = self._predictor.predict(distinct)
        own = places[walks.ends]
        if self._rank:
            scores = self._rank(part)
            ranked_by: Ints = scores[own].argmax(axis=1)
            return scores[places, ranked_by[walks.owners]]
        decisions = part.decisions[own]
        if rule.can_tie:  # a shared row has another's key
            decisions = rule.apply(examples, part.leaf_predictions[:, own]).decisions
        if part.ranking_scores is not None:
            support = part.ranking_scores[places]
            # For a number, the reasons are why it is above that of a typical row, or below.
            typical = support[walks.columns < 0].reshape(len(examples), -1).mean(axis=1)
            is_high = (
                decisions
                if rule.decision_type is DecisionType.CLASS
                else support[walks.ends] >= typical
            )
            return np.where(is_high[walks.owners], support, -support)
        scores = self._class_scores(part)
        if rule.decision_type not in (DecisionType.LABELS, DecisionType.SET):
            classes: Ints = decisions[walks.owners]
            return scores[places, classes]
        chosen = np.zeros((len(examples), scores.shape[1]), bool)
        for row, ranking in enumerate(decisions):
            chosen[row, list(ranking.labels[: ranking.chosen])] = True
        scores = scores[places]
        chosen = chosen[walks.owners]
        totals: Floats = scores.sum(axis=1, where=chosen)
        totals[~chosen.any(axis=1)] = -scores[~chosen.any(axis=1)].max(axis=1)
        return totals

    def _class_scores(self, part: Predictions) -> Floats:
        """Return a column for each class, which is the higher the more it speaks for the class."""
        rule = self._predictor.rule
        if part.uplifts is not None:  # the control has none, and wins where the others' are low
            best = part.uplifts.max(axis=1, keepdims=True)
            return np.where(np.isfinite(part.uplifts), part.uplifts, -best)
        if rule.scores_are_costs:
            savings: Floats = part.scores.mean(axis=1, keepdims=True) - part.scores
            return savings
        return rule.class_scores(part.scores)

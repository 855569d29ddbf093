"""Prediction: call each subproblem's classifier, then decode up the stack."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.vocabulary import Vocabulary, as_matrix
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.queries import Queries, QueryReader, input_names
from reductions_cli.learners.base import FeatureTable, Learner
from reductions_cli.learners.classifiers import unpack
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.log import Progress
from reductions_cli.prediction.expected_gain import Stakes
from reductions_cli.prediction.model import UNION, TrainedModel, about_leaf
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.randomness import scramble
from reductions_cli.reductions.routing import Router, Wanted
from reductions_cli.reductions.row_maker import ListFeatures
from reductions_cli.reductions.stack import Stack
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.threads import Threads
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.binary import Weighted
from reductions_cli.tasks.cost import Cost
from reductions_cli.tasks.registry import task_of

# Starting a program costs more than answering a few rows, so rows are gathered up to these.
_MOST_ROWS = 1 << 17
_MOST_TABLE_ROWS = 1 << 15  # which take as long to read, and may carry their text
_MOST_ENTRIES = 1 << 20
_MOST_ANSWERS = 1 << 22
_MOST_DECODED = 1 << 17  # answers at once, as decoding makes several copies
_MADE_AT_ONCE = 2048  # rows
_BLOCK_ENTRIES = 1 << 17
Item = TypeVar("Item")
# Asks some leaves, each about some rows or all of them, and yields their answers as they come.
_Ask = Callable[[Mapping[int, Ints | None]], Iterator[tuple[int, Floats]]]


@dataclass(frozen=True)
class Predictions:
    """The predictions for some queries. A tree that skipped leaves has only decisions."""

    queries: Queries
    leaf_predictions: Floats  # a row for each leaf
    scores: Floats  # the probability or vote for yes, or a column for each class
    decisions: Array
    ranking_scores: Floats | None = (
        None  # by which --top ranks them, where the task has such a number
    )
    expected_gains: Floats | None = None  # from acting, where amounts are known beforehand
    true_gains: Floats | None = None  # the same, where the queries have labels too
    propensities: Floats | None = None  # of decisions that were drawn at random


class Predictor:
    def __init__(
        self,
        model: TrainedModel,
        learner: Learner[Any, Any],
        jobs: int = 1,
        retry: RetryPolicy | None = None,
        progress: Progress | None = None,
        costs: Cost | None = None,
        stakes: Stakes | None = None,
    ) -> None:
        """With `costs`, it predicts the choice with the least expected cost.

        With `stakes`, it works out the gain from acting on each example.
        """
        self.model, self.jobs, self._costs = model, jobs, costs
        self._own_task = task_of(model.stack)
        self.task, self._stakes = costs or self._own_task, stakes
        self.knows_amounts = stakes is not None and stakes.amount_column is not None
        if stakes and stakes.decides:
            self.task = Weighted(model.stack)
        self._learner = learner.for_problem(model.stack.makes)
        if model.classifiers:
            self._learner.check_installed()
        self._retry, self._progress = retry or RetryPolicy(), progress or Progress()
        self._loaded: dict[int, Any] = {}
        self.input_names = input_names(model.stack, model.space)
        self._union = None
        if UNION in model.classifiers:
            self._union = Union(model.stack, model.space.names, model.crossed)

    def predict_file(
        self,
        dataset: Dataset,
        *,
        labelled: bool = False,
        line_buffered: bool = False,
        all_scores: bool = False,
        lists: bool | None = None,
    ) -> Iterator[Predictions]:
        """If `line_buffered`, no example waits for later ones."""
        most_rows, _ = self._row_limits(all_scores)
        parts = self.read(dataset, labelled=labelled, all_scores=all_scores, lists=lists)
        groups = gathered(parts, lambda part: part, most_rows, _MOST_ENTRIES)
        for group in ([part] for part in parts) if line_buffered else groups:
            yield from self._predict_together(group, all_scores)

    def read(
        self,
        dataset: Dataset,
        *,
        labelled: bool,
        all_scores: bool = False,
        lists: bool | None = None,
    ) -> Iterator[Queries]:
        reader = QueryReader(
            dataset, self.task, self.model.featurizer, self.model.space, labelled, lists
        )
        reader.warn_of_drift(self.model.examples)
        return reader.read(self._row_limits(all_scores)[1])

    def _row_limits(self, all_scores: bool) -> tuple[int, int]:
        """The most rows to predict at once, and to decode at once."""
        width = max(self.model.stack.leaves, len(self.model.stack.classes), len(self.task.classes))
        if self._routes(all_scores):  # only a table of the classes allowed grows with their number
            width = width // 8 + 1 if self.task.restricts_choices else 1 + 64 * self.task.likeliest
        if maker := self.model.stack.row_maker:
            width *= maker.growth
        most_rows = _MOST_TABLE_ROWS if self.model.featurizer else _MOST_ROWS
        most_rows = min(most_rows, max(1, _MOST_ANSWERS // width))
        return most_rows, max(1, min(most_rows, _MOST_DECODED // width))

    def _predict_together(self, parts: list[Queries], all_scores: bool) -> Iterator[Predictions]:
        if self._routes(all_scores) or self.model.stack.row_maker:
            yield self.predict(Queries.join(parts), all_scores)
            return
        table = self._table(Matrix.join([part.matrix for part in parts]))
        ends = np.cumsum([len(part) for part in parts])
        shares = np.split(self._leaf_predictions(table), ends[:-1], axis=1)
        for part, own in zip(parts, shares, strict=True):
            yield self._decode(part, own.copy())  # or it would keep all of them alive

    def _table(self, matrix: Matrix) -> FeatureTable:
        """In blocks, as scaling and formatting take many times the memory of their input."""
        space = self.model.space
        filled = int(np.count_nonzero(space.scaling.centres)) if space.scaling else 0
        step = max(1, _BLOCK_ENTRIES // (len(matrix.values) // max(1, len(matrix)) + filled + 1))
        return FeatureTable(space.names, len(matrix), lambda: map(space.scale, matrix.blocks(step)))

    def _routes(self, all_scores: bool) -> Router | None:
        return None if all_scores or self._union else self.model.stack.router

    def predict(self, queries: Queries, all_scores: bool = True) -> Predictions:
        """Unless `all_scores`, only the decisions are wanted, and not the scores."""
        return self._predict(self._table_of(queries), queries, all_scores)

    def _table_of(self, queries: Queries) -> FeatureTable:
        """The queries' rows, or those that the first stage makes from their lists."""
        if not (maker := self.model.stack.row_maker):
            return self._table(queries.matrix)
        assert queries.members is not None
        space, lists = self.model.space, Lists.of_members(queries.members)
        given = ListFeatures(NamedMatrix(self.input_names, queries.matrix), lists)
        sources = maker.test_rows(lists, queries.keys)
        vocabulary = Vocabulary(space.names, grows=False, ordered=space.ordered)

        def blocks() -> Iterator[Matrix]:
            for first in range(0, len(sources.first), _MADE_AT_ONCE):
                made = maker.features(given, sources.take(slice(first, first + _MADE_AT_ONCE)))
                yield from self._table(as_matrix(made.entries(vocabulary), vocabulary)).blocks()

        return FeatureTable(space.names, len(sources.first), blocks)

    def decide_scaled(self, table: FeatureTable) -> Array:
        """The decisions for rows of a training table."""
        queries = Queries(Matrix.empty(table.height), np.zeros(table.height, np.uint64))
        return self._predict(table, queries, all_scores=False).decisions

    def _predict(self, table: FeatureTable, queries: Queries, all_scores: bool) -> Predictions:
        if router := self._routes(all_scores):
            decisions = self._route(router, table, Wanted(queries.allowed, self.task.likeliest))
            return Predictions(queries, np.zeros(0), np.zeros(0), decisions)
        return self._decode(queries, self._leaf_predictions(table))

    def _decode(self, queries: Queries, leaf_predictions: Floats) -> Predictions:
        found = decode(self.model.stack, queries, leaf_predictions, self._costs, self._own_task)
        if not self.task.is_ranked:
            return found
        ranking_scores, stakes = (
            self.task.ranking_scores(found.scores, leaf_predictions),
            self._stakes,
        )
        if stakes and self.knows_amounts:
            return _with_gains(found, stakes)
        if stakes:
            ranking_scores = stakes.implied_gains(queries.matrix, ranking_scores)
        return replace(found, ranking_scores=ranking_scores)

    def _route(self, router: Router, table: FeatureTable, wanted: Wanted) -> Array:
        model, stack = self.model, self.model.stack
        with self._asking(table) as ask:

            def ask_branches(branches: Mapping[int, Ints]) -> dict[int, Floats]:
                asked = {leaf: branches[b] for b in branches for leaf in stack.leaves_under(b)}
                predicted = dict(ask({k: asked[k] for k in asked if k in model.classifiers}))
                for leaf in asked.keys() - predicted.keys():
                    predicted[leaf] = np.full(len(asked[leaf]), model.constants[leaf])
                return {b: stack.decode(predicted.__getitem__, 1, b) for b in branches}

            return router.route(ask_branches, table.height, wanted)

    def leaf_predictions(self, queries: Queries) -> Floats:
        """A row for each leaf, and a column for each row that the learner is asked about."""
        return self._leaf_predictions(self._table_of(queries))

    def _leaf_predictions(self, table: FeatureTable) -> Floats:
        model, height = self.model, table.height
        answers = np.empty((model.stack.leaves, height))
        for leaf, constant in model.constants.items():
            answers[leaf] = constant
        if not height:  # lists of one row make no pairs
            return answers
        if self._union:
            leaves = np.setdiff1d(np.arange(len(answers)), list(model.constants))
            rows = np.repeat(np.arange(height), len(leaves))
            pairs = self._union.table(table, rows, np.tile(leaves, height))
            with self._asking(pairs) as ask:
                answers[leaves] = dict(ask({UNION: None}))[UNION].reshape(height, -1).T
        elif model.classifiers:
            with self._asking(table) as ask:
                for leaf, predicted in ask(dict.fromkeys(model.classifiers)):
                    answers[leaf] = predicted
        return answers

    @contextmanager
    def _asking(self, table: FeatureTable) -> Iterator[_Ask]:
        with scratch_folder() as folder, Threads(self.jobs) as threads:
            prepared = self._learner.prepare(table, folder)

            def ask_one(question: tuple[int, Ints | None]) -> tuple[int, Floats]:
                leaf, rows = question
                classifier = self._classifier(leaf)
                return leaf, self._retry.attempt(
                    lambda call: self._learner.predict(prepared, classifier, call, rows),
                    about_leaf(self.model.stack, leaf),
                    threads.stop,
                )

            def ask(questions: Mapping[int, Ints | None]) -> Iterator[tuple[int, Floats]]:
                for answered in threads.map(ask_one, questions.items()):
                    self._progress.advance()
                    yield answered

            self._progress.begin("predicting", len(self.model.classifiers))
            yield ask

    def _classifier(self, leaf: int) -> Any:
        if leaf in self._loaded:
            return self._loaded[leaf]
        files = unpack(self.model.classifiers[leaf])
        classifier = self._learner.load(files)
        if classifier is not files:  # loading was real work, so it is not done again
            self._loaded[leaf] = classifier
        return classifier


def decode(
    stack: Stack,
    queries: Queries,
    leaf_predictions: Floats,
    costs: Cost | None = None,
    task: Task | None = None,
) -> Predictions:
    task = task or task_of(stack)
    if costs:
        task, scores = costs, costs.expected_costs(task, leaf_predictions)
    else:
        scores = stack.decode(leaf_predictions.__getitem__)
    keys = scramble(stack.stages[0].seed if stack.stages else 0, queries.keys)
    if queries.members is None:
        decisions = task.decide(scores, keys, queries.allowed)
    else:
        if maker := stack.row_maker:
            sources = maker.test_rows(Lists.of_members(queries.members), queries.keys)
            scores = maker.row_scores(scores, sources, len(queries))
        decisions = task.decide_in_lists(scores, keys, queries.members)
    return Predictions(queries, leaf_predictions, scores, decisions)


def _with_gains(found: Predictions, stakes: Stakes) -> Predictions:
    """A model that decides poses the weighted problem: its label is whether acting gained."""
    queries, labels = found.queries, found.queries.labels
    gains = stakes.gains(queries.matrix, found.scores)
    found = replace(found, ranking_scores=gains, expected_gains=gains)
    if labels is not None:
        true = stakes.gains(queries.matrix, 1.0 * (labels.target == 1)) * labels.weight
        labels = replace(labels, target=(true > 0).astype(np.int64), weight=np.abs(true))
        found = replace(found, true_gains=true)
    if not stakes.decides:
        return found
    return replace(found, queries=replace(queries, labels=labels), decisions=gains > 0)


def gathered(
    items: Iterable[Item], queries_of: Callable[[Item], Queries], most_rows: int, most_entries: int
) -> Iterator[list[Item]]:
    """Runs of items for one call of the learner, each within the limits unless it is one item."""
    waiting: list[Item] = []
    rows = entries = 0
    for item in items:
        matrix = queries_of(item).matrix
        rows, entries = rows + len(matrix), entries + len(matrix.values)
        if waiting and (rows > most_rows or entries > most_entries):
            yield waiting
            waiting, rows, entries = [], len(matrix), len(matrix.values)
        waiting.append(item)
    if waiting:
        yield waiting

"""To predict is to call each subproblem's classifier, and then to decode up the stack."""

import copy
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.raw_rows import RawTable
from reductions_cli.data.vocabulary import Vocabulary, as_matrix
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.learners.base import FeatureTable, Learner, PredictTogether, Serve
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.log import Progress
from reductions_cli.model.classifiers import unpack
from reductions_cli.model.trained import UNION, TrainedModel, about_leaf, input_names
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.routing import Router, Wanted
from reductions_cli.reductions.row_maker import ListFeatures, row_maker_of
from reductions_cli.reductions.stack import Stack
from reductions_cli.reductions.tournament import Tournament
from reductions_cli.system.files import scratch_folder
from reductions_cli.system.threads import Threads
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.registry import task_judging, task_of

# Starting a program costs more than predicting a few rows, so rows are gathered up to these.
_MOST_ROWS = 1 << 17
_MOST_TABLE_ROWS = 1 << 15  # which take as long to read, and may carry their text
_MOST_ENTRIES = 1 << 20
_MOST_PREDICTIONS = 1 << 22
_MOST_DECODED = 1 << 17  # predictions at once, as decoding makes several copies
_BYTES_AN_ENTRY = 16  # by which raw text counts towards that limit
_FEW_ROWS = 8
_MADE_AT_ONCE = 2048  # rows
_BLOCK_ENTRIES = 1 << 17
Item = TypeVar("Item")
# Asks some leaves, each about some rows or all of them, and yields their predictions as they come.
_Ask = Callable[[Mapping[int, Ints | None]], Iterator[tuple[int, Floats]]]


class RowLimits(NamedTuple):
    """These are the most rows to handle at once, which keep memory flat."""

    to_predict: int
    to_decode: int


class Predictor:
    """This joins a trained model, its learner and a decision rule.

    It loads each classifier once.
    """

    def __init__(
        self,
        model: TrainedModel,
        learner: Learner[Any, Any],
        jobs: int = 1,
        retry: RetryPolicy | None = None,
        progress: Progress | None = None,
    ) -> None:
        """It starts with the rule of the task that the model was trained for."""
        self.model = model
        self.jobs = jobs
        self.rule = task_of(model.stack).rule()
        self._learner = learner.for_problem(model.stack.makes)
        self._has_margins = False
        if _ranks_by_leaves(model.stack) and (scoring := self._learner.with_margins()):
            self._learner = scoring
            self._has_margins = True
        if model.classifiers:
            self._learner.check_installed()
        self._retry = retry or RetryPolicy()
        self._progress = progress or Progress()
        self._loaded: dict[int, Any] = {}
        self._load_together = cache(partial(_load_together, model, self._learner))
        self._keep_running = cache(partial(_keep_running, model, self._learner))
        self._serve: Serve | None = None
        self.input_names = input_names(model.stack, model.space)
        self.vocabulary = Vocabulary(self.input_names, grows=False, ordered=model.space.ordered)
        self._trained_leaves = np.array(list(model.classifiers), np.int64)
        self._router = model.stack.find(Router)
        self._row_maker = row_maker_of(model.stack)
        self._union = None
        if UNION in model.classifiers:
            self._union = Union(model.stack, model.space.names, model.crossed)

    def with_rule(self, rule: DecisionRule, progress: Progress | None = None) -> "Predictor":
        """Return another predictor over the same loaded classifiers."""
        other = copy.copy(self)
        other.rule = rule
        other._progress = progress or self._progress
        return other

    def serving(self) -> "Predictor":
        """Return a predictor for row after row, whose programs stay running if they can."""
        other = copy.copy(self)
        other._serve = self._keep_running()
        return other

    @property
    def task(self) -> Task:
        """Return the task that judges its decisions."""
        return task_judging(self.rule)

    @property
    def has_fine_scores(self) -> bool:
        """Return whether its scores come from probabilities, and not from a few votes."""
        stack = self.model.stack
        estimates = any(stage.gives is PredictionType.PROBABILITY for stage in stack.stages)
        if estimates or stack.needs_probabilities:
            return not stack.find(Tournament)  # which keeps only the winner
        return len(stack.classes) == 2 and self.model.learner.name in ("default", "lightgbm")

    def predict_all(
        self, parts: Iterable[Examples], all_scores: bool = False, line_buffered: bool = False
    ) -> Iterator[Predictions]:
        """Yield each part's predictions.

        Unless `line_buffered`, parts wait for later ones, to share a call of the learner.
        """
        if line_buffered:
            groups: Iterator[list[Examples]] = ([part] for part in parts)
        else:
            most_rows = self.row_limits(all_scores).to_predict
            groups = gathered(parts, lambda part: part, most_rows, _MOST_ENTRIES)
        for group in groups:
            yield from self._predict_together(group, all_scores)

    def row_limits(self, all_scores: bool) -> RowLimits:
        """Return the most rows to predict at once, and to decode at once."""
        width = max(
            self.model.stack.leaves, len(self.model.stack.classes), len(self.rule.stack.classes)
        )
        if self._routes(all_scores):  # only a table of the classes allowed grows with their number
            width = (
                width // 8 + 1 if self.rule.scores_are_costs else 1 + 64 * self.rule.ranked_labels
            )
        if self._row_maker:
            width *= self._row_maker.growth
        most_rows = _MOST_TABLE_ROWS if self.model.featurizer else _MOST_ROWS
        most_rows = min(most_rows, max(1, _MOST_PREDICTIONS // width))
        return RowLimits(most_rows, max(1, min(most_rows, _MOST_DECODED // width)))

    def _predict_together(self, parts: list[Examples], all_scores: bool) -> Iterator[Predictions]:
        if self._routes(all_scores) or self._row_maker or parts[0].raw is not None:
            yield self.predict(Examples.join(parts), all_scores)
            return
        table = self._table(Matrix.join([part.matrix for part in parts]))
        ends = np.cumsum([len(part) for part in parts])
        shares = np.split(self._leaf_predictions(table), ends[:-1], axis=1)
        for part, own in zip(parts, shares, strict=True):
            yield self._decided(part, own.copy())  # or it would keep all of them alive

    def _decided(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        if not self._has_margins:
            return self.rule.apply(examples, leaf_predictions)
        found = self.rule.apply(examples, (leaf_predictions > 0.5).astype(np.float64))
        if found.ranking_scores is None:
            return found
        return replace(found, ranking_scores=leaf_predictions.mean(axis=0))

    def _table(self, matrix: Matrix) -> FeatureTable:
        """Return the scaled rows in blocks, as scaling takes many times their memory."""
        space = self.model.space
        if len(matrix) == 1:
            return FeatureTable.of(space.names, space.scale(matrix))
        filled = len(space.scaling.filled) if space.scaling else 0
        step = max(1, _BLOCK_ENTRIES // (len(matrix.values) // max(1, len(matrix)) + filled + 1))
        return FeatureTable(space.names, len(matrix), lambda: map(space.scale, matrix.blocks(step)))

    def _routes(self, all_scores: bool) -> Router | None:
        """Return the stage that walks a tree, unless every leaf must be asked."""
        asks_all = all_scores or self.rule.needs_all_scores or self._union or self._serve
        return None if asks_all else self._router

    def predict(self, examples: Examples, all_scores: bool = True) -> Predictions:
        """Return the examples' predictions. Unless `all_scores`, they may have only decisions."""
        return self._predict(self._table_of(examples), examples, all_scores)

    def _table_of(self, examples: Examples) -> FeatureTable:
        """Return the examples' rows, or those that the first stage makes from their lists."""
        maker = self._row_maker
        if not maker:
            table = self._table(examples.matrix)
            return table if examples.raw is None else replace(table, raw=RawTable.of(examples.raw))
        assert examples.members is not None
        sources = maker.test_rows(Lists.of_members(examples.members), examples.keys)

        def blocks() -> Iterator[Matrix]:
            for matrix in self.learner_rows(examples):
                yield from self._table(matrix).blocks()

        return FeatureTable(self.model.space.names, len(sources.first), blocks)

    def learner_rows(self, examples: Examples) -> Iterator[Matrix]:
        """Yield the rows that the learner is asked about, in blocks, before they are scaled."""
        maker = self._row_maker
        if not maker:
            yield examples.matrix
            return
        assert examples.members is not None
        space = self.model.space
        lists = Lists.of_members(examples.members)
        given = ListFeatures(NamedMatrix(self.input_names, examples.matrix), lists)
        sources = maker.test_rows(lists, examples.keys)
        vocabulary = Vocabulary(space.names, grows=False, ordered=space.ordered)
        for first in range(0, len(sources.first), _MADE_AT_ONCE):
            made = maker.features(given, sources.take(slice(first, first + _MADE_AT_ONCE)))
            yield as_matrix(made.entries(vocabulary), vocabulary)

    def decide_scaled(self, table: FeatureTable) -> Array:
        """Return the decisions for rows of a training table."""
        examples = Examples(Matrix.empty(table.height), np.zeros(table.height, np.uint64))
        return self._predict(table, examples, all_scores=False).decisions

    def _predict(self, table: FeatureTable, examples: Examples, all_scores: bool) -> Predictions:
        if router := self._routes(all_scores):
            decisions = self._route(
                router, table, Wanted(examples.allowed, self.rule.ranked_labels)
            )
            return Predictions(examples, np.zeros(0), np.zeros(0), decisions)
        return self._decided(examples, self._leaf_predictions(table))

    def _route(self, router: Router, table: FeatureTable, wanted: Wanted) -> Array:
        model = self.model
        stack = self.model.stack
        with self._asking(table) as ask:

            def ask_branches(branches: Mapping[int, Ints]) -> dict[int, Floats]:
                asked = {leaf: branches[b] for b in branches for leaf in stack.leaves_under(b)}
                predicted = dict(ask({k: asked[k] for k in asked if k in model.classifiers}))
                for leaf in asked.keys() - predicted.keys():
                    predicted[leaf] = np.full(len(asked[leaf]), model.constants[leaf])
                return {b: stack.decode(predicted.__getitem__, 1, b) for b in branches}

            return router.route(ask_branches, table.height, wanted)

    def leaf_predictions(self, examples: Examples) -> Floats:
        """Return a row for each leaf, with a column for each of the `learner_rows`."""
        predictions = self._leaf_predictions(self._table_of(examples))
        return (predictions > 0.5).astype(np.float64) if self._has_margins else predictions

    def _leaf_predictions(self, table: FeatureTable) -> Floats:
        model = self.model
        height = table.height
        predictions = np.empty((model.stack.leaves, height))
        for leaf, constant in model.constants.items():
            predictions[leaf] = constant
        if not height:  # lists of one row make no pairs
            return predictions
        if self._union:
            leaves = np.setdiff1d(np.arange(len(predictions)), list(model.constants))
            rows = np.repeat(np.arange(height), len(leaves))
            pairs = self._union.table(table, rows, np.tile(leaves, height))
            predictions[leaves] = self._of_union(pairs).reshape(height, -1).T
        elif self._serve:
            predictions[self._trained_leaves] = self._served(self._serve, table)
        elif height <= _FEW_ROWS and not table.raw and (together := self._load_together()):
            predictions[self._trained_leaves] = together(Matrix.join(list(table.blocks())))
        elif model.classifiers:
            with self._asking(table) as ask:
                for leaf, predicted in ask(dict.fromkeys(model.classifiers)):
                    predictions[leaf] = predicted
        return predictions

    def _of_union(self, pairs: FeatureTable) -> Floats:
        if self._serve:
            return self._served(self._serve, pairs).ravel()
        with self._asking(pairs) as ask:
            return dict(ask({UNION: None}))[UNION]

    def _served(self, serve: Serve, table: FeatureTable) -> Floats:
        return self._retry.attempt(partial(serve, table), "the new rows", threading.Event())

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
                for result in threads.map(ask_one, questions.items()):
                    self._progress.advance()
                    yield result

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


def _load_together(model: TrainedModel, learner: Learner[Any, Any]) -> PredictTogether | None:
    """Return a way to predict a few rows, which would not repay a scratch folder and threads."""
    files = {leaf: unpack(each) for leaf, each in model.classifiers.items()}
    return learner.load_together(model.space.names, files) if files else None


def _keep_running(model: TrainedModel, learner: Learner[Any, Any]) -> Serve | None:
    return learner.keep_running(model.classifiers) if model.classifiers else None


def _ranks_by_leaves(stack: Stack) -> bool:
    """Return whether each classifier is about the user's two classes, so that its scores rank."""
    is_yes_or_no = stack.problem in (Problem.BINARY, Problem.WEIGHTED)
    return is_yes_or_no and stack.only_resamples


def gathered(
    items: Iterable[Item],
    examples_of: Callable[[Item], Examples],
    most_rows: int,
    most_entries: int,
) -> Iterator[list[Item]]:
    """Yield runs of items for one call of the learner, each within the limits or of one item."""
    waiting: list[Item] = []
    rows = 0
    entries = 0
    for item in items:
        matrix = examples_of(item).matrix
        raw = examples_of(item).raw
        size = len(matrix.values) + (0 if raw is None else raw.size // _BYTES_AN_ENTRY)
        rows += len(matrix)
        entries += size
        if waiting and (rows > most_rows or entries > most_entries):
            yield waiting
            waiting = []
            rows = len(matrix)
            entries = size
        waiting.append(item)
    if waiting:
        yield waiting

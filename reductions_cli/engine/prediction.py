"""Answering the original problem: ask every leaf, then decode up the stack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.engine.jobs import Patience
from reductions_cli.engine.local_pool import Threads
from reductions_cli.engine.model import UNION, Model, about_leaf
from reductions_cli.engine.one_classifier import Union
from reductions_cli.errors import DataError
from reductions_cli.learners.base import Learner, Table
from reductions_cli.matrix import Matrix
from reductions_cli.notes import Progress
from reductions_cli.problems import decide
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import Stack
from reductions_cli.system import archives
from reductions_cli.system.files import scratch_folder
from reductions_cli.text.queries import Queries, QueryReader
from reductions_cli.text.source import Source

# Starting a program costs more than answering a few rows, so rows are gathered up to these.
_MOST_ROWS = 1 << 17
_MOST_ENTRIES = 1 << 20
_MOST_ANSWERS = 1 << 22


@dataclass(frozen=True)
class Answered:
    queries: Queries
    leaf_answers: Floats  # a row for each leaf
    scores: Floats  # the probability or vote for yes, or a column for each class
    answers: Array


class Predictor:
    def __init__(
        self,
        model: Model,
        learner: Learner[Any, Any],
        jobs: int = 1,
        patience: Patience | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.model, self._jobs = model, jobs
        self._learner = learner.for_problem(model.stack.makes)
        if model.classifiers:
            self._learner.check_installed()
        self._patience, self._progress = patience or Patience(), progress or Progress()
        self._loaded: dict[int, Any] = {}
        self._union = None
        if UNION in model.classifiers:
            self._union = Union(model.stack, model.space.names, model.crossed)

    def answer_file(
        self, source: Source, *, judged: bool = False, promptly: bool = False
    ) -> Iterator[Answered]:
        """If `judged`, labels are read too. If `promptly`, no example waits for later ones."""
        stack = self.model.stack
        most_rows = min(_MOST_ROWS, max(1, _MOST_ANSWERS // max(stack.leaves, len(stack.classes))))
        parts = QueryReader(source, stack, self.model.space.names, judged).read(most_rows)
        return map(self.answer, parts if promptly else _gathered(parts, most_rows))

    def answer(self, queries: Queries) -> Answered:
        return decode(self.model.stack, queries, self.leaf_answers(queries.matrix))

    def leaf_answers(self, matrix: Matrix) -> Floats:
        """A row for each leaf, and a column for each row of `matrix`, which is not yet scaled."""
        model = self.model
        answers = np.empty((model.stack.leaves, len(matrix)))
        for leaf, constant in model.constants.items():
            answers[leaf] = constant
        table = Table.of(model.space.names, model.space.scale(matrix))
        if self._union:
            leaves = np.setdiff1d(np.arange(len(answers)), list(model.constants))
            rows = np.repeat(np.arange(len(matrix)), len(leaves))
            pairs = self._union.table(table, rows, np.tile(leaves, len(matrix)))
            answers[leaves] = dict(self._ask(pairs))[UNION].reshape(len(matrix), -1).T
        elif model.classifiers:
            for leaf, heard in self._ask(table):
                answers[leaf] = heard
        return answers

    def _ask(self, table: Table) -> Iterator[tuple[int, Floats]]:
        with scratch_folder() as folder, Threads(self._jobs) as threads:
            prepared = self._learner.prepare(table, folder)

            def ask(leaf: int) -> tuple[int, Floats]:
                classifier = self._classifier(leaf)
                return leaf, self._patience.attempt(
                    lambda call: self._learner.answer(prepared, classifier, call),
                    about_leaf(self.model.stack, leaf),
                    threads.stop,
                )

            self._progress.begin("predicting", len(self.model.classifiers))
            for answered in threads.map(ask, self.model.classifiers):
                self._progress.advance()
                yield answered

    def _classifier(self, leaf: int) -> Any:
        if leaf in self._loaded:
            return self._loaded[leaf]
        try:
            files = archives.unpack(self.model.classifiers[leaf])
        except archives.DAMAGE as error:
            raise DataError(f"the model is damaged ({error}). Train it again.") from error
        classifier = self._learner.load(files)
        if classifier is not files:  # loading was real work, so it is not done again
            self._loaded[leaf] = classifier
        return classifier


def decode(stack: Stack, queries: Queries, leaf_answers: Floats) -> Answered:
    scores = stack.decode(leaf_answers.__getitem__)
    keys = scramble(stack.stages[0].seed if stack.stages else 0, queries.keys)
    return Answered(
        queries, leaf_answers, scores, decide(stack.problem, scores, keys, queries.allowed)
    )


def _gathered(parts: Iterable[Queries], most_rows: int) -> Iterator[Queries]:
    waiting: list[Queries] = []
    rows = entries = 0
    for part in parts:
        rows, entries = rows + len(part), entries + len(part.matrix.values)
        if waiting and (rows > most_rows or entries > _MOST_ENTRIES):
            yield Queries.join(waiting)
            waiting, rows, entries = [], len(part), len(part.matrix.values)
        waiting.append(part)
    if waiting:
        yield Queries.join(waiting)

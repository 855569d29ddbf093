"""`learners check` trains a learner on a small known problem, to find faults in its file."""

import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import BETWEEN_CELLS, TextRows
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Call, FeatureTable, Learner, Subproblem
from reductions_cli.learners.external.learner import ExternalLearner
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.model.classifiers import Files
from reductions_cli.system import archives
from reductions_cli.system.files import scratch_folder

_NAMES = (b"f|noise", b"f|signal", b"f|unseen")
_RAW_COLUMNS = ("noise", "signal", "unseen")
_SERVED_ROWS = 3
_TRAINING_ROWS = 400
_TEST_ROWS = 300
_MOST_ERROR = 0.3  # guessing is 0.5, and any real learner is under 0.2
_NOISE = 0.06  # of the labels are flipped, so that a learner's randomness shows in its predictions


@dataclass(frozen=True)
class Finding:
    """This is the result of one check."""

    check: str
    passed: bool
    detail: str


class _TestProblem:
    """In this problem the label is one feature's sign, and one feature is only in the test."""

    def __init__(self, learner: Learner[Any, Any], retry: RetryPolicy, scratch: Path) -> None:
        self._learner = learner
        self._retry = retry
        self._latest: Files = {}  # the classifier that was fitted last
        random = np.random.RandomState(0)  # unlike a Generator, the same in every numpy
        training = random.randn(_TRAINING_ROWS, 3)
        test = random.randn(_TEST_ROWS, 3)
        training[:, 2] = 0
        test[1:, 2] = 0
        self.labels: Bools = (training[:, 1] > 0) ^ (random.rand(_TRAINING_ROWS) < _NOISE)
        self.truth: Bools = test[:, 1] > 0
        self._test_values = test
        self._training = self._prepare(training, scratch)
        self._test = self._prepare(test, scratch)

    def _table(self, values: Floats) -> FeatureTable:
        rows, columns = np.nonzero(values)
        matrix = Matrix.from_entries(len(values), rows, columns, values[rows, columns])
        if not _takes_cells(self._learner):
            return FeatureTable.of(_NAMES, matrix)
        records = [BETWEEN_CELLS.join(b"%.3f" % value for value in row) for row in values]
        return FeatureTable.of(_NAMES, matrix, TextRows(_RAW_COLUMNS, records))

    def _prepare(self, values: Floats, scratch: Path) -> Any:
        return self._learner.prepare(self._table(values), Path(tempfile.mkdtemp(dir=scratch)))

    def served(self) -> Floats | None:
        """Return the first predictions, made a row at a time, if the learner keeps running."""
        serve = self._learner.keep_running({0: archives.pack(self._latest)})
        if not serve:
            return None

        def work(call: Call) -> Floats:
            rows = self._test_values[:_SERVED_ROWS]
            return np.ravel([serve(self._table(row[None]), call) for row in rows])

        return self._retry.attempt(work, "one row", threading.Event())

    def answers(self, labels: Bools, *, outvoted: bool = False) -> Floats:
        """Fit and predict. `outvoted` adds two light, wrongly labelled copies of each example."""
        rows = np.arange(len(labels))
        weights = np.ones(len(labels))
        if outvoted:
            labels = np.column_stack([labels, ~labels, ~labels]).ravel()
            weights = np.tile([2.8, 0.1, 0.1], len(rows))
            rows = np.repeat(rows, 3)

        def work(call: Call) -> Floats:
            files = self._learner.fit(self._training, Subproblem(rows, labels, weights, 1), call)
            self._latest = files
            return self._learner.predict(self._test, self._learner.load(files), call)

        return self._retry.attempt(work, "the test problem", threading.Event())

    def error(self, answers: Floats) -> float:
        return float(np.mean((answers > 0.5) != self.truth))


def _takes_cells(learner: Learner[Any, Any]) -> bool:
    """Return whether it takes raw columns. In the other formats, encoded lines are valid too."""
    is_tabular = isinstance(learner, ExternalLearner) and learner.spec.format in ("csv", "jsonl")
    return is_tabular and learner.abilities.raw is not None


def _first_answers(problem: _TestProblem, learner: Learner[Any, Any]) -> Floats:
    try:
        return problem.answers(problem.labels)
    except LearnerError as error:
        if not _takes_cells(learner):
            raise
        raise LearnerError(
            f"{error}\nThe check's raw features are the numbers {', '.join(_RAW_COLUMNS)}. If the "
            "learner needs other columns, test it with `train` and `eval` on your own rows."
        ) from error


def _keeps_running(problem: _TestProblem, first: Floats) -> Iterator[Finding]:
    try:
        served = problem.served()
    except LearnerError as error:
        cause = str(error).partition("\n")[0]
        yield Finding("keep running", False, f"{cause} It must print and flush each line at once")
        return
    if served is not None:
        agrees = np.allclose(served, first[:_SERVED_ROWS], atol=1e-4)
        detail = "gets the same predictions" if agrees else "gets other predictions than a file"
        yield Finding("keep running", bool(agrees), f"a row at a time {detail}")


def _learns(problem: _TestProblem, answers: Floats, check: str) -> Finding:
    error = problem.error(answers)
    if error <= _MOST_ERROR:
        return Finding(check, True, f"{error:.0%} wrong, where guessing is 50%")
    if error >= 1 - _MOST_ERROR:
        cause = (
            "the labels are swapped. A score or a probability must be that of the second "
            "of `labels`, which lists the negative one first"
        )
    elif (answers > 0.5).all():
        cause = "it always says yes. If it prints probabilities, use `output: probability`"
    elif (answers <= 0.5).all():
        cause = "it always says no. See that it reads `format` and `labels` as they are given"
    else:
        cause = "it does not learn. See that it reads `format`, and predicts the lines in order"
    return Finding(check, False, f"{error:.0%} wrong: {cause}")


def _learns_opposite(problem: _TestProblem, *, outvoted: bool = False) -> bool:
    """Return whether it learns the flipped labels, whose file starts with the other label."""
    return problem.error(1 - problem.answers(~problem.labels, outvoted=outvoted)) <= _MOST_ERROR


def _label_order(passed: bool, check: str) -> Finding:
    fault = (
        "it does not learn the opposite problem. Its predictions may be about whichever label "
        "came first in the file, or come from an old model"
    )
    return Finding(check, passed, "it learns the opposite problem too" if passed else fault)


def _weights(passed: bool) -> Finding:
    fault = (
        "weights are declared but ignored. Pass them to the program, or use `weights: none` "
        "and Costing will stand in for them"
    )
    detail = "one heavy example outweighs two light ones" if passed else fault
    return Finding("weights", passed, detail)


def _repeats(problem: _TestProblem, first: Floats) -> Finding:
    if changed := np.count_nonzero(problem.answers(problem.labels) != first):
        return Finding(
            "repeats",
            False,
            f"results do not repeat: {changed} of {len(first)} predictions changed on a second "
            "run. Give it {seed}, and one thread",
        )
    return Finding("repeats", True, "a second run gives the same predictions")


def check_learner(learner: Learner[Any, Any], retry: RetryPolicy) -> Iterator[Finding]:
    """Run each check. Raises LearnerError if the program fails or its output is unreadable."""
    with scratch_folder() as scratch:
        problem = _TestProblem(learner, retry, scratch)
        first = _first_answers(problem, learner)
        yield Finding("runs", True, f"{len(first)} valid predictions for {_TEST_ROWS} examples")
        yield from _keeps_running(problem, first)
        learns = _learns(problem, first, "learns")
        yield learns
        yield _repeats(problem, first)
        if not learns.passed:
            return  # the other checks would only fail for the same reason
        weighted = learner.abilities.takes_weights
        weighs = weighted and _learns_opposite(problem, outvoted=True)
        follows = weighs or _learns_opposite(problem)
        yield _label_order(follows, "label order")
        if weighted and follows:
            yield _weights(weighs)
        soft = learner.for_probabilities()
        if soft is not learner and learner.abilities.gives_probabilities:
            problem = _TestProblem(soft, retry, scratch)
            yield _learns(problem, problem.answers(problem.labels), "probabilities")
            yield _label_order(_learns_opposite(problem), "probability order")

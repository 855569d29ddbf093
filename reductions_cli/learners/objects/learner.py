"""This learner clones a Python classifier for each subproblem."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError, UsageError, printable
from reductions_cli.learners.base import (
    Abilities,
    Call,
    FeatureTable,
    Learner,
    PredictTogether,
    Subproblem,
)
from reductions_cli.learners.objects import estimators
from reductions_cli.learners.objects.fitted import FittedObject, cause
from reductions_cli.learners.objects.names import read_settings
from reductions_cli.model.classifiers import Files
from reductions_cli.model.learner_record import LearnerRecord

CONTRACT = "Python object"
_CELLS_AT_ONCE = 1 << 24  # of a sparse table, made dense to be predicted
_LINEAR = ("sklearn.linear_model.", "sklearn.svm._classes.LinearSVC")


class ObjectTable:
    """This is the features in memory. Each call gets a copy, which a classifier may overwrite."""

    def __init__(self, matrix: Matrix, width: int) -> None:
        self._matrix = matrix
        self.height = len(matrix)
        self.width = width
        self.entries = len(matrix.values)

    @cached_property
    def _dense(self) -> Floats:
        return self._matrix.dense(self.width)

    def take(self, rows: Ints, dense: bool) -> Any:
        if dense and 4 * self.entries >= self.height * self.width:
            return self._dense.take(rows, axis=0)
        matrix = self._matrix.take(rows)
        if dense:
            return matrix.dense(self.width)
        from scipy.sparse import csr_matrix

        return csr_matrix((matrix.values, matrix.columns, matrix.starts), (len(rows), self.width))


class ObjectPredictor(Learner[ObjectTable, FittedObject]):
    """Answers with a model's classifier objects. It loads only classes of trusted packages."""

    def __init__(self, record: LearnerRecord, trusted: Iterable[Any] = ()) -> None:
        """The packages of the `trusted` objects or classes join scikit-learn."""
        self.record = record
        self.abilities = Abilities(False, False)
        parts = (
            part
            for each in trusted
            for part in ([each] if isinstance(each, type) else estimators.parts_of(each))
        )
        self._packages = frozenset(map(estimators.package_of, parts))

    def check_installed(self) -> None:
        pass

    def fingerprint(self) -> str:
        return CONTRACT  # no object is cached, as nothing tells when its code has changed

    def prepare(self, table: FeatureTable, folder: Path) -> ObjectTable:
        return ObjectTable(Matrix.join(list(table.blocks())), len(table.names))

    def fit(self, table: ObjectTable, subproblem: Subproblem, call: Call) -> Files:
        raise UsageError("a model file does not hold its learner. Give the object to train with.")

    def load(self, files: Files) -> FittedObject:
        return FittedObject.load(files, self._packages)

    def predict(
        self, table: ObjectTable, classifier: FittedObject, call: Call, rows: Ints | None = None
    ) -> Floats:
        with self._reporting(call.about, call.timeout):
            return _answers(table, classifier, np.arange(table.height) if rows is None else rows)

    def load_together(
        self, names: Sequence[bytes], classifiers: Mapping[int, Files]
    ) -> PredictTogether:
        return partial(self._predict_together, [*map(self.load, classifiers.values())], len(names))

    def _predict_together(self, fitted: list[FittedObject], width: int, matrix: Matrix) -> Floats:
        table = ObjectTable(matrix, width)
        rows = np.arange(len(matrix))
        with self._reporting("the new rows"):
            answers = [_answers(table, each, rows) for each in fitted]
        return np.reshape(answers, (len(fitted), len(rows)))

    @contextmanager
    def _reporting(self, about: str, timeout: float | None = None) -> Iterator[None]:
        """Code in this process cannot be stopped, so a timeout is noticed only afterwards."""
        started = time.monotonic()
        whose = f"on {about}, {printable(self.record.name)}"
        try:
            yield
        except Exception as error:
            raise LearnerError(f"{whose} failed: {cause(error)}") from error
        if timeout and time.monotonic() - started > timeout:
            raise LearnerError(f"{whose} ran past the --timeout of {timeout:g} seconds.")


class ObjectLearner(ObjectPredictor):
    """Any object with `fit(X, y)` and `predict(X)`. The object itself is never changed."""

    def __init__(self, estimator: Any, args: Sequence[str] = (), *, scale: bool = True) -> None:
        """`args` are settings, as NAME=VALUE. Unless `scale`, it gets numbers as they are."""
        name = estimators.class_name(estimator).rpartition(".")[2]
        if not hasattr(estimator, "fit") or not (
            hasattr(estimator, "predict") or hasattr(estimator, "predict_proba")
        ):
            raise UsageError(
                f"the learner is a {name}. Give a learner's name or file, or a classifier "
                "object with the methods `fit` and `predict`."
            )
        try:
            own = estimator() if isinstance(estimator, type) else estimators.clone(estimator)
            if args:
                estimators.set_settings(own, read_settings(args))
            self._estimator = own
            self._weights_keyword = estimators.weights_keyword(own)
            parts = estimators.parts_of(own)
        except Exception as error:
            raise LearnerError(f"{name} cannot be copied and set up: {cause(error)}") from error
        super().__init__(LearnerRecord(name, False, CONTRACT, " ".join(args)), [own])
        self.abilities = Abilities(
            self._weights_keyword is not None,
            estimators.gives_probabilities(own),
            scale=scale,
            linear=len(parts) == 1 and estimators.class_name(own).startswith(_LINEAR),
            centre=not estimators.needs_positive_features(own),
        )
        if estimators.is_regressor(own):
            raise UsageError(f"{name} is a regressor. Give a classifier, even for amounts.")

    def fit(self, table: ObjectTable, subproblem: Subproblem, call: Call) -> Files:
        weights = subproblem.weights
        keyword = self._weights_keyword
        weighted = {keyword: weights.copy()} if keyword and np.ptp(weights) else {}
        with self._reporting(call.about, call.timeout):
            classifier = estimators.clone(self._estimator)
            estimators.seed_and_silence(classifier, subproblem.seed)
            dense = estimators.wants_dense(classifier, table.entries, table.height * table.width)
            classifier.fit(table.take(subproblem.rows, dense), 1 * subproblem.yes, **weighted)
        return FittedObject(classifier, dense, self._packages)


def _answers(table: ObjectTable, fitted: FittedObject, rows: Ints) -> Floats:
    answers = np.empty(len(rows))
    step = max(1, _CELLS_AT_ONCE // table.width if fitted.dense else len(rows))
    for first in range(0, len(rows), step):
        part = rows[first : first + step]
        with fitted.lock:
            own = estimators.answers(fitted.classifier, table.take(part, fitted.dense))
        if len(own) != len(part):
            raise ValueError(f"it gave {len(own):,} answers for {len(part):,} examples")
        answers[first : first + step] = own
    if not (sound := (answers >= 0) & (answers <= 1 + 1e-6)).all():
        raise ValueError(f"it answered {answers[~sound][0]:g}, which is not 0, 1 or a probability")
    return np.minimum(answers, 1)

"""This learner clones a Python classifier for each subproblem."""

import copy
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import HeldRows, RawRows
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
from reductions_cli.learners.objects.catboost import name_categories, set_for_soft_labels
from reductions_cli.learners.objects.class_weights import suit_class_weights
from reductions_cli.learners.objects.columns import as_expected, expects_columns, reads_only_text
from reductions_cli.learners.objects.fitted import FittedObject, cause
from reductions_cli.learners.objects.fitted_columns import as_fitted, describe_columns
from reductions_cli.learners.objects.names import read_settings
from reductions_cli.model.classifiers import Files
from reductions_cli.model.learner_record import LearnerRecord
from reductions_cli.reductions.stack import Stack

CONTRACT = "Python object"
_CELLS_AT_ONCE = 1 << 24  # of a sparse table, made dense to be predicted
_ROWS_FOR_THRESHOLD = 200
_LINEAR = ("sklearn.linear_model.", "sklearn.svm._classes.LinearSVC")


class ObjectTable:
    """This holds the features in memory. Each call gets a copy, which it may overwrite."""

    def __init__(self, matrix: Matrix, width: int, raw: RawRows | None = None) -> None:
        self._matrix = matrix
        self.raw = raw
        self.height = len(matrix if raw is None else raw)
        self.width = width
        self.entries = len(matrix.values)

    @cached_property
    def _dense(self) -> Floats:
        return self._matrix.dense(self.width)

    def take(self, rows: Ints, classifier: Any, dense: bool) -> Any:
        """Return some rows for a classifier: raw, or as a dense array or a sparse matrix."""
        if isinstance(self.raw, HeldRows):
            return as_expected(classifier, self.raw.take(rows).copied())
        if dense and 4 * self.entries >= self.height * self.width:
            return self._dense.take(rows, axis=0)
        matrix = self._matrix.take(rows)
        if dense:
            return matrix.dense(self.width)
        from scipy.sparse import csr_matrix

        return csr_matrix((matrix.values, matrix.columns, matrix.starts), (len(rows), self.width))

    def take_as_fitted(self, rows: Ints, fitted: FittedObject) -> Any:
        """Return some rows in the form that a classifier was fitted to."""
        taken = self.take(rows, fitted.classifier, fitted.dense)
        return as_fitted(fitted.classifier, taken, fitted.columns)


class ObjectPredictor(Learner[ObjectTable, FittedObject]):
    """This predicts with a model's objects. It loads only classes of trusted packages."""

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
        """Do nothing, as loading a classifier will show whether its package is here."""

    def fingerprint(self) -> str:
        """Return a constant. No object is cached, as nothing tells when its code has changed."""
        return CONTRACT

    def prepare(self, table: FeatureTable, folder: Path) -> ObjectTable:
        """Load the table into memory."""
        if table.raw:
            return ObjectTable(Matrix.empty(0), len(table.raw.names), table.raw.whole())
        return ObjectTable(Matrix.join(list(table.blocks())), len(table.names))

    def fit(self, table: ObjectTable, subproblem: Subproblem, call: Call) -> Files:
        """Refuse, as a stored model has no unfitted object."""
        raise UsageError("a model file does not hold its learner. Give the object to train with.")

    def load(self, files: Files) -> FittedObject:
        """Return the fitted object in a classifier's files."""
        return FittedObject.load(files, self._packages)

    def predict(
        self, table: ObjectTable, classifier: FittedObject, call: Call, rows: Ints | None = None
    ) -> Floats:
        """Return the object's checked predictions."""
        with self._reporting(call.about, call.timeout):
            rows = np.arange(table.height) if rows is None else rows
            return _predictions(table, classifier, rows)

    def load_together(
        self, names: Sequence[bytes], classifiers: Mapping[int, Files]
    ) -> PredictTogether:
        """Return a predictor that calls each object in turn."""
        return partial(self._predict_together, [*map(self.load, classifiers.values())], len(names))

    def _predict_together(self, fitted: list[FittedObject], width: int, matrix: Matrix) -> Floats:
        table = ObjectTable(matrix, width)
        rows = np.arange(len(matrix))
        with self._reporting("the new rows"):
            predictions = [_predictions(table, each, rows) for each in fitted]
        return np.reshape(predictions, (len(fitted), len(rows)))

    @contextmanager
    def _reporting(self, about: str, timeout: float | None = None) -> Iterator[None]:
        """Report a failure. Code in this process cannot be stopped, so a timeout comes late."""
        started = time.monotonic()
        whose = f"on {about}, {printable(self.record.name)}"
        try:
            yield
        except Exception as error:
            raise LearnerError(f"{whose} failed: {cause(error)}") from error
        if timeout and time.monotonic() - started > timeout:
            raise LearnerError(f"{whose} ran past the --timeout of {timeout:g} seconds.")


class ObjectLearner(ObjectPredictor):
    """This trains any object with `fit(X, y)` and `predict(X)`, which itself never changes."""

    def __init__(
        self,
        estimator: Any,
        args: Sequence[str] = (),
        features: str | None = None,
        classes: Sequence[str] = (),
    ) -> None:
        """`args` are settings, as NAME=VALUE. With no `features`, it gets those that it expects.

        `classes` are the user's names of the classes, if the model has only their numbers.
        """
        name = estimators.class_name(estimator).rpartition(".")[2]
        # A meta-estimator may hide `predict` from its instances until they are fitted.
        owners = estimator, type(estimator)
        predicts = any(hasattr(own, how) for own in owners for how in ("predict", "predict_proba"))
        if not (hasattr(estimator, "fit") and predicts):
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
            is_raw = features == "raw" or (features is None and expects_columns(own))
        except Exception as error:
            raise LearnerError(f"{name} cannot be copied and set up: {cause(error)}") from error
        super().__init__(LearnerRecord(name, False, CONTRACT, " ".join(args)), [own])
        self._classes = classes
        self._only_decides = False
        self.abilities = Abilities(
            self._weights_keyword is not None,
            estimators.gives_probabilities(own),
            scale=True,
            linear=len(parts) == 1 and estimators.class_name(own).startswith(_LINEAR),
            centre=not estimators.needs_positive_features(own),
            encoded=features != "raw" and not (is_raw and reads_only_text(own)),
            raw="frame" if is_raw else None,
        )
        if estimators.is_regressor(own):
            raise UsageError(f"{name} is a regressor. Give a classifier, even for regression.")

    def for_stack(self, stack: Stack) -> Self:
        """Return it with its class weights on the right labels, or refuse those."""
        suited = copy.copy(self)
        suited._estimator = estimators.clone(self._estimator)
        suited._only_decides = not stack.needs_probabilities
        suit_class_weights(suited._estimator, stack, self._classes or stack.names)
        return suited

    def fit(self, table: ObjectTable, subproblem: Subproblem, call: Call) -> Files:
        """Fit a copy of the object."""
        indexes = subproblem.rows
        labels: Array = subproblem.yes.astype(np.int64)
        weights = subproblem.weights
        with self._reporting(call.about, call.timeout):
            classifier = estimators.clone(self._estimator)
            estimators.seed_and_silence(classifier, subproblem.seed)
            if len(np.unique(subproblem.rows)) < len(subproblem.rows):
                estimators.keep_rows_whole(classifier)
                if set_for_soft_labels(classifier):
                    indexes, labels, weights = subproblem.as_soft_labels()
            keyword = self._weights_keyword
            weighted = {keyword: weights.copy()} if keyword and np.ptp(weights) else {}
            dense = table.raw is None and estimators.wants_dense(
                classifier, table.entries, table.height * table.width
            )
            rows = table.take(indexes, classifier, dense)
            name_categories(classifier, rows)
            columns = describe_columns(classifier, rows)
            classifier.fit(rows, labels, **weighted)
            estimators.forget_search_space(classifier)
            fitted = FittedObject(classifier, dense, self._packages, columns=columns)
            if self._only_decides:
                fitted.own_threshold = _has_own_threshold(table, fitted, subproblem.rows)
        return fitted


def _has_own_threshold(table: ObjectTable, fitted: FittedObject, rows: Ints) -> bool:
    """Return whether `predict` disagrees with a probability of a half, on some training rows."""
    classifier = fitted.classifier
    if not (estimators.gives_probabilities(classifier) and hasattr(classifier, "predict")):
        return False
    rows = rows[:: 1 + len(rows) // _ROWS_FOR_THRESHOLD]
    probabilities = _predictions(table, fitted, rows)
    decisions = estimators.decisions(classifier, table.take_as_fitted(rows, fitted))
    return bool(((probabilities > 0.5) != decisions)[probabilities != 0.5].any())


def _predictions(table: ObjectTable, fitted: FittedObject, rows: Ints) -> Floats:
    predictions = np.empty(len(rows))
    classifier = fitted.classifier
    step = max(1, _CELLS_AT_ONCE // table.width if fitted.dense else len(rows))
    for first in range(0, len(rows), step):
        part = rows[first : first + step]
        with fitted.lock:
            own = estimators.predictions(classifier, table.take_as_fitted(part, fitted))
            if fitted.own_threshold:
                # Its decision picks the side of a half, and its probability still ranks the rows.
                given = table.take_as_fitted(part, fitted)
                own = (2 * estimators.decisions(classifier, given) + own) / 3
        if len(own) != len(part):
            raise ValueError(f"it gave {len(own):,} predictions for {len(part):,} examples")
        predictions[first : first + step] = own
    is_sound = (predictions >= 0) & (predictions <= 1 + 1e-6)
    if not is_sound.all():
        wrong = predictions[~is_sound][0]
        raise ValueError(f"it predicted {wrong:g}, which is not 0, 1 or a probability")
    return np.minimum(predictions, 1)

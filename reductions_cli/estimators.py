"""These scikit-learn estimators call `train`. Only this module needs scikit-learn.

>>> from sklearn.svm import LinearSVC
>>> X, y = [[0.0], [1.0], [2.0], [3.0]], ["no", "no", "yes", "yes"]
>>> ReductionClassifier(LinearSVC(), stack="probe").fit(X, y).predict_proba(X).shape
(4, 2)
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from reductions_cli import api
from reductions_cli.api.arguments import stage_list
from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.raw_rows import HeldRows
from reductions_cli.datasets.in_memory import MatrixDataset
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.positional_tables import (
    as_arrow_table,
    is_numeric_frame,
    stand_in_matrix,
    with_labels,
)
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.errors import ReductionsError
from reductions_cli.formats.label_arrays import Form, LabelArrays
from reductions_cli.formats.typed_files import is_frame
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.learners.catalog import find_learner, learner_to_train, split_learner_args
from reductions_cli.learners.objects.columns import expects_columns
from reductions_cli.learners.objects.learner import ObjectLearner
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system.startup import cores
from reductions_cli.user_stages.catalog import StageChoice

__all__ = ["CostSensitiveClassifier", "ReductionClassifier", "ReductionRegressor"]


LearnerArgs = str | Sequence[str] | Mapping[str, Any] | None


class _InvalidInput(ReductionsError, ValueError):
    """scikit-learn's tools expect a ValueError."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except ReductionsError as error:
        raise _InvalidInput(str(error)) from error


class _Reduction(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        estimator: Any = None,
        stack: str | Sequence[StageChoice] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        learner_args: LearnerArgs = None,
    ) -> None:
        self.estimator = estimator
        self.learner_args = learner_args
        self.stack = stack
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: Any, reset: bool) -> Any:
        """Return a frame as it is, with its text and missing values, and all else as a matrix."""
        is_table = is_frame(X) and not isinstance(X, list | tuple)
        if reset:
            is_object = not isinstance(self.estimator, str | os.PathLike | None)
            suits_any = not is_table or is_numeric_frame(X)
            self._is_raw = is_object and (suits_any or expects_columns(self.estimator))
            self._from_table = not self._is_raw and (is_table or self._names_a_raw_program())
        if self._is_raw:
            return self._as_it_is(X, is_table, reset)
        if not self._from_table:
            return validate_data(
                self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32]
            )
        if not is_frame(X):
            if all(isinstance(row, str) for row in X):  # texts or paths, which are one column
                X = [[row] for row in X]
            X = check_array(X, dtype=None, ensure_all_finite=False)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _names_a_raw_program(self) -> bool:
        """Return whether `estimator` is a learner file that asks for raw features."""
        if not isinstance(self.estimator, str | os.PathLike):
            return False
        with _as_value_errors():
            return find_learner(os.fspath(self.estimator)).abilities.raw is not None

    def _as_it_is(self, X: Any, is_table: bool, reset: bool) -> Any:
        """Return input for an object, which is left to judge its types and its missing values."""
        if is_table:
            return validate_data(self, X, reset=reset, skip_check_array=True)
        if expects_columns(self.estimator) and not hasattr(X, "tocsr"):
            X = X if hasattr(X, "shape") else np.array(X, object)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def _dataset(
        self, X: Any, labels: LabelArrays | None = None, groups: Ints | None = None
    ) -> MatrixDataset:
        if not self._is_raw:
            return MatrixDataset(X, labels, groups)
        return MatrixDataset(stand_in_matrix(X), labels, groups, HeldRows.of((), X))

    def _table(self, X: Any) -> Any:
        numbered = (f"x{at}" for at in range(self.n_features_in_))
        return as_arrow_table(X, getattr(self, "feature_names_in_", numbered))

    def _train(
        self,
        X: Any,
        form: Form,
        targets: Array,
        weights: Any,
        groups: Any,
        classes: int = 0,
        **how: Any,
    ) -> None:
        check_consistent_length(X, targets, groups)
        groups = _numbered_groups(groups)
        names = list(map(str, range(classes)))
        weights = _checked_weights(weights, len(targets))
        data: Any
        if self._from_table:
            data, roles = with_labels(self._table(X), form, targets, weights, groups)
            how |= roles
        else:
            targets = targets * weights[:, None] if form == "costs" else targets
            weights = np.ones(len(targets)) if form == "costs" else weights
            labels = LabelArrays(form, names, targets, weights, np.ones(len(targets), bool))
            data = self._dataset(X, labels, groups)
        seed = self.random_state or 0
        jobs = self.n_jobs or 1
        if not isinstance(jobs, int | np.integer):
            raise ValueError(f"n_jobs is {jobs!r}. Give a whole number, or -1 for all cores.")
        with _as_value_errors():
            self.model_ = api.train(
                data,
                seed=int(
                    seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)
                ),
                jobs=jobs if jobs > 0 else max(1, cores() + 1 + jobs),
                classes=",".join(names) or None,
                **{"stack": self.stack, **self._learner_keywords(), **how},
            )

    def _stack_items(self) -> list[StageChoice]:
        """Return its stack as a list, of words and of the user's own stages."""
        return stage_list(self.stack) if self.stack else []

    def _stages(self) -> list[StageRequest]:
        with _as_value_errors():
            return parse_stack(self._stack_items(), LabelOptions(), 0)[0] or []

    def _stack_takes(self, *problems: Problem) -> Sequence[Problem]:
        """Return the problems that its first stage takes. One of them must be among these."""
        stages = self._stages()
        takes = stages[0].kind.takes if stages else ()
        if takes and not {*takes} & {*problems, *TWO_CLASS}:
            raise ValueError(
                f"the stack starts with {stages[0].name}, which takes a {takes[0]} problem, so it "
                f"does not suit {type(self).__name__}. Leave it out, or see docs/stacks.md."
            )
        return takes

    def _learner_keywords(self) -> dict[str, Any]:
        """Return the keywords of `train` that give the learner and its settings."""
        settings = split_learner_args(self.learner_args or ())
        if self.estimator is None or isinstance(self.estimator, str | os.PathLike):
            return {"learner": self.estimator or DEFAULT, "learner_args": settings}
        features = "raw" if self._is_raw else "encoded"
        classes = list(map(str, getattr(self, "classes_", ())))
        learner = ObjectLearner(self.estimator, settings, features, classes)
        return {"learner": learner, "learner_args": ()}

    def _predict(self, X: Any, scores: bool = False) -> Array:
        check_is_fitted(self, "model_")
        X = self._validated(X, reset=False)
        with _as_value_errors():
            return self.model_.predict(
                self._table(X) if self._from_table else self._dataset(X), scores=scores
            )

    def _class_indexes(self, y: Any) -> Ints:
        y = column_or_1d(_checked_targets(self, y, dtype=None), warn=True)
        check_classification_targets(y)
        self.classes_, indexes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only 1 class. Give examples of two or more.")
        return indexes


def _checked_targets(estimator: Any, y: Any, **how: Any) -> Any:
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    return check_array(y, ensure_2d=False, input_name="y", **how)


def _numbered_groups(groups: Any) -> Ints | None:
    """Return each row's group as a number from 1, in the order met."""
    if groups is None:
        return None
    values = column_or_1d(check_array(groups, ensure_2d=False, dtype=None, input_name="groups"))
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(each, len(numbers) + 1) for each in values.tolist()])


def _checked_weights(given: Any, size: int) -> Floats:
    if given is None:
        return np.ones(size)
    weights: Floats = check_array(
        given, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (size,):
        raise ValueError(f"sample_weight has shape {weights.shape}, and must have {(size,)}.")
    check_non_negative(weights, "sample_weight")
    if not weights.any():
        raise ValueError("every sample weight is zero. Give some weight to the examples.")
    return weights


class ReductionClassifier(ClassifierMixin, _Reduction):  # type: ignore[misc]
    """This predicts two classes or many, and their probabilities, with any binary classifier.

    `estimator` is a classifier object, a learner's name, or None for the default learner.
    `learner_args` are the settings of a learner that is named, as a dict, a list or a string.
    `stack` is the words of --stack, a list of words and `Reduction` objects, or None for one that
    suits the data and the learner.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the classes `y`. Rows that share one of the `groups` stay in one fold."""
        X = self._validated(X, reset=True)
        indexes = self._class_indexes(y)
        with _as_value_errors():
            chosen = self._learner_keywords()
            learner = learner_to_train(chosen["learner"], chosen["learner_args"])
            how = self._for_probabilities(learner.abilities.gives_probabilities)
        self._train(X, "class", indexes, sample_weight, groups, len(self.classes_), **how)
        return self

    def _for_probabilities(self, learner_gives_them: bool) -> dict[str, Any]:
        """Return the task and the stack, as `predict_proba` needs them."""
        stages = self._stages()
        items = self._stack_items()
        is_binary = len(self.classes_) == 2
        if stages and self._stack_takes(Problem.MULTICLASS, Problem.COST)[0] not in TWO_CLASS:
            has_soft = any(option.name == "soft" for option in stages[0].kind.options)
            if len(stages) == 1 and has_soft and learner_gives_them:
                return {"stack": f"{items[0]} --soft"}
            return {"stack": self.stack}
        if not is_binary:
            return {"stack": ["oaa", *items] if stages else self.stack}
        return {"stack": self.stack, "task": None if stages else "probability"}

    def _gives_probabilities(self) -> bool:
        if hasattr(self, "model_") and not self.model_.predictor().rule.gives_probabilities(False):
            raise AttributeError("this stack gives votes. For probabilities, end it with `probe`.")
        return True

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Return each row's probability of each class, in the order of `classes_`."""
        return self._predict(X, scores=True)

    def predict(self, X: Any) -> Array:
        """Return each row's class."""
        has_scores = hasattr(self, "predict_proba")
        indexes = self._predict(X, scores=True).argmax(axis=1) if has_scores else self._predict(X)
        classes: Array = self.classes_[indexes.astype(np.int64)]
        return classes


class ReductionRegressor(RegressorMixin, _Reduction):  # type: ignore[misc]
    """This predicts a target's mean or a `quantile` of it, with any binary classifier."""

    def __init__(
        self,
        estimator: Any = None,
        stack: str | Sequence[StageChoice] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        quantile: float | None = None,
        learner_args: LearnerArgs = None,
    ) -> None:
        super().__init__(estimator, stack, n_jobs, random_state, learner_args)
        self.quantile = quantile

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the targets `y`. Rows that share one of the `groups` stay in one fold."""
        X = self._validated(X, reset=True)
        targets = column_or_1d(_checked_targets(self, y, dtype=np.float64), warn=True)
        how: dict[str, Any] = {"quantile": self.quantile}
        if not (takes := self._stack_takes(Problem.MEAN, Problem.QUANTILE)):
            how["task"] = "mean" if self.quantile is None else None
        elif takes[0] in TWO_CLASS:
            how["stack"] = ["mean" if self.quantile is None else "quanting", *self._stack_items()]
        self._train(X, "amount", targets, sample_weight, groups, **how)
        return self

    def predict(self, X: Any) -> Floats:
        """Return each row's estimate."""
        return self._predict(X)


class CostSensitiveClassifier(ClassifierMixin, _Reduction):  # type: ignore[misc]
    """This predicts the cheapest choice for each row, with any binary classifier.

    `y` has a column of costs for each choice, with NaN where it is not allowed, and an answer is a
    column's index. A plain list of classes stands for costs of 0 and 1.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on the costs `y`. Rows that share one of the `groups` stay in one fold."""
        X = self._validated(X, reset=True)
        if (costs := _as_costs(y)) is None:
            costs = 1.0 * (self._class_indexes(y)[:, None] != np.arange(len(self.classes_)))
        else:
            self.classes_ = np.arange(costs.shape[1])
        takes = self._stack_takes(Problem.COST)
        stack = ["wap", *self._stack_items()] if takes and takes[0] in TWO_CLASS else self.stack
        self._train(
            X, "costs", costs, sample_weight, groups, len(self.classes_), task="cost", stack=stack
        )
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's cheapest choice."""
        indexes = self._predict(X).astype(np.int64)
        classes: Array = self.classes_[indexes]
        return classes

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return minus the mean cost of what `predict` gives, so that higher is better.

        A choice that its row forbids costs the most in `y`. For a list of classes, it is the
        accuracy.
        """
        if (costs := _as_costs(y)) is None:
            return float(super().score(X, y, sample_weight))
        chosen = self._predict(X).astype(np.int64)
        if costs.shape != (shape := (len(chosen), len(self.classes_))):
            raise ValueError(f"y has shape {costs.shape}, and must have {shape}.")
        paid = costs[np.arange(len(costs)), chosen]
        paid = np.where(np.isnan(paid), np.nanmax(costs), paid)
        return -float(np.average(paid, weights=sample_weight))


def _as_costs(y: Any) -> Floats | None:
    if y is None or (shape := np.asarray(y).shape)[1:] in ((), (1,)) or len(shape) > 2:
        return None
    costs: Floats = check_array(y, dtype=np.float64, ensure_all_finite="allow-nan", input_name="y")
    if np.isnan(costs).all(axis=1).any():
        raise ValueError("a row of y has no cost. Give each row at least one.")
    return costs

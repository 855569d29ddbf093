"""This module tells which objects need the user's own columns, and gives them those."""

from typing import Any

import numpy as np

from reductions_cli.learners.objects.catboost import is_catboost, text_columns
from reductions_cli.learners.objects.estimators import (
    class_name,
    package_of,
    parts_of,
    settings_of,
)

# The settings by which an estimator names columns.
_NAME_COLUMNS = (
    "transformers",
    "cat_features",
    "text_features",
    "categorical_feature",
    "categorical_features",
    "columns",
    "column",
    "cols",
    "key",
    "variables",
)
_NAMES_NONE = ("auto", "from_dtype", "warn")
_VECTORISERS = ("CountVectorizer", "HashingVectorizer")  # TfidfVectorizer is one of the first
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_PACKAGES_FOR_FRAMES = ("skrub", "category_encoders", "feature_engine")


def _is_one_of(part: Any, names: tuple[str, ...]) -> bool:
    return any(kind.__name__ in names for kind in type(part).__mro__)


def _first_steps(estimator: Any) -> list[Any]:
    """Return the parts that get the input as it is, inside any searches, unions and pipelines."""
    if steps := getattr(estimator, "steps", None):
        return _first_steps(steps[0][1])
    if branches := getattr(estimator, "transformer_list", None):
        return [step for _, branch in branches for step in _first_steps(branch)]
    inner = getattr(estimator, "estimator", None)
    return _first_steps(inner) if hasattr(inner, "fit") else [estimator]


def expects_columns(estimator: Any) -> bool:
    """Return whether it selects columns, vectorises text or encodes categories itself."""
    for part in parts_of(estimator):
        settings = settings_of(part)
        for value in map(settings.get, _NAME_COLUMNS):
            if value is not None and not (isinstance(value, str) and value in _NAMES_NONE):
                return True
    return any(map(_reads_own_columns, _first_steps(estimator)))


def _reads_own_columns(step: Any) -> bool:
    if class_name(step).endswith(".FunctionTransformer"):
        return not isinstance(step.func, np.ufunc | None)
    return _is_one_of(step, _VECTORISERS + _ENCODERS) or package_of(step) in _PACKAGES_FOR_FRAMES


def as_expected(classifier: Any, rows: Any) -> Any:
    """Return raw features, changed only where the classifier could not take them as they are."""
    if not (hasattr(rows, "iloc") and rows.ndim == 2):
        return rows
    if all(_is_one_of(step, _VECTORISERS) for step in _first_steps(classifier)):
        # Given a frame, a vectoriser would read the columns' names as its documents.
        first, *others = (_filled(column) for _, column in rows.items())
        return first.str.cat(others, sep=" ") if others else first
    if is_catboost(classifier):  # which refuses a missing category
        for name in text_columns(rows):
            if rows[name].isna().any():
                rows[name] = _filled(rows[name])
    return rows


def _filled(column: Any) -> Any:
    return column.astype(object).fillna("").astype(str)

"""This module tells which objects need the user's own columns, and gives them those."""

from functools import partial
from typing import Any

import numpy as np

from reductions_cli.features.arrow import pa
from reductions_cli.features.typed_cells import AS_IN_PYTHON, cell_text
from reductions_cli.learners.objects.catboost import category_columns
from reductions_cli.learners.objects.estimators import (
    class_name,
    is_catboost,
    package_of,
    packages_of_bases,
    parts_of,
    settings_of,
)

# The settings by which an estimator refers to columns, by their names, positions or types.
_NAME_COLUMNS = (
    "transformers",
    "cat_features",
    "text_features",
    "embedding_features",
    "ignored_features",
    "enable_categorical",
    "feature_types",
    "monotonic_cst",
    "monotone_constraints",
    "interaction_cst",
    "interaction_constraints",
    "categorical_feature",
    "categorical_features",
    "columns",
    "column",
    "cols",
    "key",
    "variables",
)
# Values of those settings that refer to no column.
_NO_COLUMNS = (None, False, "auto", "from_dtype", "warn", "pairwise", "no_interactions")
_VECTORISERS = ("CountVectorizer", "HashingVectorizer")  # TfidfVectorizer is one of the first
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "DictVectorizer")
_TEXT_AS_CATEGORIES = {"lightgbm", "xgboost"}  # which refuse a column of plain text
_PACKAGES_FOR_FRAMES = ("skrub", "category_encoders", "feature_engine")


def _is_one_of(part: Any, names: tuple[str, ...]) -> bool:
    return any(kind.__name__ in names for kind in type(part).__mro__)


def _is_vectoriser(step: Any) -> bool:
    return _is_one_of(step, _VECTORISERS)


def _first_steps(estimator: Any) -> list[Any]:
    """Return the parts that get the user's values, inside any pipelines, unions and ensembles."""
    if steps := getattr(estimator, "steps", None):
        working = (step for _, step in steps if hasattr(step, "fit"))  # and not "passthrough"
        first = next((step for step in working if not _is_one_of(step, ("SimpleImputer",))), None)
        return _first_steps(first)
    branches = getattr(estimator, "transformer_list", None) or getattr(estimator, "estimators", ())
    if isinstance(branches, list) and branches and isinstance(branches[0], tuple):
        used = (branch for _, branch in branches if branch != "drop")
        return [step for branch in used for step in _first_steps(branch)]
    inner = getattr(estimator, "estimator", None)
    return _first_steps(inner) if hasattr(inner, "fit") else [estimator]


def expects_columns(estimator: Any) -> bool:
    """Return whether it selects columns, vectorises text or encodes categories itself."""
    for part in parts_of(estimator):
        settings = settings_of(part)
        for value in map(settings.get, _NAME_COLUMNS):
            if not (isinstance(value, str | bool | None) and value in _NO_COLUMNS):
                return True
    return any(map(_reads_own_columns, _first_steps(estimator)))


def reads_only_text(estimator: Any) -> bool:
    """Return whether its input goes to text vectorisers alone, which take no numbers."""
    return all(map(_is_vectoriser, _first_steps(estimator)))


def _reads_own_columns(step: Any) -> bool:
    if class_name(step).endswith(".FunctionTransformer"):
        return not isinstance(step.func, np.ufunc | None)
    return _is_one_of(step, _VECTORISERS + _ENCODERS) or package_of(step) in _PACKAGES_FOR_FRAMES


def as_expected(classifier: Any, rows: Any) -> Any:
    """Return raw features, changed only where the classifier could not take them as they are."""
    steps = _first_steps(classifier)
    is_frame = hasattr(rows, "columns")  # of pandas, polars or Arrow
    if is_frame and reads_only_text(classifier):
        # Given a frame, a vectoriser would read the columns' names as its documents.
        frame = rows if is_pandas_frame(rows) else pa.table(rows).to_pandas()
        first, *others = (_as_text(column) for _, column in frame.items())
        return first.str.cat(others, sep=" ") if others else first
    if is_pandas_frame(rows) and all(_is_one_of(step, ("DictVectorizer",)) for step in steps):
        return rows.rename(columns=str).to_dict("records")
    if is_pandas_frame(rows):
        if packages_of_bases(classifier) & _TEXT_AS_CATEGORIES:
            for at, (_, column) in enumerate(rows.items()):
                if column.dtype.kind in "OUST" and column.dtype != "category":
                    rows.isetitem(at, column.astype("category"))
        for at in _columns_that_must_be_text(steps, rows):
            column = rows.iloc[:, at]
            if column.isna().any() or np.asarray(column).dtype.kind == "f":
                rows.isetitem(at, _as_text(column))
    return rows


def _columns_that_must_be_text(steps: list[Any], frame: Any) -> list[int]:
    """Return the positions of the columns in which a missing value would make a step fail."""
    chosen: list[Any] = []
    for step in steps:
        if is_catboost(step):
            chosen += category_columns(step, frame)
        for _, transformer, column in settings_of(step).get("transformers") or ():
            if isinstance(column, str | int) and reads_only_text(transformer):
                chosen.append(column)
    # To these libraries a number is a position, and text is a name.
    return [at for at, name in enumerate(frame.columns) if at in chosen or str(name) in chosen]


def is_pandas_frame(rows: Any) -> bool:
    """Return whether some rows are a pandas frame, and not a series or a matrix."""
    return hasattr(rows, "iloc") and rows.ndim == 2


def _as_text(column: Any) -> Any:
    """Return a column as text, in which a missing value is empty and 1.0 is 1."""
    return column.astype(object).map(partial(cell_text, booleans=AS_IN_PYTHON))

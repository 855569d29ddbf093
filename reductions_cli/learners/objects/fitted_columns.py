"""This module gives new rows the column names and categories that an object was fitted to.

A frame that is made from a file or a dict has only its own rows' categories, and its names are
tidied text. An object that reads a category's code would then get another one than in training.
"""

from typing import Any, TypedDict

from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.features.typed_cells import AS_IN_PYTHON, cell_text
from reductions_cli.learners.objects.columns import is_pandas_frame
from reductions_cli.learners.objects.estimators import packages_of_bases, parts_of


class FittedColumn(TypedDict, total=False):
    """This is what is kept of a training column. It holds only plain values, as it is saved."""

    name: str | int
    categories: list[Any]
    ordered: bool


def describe_columns(classifier: Any, rows: Any) -> list[FittedColumn]:
    """Return what is to be kept of each column of a pandas frame, or nothing for other rows."""
    if not is_pandas_frame(rows):
        return []
    described = []
    for name, column in rows.items():
        kept = FittedColumn()
        if type(name) in (str, int):
            kept["name"] = name
        if column.dtype == "category" and _may_keep_categories(classifier, column):
            kept["categories"] = column.cat.categories.tolist()
            kept["ordered"] = bool(column.cat.ordered)
        described.append(kept)
    return described


def _may_keep_categories(classifier: Any, column: Any) -> bool:
    """Return whether a model may hold them. A rare one may be a person's name."""
    if not all(isinstance(each, str | int | float) for each in column.cat.categories.tolist()):
        return False
    counts = column.value_counts()
    return _uses_xgboost(classifier) or not counts.between(1, FEWEST_ROWS - 1).any()


def _uses_xgboost(classifier: Any) -> bool:
    """Return whether it has XGBoost, which stores all categories and refuses any other."""
    return any("xgboost" in packages_of_bases(part) for part in parts_of(classifier))


def as_fitted(classifier: Any, rows: Any, columns: list[FittedColumn]) -> Any:
    """Change a frame to the names and categories of training, and return it."""
    if not (columns and is_pandas_frame(rows) and rows.shape[1] == len(columns)):
        return rows
    for at, fitted in enumerate(columns):
        if "categories" in fitted and rows.dtypes.iloc[at] == "category":
            rows.isetitem(at, _with_categories(classifier, rows.iloc[:, at], fitted))
    names = [fitted.get("name", own) for fitted, own in zip(columns, rows.columns, strict=True)]
    if names != list(rows.columns):
        rows.columns = names
    return rows


def _with_categories(classifier: Any, column: Any, fitted: FittedColumn) -> Any:
    """Return a column whose categories are those of training, followed by any new ones."""
    import pandas

    categories = {cell_text(each, AS_IN_PYTHON): each for each in fitted["categories"]}
    own = {cell_text(each, AS_IN_PYTHON): each for each in column.cat.categories.tolist()}
    if len(categories) < len(fitted["categories"]) or len(own) < len(column.cat.categories):
        return column  # two are written alike, as 1 and "1" are
    if list(own.values()) == fitted["categories"] and column.cat.ordered == fitted["ordered"]:
        return column
    if not _uses_xgboost(classifier):
        categories |= {text: each for text, each in own.items() if text not in categories}
    code_of = {text: code for code, text in enumerate(categories)}
    # The code -1 is a missing value, and so it indexes the last of these.
    codes = pandas.Index([*(code_of.get(text, -1) for text in own), -1])[column.cat.codes.array]
    return pandas.Categorical.from_codes(codes, list(categories.values()), fitted["ordered"])

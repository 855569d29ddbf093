"""CatBoost must be told which columns are categories, and has its own way with soft labels."""

from typing import Any

from reductions_cli.learners.objects.estimators import is_catboost

_ITERATIONS = 1000  # its default
# It chooses no learning rate for cross-entropy. Its regressor's steps add up to about this.
_TOTAL_STEP = 45
_LARGEST_RATE = 0.5


def category_columns(classifier: Any, frame: Any) -> list[Any]:
    """Return the names or positions of the columns that it reads as categories or as text."""
    settings = classifier.get_params()
    texts = list(settings.get("text_features", ()))
    if "cat_features" in settings:
        return [*settings["cat_features"], *texts]
    return [at for at, dtype in enumerate(frame.dtypes) if dtype.kind in "OUST"]


def name_categories(classifier: Any, rows: Any) -> None:
    """Tell CatBoost which of a pandas frame's columns are categories, unless the user has."""
    if not (is_catboost(classifier) and hasattr(rows, "iloc") and rows.ndim == 2):
        return
    settings = classifier.get_params()
    if "cat_features" not in settings:
        others = [*settings.get("text_features", ()), *settings.get("embedding_features", ())]
        columns = category_columns(classifier, rows)
        classifier.set_params(
            cat_features=[at for at in columns if not {at, str(rows.columns[at])} & {*others}]
        )


def set_for_soft_labels(classifier: Any) -> bool:
    """Have CatBoost take fractions as labels, and return whether it now does.

    Given a row twice, as a no and a yes, it would learn nothing of a category's mean.
    """
    if not is_catboost(classifier):
        return False
    settings = classifier.get_params()
    if settings.keys() & {"loss_function", "objective", "class_names", "eval_metric"}:
        return False
    classifier.set_params(loss_function="CrossEntropy")
    if not settings.keys() & {"learning_rate", "eta"}:
        names = ("iterations", "n_estimators", "num_boost_round", "num_trees")
        iterations = next(filter(None, map(settings.get, names)), _ITERATIONS)
        classifier.set_params(learning_rate=min(_LARGEST_RATE, _TOTAL_STEP / iterations))
    return True

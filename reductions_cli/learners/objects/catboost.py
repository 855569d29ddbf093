"""CatBoost must be told which columns are categories, and has its own way with soft labels."""

from typing import Any

from reductions_cli.learners.objects.estimators import packages_of_bases

_ITERATIONS = 1000  # its default
# It chooses no learning rate for cross-entropy. Its regressor's steps add up to about this.
_TOTAL_STEP = 45
_LARGEST_RATE = 0.5


def is_catboost(classifier: Any) -> bool:
    """Return whether its class is CatBoost's, or inherits from that."""
    return "catboost" in packages_of_bases(classifier)


def text_columns(frame: Any) -> list[Any]:
    """Return the names of a frame's columns of text or categories."""
    return [name for name, dtype in frame.dtypes.items() if dtype.kind in "OUST"]


def name_categories(classifier: Any, rows: Any) -> None:
    """Tell CatBoost which of a frame's columns are categories, unless the user has."""
    if is_catboost(classifier) and hasattr(rows, "columns"):
        settings = classifier.get_params()
        if "cat_features" not in settings:
            texts = settings.get("text_features", ())
            classifier.set_params(cat_features=[n for n in text_columns(rows) if n not in texts])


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

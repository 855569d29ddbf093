"""This module finds what a classifier object can do. It need not be scikit-learn's."""

import copy
import inspect
import sys
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np

_WEIGHTS = "sample_weight"


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator and those inside it, such as a pipeline's steps."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [estimator, *(part for part in settings.values() if hasattr(part, "fit"))]


def settings_of(part: Any) -> dict[str, Any]:
    """Return an object's own settings, without those of the estimators inside it."""
    own: dict[str, Any] = getattr(part, "__dict__", {})
    return part.get_params(deep=False) if hasattr(part, "get_params") else own


def class_name(estimator: Any) -> str:
    """Return the full name of an object's class."""
    kind = estimator if isinstance(estimator, type) else type(estimator)
    return f"{kind.__module__}.{kind.__qualname__}"


def package_of(estimator: Any) -> str:
    """Return the package that an object's class comes from."""
    return class_name(estimator).partition(".")[0]


def packages_of_bases(estimator: Any) -> set[str]:
    """Return the packages of an object's class and of all that it inherits from."""
    return set(map(package_of, type(estimator).__mro__))


def is_catboost(estimator: Any) -> bool:
    """Return whether its class is CatBoost's, or inherits from that."""
    return "catboost" in packages_of_bases(estimator)


def clone(estimator: Any) -> Any:
    """Return a copy with the same settings, which is unfitted if it lists its settings."""
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    if is_catboost(estimator):  # a fitted one refuses new settings
        return type(estimator)(**copy.deepcopy(estimator.get_params()))
    return copy.deepcopy(estimator)


def set_settings(estimator: Any, settings: dict[str, Any]) -> None:
    """Change an estimator's settings in place."""
    if hasattr(estimator, "set_params"):
        estimator.set_params(**settings)
        return
    for name, value in settings.items():
        if not hasattr(estimator, name):
            raise ValueError(f"it has no setting {name}")
        setattr(estimator, name, value)


def _random_parts(value: Any) -> Iterator[Any]:
    """Yield every estimator and splitter within a value, even those in a search's grid."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _random_parts(item)
    elif not isinstance(value, type) and (hasattr(value, "fit") or hasattr(value, "get_n_splits")):
        yield value
        if hasattr(value, "get_params"):
            yield from _random_parts(settings_of(value))


def seed_and_silence(estimator: Any, seed: int) -> None:
    """Give it a seed, and stop its logs and files, wherever the user made no such choice."""
    for part in _random_parts(estimator):
        own = settings_of(part)
        chosen = {name for name, value in own.items() if value is not None}
        settings: dict[str, Any] = {}
        takes_seed = "random_state" in own or is_catboost(part)
        takes_seed &= own.get("shuffle") is not False or hasattr(part, "fit")  # as KFold refuses
        if takes_seed and not chosen & {"random_state", "random_seed", "seed"}:
            settings["random_state"] = seed
        if not chosen & {"verbose", "verbosity", "verbose_eval", "silent", "logging_level"}:
            if "lightgbm" in packages_of_bases(part):
                settings["verbose"] = -1
            if is_catboost(part):
                settings["logging_level"] = "Silent"
        if is_catboost(part) and not chosen & {"allow_writing_files", "train_dir"}:
            settings["allow_writing_files"] = False
        if settings:
            set_settings(part, settings)


def _last_step(estimator: Any) -> tuple[str, Any] | None:
    steps = getattr(estimator, "steps", None)
    return steps[-1] if isinstance(steps, list) and isinstance(steps[-1], tuple) else None


def _is_search(estimator: Any) -> bool:
    return all(hasattr(estimator, name) for name in ("estimator", "cv", "refit", "scoring"))


def keep_rows_whole(estimator: Any) -> None:
    """Stop it from holding out examples unasked, which would part a row's no from its yes."""
    for part in parts_of(estimator):
        if settings_of(part).get("early_stopping") == "auto":
            set_settings(part, {"early_stopping": False})


def weights_keyword(estimator: Any) -> str | None:
    """Return the keyword of `fit` by which weights reach the classifier, if there is one."""
    if _is_search(estimator) or _last_step(estimator):
        # Under metadata routing they take only what each inner estimator has asked for.
        sklearn = sys.modules.get("sklearn")
        if sklearn and sklearn.get_config()["enable_metadata_routing"]:
            return None
        if step := _last_step(estimator):
            return (inner := weights_keyword(step[1])) and f"{step[0]}__{inner}"
        return weights_keyword(estimator.estimator)
    fits = (inspect.signature(part.fit).parameters for part in parts_of(estimator))
    return _WEIGHTS if all(_WEIGHTS in parameters for parameters in fits) else None


def gives_probabilities(estimator: Any) -> bool:
    """Return whether it has `predict_proba`, or hides both that and `predict` until fitted."""
    owner = estimator if hasattr(estimator, "predict") else type(estimator)
    return hasattr(estimator, "predict_proba") or hasattr(owner, "predict_proba")


def _tag(estimator: Any, name: str) -> Any:
    try:
        return attrgetter(name)(estimator.__sklearn_tags__())
    except (AttributeError, ImportError):  # it has no tags, or a step of it has none
        return None


def is_regressor(estimator: Any) -> bool:
    """Return whether its tags say that it is a regressor."""
    return bool(_tag(estimator, "estimator_type") == "regressor")


def needs_positive_features(estimator: Any) -> bool:
    """Return whether any part of it refuses negative features."""
    return any(_tag(part, "input_tags.positive_only") for part in parts_of(estimator))


def wants_dense(estimator: Any, entries: int, cells: int) -> bool:
    """Return whether to give it a dense array, as is quicker once a table is a quarter full."""
    takes_sparse = _tag(estimator, "input_tags.sparse") or is_catboost(estimator)
    return 4 * entries >= cells or not takes_sparse


def predictions(classifier: Any, rows: Any) -> Any:
    """Return the probability of yes, or else 0 or 1. It was fitted to the labels 0 and 1."""
    if not gives_probabilities(classifier):
        return decisions(classifier, rows)
    probabilities = np.asarray(classifier.predict_proba(rows))
    if probabilities.ndim == 1:
        return probabilities
    classes = [float(each) for each in getattr(classifier, "classes_", (0, 1))]
    return probabilities[:, classes.index(1)]


def decisions(classifier: Any, rows: Any) -> Any:
    """Return the 0 or 1 that the classifier itself predicts."""
    return np.ravel(classifier.predict(rows)).astype(np.float64)


def forget_search_space(classifier: Any) -> None:
    """Drop a fitted search's distributions, which cannot be saved and are no longer needed."""
    for part in parts_of(classifier):
        if hasattr(part, "param_distributions") and hasattr(part, "best_estimator_"):
            part.param_distributions = {}

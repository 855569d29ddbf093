"""Save and load a scikit-learn classifier with skops, as loading a pickle could run any code."""

import importlib
from typing import Any

_TRUSTED_PACKAGES = ("sklearn.", "scipy.sparse.")
_NOT_MODELS = ("sklearn.externals", "sklearn.datasets", "sklearn.utils._testing")


def _skops() -> Any:
    import sklearn.utils

    # On import skops loads every estimator there is, to list those that it trusts. That takes
    # as long as scikit-learn's own start, and `load` names what it trusts anyway.
    listing, sklearn.utils.all_estimators = sklearn.utils.all_estimators, list
    try:
        return importlib.import_module("skops.io")
    finally:
        sklearn.utils.all_estimators = listing


def _is_trusted(name: str) -> bool:
    """Whether `name` is a class defined in a trusted module, and not merely imported by it."""
    module, _, bare = name.rpartition(".")
    if not module.startswith(_TRUSTED_PACKAGES) or module.startswith(_NOT_MODELS):
        return False
    found = getattr(importlib.import_module(module), bare, None)
    return isinstance(found, type) and found.__module__ == module


def _trusted_types(path: str) -> list[str]:
    names: list[str] = _skops().get_untrusted_types(file=path)
    if refused := [name for name in names if not _is_trusted(name)]:
        raise ValueError(f"the model holds {', '.join(refused)}, which is not safe to load.")
    return names


def save(value: Any, path: str) -> None:
    _skops().dump(value, path)
    _trusted_types(path)  # so that training fails, and not each prediction after it


def load(path: str) -> Any:
    return _skops().load(path, trusted=_trusted_types(path))

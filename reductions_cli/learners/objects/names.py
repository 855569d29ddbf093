"""This module finds classifiers and their settings from the words that a user types."""

import ast
import difflib
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

# Looking here first, the lightest first, saves importing all of scikit-learn.
_USUAL_MODULES = ("linear_model", "svm", "tree", "naive_bayes", "neighbors", "ensemble")
_CONSTANTS = {"true": True, "false": False, "none": None}


def is_from_elsewhere(name: str) -> bool:
    """Return whether a name is `module.Class`, outside scikit-learn."""
    return "." in name and not name.startswith("sklearn.")


def classifier_class(name: str) -> Any:
    """Import a class: one of scikit-learn's by its bare name, or any as `module.Class`."""
    if is_from_elsewhere(name):
        return _imported_class(name)
    from sklearn.base import ClassifierMixin
    from sklearn.utils.discovery import all_estimators

    name = name.rpartition(".")[2]
    for module in _USUAL_MODULES:
        found = getattr(importlib.import_module(f"sklearn.{module}"), name, None)
        if isinstance(found, type) and issubclass(found, ClassifierMixin):
            return found
    known = dict(all_estimators("classifier"))
    if name not in known:
        choices = difflib.get_close_matches(name, known) or known
        raise ValueError(f"scikit-learn has no classifier {name}. Try {', '.join(choices)}.")
    return known[name]


def _imported_class(name: str) -> Any:
    module, _, bare = name.rpartition(".")
    here = os.getcwd()
    sys.path.append(here)  # last, so that no file here passes for a library
    try:
        found = getattr(importlib.import_module(module), bare, None)
    except ImportError as error:
        raise ValueError(
            f"{module} cannot be imported ({error}). Install it, or put it on PYTHONPATH."
        ) from error
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(here)]
    if not isinstance(found, type) or not hasattr(found, "fit"):
        raise ValueError(f"{module} has no class {bare} with a method `fit`.")
    return found


def module_files(name: str) -> list[str]:
    """Return the source of the package that holds `module.Class`, without importing it."""
    found = PathFinder.find_spec(name.partition(".")[0], [*sys.path, os.getcwd()])
    if found and found.submodule_search_locations:
        folders = map(Path, found.submodule_search_locations)
        return sorted(str(path) for folder in folders for path in folder.rglob("*.py"))
    return [found.origin] if found and found.origin else []


def read_settings(words: Sequence[str]) -> dict[str, Any]:
    """Return NAME=VALUE words as Python values."""
    if bare := [word for word in words if "=" not in word]:
        raise ValueError(f"give settings as NAME=VALUE, such as max_depth=5, not {bare[0]}.")
    return {key: _value(key, text) for key, _, text in (word.partition("=") for word in words)}


def _value(name: str, text: str) -> Any:
    if name.endswith("estimator") and text.lower() not in _CONSTANTS:
        return classifier_class(text)()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _CONSTANTS.get(text.lower(), text)

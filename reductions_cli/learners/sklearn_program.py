"""Any scikit-learn classifier as a program. The sklearn preset runs it.

abilities CLASSIFIER [NAME=VALUE]...
train FEATURES EXAMPLES WEIGHTS MODEL SEED CLASSIFIER [NAME=VALUE]...
predict FEATURES EXAMPLES MODEL
"""

import ast
import difflib
import gc
import importlib
import os
import sys
from typing import Any

from reductions_cli.learners import sklearn_file

# Looking here first saves importing all of scikit-learn.
_USUAL_MODULES = ("ensemble", "linear_model", "tree", "svm", "neighbors", "naive_bayes")
_CONSTANTS = {"true": True, "false": False, "none": None}


def _classifier_class(name: str) -> Any:
    from sklearn.base import ClassifierMixin
    from sklearn.utils.discovery import all_estimators

    name = name.rpartition(".")[2] if name.startswith("sklearn.") else name
    for module in _USUAL_MODULES:
        found = getattr(importlib.import_module(f"sklearn.{module}"), name, None)
        if isinstance(found, type) and issubclass(found, ClassifierMixin):
            return found
    known = dict(all_estimators("classifier"))
    if name not in known:
        choices = difflib.get_close_matches(name, known) or known
        raise ValueError(f"scikit-learn has no classifier {name}. Try {', '.join(choices)}.")
    return known[name]


def _value(name: str, text: str) -> Any:
    if name.endswith("estimator") and text.lower() not in _CONSTANTS:
        return _classifier_class(text)()
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _CONSTANTS.get(text.lower(), text)


def _build(name: str, words: tuple[str, ...], seed: int = 0) -> Any:
    if bare := [word for word in words if "=" not in word]:
        raise ValueError(f"give settings as NAME=VALUE, such as max_depth=5, not {bare[0]}.")
    given = {key: _value(key, text) for key, _, text in (word.partition("=") for word in words)}
    classifier = _classifier_class(name)(**{k: v for k, v in given.items() if "__" not in k})
    seeds = {key: seed for key in classifier.get_params() if key.endswith("random_state")}
    return classifier.set_params(**seeds | given)


def _takes_weights(classifier: Any) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    inner = [part for part in classifier.get_params().values() if hasattr(part, "fit")]
    return all(has_fit_parameter(part, "sample_weight") for part in (classifier, *inner))


def _read(path: str, features: str) -> tuple[Any, Any]:
    from sklearn.datasets import load_svmlight_file

    rows, labels = load_svmlight_file(path, n_features=int(features), zero_based=False)
    rows.indices, rows.indptr = rows.indices.astype("int32"), rows.indptr.astype("int32")  # trees
    return rows, labels.astype(int)


def abilities(name: str, *words: str) -> None:
    classifier = _build(name, words)
    print("weights" if _takes_weights(classifier) else "no-weights")
    print("probabilities" if hasattr(classifier, "predict_proba") else "no-probabilities")


def train(
    features: str, examples: str, weights: str, model: str, seed: str, name: str, *words: str
) -> None:
    import numpy as np
    from sklearn.utils import get_tags

    classifier = _build(name, words, int(seed))
    rows, labels = _read(examples, features)
    weighted = {"sample_weight": np.loadtxt(weights)} if _takes_weights(classifier) else {}
    mostly_full = 4 * rows.nnz >= rows.shape[0] * rows.shape[1]
    dense = bool(mostly_full or not get_tags(classifier).input_tags.sparse)
    classifier.fit(rows.toarray() if dense else rows, labels, **weighted)
    sklearn_file.save({"classifier": classifier, "dense": dense}, model)


def predict(features: str, examples: str, model: str) -> None:
    saved = sklearn_file.load(model)
    classifier, (rows, _) = saved["classifier"], _read(examples, features)
    step = max(1, (1 << 24) // rows.shape[1]) if saved["dense"] else rows.shape[0]
    for first in range(0, rows.shape[0], step):
        part = rows[first : first + step]
        part = part.toarray() if saved["dense"] else part
        if hasattr(classifier, "predict_proba"):
            answers = classifier.predict_proba(part)[:, 1]  # its classes are sorted: 0, 1
        else:
            answers = classifier.predict(part)
        print("\n".join(map(str, answers.tolist())))


def main(action: str, *arguments: str) -> None:
    actions: dict[str, Any] = {"abilities": abilities, "train": train, "predict": predict}
    try:
        actions[action](*arguments)
    except Exception as error:  # the cause is in the user's settings or data, not in our stack
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    # Collecting what the imports make, and freeing it at the end, is much of a small call.
    gc.set_threshold(1_000_000)
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)

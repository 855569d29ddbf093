"""This program runs any scikit-learn classifier, for the sklearn preset.

abilities CLASSIFIER [NAME=VALUE]...
train FEATURES EXAMPLES WEIGHTS MODEL SEED CLASSIFIER [NAME=VALUE]...
predict FEATURES EXAMPLES MODEL [TRUSTED_CLASSIFIER]
serve                             runs many such commands, as system/workers.py asks
"""

import io
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from reductions_cli.learners import sklearn_file
from reductions_cli.learners.objects import estimators
from reductions_cli.learners.objects.names import classifier_class, read_settings
from reductions_cli.system.startup import own_process
from reductions_cli.system.workers import serve

_CELLS_AT_ONCE = 1 << 24
_BYTES_AT_ONCE = 1 << 24


class _Reader:
    """Reads libsvm files. Subproblems often differ only in labels, so the last rows are kept."""

    def __init__(self) -> None:
        self._key: tuple[int, list[bytes]] | None = None
        self._rows: Any = None

    def read(self, text: bytes, width: int) -> tuple[Any, Any]:
        from sklearn.datasets import load_svmlight_file

        lines = [line.partition(b" ") for line in text.splitlines()]
        if (key := (width, [features for _, _, features in lines])) != self._key:
            rows, _ = load_svmlight_file(io.BytesIO(text), n_features=width, zero_based=False)
            rows.indices = rows.indices.astype("int32")
            rows.indptr = rows.indptr.astype("int32")
            self._key = key
            self._rows = rows
        return self._rows.copy(), np.array([int(label) for label, _, _ in lines])


_read = _Reader().read


def _build(name: str, words: tuple[str, ...], seed: int = 0) -> Any:
    given = read_settings(words)
    classifier = classifier_class(name)(**{k: v for k, v in given.items() if "__" not in k})
    if hasattr(classifier, "get_params"):
        seeds = {key: seed for key in classifier.get_params() if key.endswith("random_state")}
        classifier.set_params(**seeds | given)
    estimators.seed_and_silence(classifier, seed)
    return classifier


def abilities(name: str, *words: str) -> None:
    """Print whether a classifier takes weights and gives probabilities."""
    classifier = _build(name, words)
    print("weights" if estimators.weights_keyword(classifier) else "no-weights")
    print("probabilities" if estimators.gives_probabilities(classifier) else "no-probabilities")


def train(
    features: str, examples: str, weights: str, model: str, seed: str, name: str, *words: str
) -> None:
    """Fit a classifier to a libsvm file, and save it."""
    classifier = _build(name, words, int(seed))
    rows, labels = _read(Path(examples).read_bytes(), int(features))
    keyword = estimators.weights_keyword(classifier)
    weighted = {keyword: np.loadtxt(weights)} if keyword else {}
    dense = estimators.wants_dense(classifier, rows.nnz, rows.shape[0] * rows.shape[1])
    classifier.fit(rows.toarray() if dense else rows, labels, **weighted)
    packages = set(map(estimators.package_of, estimators.parts_of(classifier)))
    with open(model, "w+b") as file:
        sklearn_file.save({"classifier": classifier, "dense": dense}, file, packages)


def predict(features: str, examples: str, model: str, *trusted: str) -> None:
    """Print a saved classifier's prediction for each line of a libsvm file, as it arrives."""
    packages = {estimators.package_of(classifier_class(name)) for name in trusted}
    data = Path(model).read_bytes()
    with sklearn_file.naming_versions(data), open(examples, "rb", buffering=0) as file:
        saved = sklearn_file.load(io.BytesIO(data), packages)
        unfinished = b""
        while arrived := file.read(_BYTES_AT_ONCE):
            lines, _, unfinished = (unfinished + arrived).rpartition(b"\n")
            if lines:
                _print_predictions(saved, _read(lines, int(features))[0])


def _print_predictions(saved: dict[str, Any], rows: Any) -> None:
    step = max(1, _CELLS_AT_ONCE // rows.shape[1]) if saved["dense"] else rows.shape[0]
    for first in range(0, rows.shape[0], step):
        part = rows[first : first + step]
        own = estimators.predictions(
            saved["classifier"], part.toarray() if saved["dense"] else part
        )
        print("\n".join(map(str, own.astype(float).tolist())), flush=True)


def main(action: str, *arguments: str) -> None:
    """Run one action, and turn a failure into one message."""
    actions: dict[str, Any] = {"abilities": abilities, "train": train, "predict": predict}
    try:
        actions[action](*arguments)
    except sklearn_file.Untrusted as error:
        sys.exit(f"{error} {error.remedy}")
    except sklearn_file.OtherVersion as error:
        sys.exit(str(error))
    except Exception as error:  # the cause is in the user's settings or data, not in our stack
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    own_process()
    if sys.argv[1:] == ["serve"]:
        serve(main)
    else:
        main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # freeing what the imports made is much of a small call

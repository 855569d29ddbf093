"""scikit-learn's support vector machine with a Gaussian kernel."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

from benchmarks.quality.peers.tuning import Predictions, Settings, decided, scaled, scalings, tuned
from benchmarks.quality.rows import Array, Features, Rows


def _machine(features: Features, settings: Settings) -> Any:
    return SVC(C=settings["C"], gamma=settings["sharpness"] / features.var(axis=0).sum())


def _fit(train: Rows, queries: Features, settings: Settings) -> Array:
    features, queries = scaled(train.features, queries, settings["scaling"])
    return np.asarray(_machine(features, settings).fit(features, train.cheapest).predict(queries))


def search(train: Rows, queries: Features) -> Predictions:
    """It is tuned to name the cheapest class, and then calibrated if that is not the problem."""
    mistakes = 1 - np.eye(len(train.classes))[train.cheapest]
    found = tuned(
        _fit,
        replace(train, metric="error", costs=mistakes),
        queries,
        [way | {"C": 10, "sharpness": 1} for way in scalings(train)],
        [{"sharpness": sharpness} for sharpness in (0.3, 1, 3)],
        [{"C": c} for c in (1, 10, 100)],
    )
    if train.metric == "error":
        return found
    features, queries = scaled(train.features, queries, found.settings["scaling"])
    model = CalibratedClassifierCV(_machine(features, found.settings), cv=3, ensemble=False)
    probabilities = model.fit(features, train.cheapest).predict_proba(queries)
    return Predictions(decided(train, probabilities), found.settings)

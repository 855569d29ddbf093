"""scikit-learn's linear models. Held-out rows choose the scaling and the penalty."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from benchmarks.quality.peers.tuning import Predictions, Settings, decided, scaled, scalings, tuned
from benchmarks.quality.rows import Array, Features, Rows


def _fit(model: str, train: Rows, queries: Features, settings: Settings) -> Array:
    features, queries = scaled(train.features, queries, settings["scaling"])
    c = settings["C"]
    if model == "ridge":
        costs = Ridge(alpha=1 / c).fit(features, train.costs).predict(queries)
        return np.asarray(costs.argmin(axis=1))
    if model == "svm":
        svm = LinearSVC(C=c, random_state=0).fit(features, train.cheapest)
        return np.asarray(svm.predict(queries))
    logistic = LogisticRegression(C=c, max_iter=300)
    if model == "weighted":
        return np.asarray(logistic.fit(features, train.cheapest, train.stakes).predict(queries))
    logistic.fit(features, train.cheapest)
    probabilities = np.zeros((queries.shape[0], len(train.classes)))
    probabilities[:, logistic.classes_] = logistic.predict_proba(queries)
    return decided(train, probabilities)


def search(model: str, train: Rows, queries: Features) -> Predictions:
    grid = [way | {"C": c} for way in scalings(train) for c in (0.01, 0.1, 1, 10, 100, 1000)]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return tuned(partial(_fit, model), train, queries, grid)

"""scikit-learn's and costsensitive's reductions, over LightGBM."""

from functools import partial
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier

from benchmarks.quality.peers.tuning import Predictions, Settings, tuned
from benchmarks.quality.rows import Array, Features, Rows

_SHAPES: list[Settings] = [{"num_leaves": 31}, {"num_leaves": 6, "min_child_samples": 5}]
_MOST_CODE_ROWS = 64


def _costsensitive(wrapper: str, trees: Any, train: Rows, queries: Features) -> Any:
    import costsensitive  # here, since it is slow to install and nothing else needs it

    if wrapper == "wap":
        pairs = costsensitive.WeightedAllPairs(trees, njobs=1)
        return pairs.fit(train.features, train.costs).predict(queries)
    train = train.take(train.stakes > 0)
    costing = costsensitive.CostProportionateClassifier(trees, njobs=1, random_state=0)
    costing.fit(train.features, train.cheapest, train.stakes)
    # Its own `predict` fails in 0.1.2, on a misspelt attribute.
    return np.mean([each.predict_proba(queries) for each in costing.classifiers], 0).argmax(axis=1)


def _fit(wrapper: str, train: Rows, queries: Features, settings: Settings) -> Array:
    trees = LGBMClassifier(n_jobs=1, verbose=-1, random_state=0, force_col_wise=True, **settings)
    if wrapper in ("wap", "costing"):
        return np.asarray(_costsensitive(wrapper, trees, train, queries))
    if wrapper == "calibrated":
        calibrated = CalibratedClassifierCV(trees).fit(train.features, train.cheapest)
        return np.asarray(calibrated.predict_proba(queries)[:, 1])
    if wrapper == "codes":
        count = len(train.classes)
        size = min(_MOST_CODE_ROWS, 2**count) / count
        model = OutputCodeClassifier(trees, code_size=size, random_state=0)
    else:
        model = OneVsRestClassifier(trees)
    return np.asarray(model.fit(train.features, train.cheapest).predict(queries))


def search(wrapper: str, train: Rows, queries: Features) -> Predictions:
    shapes = _SHAPES[:1] if train.is_large else _SHAPES
    return tuned(partial(_fit, wrapper), train, queries, shapes)

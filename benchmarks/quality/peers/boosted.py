"""LightGBM on its own. Held-out rows choose the shape of the trees, and stop them early."""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np

from benchmarks.quality.peers.tuning import Predictions, Settings, decided, folds
from benchmarks.quality.rows import Array, Features, Rows

_FIXED: Settings = {"num_threads": 1, "verbose": -1, "seed": 0, "force_col_wise": True}
_SHAPES: list[Settings] = [
    {"num_leaves": 31},
    {"num_leaves": 6, "min_data_in_leaf": 5, "feature_fraction": 0.5},
    {"num_leaves": 31, "min_data_in_leaf": 5, "extra_trees": True},
]
_MOST_TREES = 400
_PATIENCE = 20


class _Target(NamedTuple):
    label: Array
    weight: Array | None = None


def _search(
    objective: Settings,
    targets: Callable[[Rows], list[_Target]],
    decide: Callable[[Rows, list[Array]], Array],
    train: Rows,
    queries: Features,
) -> Predictions:
    """There is one model for each target, and `decide` turns their outputs into answers."""

    def tables(rows: Rows) -> list[lightgbm.Dataset]:
        return [lightgbm.Dataset(rows.features, y, weight=weight) for y, weight in targets(rows)]

    def tried(shape: Settings) -> tuple[float, Settings, Array]:
        loss, trees = 0.0, []
        stopping = _FIXED | objective | shape | {"early_stopping_round": _PATIENCE}
        for kept, held in folds(train):
            models = [
                lightgbm.train(stopping, fitted, _MOST_TREES, [watched])
                for fitted, watched in zip(tables(kept), tables(held), strict=True)
            ]
            loss += held.loss(decide(kept, [np.asarray(m.predict(held.features)) for m in models]))
            trees.append([model.best_iteration for model in models])
        return loss, shape, np.ceil(np.mean(trees, axis=0)).astype(int)

    _, shape, trees = min(map(tried, _SHAPES), key=lambda trial: trial[0])
    outputs = [
        np.asarray(lightgbm.train(_FIXED | objective | shape, table, int(count)).predict(queries))
        for table, count in zip(tables(train), trees, strict=True)
    ]
    return Predictions(decide(train, outputs), shape | {"trees": round(trees.mean())})


def _log_loss(train: Rows) -> Settings:
    count = len(train.classes)
    return {"objective": "multiclass", "num_class": count} if count > 2 else {"objective": "binary"}


def _from_probabilities(train: Rows, outputs: list[Array]) -> Array:
    (said,) = outputs
    return decided(train, said if said.ndim == 2 else np.column_stack([1 - said, said]))


def probabilities(train: Rows, queries: Features) -> Predictions:
    return _search(
        _log_loss(train), lambda rows: [_Target(rows.cheapest)], _from_probabilities, train, queries
    )


def untuned(train: Rows, queries: Features) -> Predictions:
    """LightGBM's own settings, which can win: log loss stops improving before the error does."""
    table = lightgbm.Dataset(train.features, train.cheapest)
    said = lightgbm.train(_FIXED | _log_loss(train), table).predict(queries)
    return Predictions(_from_probabilities(train, [np.asarray(said)]), {})


def weighted(train: Rows, queries: Features) -> Predictions:
    return _search(
        {"objective": "binary"},
        lambda rows: [_Target(rows.cheapest, rows.stakes)],
        lambda rows, outputs: (outputs[0] > 0.5).astype(int),
        train,
        queries,
    )


def regression(train: Rows, queries: Features) -> Predictions:
    return _search(
        {"objective": "regression"},
        lambda rows: [_Target(np.ascontiguousarray(column)) for column in rows.costs.T],
        lambda rows, outputs: np.asarray(np.argmin(outputs, axis=0)),
        train,
        queries,
    )

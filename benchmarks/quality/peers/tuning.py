"""What the peers share: held-out rows, the search for settings, scaling and decisions."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.quality.rows import Array, Features, Rows

Settings: TypeAlias = dict[str, Any]
Fit: TypeAlias = Callable[[Rows, Features, Settings], Array]
_FEW_ROWS = 2000


class Predictions(NamedTuple):
    answers: Array
    settings: Settings


def folds(train: Rows) -> list[tuple[Rows, Rows]]:
    """Rows to fit and rows held out: three folds of a small set, one fifth of a larger one."""
    order = np.random.RandomState(0).permutation(len(train))
    parts, used = (3, 3) if len(train) <= _FEW_ROWS else (5, 1)
    fold = np.arange(len(train)) % parts
    return [(train.take(order[fold != n]), train.take(order[fold == n])) for n in range(used)]


def tuned(fit: Fit, train: Rows, queries: Features, *steps: Sequence[Settings]) -> Predictions:
    """Each step tries its changes on the best settings so far. The winner is fitted on all rows."""
    held_out, losses = folds(train), dict[str, float]()

    def loss(settings: Settings) -> float:
        key = repr(sorted(settings.items()))
        if key not in losses:
            losses[key] = sum(
                held.loss(fit(kept, held.features, settings)) for kept, held in held_out
            )
        return losses[key]

    best: Settings = {}
    for step in steps:
        candidates = [best | change for change in step]
        best = min(candidates, key=loss) if candidates[1:] else candidates[0]
    return Predictions(fit(train, queries, best), best)


def scalings(train: Rows) -> list[Settings]:
    names = ("tf-idf", "presence") if train.is_wide else ("standard", "log")
    return [{"scaling": name} for name in names]


def scaled(train: Features, queries: Features, scaling: str) -> tuple[Features, Features]:
    """For a linear model. Columns of 0s and 1s are left alone, so that they stay sparse."""
    if scaling == "presence":
        return train.sign(), queries.sign()
    if scaling == "tf-idf":
        weighting = TfidfTransformer(sublinear_tf=True).fit(train)
        return weighting.transform(train), weighting.transform(queries)
    flags = np.isin(train, (0, 1)).all(axis=0)
    if scaling == "log":
        train, queries = (np.where(flags, x, np.arcsinh(x)) for x in (train, queries))
    centre, spread = np.where(flags, 0, train.mean(axis=0)), train.std(axis=0)
    spread[flags | (spread == 0)] = 1
    return (train - centre) / spread, (queries - centre) / spread


def decided(train: Rows, probabilities: Array) -> Array:
    """The least expected cost, given each class's probability of being the cheapest."""
    if train.metric == "squared":
        return probabilities[:, 1]
    is_cheapest = np.eye(len(train.classes))[train.cheapest]
    mean_costs = is_cheapest.T @ train.costs / np.maximum(is_cheapest.sum(axis=0), 1)[:, None]
    return np.asarray((probabilities @ mean_costs).argmin(axis=1))

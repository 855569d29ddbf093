"""Examples as arrays, and the one loss by which every method is scored.

The product's reader and `eval` are not used, so that a fault in them cannot flatter it.
"""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer

from benchmarks.quality.sets import DataSet

Array: TypeAlias = NDArray[Any]
Features: TypeAlias = Any  # a numpy array, or scipy's sparse rows if the data is wide
_WIDE = 1000
_LARGE = 100_000  # rows times classes: past this, tuning a model for each class takes minutes


@dataclass(frozen=True)
class Rows:
    """Every problem as a cost for each class. A plain mistake costs 1, or the row's weight."""

    metric: str  # error, weighted, cost or squared
    classes: list[str]
    features: Features
    costs: Array

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def cheapest(self) -> Array:
        return np.asarray(self.costs.argmin(axis=1))

    @property
    def stakes(self) -> Array:
        """What the worst choice loses against the best, scaled to a mean of 1."""
        gaps = np.ptp(self.costs, axis=1)
        return np.asarray(gaps / gaps.mean())

    @property
    def is_wide(self) -> bool:
        return not isinstance(self.features, np.ndarray)

    @property
    def is_large(self) -> bool:
        return self.costs.size > _LARGE

    def take(self, chosen: Array) -> "Rows":
        return replace(self, features=self.features[chosen], costs=self.costs[chosen])

    def loss(self, answers: Array) -> float:
        """Answers are numbers of classes, or else probabilities of the second class."""
        if answers.shape != (len(self),):
            raise ValueError(f"there are {len(answers)} answers for {len(self)} examples")
        if self.metric == "squared":
            return float(np.mean((answers - self.cheapest) ** 2))
        return float(self.costs[np.arange(len(self)), answers].mean())


def _pairs(words: list[str]) -> dict[str, float]:
    parts = (word.partition(":") for word in words)
    return {name: float(value or 1) for name, _, value in parts}


def _read(path: Path) -> tuple[list[list[str]], list[dict[str, float]]]:
    with gzip.open(path, "rt") as file:
        lines = [line.split("|") for line in file]
    if any(len(line) != 2 for line in lines):
        raise ValueError(f"{path}: the benchmark reads only lines like `label |f name:value`")
    return [label.split() for label, _ in lines], [_pairs(rest.split()[1:]) for _, rest in lines]


def _costs(labels: list[list[str]]) -> tuple[str, list[str], Array]:
    if ":" in labels[0][0]:
        given = list(map(_pairs, labels))
        classes = list(given[0])
        return "cost", classes, np.array([[row[name] for name in classes] for row in given])
    classes = sorted({label[0] for label in labels})
    wrong = np.array([label[0] for label in labels])[:, None] != np.array(classes)
    weights = np.array([float(label[1]) if label[1:] else 1.0 for label in labels])
    return "error" if (weights == 1).all() else "weighted", classes, wrong * weights[:, None]


def load(data: DataSet) -> tuple[Rows, Rows]:
    train_labels, train_cells = _read(data.train)
    test_labels, test_cells = _read(data.test)
    metric, classes, costs = _costs(train_labels + test_labels)
    metric = "squared" if data.wants_probability else metric
    columns = DictVectorizer().fit(train_cells)
    columns.set_params(sparse=len(columns.feature_names_) > _WIDE)
    return (
        Rows(metric, classes, columns.transform(train_cells), costs[: len(train_cells)]),
        Rows(metric, classes, columns.transform(test_cells), costs[len(train_cells) :]),
    )

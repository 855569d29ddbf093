"""A trained model: a stack, the features that it knows, and an answer for each leaf."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.data.store import Store
from reductions_cli.learners.base import LearnerRecord
from reductions_cli.reductions.stack import Stack

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

UNION = -1  # stands for every leaf that is not constant, under the one-classifier trick


@dataclass(frozen=True)
class TrainedModel:
    stack: Stack
    space: FeatureSpace
    learner: LearnerRecord
    constants: Mapping[int, float]  # the leaves that needed no learner
    classifiers: Mapping[int, bytes]  # the others, each a zip of the learner's files
    examples: int  # the rows that some subproblem kept
    crossed: bool = False  # see one_classifier.Union
    featurizer: Featurizer | None = None  # if it was trained on a table


def about_leaf(stack: Stack, leaf: int) -> str:
    if leaf == UNION:
        return "the one classifier for all subproblems"
    if not stack.stages:
        return "the only subproblem"
    return f"subproblem {stack.tag(leaf)} ({stack.describe(leaf)})"


class ClassifierStore(Mapping[int, bytes]):
    """Each subproblem's classifier. Add them all before reading any."""

    def __init__(self) -> None:
        self._store = Store()
        self._indexes: dict[int, int] = {}

    def put(self, leaf: int, classifier: bytes) -> None:
        self._indexes[leaf] = len(self._indexes)
        self._store.add(classifier, np.array([len(classifier)]))

    def __getitem__(self, leaf: int) -> bytes:
        return self._store[self._indexes[leaf]]

    def __contains__(self, leaf: object) -> bool:
        return leaf in self._indexes

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._indexes))

    def __len__(self) -> int:
        return len(self._indexes)

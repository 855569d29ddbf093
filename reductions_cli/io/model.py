"""A trained model: a stack, the features that it knows, and an answer for each leaf."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.data.store import Store
from reductions_cli.reductions.stack import Stack

UNION = -1  # stands for every leaf that is not constant, under the one-classifier trick


@dataclass(frozen=True)
class Record:
    """What a model says of its learner. It names one, and never supplies a command."""

    name: str
    preset: bool
    contract: str = ""  # how examples and answers were spelled
    options: str = ""  # for people to read


@dataclass(frozen=True)
class Model:
    stack: Stack
    space: FeatureSpace
    learner: Record
    constants: Mapping[int, float]  # the leaves that needed no learner
    classifiers: Mapping[int, bytes]  # the others, each a zip of the learner's files
    examples: int  # the rows that some subproblem kept
    crossed: bool = False  # see one_classifier.Union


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

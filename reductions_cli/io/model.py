"""A trained model: a stack, the features that it knows, and an answer for each leaf."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.learners.base import Record
from reductions_cli.reductions.stack import Stack

UNION = -1  # stands for every leaf that is not constant, under the one-classifier trick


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
    """Classifiers, in a file with no name once they are too large to keep in memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(8 << 20)  # noqa: SIM115
        self._lock = threading.Lock()
        self._spans: dict[int, tuple[int, int]] = {}
        weakref.finalize(self, self._file.close)

    def put(self, leaf: int, classifier: bytes) -> None:
        with self._lock:
            self._spans[leaf] = self._file.seek(0, os.SEEK_END), len(classifier)
            self._file.write(classifier)

    def __getitem__(self, leaf: int) -> bytes:
        start, size = self._spans[leaf]
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def __contains__(self, leaf: object) -> bool:
        return leaf in self._spans

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._spans))

    def __len__(self) -> int:
        return len(self._spans)

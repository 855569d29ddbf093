"""A model holds each trained classifier as zipped files, or as an object that is not yet saved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.store import Store
from reductions_cli.errors import DataError
from reductions_cli.system import archives

Files = Mapping[str, bytes]  # a trained classifier


class LiveClassifier(Mapping[str, bytes]):
    """This classifier stays an object. Its files are made only if they are read."""


StoredClassifier = bytes | LiveClassifier  # the bytes are a zip of its files


@dataclass(frozen=True)
class JobResult:
    """This is a leaf's trained classifier, with any predictions that were asked of it."""

    leaf: int
    classifier: StoredClassifier
    predictions: Floats | None


def stored(files: Files) -> StoredClassifier:
    """Return a classifier that has just been trained, as a model holds it."""
    return files if isinstance(files, LiveClassifier) else archives.pack(files)


def unpack(classifier: StoredClassifier) -> Files:
    """Return what `Learner.load` takes."""
    if isinstance(classifier, LiveClassifier):
        return classifier
    try:
        return archives.unpack(classifier)
    except archives.DAMAGE as error:
        raise DataError(f"the model is damaged ({error}). Train it again.") from error


def pack(classifier: StoredClassifier) -> bytes:
    """Return what a model file holds.

    Raise LearnerError for an object that is not safe to store.
    """
    return archives.pack(classifier) if isinstance(classifier, LiveClassifier) else classifier


def file_names(classifier: StoredClassifier) -> list[str]:
    """Return the names of a classifier's files, without unpacking them."""
    return archives.file_names(classifier) if isinstance(classifier, bytes) else sorted(classifier)


class ClassifierStore(Mapping[int, StoredClassifier]):
    """This holds each subproblem's classifier. Add them all before reading any."""

    def __init__(self, classifiers: Iterable[tuple[int, StoredClassifier]] = ()) -> None:
        self._store = Store()
        self._zipped = 0
        self._entries: dict[int, int | LiveClassifier] = {}  # a number is a place in the store
        for leaf, classifier in classifiers:
            self.put(leaf, classifier)

    def put(self, leaf: int, classifier: StoredClassifier) -> None:
        """Add a leaf's classifier."""
        if isinstance(classifier, LiveClassifier):
            self._entries[leaf] = classifier
        else:
            self._store.add(classifier, np.array([len(classifier)]))
            self._entries[leaf] = self._zipped
            self._zipped += 1

    def __getitem__(self, leaf: int) -> StoredClassifier:
        entry = self._entries[leaf]
        return self._store[entry] if isinstance(entry, int) else entry

    def __contains__(self, leaf: object) -> bool:
        return leaf in self._entries

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClassifierStore, (list(self.items()),)

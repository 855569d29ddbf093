"""Trained classifiers as a model holds them: zipped files, or objects that are not yet saved."""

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
    """A classifier that stays an object. Its files are made only if they are read."""


StoredClassifier = bytes | LiveClassifier  # the bytes are a zip of its files


@dataclass(frozen=True)
class JobResult:
    leaf: int
    classifier: StoredClassifier
    answers: Floats | None


def stored(files: Files) -> StoredClassifier:
    return files if isinstance(files, LiveClassifier) else archives.pack(files)


def unpack(classifier: StoredClassifier) -> Files:
    """What `Learner.load` takes."""
    if isinstance(classifier, LiveClassifier):
        return classifier
    try:
        return archives.unpack(classifier)
    except archives.DAMAGE as error:
        raise DataError(f"the model is damaged ({error}). Train it again.") from error


def pack(classifier: StoredClassifier) -> bytes:
    """What a model file holds. Raises LearnerError for an object that cannot be stored safely."""
    return archives.pack(classifier) if isinstance(classifier, LiveClassifier) else classifier


def file_names(classifier: StoredClassifier) -> list[str]:
    return archives.file_names(classifier) if isinstance(classifier, bytes) else sorted(classifier)


class ClassifierStore(Mapping[int, StoredClassifier]):
    """Each subproblem's classifier. Add them all before reading any."""

    def __init__(self, classifiers: Iterable[tuple[int, StoredClassifier]] = ()) -> None:
        self._store = Store()
        self._zipped = 0
        self._entries: dict[int, int | LiveClassifier] = {}  # a number is a place in the store
        for leaf, classifier in classifiers:
            self.put(leaf, classifier)

    def put(self, leaf: int, classifier: StoredClassifier) -> None:
        if isinstance(classifier, LiveClassifier):
            self._entries[leaf] = classifier
        else:
            self._store.add(classifier, np.array([len(classifier)]))
            self._entries[leaf] = self._zipped
            self._zipped = self._zipped + 1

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

"""A batch of a table or a matrix holds arrays, and no VW text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.reductions.problems import Problem

Meaning = TypeVar("Meaning")


@dataclass(frozen=True, eq=False)
class ArrayBatch(Batch):
    """These rows' labels and features are numbers from the start."""

    labels: LabelArrays
    features: LazyFeatures

    @classmethod
    def of_features(cls, name: str, numbers: Sequence[int], features: LazyFeatures) -> "ArrayBatch":
        """Return a batch with no labels and no tags."""
        return cls(name, numbers, [b""] * len(numbers), LabelArrays.unknown(len(numbers)), features)

    def read_classes(
        self, meaning: Callable[[str], Meaning], bad_lines: BadLines
    ) -> tuple[Self, list[Meaning], Ints]:
        """Return the sound rows, the meanings of their classes, and each row's place among those.

        A log's class is its action. `meaning` may raise BadLine, and is asked in the order met.
        """
        names, places = self.labels.used(self.labels.classes)
        meanings = []
        is_sound = np.ones(len(names), bool)
        faults: dict[int, BadLine] = {}
        for place, name in enumerate(names):
            try:
                meanings.append(meaning(name))
            except BadLine as fault:
                is_sound[place] = False
                faults |= dict.fromkeys(np.flatnonzero(places == place).tolist(), fault)
        if faults:
            places = (np.cumsum(is_sound) - 1)[places[is_sound[places]]]
        return self.without(faults, bad_lines), meanings, places

    def labelled(self) -> Self:
        """Return the rows whose labels are known."""
        return self.take(np.flatnonzero(self.labels.known).tolist())

    def label_kind(self) -> Problem:
        """Return the kind that the labels' form says. A log with no propensities is costs."""
        if self.labels.form == "logged" and not self.lacks_propensities():
            return Problem.BANDIT
        return Problem.COST if self.labels.form in ("costs", "logged") else Problem.MULTICLASS

    def lacks_propensities(self) -> bool:
        """Return whether these are rows of a log, and none has a propensity."""
        labels = self.labels
        return labels.form == "logged" and bool(np.isnan(labels.targets[labels.known, 2]).all())

    def label_hashes(self) -> Ints:
        """Return a hash of each row's target and weight."""
        return self.labels.hashes()

    def feature_texts(self) -> Sequence[bytes]:
        """Return the features printed as VW text, which reads back the same."""
        return self.features.texts

    def raw_rows(self) -> RawRows:
        """Return each row's own cells."""
        return self.features.raw

    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]:
        yield self.features.entries(vocabulary)

    def _with_contents_of(self, rows: Sequence[int]) -> Self:
        chosen = np.asarray(rows, np.int64)
        return replace(self, labels=self.labels.take(chosen), features=self.features.take(chosen))

    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self:
        labels = LabelArrays.join([part.labels for part in parts])
        features = LazyFeatures.join([part.features for part in parts])
        return replace(self, labels=labels, features=features)

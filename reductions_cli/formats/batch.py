"""A batch is some rows of one file, with their labels, tags and features.

Lines give a `TextBatch`. Tables and matrices give an `ArrayBatch`, which holds no VW text.
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.spans import Spans, taken
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary, as_matrix
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.other_formats import other_vw_label
from reductions_cli.formats.vw.fast_features import read_entries
from reductions_cli.formats.vw.labels import has_costs, is_logged
from reductions_cli.reductions.problems import Problem

Meaning = TypeVar("Meaning")
_ENOUGH_TO_TELL = 100  # labels, to tell their kind


@dataclass(frozen=True, eq=False)
class Batch(ABC):
    """These are some rows of one file. A label codec reads their labels."""

    name: str  # of the file
    numbers: Sequence[int]  # of their lines
    tags: Sequence[bytes]
    # Each row's list, where lists are read. A batch then holds whole ones.
    members: Array | None = field(default=None, kw_only=True)
    # A table's own rows, where they are to be given back beside their predictions.
    records: Sequence[Any] = field(default=(), kw_only=True)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def examples(self) -> int:
        """Return the number of its examples, of which a list is one."""
        return len(self) if self.members is None else len(Lists.of_members(self.members))

    def take(self, rows: Sequence[int]) -> Self:
        """Return some of the rows, which must be given in order."""
        if len(rows) == len(self):
            return self
        return replace(
            self._with_contents_of(rows),
            numbers=[self.numbers[row] for row in rows],
            tags=taken(self.tags, rows),
            members=None if self.members is None else self.members[np.array(rows, np.int64)],
            records=[self.records[row] for row in rows] if self.records else (),
        )

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return this batch with later ones of the same file joined to it."""
        if not others:
            return self
        parts = [self, *others]
        members = [part.members for part in parts if part.members is not None]
        return replace(
            self._with_contents_of_all(parts),
            numbers=[number for part in parts for number in part.numbers],
            tags=[tag for part in parts for tag in part.tags],
            members=np.concatenate(members) if members else None,
            records=[record for part in parts for record in part.records],
        )

    def parts(self, most_rows: int) -> Iterator[Self]:
        """Yield the rows in smaller batches. A list is never divided."""
        if self.members is not None:
            for part in Lists.of_members(self.members).parts(most_rows):
                yield self.take(range(part.start, part.stop))
            return
        for start in range(0, len(self), most_rows):
            yield self.take(range(start, min(start + most_rows, len(self))))

    def without(self, faults: Mapping[int, BadLine], bad_lines: BadLines) -> Self:
        """Reject the rows that have a fault, and return the others."""
        if not faults:
            return self
        for row in sorted(faults):
            bad_lines.reject(self.name, self.numbers[row], faults[row])
        return self.take([row for row in range(len(self)) if row not in faults])

    def matrix(self, vocabulary: Vocabulary, bad_lines: BadLines) -> Matrix:
        """Return the features as numbers. A row with a bad one is rejected, and is empty."""

        def reject(row: int, fault: BadLine) -> None:
            bad_lines.reject(self.name, self.numbers[row], fault)

        parts = self._entries(vocabulary, reject)
        return Matrix.join([as_matrix(entries, vocabulary) for entries in parts])

    def without_bad_features(self, bad_lines: BadLines) -> Self:
        """Return the sound rows. A skipped one must not take a number, which keys random draws."""
        return self

    @abstractmethod
    def labelled(self) -> Self:
        """Return the rows that have a label."""

    @abstractmethod
    def label_kind(self) -> Problem:
        """Return whether the labels look like a bandit log's, like costs, or else like classes."""

    @abstractmethod
    def lacks_propensities(self) -> bool:
        """Return whether every label is one action and its cost, with no propensity."""

    @abstractmethod
    def label_hashes(self) -> Ints:
        """Return a number for each row, which is the same where the labels are."""

    @abstractmethod
    def feature_texts(self) -> Sequence[bytes]:
        """Return each row's features as a filter writes them, after the first bar of a VW line."""

    @abstractmethod
    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]: ...

    @abstractmethod
    def _with_contents_of(self, rows: Sequence[int]) -> Self: ...

    @abstractmethod
    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self: ...


@dataclass(frozen=True, eq=False)
class TextBatch(Batch):
    """These rows' labels and features are VW text that is still to be parsed."""

    labels: Sequence[bytes]  # blank where there is none
    features: Sequence[bytes]

    @classmethod
    def of_rows(cls, name: str, rows: Sequence[tuple[int, bytes, bytes, bytes]]) -> "TextBatch":
        """Return the batch of rows that are each a line number, a label, a tag and features."""
        if not rows:
            return cls(name, (), (), (), ())
        numbers, labels, tags, features = zip(*rows, strict=True)
        return cls(name, numbers, tags, labels, features)

    def parse_labels(
        self, parse: Callable[[bytes], Meaning], bad_lines: BadLines
    ) -> tuple[Self, list[Meaning]]:
        """Return the rows whose labels are sound, and what `parse` makes of each label."""
        parsed: dict[bytes, Meaning] = {}
        faults: dict[bytes, BadLine] = {}
        for text in dict.fromkeys(self.labels):
            try:
                parsed[text] = parse(text)
            except BadLine as fault:
                message = other_vw_label(text)
                faults[text] = BadLine(message) if message else fault
        sound = self
        if faults:
            by_row = {row: faults[text] for row, text in enumerate(self.labels) if text in faults}
            sound = self.without(by_row, bad_lines)
        return sound, list(map(parsed.__getitem__, sound.labels))

    def without_bad_features(self, bad_lines: BadLines) -> Self:
        """Parse the features once more to find the bad ones, if those are to be skipped."""
        if not bad_lines.skips:
            return self
        is_bad = np.zeros(len(self), bool)

        def reject(row: int, fault: BadLine) -> None:
            is_bad[row] = True
            bad_lines.reject(self.name, self.numbers[row], fault)

        list(self._entries(Vocabulary(grows=False), reject))
        if is_bad.any() and self.members is not None:  # a bad row spoils its list
            lists = Lists.of_members(self.members).of_row
            is_bad = np.isin(lists, lists[is_bad])
        return self.take(np.flatnonzero(~is_bad).tolist())

    def labelled(self) -> Self:
        """Return the rows whose labels are not blank."""
        if isinstance(self.labels, Spans) and self.labels.all_start_with_a_word():
            return self
        if all(map(bytes.strip, self.labels)):
            return self
        return self.take([row for row, text in enumerate(self.labels) if text.strip()])

    def label_kind(self) -> Problem:
        """Return the kind that most of the first labels have. The very first breaks a tie."""
        first = self.labels[:_ENOUGH_TO_TELL]
        for problem, looks_so in ((Problem.BANDIT, is_logged), (Problem.COST, has_costs)):
            if 2 * sum(map(looks_so, first)) + looks_so(first[0]) > len(first):
                return problem
        return Problem.MULTICLASS

    def lacks_propensities(self) -> bool:
        """Return whether every label is `ACTION:COST`."""
        return all(label.count(b":") == 1 for label in self.labels)

    def label_hashes(self) -> Ints:
        """Return a checksum of each label's text."""
        return np.array([zlib.crc32(label.strip()) for label in self.labels], np.int64)

    def feature_texts(self) -> Sequence[bytes]:
        """Return the features as they were written."""
        return self.features

    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]:
        return read_entries(self.features, vocabulary, reject)

    def _with_contents_of(self, rows: Sequence[int]) -> Self:
        return replace(self, labels=taken(self.labels, rows), features=taken(self.features, rows))

    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self:
        labels = [label for part in parts for label in part.labels]
        features = [text for part in parts for text in part.features]
        return replace(self, labels=labels, features=features)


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

    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]:
        yield self.features.entries(vocabulary)

    def _with_contents_of(self, rows: Sequence[int]) -> Self:
        chosen = np.asarray(rows, np.int64)
        return replace(self, labels=self.labels.take(chosen), features=self.features.take(chosen))

    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self:
        labels = LabelArrays.join([part.labels for part in parts])
        features = LazyFeatures.join([part.features for part in parts])
        return replace(self, labels=labels, features=features)


# Code that reads labels matches on these two, and needs no third case.
AnyBatch: TypeAlias = TextBatch | ArrayBatch


class FileCounter:
    """This numbers the files that batches come from. One may be given twice, or have no name."""

    def __init__(self) -> None:
        self._number = -1
        self._name: str | None = None
        self._last_line = 0

    def of(self, batch: Batch) -> Ints:
        """Return the file of each row of the next batch."""
        if batch:
            if batch.name != self._name or batch.numbers[0] <= self._last_line:
                self._number += 1
            self._name = batch.name
            self._last_line = batch.numbers[-1]
        return np.full(len(batch), self._number, np.int32)

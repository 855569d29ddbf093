"""A batch of lines keeps its labels and features as text, until they are needed."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.raw_rows import LineRows, RawRows
from reductions_cli.data.spans import Spans, taken
from reductions_cli.data.vocabulary import Entries, Reject, Vocabulary
from reductions_cli.errors import BadLine
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.other_formats import other_vw_label
from reductions_cli.formats.vw.fast_features import read_entries
from reductions_cli.formats.vw.labels import has_costs, is_logged
from reductions_cli.reductions.problems import Problem

Meaning = TypeVar("Meaning")
_ENOUGH_TO_TELL = 100  # labels, to tell their kind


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
        if self.members is not None and any(map(is_logged, first)):
            return Problem.BANDIT  # of a list's rows, only the one that was chosen says so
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

    def raw_rows(self) -> RawRows:
        """Return the text after each line's first bar."""
        return LineRows.of(self.features)

    def _entries(self, vocabulary: Vocabulary, reject: Reject) -> Iterator[Entries]:
        return read_entries(self.features, vocabulary, reject)

    def _with_contents_of(self, rows: Sequence[int]) -> Self:
        return replace(self, labels=taken(self.labels, rows), features=taken(self.features, rows))

    def _with_contents_of_all(self, parts: Sequence[Self]) -> Self:
        labels = [label for part in parts for label in part.labels]
        features = [text for part in parts for text in part.features]
        return replace(self, labels=labels, features=features)

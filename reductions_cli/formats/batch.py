"""A batch is some rows of one file, with their labels, tags and features."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reductions_cli.arrays import Array, Ints
from reductions_cli.data.lists import Lists
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.data.spans import Spans, taken
from reductions_cli.formats.batch_features import LazyFeatures
from reductions_cli.formats.label_arrays import LabelArrays


@dataclass(frozen=True, eq=False)
class Batch:
    """Some examples of one file, whatever its format. A codec reads the labels."""

    name: str
    numbers: Sequence[int]  # of their lines
    labels: Sequence[bytes]  # VW text, which is blank where there is none; or `LabelArrays`
    tags: Sequence[bytes]
    features: Sequence[bytes]  # as VW text, for filters. `Dataset.matrix` gives them as numbers
    records: Sequence[bytes] = ()  # a table's rows as CSV, where they are to be printed back
    # Each row's list, where lists are read. A batch then holds whole ones.
    members: Array | None = field(default=None, kw_only=True)

    @classmethod
    def join(cls, parts: Sequence[Batch]) -> Batch:
        """Batches of one file."""
        if len(parts) == 1:
            return parts[0]
        lazy = [part.features for part in parts if isinstance(part.features, LazyFeatures)]
        typed = [part.labels for part in parts if isinstance(part.labels, LabelArrays)]
        members = [part.members for part in parts if part.members is not None]
        return cls(
            parts[0].name,
            [number for part in parts for number in part.numbers],
            LabelArrays.join(typed) if typed else [each for part in parts for each in part.labels],
            [tag for part in parts for tag in part.tags],
            LazyFeatures(sum(map(len, lazy)), lambda: NamedMatrix.join([f.named for f in lazy]))
            if lazy
            else [text for part in parts for text in part.features],
            [record for part in parts for record in part.records],
            members=np.concatenate(members) if members else None,
        )

    @property
    def examples(self) -> int:
        """A list is one example."""
        return len(self) if self.members is None else len(Lists.of_members(self.members))

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, which: Sequence[int]) -> Batch:
        if len(which) == len(self):
            return self
        labels, tags, features = (taken(t, which) for t in (self.labels, self.tags, self.features))
        records = [self.records[index] for index in which] if self.records else ()
        numbers = [self.numbers[index] for index in which]
        members = None if self.members is None else self.members[np.array(which, np.int64)]
        return Batch(self.name, numbers, labels, tags, features, records, members=members)

    def parts(self, most_rows: int) -> Iterator[Batch]:
        if self.members is not None:
            for part in Lists.of_members(self.members).parts(most_rows):
                yield self.take(range(part.start, part.stop))
            return
        for start in range(0, len(self), most_rows):
            yield self.take(range(start, min(start + most_rows, len(self))))

    def labelled(self) -> Batch:
        if isinstance(self.labels, LabelArrays):
            return self.take(np.flatnonzero(self.labels.known).tolist())
        if isinstance(self.labels, Spans) and self.labels.all_start_with_a_word():
            return self
        if all(map(bytes.strip, self.labels)):
            return self
        return self.take([index for index, text in enumerate(self.labels) if text.strip()])


class FileCounter:
    """Numbers the files that batches come from. A file may be given twice, or have no name."""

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

"""Examples are a matrix of features, with all else that is known of its rows as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Examples:
    """Every reader gives these, to train on or to predict."""

    matrix: Matrix
    keys: Array  # to break ties by. They come from the features, never from the position
    labels: Labels | None = None
    allowed: Bools | None = None  # the classes that each example may be given
    members: Array | None = None  # each row's list, where an example is a list of rows
    design: SamplingDesign = INDEPENDENT
    # Only printing needs these.
    tags: Sequence[bytes] = ()
    line_numbers: Sequence[int] = ()
    records: Sequence[Any] = ()  # a table's own rows, to be given back beside their predictions
    raw: RawRows | None = None  # for a learner that takes raw features

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        """Return the rows of several parts in turn."""
        allowed = [part.allowed for part in parts if part.allowed is not None]
        labels = [part.labels for part in parts if part.labels is not None]
        members = [part.members for part in parts if part.members is not None]
        raw = [part.raw for part in parts if part.raw is not None]
        return cls(
            Matrix.join([part.matrix for part in parts]),
            np.concatenate([part.keys for part in parts]),
            Labels.join(labels) if labels else None,
            np.concatenate(allowed) if allowed else None,
            np.concatenate(members) if members else None,
            SamplingDesign.join([(len(part), part.design) for part in parts]),
            [tag for part in parts for tag in part.tags],
            [number for part in parts for number in part.line_numbers],
            [record for part in parts for record in part.records],
            raw[0].followed_by(raw[1:]) if raw else None,
        )

    def take(self, rows: Ints) -> "Examples":
        """Return some of the rows, in the order given."""
        return Examples(
            self.matrix.take(rows),
            self.keys[rows],
            None if self.labels is None else self.labels.take(rows),
            None if self.allowed is None else self.allowed[rows],
            None if self.members is None else self.members[rows],
            self.design.take(rows),
            _picked(self.tags, rows),
            _picked(self.line_numbers, rows),
            _picked(self.records, rows),
            None if self.raw is None else self.raw.take(rows),
        )


def _picked(items: Sequence[Item], rows: Ints) -> Sequence[Item]:
    return [items[row] for row in rows.tolist()] if len(items) else ()

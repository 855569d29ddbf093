"""The labels of a table or a matrix are arrays from the start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.labels import LoggedFeedback
from reductions_cli.randomness import scramble

Form = Literal["class", "amount", "list", "costs", "logged"]

FORM_NAMES: dict[Form, str] = {
    "class": "classes",
    "amount": "numbers",
    "list": "lists of labels",
    "costs": "costs",
    "logged": "a bandit log",
}


@dataclass(frozen=True, eq=False)
class LabelArrays:
    """These are a batch's labels. Their classes are numbered as in their file, not a model."""

    form: Form
    names: Sequence[str]  # of the classes that the targets index, escaped as a model has them
    targets: Array  # as `Labels` holds them. A propensity that is not known is NaN
    weights: Floats
    known: Bools  # the rows that have a label

    @classmethod
    def unknown(cls, rows: int) -> "LabelArrays":
        """Return the labels of rows that have none."""
        return cls("class", (), np.zeros(rows, np.int64), np.ones(rows), np.zeros(rows, bool))

    @classmethod
    def join(cls, parts: Sequence["LabelArrays"]) -> "LabelArrays":
        """Join labels of one file, which have the same form and names."""
        return replace(
            parts[0],
            targets=np.concatenate([part.targets for part in parts]),
            weights=np.concatenate([part.weights for part in parts]),
            known=np.concatenate([part.known for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.known)

    @property
    def classes(self) -> Array:
        """Return each row's index among `names`: its class or, in a log, its action."""
        return LoggedFeedback.of(self.targets).action if self.form == "logged" else self.targets

    def take(self, rows: Ints) -> "LabelArrays":
        """Return the labels of some of the rows."""
        return replace(
            self, targets=self.targets[rows], weights=self.weights[rows], known=self.known[rows]
        )

    def used(self, indexes: Array) -> tuple[list[str], Ints]:
        """Return the names at these indexes, in the order met, and each index's place in them."""
        used, firsts, places = np.unique(indexes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return [self.names[int(at)] for at in used[order].tolist()], np.argsort(order)[places]

    def hashes(self) -> Ints:
        """Return 32 bits for each row, which are the same where the target and weight are."""
        targets = self.targets
        if self.form == "list":
            targets = np.fromiter(map(hash, targets), np.int64)  # of tuples of integers
        table = np.column_stack([targets, self.weights]).astype(np.float64)
        return np.asarray(scramble(*table.view(np.uint64).T) >> np.uint64(32), np.int64)

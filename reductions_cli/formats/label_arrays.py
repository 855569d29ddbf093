"""The labels of a table or an array, which are typed from the start."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints, objects
from reductions_cli.data.classes import as_bytes

Form = Literal["class", "amount", "list", "costs", "logged"]


@dataclass(frozen=True, eq=False)
class LabelArrays(Sequence[bytes]):
    """A batch's labels. As a sequence they are VW text, for `convert` and for error messages."""

    form: Form
    names: Sequence[str]  # of the classes that the targets index, as VW words
    targets: Array  # as `Labels` holds them. A propensity that is not known is NaN
    weights: Floats
    known: Bools  # the rows that have a label

    @classmethod
    def join(cls, parts: Sequence["LabelArrays"]) -> "LabelArrays":
        """Labels of one file, which have the same names."""
        arrays = zip(*((part.targets, part.weights, part.known) for part in parts), strict=True)
        return cls(parts[0].form, parts[0].names, *map(np.concatenate, arrays))

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, index: Any) -> Any:
        return self._texts[index]

    def take(self, rows: Ints) -> "LabelArrays":
        return replace(
            self, targets=self.targets[rows], weights=self.weights[rows], known=self.known[rows]
        )

    def used(self, indexes: Array) -> tuple[list[str], Ints]:
        """The names at these indexes, in the order met, and each index's place among them."""
        used, firsts, kinds = np.unique(indexes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return [self.names[int(at)] for at in used[order].tolist()], np.argsort(order)[kinds]

    def renumbered(self, indexes: Array, lookup: Callable[[str], int]) -> Ints:
        """Indexes of `names`, as those of a model's classes. Raises BadLine."""
        names, kinds = self.used(indexes)
        return np.array(list(map(lookup, names)), np.int64)[kinds]

    @cached_property
    def _texts(self) -> list[bytes]:
        if self.form == "class" and (self.weights == 1).all():
            words = objects([*map(as_bytes, self.names), b""])
            return list(words[np.where(self.known, self.targets, -1)].tolist())
        rows = zip(self.targets.tolist(), self.weights.tolist(), self.known.tolist(), strict=True)
        return [as_bytes(self._text(*label)) if known else b"" for *label, known in rows]

    def _text(self, target: Any, weight: float) -> str:
        from reductions_cli.features.cells import number_text  # a filter of lines starts without it

        match self.form:
            case "costs":
                costs = zip(self.names, target, strict=True)
                return " ".join(f"{name}:{c:.12g}" for name, c in costs if not math.isnan(c))
            case "logged":
                numbers = (number_text(each) for each in target[1:] if not math.isnan(each))
                text = ":".join([self.names[int(target[0])], *numbers])
                # With a point, or the weight could be taken for an action.
                return text if weight == 1 else f"{text} {weight!r}"
            case "list":  # a lone comma is the empty list, as a blank would be no label
                text = ",".join(self.names[at] for at in target) or ","
            case _:
                text = self.names[target] if self.form == "class" else number_text(target)
        return text if weight == 1 else f"{text} {weight:.12g}"


def typed(labels: Sequence[bytes], form: Form) -> LabelArrays | None:
    """The labels, if they are arrays of this form and every row has one."""
    if isinstance(labels, LabelArrays) and labels.form == form and labels.known.all():
        return labels
    return None

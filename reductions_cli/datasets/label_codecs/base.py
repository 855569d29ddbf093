"""The interface of a label codec, whose defaults read one class and a weight."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import ClassLookup
from reductions_cli.data.labels import Labels
from reductions_cli.data.spans import Unusual
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import BadLine
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import Form, LabelArrays, typed
from reductions_cli.formats.vw.fast_labels import are_sound_classes, read_classes
from reductions_cli.formats.vw.labels import check_label, read_each
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack


class LabelCodec:
    """Reads one kind of label from a batch, as the arrays of `Labels`."""

    column: ClassVar[str] = "class"  # what a table's label column holds: or "amount", or "list"
    form: ClassVar[Form] = "class"  # of the typed labels that it takes as they are
    restricts_choices: ClassVar[bool] = False  # a label may list the classes that are allowed
    has_lists: ClassVar[bool] = False  # an example is several rows

    def __init__(
        self, stack: Stack, class_costs: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        """With `class_costs`, one class may stand for its row of a cost matrix."""
        self.stack = stack
        self.class_costs = class_costs

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str] | None:
        """None leaves it to the label statistics."""
        return None

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        """The examples that have a label."""
        return batch.labelled()

    @property
    def width(self) -> int:
        """The numbers in one example's target."""
        return 1

    def read(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        """The examples whose labels are sound, and those labels. The others are rejected."""
        if (arrays := typed(batch.labels, self.form)) is not None:
            with suppress(BadLine, Unusual):  # the parser names each line at fault
                return batch, self._from_arrays(arrays, lookup, batch)
        return self._parse(batch, lookup, dataset)

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        return Labels.of(arrays.renumbered(arrays.targets, lookup), arrays.weights)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        batch, indexes, kinds, weights = read_classes(batch, lookup, dataset)
        return batch, Labels.of(np.array(indexes, np.int64)[kinds], weights)

    def check_unused(self, batch: Batch, dataset: Dataset) -> Batch:
        """Prediction needs no label, but a malformed one shows that a line is not what it seems."""
        return batch if are_sound_classes(batch) else read_each(batch, check_label, dataset)[0]

    def allowed(self, labels: Labels) -> Bools | None:
        """The classes that each labelled example may be given, if not all."""
        return None

    def class_totals(self, labels: Labels) -> Floats:
        """A row with each class's examples and, if there are costs, a row with their sum."""
        return np.bincount(labels.target, minlength=len(self.stack.classes))[None].astype(
            np.float64
        )

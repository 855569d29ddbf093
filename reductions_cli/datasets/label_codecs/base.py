"""This is the interface of a label codec, whose defaults read one class and a weight."""

from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import ClassLookup
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import DataError
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.label_arrays import FORM_NAMES, Form
from reductions_cli.formats.vw.fast_labels import are_sound_classes, read_classes
from reductions_cli.formats.vw.labels import check_label
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem


class LabelCodec:
    """This reads one kind of label from a batch, as the arrays of `Labels`."""

    column: ClassVar[Form] = "class"  # what a table's label column holds
    restricts_choices: ClassVar[bool] = False  # a label may list the classes that are allowed
    has_lists: ClassVar[bool] = False  # an example is several rows

    def __init__(
        self, spec: ProblemSpec, class_costs: Mapping[str, Sequence[float]] | None = None
    ) -> None:
        """With `class_costs`, one class may stand for its row of a cost matrix."""
        self.spec = spec
        self.class_costs = class_costs

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[AnyBatch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str] | None:
        """Return the problem's classes, or None to leave that to the label statistics."""
        return None

    @classmethod
    def labelled(cls, batch: AnyBatch) -> AnyBatch:
        """Return the examples that have a label."""
        return batch.labelled()

    @property
    def forms(self) -> Sequence[Form]:
        """Return the forms of a table's labels that it can read."""
        return ("class",)

    @property
    def width(self) -> int:
        """Return how many numbers one example's target has."""
        return 1

    def read(
        self, batch: AnyBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[AnyBatch, Labels]:
        """Return the examples whose labels are sound, and those labels. Reject the others."""
        if isinstance(batch, TextBatch):
            return self._from_text(batch, lookup, bad_lines)
        if batch.labels.form not in self.forms:
            raise DataError(
                f"{batch.name}: the table's labels are {FORM_NAMES[batch.labels.form]}, and a "
                f"{self.spec.kind} problem needs {FORM_NAMES[self.forms[0]]}. Check --task, and "
                "which columns are the labels."
            )
        return self._from_arrays(batch, lookup, bad_lines)

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        batch, indexes, places = batch.read_classes(lookup, bad_lines)
        return batch, Labels.of(np.array(indexes, np.int64)[places], batch.labels.weights)

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        batch, indexes, places, weights = read_classes(batch, lookup, bad_lines)
        return batch, Labels.of(np.array(indexes, np.int64)[places], weights)

    def check_unused(self, batch: TextBatch, bad_lines: BadLines) -> TextBatch:
        """Return the lines whose labels are well formed.

        Prediction needs no label, but a malformed one shows that a line is not what it seems.
        """
        if are_sound_classes(batch):
            return batch
        return batch.parse_labels(check_label, bad_lines)[0]

    def allowed(self, labels: Labels) -> Bools | None:
        """Return the classes that each labelled example may be given, or None for all."""
        return None

    def class_totals(self, labels: Labels) -> Floats:
        """Return a row with each class's examples and, if there are costs, one with their sum."""
        counts = np.bincount(labels.target, minlength=len(self.spec.classes))
        return counts[None].astype(np.float64)

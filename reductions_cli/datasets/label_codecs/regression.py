"""This codec reads the target of a regression, which is a number."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import ClassLookup, as_bytes
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import UsageError
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.label_arrays import Form
from reductions_cli.formats.vw.fast_labels import read_targets
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.reductions.problems import Problem
from reductions_cli.text.numbers import parse_number


class RegressionCodec(LabelCodec):
    """This reads a number and a weight."""

    column: ClassVar[Form] = "amount"

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[AnyBatch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        """Return no classes, and refuse the options that are about them."""
        if options.classes or options.positive is not None or (cls.has_lists and options.cost_cap):
            raise UsageError(
                f"a {problem} problem has no classes. "
                "Leave out --classes, --positive and --cost-cap."
            )
        return ()

    @property
    def forms(self) -> Sequence[Form]:
        """Return numbers and classes, as a schema from `convert` reads numbers as classes."""
        return ("amount", "class")

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        if batch.labels.form == "amount":
            return batch, Labels.of(batch.labels.targets, batch.labels.weights)
        batch, numbers, places = batch.read_classes(_as_number, bad_lines)
        return batch, Labels.of(np.array(numbers)[places], batch.labels.weights)

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        batch, targets, weights = read_targets(batch, bad_lines)
        return batch, Labels.of(targets, weights)

    def class_totals(self, labels: Labels) -> Floats:
        """Return an empty row, as there are no classes."""
        return np.zeros((1, 0))


def _as_number(name: str) -> float:
    return parse_number(as_bytes(name), "the target")

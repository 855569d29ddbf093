"""The codec of a label that is a number."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import ClassLookup
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import UsageError
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import Form, LabelArrays
from reductions_cli.formats.vw.fast_labels import read_amounts
from reductions_cli.reductions.problems import Problem


class AmountCodec(LabelCodec):
    column = "amount"
    form: ClassVar[Form] = "amount"

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        if options.classes or options.positive is not None or (cls.has_lists and options.cost_cap):
            raise UsageError(
                f"a {problem} problem has no classes. "
                "Leave out --classes, --positive and --cost-cap."
            )
        return ()

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        return Labels.of(arrays.targets, arrays.weights)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        batch, amounts, weights = read_amounts(batch, dataset)
        return batch, Labels.of(amounts, weights)

    def class_totals(self, labels: Labels) -> Floats:
        return np.zeros((1, 0))

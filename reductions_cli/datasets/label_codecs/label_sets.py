"""The codec of several labels for each example, or none."""

from collections.abc import Iterable, Sequence

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import ClassLookup, class_key, in_order, parse_class_list
from reductions_cli.data.label_sets import flattened, label_sets
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import DataError, UsageError
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import LabelArrays, typed
from reductions_cli.formats.vw.labels import parse_label_list, read_each
from reductions_cli.limits import how_to_raise
from reductions_cli.reductions.problems import Problem


class LabelSetCodec(LabelCodec):
    column = form = "list"

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        if options.positive is not None:
            raise UsageError("--positive is for two classes, and this is a multilabel problem.")
        if options.classes:
            return parse_class_list(options.classes, dataset.limits.classes)
        names: dict[str, str] = {}
        for batch in batches:
            for name in _names_in(batch, dataset):
                names.setdefault(class_key(name), name)
            if len(names) > dataset.limits.classes:
                raise DataError(
                    f"{dataset.name}: there are over {dataset.limits.classes:,} labels. "
                    f"Allow them with {how_to_raise('classes')}."
                )
        if not names:
            raise DataError(f'{dataset.name}: no example has a label. List them: "a,b |f x".')
        return in_order(names.values())

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        """A blank is the empty list."""
        return batch

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        used = np.unique(flattened(arrays.targets)[1])
        indexes = dict(zip(used.tolist(), arrays.renumbered(used, lookup).tolist(), strict=True))
        sets = (tuple(sorted(map(indexes.__getitem__, each))) for each in arrays.targets)
        return Labels.of(label_sets(sets), arrays.weights)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        def parse(text: bytes) -> tuple[tuple[int, ...], float]:
            names, weight = parse_label_list(text)
            return tuple(sorted(map(lookup, names))), weight

        batch, pairs = read_each(batch, parse, dataset)
        weights = np.array([weight for _, weight in pairs])
        return batch, Labels.of(label_sets(classes for classes, _ in pairs), weights)

    def check_unused(self, batch: Batch, dataset: Dataset) -> Batch:
        return read_each(batch, parse_label_list, dataset)[0]

    def class_totals(self, labels: Labels) -> Floats:
        counts = np.bincount(flattened(labels.target)[1], minlength=len(self.stack.classes))
        return counts[None].astype(np.float64)


def _names_in(batch: Batch, dataset: Dataset) -> Iterable[str]:
    if (arrays := typed(batch.labels, "list")) is not None:
        return arrays.used(flattened(arrays.targets)[1])[0]
    lists = read_each(batch, parse_label_list, dataset)[1]
    return dict.fromkeys(name for listed, _ in lists for name in listed)

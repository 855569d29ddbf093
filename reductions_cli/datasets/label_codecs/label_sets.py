"""This codec reads a multilabel example, which has several labels or none."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import ClassLookup, class_key, in_order, parse_class_list
from reductions_cli.data.label_sets import flattened, label_sets
from reductions_cli.data.labels import Labels
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import BadLine, DataError, UsageError
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.label_arrays import Form, LabelArrays
from reductions_cli.formats.vw.labels import parse_label_list
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.limits import how_to_raise
from reductions_cli.reductions.problems import Problem


class LabelSetCodec(LabelCodec):
    """This reads a set of labels and a weight."""

    column: ClassVar[Form] = "list"

    @classmethod
    def find_classes(
        cls, problem: Problem, batches: Iterable[AnyBatch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        """Return the labels of --classes, or else all that the examples list."""
        if options.positive is not None:
            raise UsageError("--positive is for two classes, and this is a multilabel problem.")
        if options.classes:
            return parse_class_list(options.classes, dataset.limits.classes)
        names: dict[str, str] = {}
        for batch in batches:
            for name in _names_in(batch, dataset.bad_lines):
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
    def labelled(cls, batch: AnyBatch) -> AnyBatch:
        """Return every example, as a blank is the empty set."""
        return batch

    @property
    def forms(self) -> Sequence[Form]:
        """Return lists and classes, as one class is a set of one label."""
        return ("list", "class")

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        names = batch.labels.names

        @cache
        def renumbered(own: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(sorted(lookup(names[at]) for at in own))

        sets = []
        faults: dict[int, BadLine] = {}
        for row, own in enumerate(_sets_of(batch.labels)):
            try:
                sets.append(renumbered(own))
            except BadLine as fault:
                faults[row] = fault
        batch = batch.without(faults, bad_lines)
        return batch, Labels.of(label_sets(sets), batch.labels.weights)

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        def parse(text: bytes) -> tuple[tuple[int, ...], float]:
            names, weight = parse_label_list(text)
            return tuple(sorted(map(lookup, names))), weight

        batch, pairs = batch.parse_labels(parse, bad_lines)
        weights = np.array([weight for _, weight in pairs])
        return batch, Labels.of(label_sets(classes for classes, _ in pairs), weights)

    def check_unused(self, batch: TextBatch, bad_lines: BadLines) -> TextBatch:
        """Return the lines whose labels are well-formed lists."""
        return batch.parse_labels(parse_label_list, bad_lines)[0]

    def class_totals(self, labels: Labels) -> Floats:
        """Return how many examples have each label."""
        counts = np.bincount(flattened(labels.target)[1], minlength=len(self.spec.classes))
        return counts[None].astype(np.float64)


def _sets_of(labels: LabelArrays) -> list[tuple[int, ...]]:
    if labels.form == "list":
        return list(labels.targets)
    rows = zip(labels.targets.tolist(), labels.known.tolist(), strict=True)
    return [(index,) if is_known else () for index, is_known in rows]


def _names_in(batch: AnyBatch, bad_lines: BadLines) -> Iterable[str]:
    if isinstance(batch, TextBatch):
        lists = batch.parse_labels(parse_label_list, bad_lines)[1]
        return dict.fromkeys(name for listed, _ in lists for name in listed)
    if batch.labels.form not in ("list", "class"):
        raise UsageError(f"{batch.name}: a multilabel problem needs --label, and no --cost.")
    return batch.labels.used(flattened(label_sets(_sets_of(batch.labels)))[1])[0]

"""The codecs of a cost for each class, and of a log's action, cost and propensity."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import ClassLookup, class_key
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.data.spans import Unusual
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.errors import BadLine, listing, show
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.vw.labels import (
    LEAST_PROPENSITY,
    MOST_PROPENSITY,
    has_costs,
    parse_class,
    parse_costs,
    parse_logged,
    read_each,
)


def check_some_known(indexes: Iterable[int], classes: Sequence[str]) -> None:
    if set(indexes) == {UNSEEN}:
        raise BadLine(
            f"this example allows none of the model's classes ({listing(classes)}). "
            "Allow one of them, or list no classes."
        )


class CostCodec(LabelCodec):
    form = "costs"
    restricts_choices = True

    @property
    def width(self) -> int:
        return len(self.stack.classes)

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        given = ~np.isnan(arrays.targets)
        used = np.flatnonzero(given.any(axis=0))
        indexes = arrays.renumbered(used, lookup)
        if len(set(indexes.tolist()) - {UNSEEN}) < len(indexes):
            raise Unusual
        costs = np.full((len(arrays), self.width), np.nan)
        costs[:, indexes] = arrays.targets[:, used]
        if lookup.strict and not self.stack.spec.classes_left_out and np.isnan(costs).any():
            raise Unusual
        return Labels.of(costs)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        batch, rows = read_each(batch, partial(self._row, lookup), dataset)
        return batch, Labels.of(np.array(rows, np.float64).reshape(len(batch), self.width))

    def _row(self, lookup: ClassLookup, text: bytes) -> list[float]:
        if self.class_costs and not has_costs(text):
            name, weight = parse_class(text)
            if class_key(name) not in self.class_costs:
                raise BadLine(f"the cost matrix has no row for the class {show(name)}. Add one.")
            return [weight * cost for cost in self.class_costs[class_key(name)]]
        costs = parse_costs(text)
        by_index = dict(zip(map(lookup, costs), costs.values(), strict=True))
        check_some_known(by_index, self.stack.names)
        if lookup.strict and len(by_index) < len(costs):
            raise BadLine("a class has two costs, under two spellings. Give it one.")
        if (
            lookup.strict
            and len(costs) < len(self.stack.classes)
            and not self.stack.spec.classes_left_out
        ):
            raise BadLine(
                "this example leaves a class out, which takes a first pass to plan for. "
                "Leave out --classes."
            )
        return [by_index.get(index, np.nan) for index in range(len(self.stack.classes))]

    def allowed(self, labels: Labels) -> Bools | None:
        return np.asarray(~np.isnan(labels.target))

    def class_totals(self, labels: Labels) -> Floats:
        return np.array([(~np.isnan(labels.target)).sum(axis=0), np.nansum(labels.target, axis=0)])


class LogCodec(LabelCodec):
    form = "logged"
    restricts_choices = True

    def _from_arrays(self, arrays: LabelArrays, lookup: ClassLookup, batch: Batch) -> Labels:
        targets = arrays.targets.copy()
        if not ((targets[:, 2] >= LEAST_PROPENSITY) & (targets[:, 2] <= MOST_PROPENSITY)).all():
            raise Unusual
        targets[:, 2] = np.minimum(targets[:, 2], 1)
        targets[:, 0] = arrays.renumbered(targets[:, 0], lookup)
        return Labels.of(targets, arrays.weights)

    def _parse(self, batch: Batch, lookup: ClassLookup, dataset: Dataset) -> tuple[Batch, Labels]:
        def parse(text: bytes) -> tuple[float, ...]:
            name, *numbers = parse_logged(text)
            return lookup(name), *numbers

        batch, rows = read_each(batch, parse, dataset)
        table = np.array(rows, np.float64).reshape(-1, 4)
        return batch, Labels.of(table[:, :3], table[:, 3])

    def class_totals(self, labels: Labels) -> Floats:
        actions = labels.target[:, 0].astype(np.int64)
        size = len(self.stack.classes)
        return np.array([np.bincount(actions, each, size) for each in (None, labels.target[:, 1])])

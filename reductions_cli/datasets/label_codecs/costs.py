"""These codecs read a cost for each class, and a bandit log's action, cost and propensity."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.classes import ClassLookup, class_key
from reductions_cli.data.labels import UNSEEN, Labels, LoggedFeedback
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.errors import BadLine, DataError, listing, show
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.label_arrays import Form, LabelArrays
from reductions_cli.formats.vw.labels import (
    LEAST_PROPENSITY,
    MOST_PROPENSITY,
    NO_PROBABILITIES,
    bad_propensity,
    has_costs,
    parse_class,
    parse_costs,
    parse_logged,
)
from reductions_cli.formats.vw.text_batch import TextBatch


def check_some_known(indexes: Iterable[int], classes: Sequence[str]) -> None:
    """Raise BadLine if an example allows only classes that the model does not know."""
    if set(indexes) == {UNSEEN}:
        raise BadLine(
            f"this example allows none of the model's classes ({listing(classes)}). "
            "Allow one of them, or list no classes."
        )


def cost_patterns(labels: LabelArrays) -> Iterator[tuple[Ints, Ints]]:
    """Yield each set of columns that some rows have costs in, with those rows, in the order met."""
    has_cost = ~np.isnan(labels.targets) & labels.known[:, None]
    if has_cost.all():
        yield np.arange(has_cost.shape[1]), np.arange(len(has_cost))
        return
    patterns, firsts, of_row = np.unique(has_cost, axis=0, return_index=True, return_inverse=True)
    rows = np.split(np.argsort(of_row, kind="stable"), np.cumsum(np.bincount(of_row))[:-1])
    for pattern in np.argsort(firsts).tolist():
        yield np.flatnonzero(patterns[pattern]), rows[pattern]


class CostCodec(LabelCodec):
    """This reads a row of costs, with NaN for a class that is not allowed."""

    restricts_choices = True

    @property
    def forms(self) -> Sequence[Form]:
        """Return costs, and classes too if a cost matrix turns them into costs."""
        return ("costs", "class") if self.class_costs else ("costs",)

    @property
    def width(self) -> int:
        """Return the number of classes, as each has a cost."""
        return len(self.spec.classes)

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        given = batch.labels
        if given.form == "class":
            batch, matrix, places = batch.read_classes(self._costs_of_class, bad_lines)
            by_class = np.array(matrix, np.float64).reshape(-1, self.width)
            return batch, Labels.of(batch.labels.weights[:, None] * by_class[places])

        costs = np.full((len(batch), self.width), np.nan)
        faults: dict[int, BadLine] = {}
        for columns, rows in cost_patterns(given):
            try:
                indexes = np.array(self._indexes([given.names[at] for at in columns], lookup))
            except BadLine as fault:
                faults |= dict.fromkeys(rows.tolist(), fault)
                continue
            is_known = indexes != UNSEEN
            costs[np.ix_(rows, indexes[is_known])] = given.targets[np.ix_(rows, columns[is_known])]
        return batch.without(faults, bad_lines), Labels.of(np.delete(costs, list(faults), axis=0))

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        batch, rows = batch.parse_labels(partial(self._parse_row, lookup), bad_lines)
        return batch, Labels.of(np.array(rows, np.float64).reshape(len(batch), self.width))

    def _parse_row(self, lookup: ClassLookup, text: bytes) -> list[float]:
        if self.class_costs and not has_costs(text):
            name, weight = parse_class(text)
            return [weight * cost for cost in self._costs_of_class(name)]
        costs = parse_costs(text)
        by_index = dict(zip(self._indexes(costs, lookup), costs.values(), strict=True))
        return [by_index.get(index, np.nan) for index in range(self.width)]

    def _costs_of_class(self, name: str) -> Sequence[float]:
        assert self.class_costs
        if class_key(name) not in self.class_costs:
            raise BadLine(f"the cost matrix has no row for the class {show(name)}. Add one.")
        return self.class_costs[class_key(name)]

    def _indexes(self, names: Collection[str], lookup: ClassLookup) -> list[int]:
        """Return the index of each class that an example has a cost for, or raise BadLine."""
        indexes = list(map(lookup, names))
        distinct = set(indexes)
        if UNSEEN in distinct:
            check_some_known(distinct, self.spec.names)
        if lookup.strict and len(distinct) < len(names):
            raise BadLine("a class has two costs, under two spellings. Give it one.")
        if lookup.strict and len(names) < self.width and not self.spec.classes_left_out:
            raise BadLine(
                "this example leaves a class out, which takes a first pass to plan for. "
                "Leave out --classes."
            )
        return indexes

    def allowed(self, labels: Labels) -> Bools | None:
        """Return the classes that have a cost."""
        return np.asarray(~np.isnan(labels.target))

    def class_totals(self, labels: Labels) -> Floats:
        """Return how many examples allow each class, and the sum of its costs."""
        return np.array([(~np.isnan(labels.target)).sum(axis=0), np.nansum(labels.target, axis=0)])


class LogCodec(LabelCodec):
    """This reads the action that was taken, its cost and its propensity."""

    restricts_choices = True

    @property
    def forms(self) -> Sequence[Form]:
        """Return only the form of a log."""
        return ("logged",)

    def _from_arrays(
        self, batch: ArrayBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[ArrayBatch, Labels]:
        propensities = LoggedFeedback.of(batch.labels.targets).propensity
        if np.isnan(propensities).any():
            raise DataError(f"{batch.name}: {NO_PROBABILITIES}")
        is_bad = (propensities < LEAST_PROPENSITY) | (propensities > MOST_PROPENSITY)
        faults = {row: bad_propensity(propensities[row]) for row in np.flatnonzero(is_bad).tolist()}
        batch, indexes, places = batch.without(faults, bad_lines).read_classes(lookup, bad_lines)
        _, costs, propensities = batch.labels.targets.T
        targets = np.column_stack([np.array(indexes)[places], costs, np.minimum(propensities, 1)])
        return batch, Labels.of(targets, batch.labels.weights)

    def _from_text(
        self, batch: TextBatch, lookup: ClassLookup, bad_lines: BadLines
    ) -> tuple[TextBatch, Labels]:
        def parse(text: bytes) -> tuple[float, ...]:
            name, *numbers = parse_logged(text)
            return lookup(name), *numbers

        batch, rows = batch.parse_labels(parse, bad_lines)
        table = np.array(rows, np.float64).reshape(-1, 4)
        return batch, Labels.of(table[:, :-1], weight=table[:, -1])

    def class_totals(self, labels: Labels) -> Floats:
        """Return how often each action was taken, and the sum of its costs."""
        actions, costs, _ = labels.logged
        size = len(self.spec.classes)
        counts = np.bincount(actions, minlength=size)
        return np.array([counts, np.bincount(actions, costs, size)])

"""Label statistics: a first pass over the examples, to find their problem and their classes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.classes import as_bytes, class_key
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import LabelArrays, typed
from reductions_cli.formats.vw.fast_labels import read_classes
from reductions_cli.formats.vw.labels import (
    NO_PROBABILITIES,
    has_costs,
    is_logged,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.limits import how_to_raise
from reductions_cli.reductions.cost_cap import CostCap
from reductions_cli.reductions.problems import Problem
from reductions_cli.text.numbers import NUMBER


class NoLabels(DataError):
    """There are examples, but none has a label."""


class LabelledBatches:
    """The examples of a dataset that have a label. The others are counted."""

    def __init__(self, dataset: Dataset, codec: LabelCodec | type[LabelCodec] = LabelCodec) -> None:
        self.dataset = dataset
        self._labelled = codec.labelled
        self.unlabelled = 0

    def read(self, *, last: bool) -> Iterator[Batch]:
        self.unlabelled = 0
        for every in self.dataset.batches(last=last):
            batch = self._labelled(every)
            self.unlabelled += every.examples - batch.examples
            if batch := self.dataset.without_bad_features(batch):
                yield batch

    def report(self) -> None:
        self.dataset.report_skipped()
        if self.unlabelled:
            log.warn(
                f"skipped {count(self.unlabelled, 'example')} with no label.", topic="no label"
            )

    def none_found(self) -> DataError:
        self.dataset.report_skipped()
        if self.unlabelled:
            return NoLabels(
                f'{self.dataset.name}: no example has a label. Put one before the bar: "1 |f a".'
            )
        remedy = (
            "If an earlier stage failed, see its message" if "<stdin>" in self.dataset.name else ""
        )
        return DataError(
            f"{self.dataset.name}: there are no examples. {remedy or 'Check the file'}."
        )


@dataclass
class LabelStatistics:
    costs: bool
    logged: bool = False
    names: dict[str, str] = field(default_factory=dict)  # each class's first spelling, by its key
    sizes: Counter[str] = field(default_factory=Counter)  # by key too
    weighted: bool = False
    cost_counts: set[int] = field(default_factory=set)  # how many classes an example lists
    locations: dict[str, str] = field(default_factory=dict)  # where the first three classes appear
    cap: CostCap = field(default_factory=CostCap)
    gaps: int = 0  # lines between examples, such as the empty ones of VW's multi-line mode

    def add(self, batch: Batch, dataset: Dataset) -> None:
        self.gaps += batch.numbers[-1] - batch.numbers[0] + 1 - len(batch)
        count = self._count_listed if self.costs or self.logged else self._count_classes
        for name, times in count(batch, dataset):
            self.sizes[class_key(name)] += times
            self.names.setdefault(class_key(name), name)
        if len(self.names) > dataset.limits.classes:
            raise DataError(
                f"{dataset.name}: there are over {dataset.limits.classes:,} classes "
                f"({listing(self.names.values(), 3)}). If the label is an amount, give --task "
                f"quantile or mean. If they are classes, use {how_to_raise('classes')} "
                "and --code random."
            )

    def _count_listed(self, batch: Batch, dataset: Dataset) -> Iterator[tuple[str, int]]:
        logs = typed(batch.labels, "logged")
        costs = typed(batch.labels, "costs")
        if self.logged and logs is not None and not np.isnan(logs.targets).any():
            names, kinds = logs.used(logs.targets[:, 0])
            spellings = [names[kind] for kind in kinds.tolist()]
        elif self.logged:
            spellings = [name for name, *_ in read_each(batch, parse_logged, dataset)[1]]
        elif costs is not None:
            given = ~np.isnan(costs.targets)
            sizes = given.sum(axis=1)
            self._add_costs(
                costs.targets[given & (sizes == size)[:, None]].reshape(-1, size)
                for size in set(sizes.tolist())
            )
            spellings = costs.used(np.nonzero(given)[1])[0]
        else:
            rows = read_each(batch, parse_costs, dataset)[1]
            self._add_costs(
                np.array([[*row.values()] for row in rows if len(row) == size])
                for size in set(map(len, rows))
            )
            spellings = [name for names in dict.fromkeys(map(tuple, rows)) for name in names]
        yield from Counter(spellings).items()

    def _add_costs(self, tables: Iterable[Floats]) -> None:
        """Each table holds the examples that list one number of classes."""
        for table in tables:
            self.cost_counts.add(table.shape[1])
            self.cap.add(table)

    def _count_classes(self, batch: Batch, dataset: Dataset) -> Iterator[tuple[str, int]]:
        batch, names, kinds, weights = read_classes(batch, str, dataset)
        self.weighted = self.weighted or bool((weights != 1).any())
        for kind, (name, times) in enumerate(zip(names, np.bincount(kinds).tolist(), strict=True)):
            if class_key(name) not in self.names and len(self.names) < 3:
                self.locations[name] = (
                    f"{batch.name}:{batch.numbers[int(np.argmax(kinds == kind))]}"
                )
            yield name, times

    def check_costs(self, dataset: Dataset) -> None:
        if self.cost_counts == {1} and len(self.names) > 1:
            cause = NO_PROBABILITIES
            if self.gaps:
                cause = f"for multi-line examples, give --task choice. Or else {cause}"
            raise DataError(f"{dataset.name}: every example has one cost: {cause}")

    def check(self, dataset: Dataset) -> None:
        """Refuse classes that are more likely something else."""
        names = list(self.names.values())
        fractions = [
            name for name in names if "." in class_key(name) and NUMBER.fullmatch(as_bytes(name))
        ]
        if len(fractions) > 20:
            raise DataError(
                f"{dataset.name}: the labels ({listing(fractions, 3)}) look like amounts, not "
                "classes. Give --task quantile or mean, or if they are classes, "
                "list them with --classes."
            )
        for name in names:
            if name.startswith("#") and class_key(name[1:]) in self.names:
                raise DataError(
                    f"{dataset.name}: the label {show(name)} looks like a comment, but a line "
                    "with a bar is an example. Remove those lines, or their #."
                )
        whole = [size for key, size in self.sizes.items() if key.removeprefix("-").isdecimal()]
        rare = sum(size <= 2 for size in whole)
        if not self.costs and len(whole) >= 100 and 2 * rare > len(names):
            log.warn(
                f"{dataset.name}: the labels look like amounts, not classes: {len(whole):,} whole "
                f"numbers, {rare:,} of them seen once or twice. "
                "If so, give --task quantile or mean. "
                "If they are classes, list them with --classes."
            )
        strays = self.sizes.most_common()[2:]
        if not self.costs and 0 < 100 * sum(size for _, size in strays) < self.sizes.total():
            log.warn(
                f"{dataset.name}: nearly every example has one of two labels, but a few have "
                f"{listing(self.names[key] for key, _ in strays)}. Correct any slips."
            )
        if len({name.lower() for name in names}) < len(names) and max(map(len, names)) > 1:
            log.warn(f"{dataset.name}: some classes differ only in case, and are kept apart.")


def kind_of(labels: Sequence[bytes]) -> Problem:
    """Bandit, cost or else multiclass, by how most of the first labels look."""
    if isinstance(labels, LabelArrays):
        if labels.form == "logged" and not np.isnan(labels.targets[0, 2]):
            return Problem.BANDIT
        return Problem.COST if labels.form in ("costs", "logged") else Problem.MULTICLASS
    first = labels[:100]
    for problem, looks_so in ((Problem.BANDIT, is_logged), (Problem.COST, has_costs)):
        if 2 * sum(map(looks_so, first)) + looks_so(first[0]) > len(first):
            return problem
    return Problem.MULTICLASS


def starting_kind(labelled: LabelledBatches) -> Problem:
    for batch in labelled.read(last=False):
        return kind_of(batch.labels)
    raise labelled.none_found()

"""A first pass over the labels gathers what is needed to find their problem and classes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.classes import as_bytes, class_key
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.datasets.label_codecs.base import LabelCodec
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.vw.fast_labels import read_classes
from reductions_cli.formats.vw.labels import (
    NO_PROBABILITIES,
    parse_costs,
    parse_logged,
)
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.limits import how_to_raise
from reductions_cli.reductions.cost_cap import CostCap
from reductions_cli.text.numbers import NUMBER


class NoLabels(DataError):
    """There are examples, but none has a label."""


class LabelledBatches:
    """This yields the examples of a dataset that have a label, and counts the others."""

    def __init__(self, dataset: Dataset, codec: LabelCodec | type[LabelCodec] = LabelCodec) -> None:
        self.dataset = dataset
        self._labelled = codec.labelled
        self.unlabelled = 0

    def first(self) -> AnyBatch:
        """Return the first batch, or raise DataError if no example has a label."""
        for batch in self.read(last=False):
            return batch
        raise self.none_found()

    def read(self, *, last: bool) -> Iterator[AnyBatch]:
        """Yield the labelled examples from the start."""
        self.unlabelled = 0
        for every in self.dataset.batches(last=last):
            batch = self._labelled(every)
            self.unlabelled += every.examples - batch.examples
            if batch := batch.without_bad_features(self.dataset.bad_lines):
                yield batch

    def report(self) -> None:
        """Warn of the lines that were bad or had no label."""
        self.dataset.bad_lines.report()
        if self.unlabelled:
            log.warn(
                f"skipped {count(self.unlabelled, 'example')} with no label.", topic="no label"
            )

    def none_found(self) -> DataError:
        """Return the error for a dataset that has no labelled example."""
        self.dataset.bad_lines.report()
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
    """This counts the classes, weights and costs that the labels have."""

    costs: bool
    logged: bool = False
    names: dict[str, str] = field(default_factory=dict)  # each class's first spelling, by its key
    sizes: Counter[str] = field(default_factory=Counter)  # by key too
    weighted: bool = False
    cost_counts: set[int] = field(default_factory=set)  # how many classes an example lists
    locations: dict[str, str] = field(default_factory=dict)  # where the first three classes appear
    cap: CostCap = field(default_factory=CostCap)
    skipped_lines: int = 0  # lines between examples, such as the empty ones of VW's multi-line mode

    def add(self, batch: AnyBatch, dataset: Dataset) -> None:
        """Count a batch, and refuse labels that have too many classes."""
        self.skipped_lines += batch.numbers[-1] - batch.numbers[0] + 1 - len(batch)
        if isinstance(batch, ArrayBatch):
            counts = self._count_arrays(batch)
        else:
            counts = self._count_text(batch, dataset.bad_lines)
        for name, times in counts:
            self.sizes[class_key(name)] += times
            self.names.setdefault(class_key(name), name)
        if len(self.names) > dataset.limits.classes:
            raise DataError(
                f"{dataset.name}: there are over {dataset.limits.classes:,} classes "
                f"({listing(self.names.values(), 3)}). For regression, give --task mean or "
                f"quantile. If they are classes, use {how_to_raise('classes')} and --code random."
            )

    def _count_arrays(self, batch: ArrayBatch) -> Iterable[tuple[str, int]]:
        labels = batch.labels
        if batch.lacks_propensities():
            raise DataError(f"{batch.name}: {NO_PROBABILITIES}")
        if labels.form != "costs":
            names, places = labels.used(labels.classes)
            return self._count_classes(batch, names, places, labels.weights)
        has_cost = ~np.isnan(labels.targets)
        sizes = has_cost.sum(axis=1)
        self._add_costs(
            labels.targets[has_cost & (sizes == size)[:, None]].reshape(-1, size)
            for size in set(sizes.tolist())
        )
        return Counter(labels.used(np.nonzero(has_cost)[1])[0]).items()

    def _count_text(self, batch: TextBatch, bad_lines: BadLines) -> Iterable[tuple[str, int]]:
        if self.logged:
            logged = batch.parse_labels(parse_logged, bad_lines)[1]
            return Counter(name for name, *_ in logged).items()
        if not self.costs:
            return self._count_classes(*read_classes(batch, str, bad_lines))
        rows = batch.parse_labels(parse_costs, bad_lines)[1]
        self._add_costs(
            np.array([[*row.values()] for row in rows if len(row) == size])
            for size in set(map(len, rows))
        )
        return Counter(name for names in dict.fromkeys(map(tuple, rows)) for name in names).items()

    def _add_costs(self, tables: Iterable[Floats]) -> None:
        """Count costs. Each table holds the examples that list one number of classes."""
        for table in tables:
            self.cost_counts.add(table.shape[1])
            self.cap.add(table)

    def _count_classes(
        self, batch: Batch, names: Sequence[str], kinds: Ints, weights: Floats
    ) -> Iterator[tuple[str, int]]:
        self.weighted = self.weighted or bool((weights != 1).any())
        for kind, (name, times) in enumerate(zip(names, np.bincount(kinds).tolist(), strict=True)):
            if class_key(name) not in self.names and len(self.names) < 3:
                self.locations[name] = (
                    f"{batch.name}:{batch.numbers[int(np.argmax(kinds == kind))]}"
                )
            yield name, times

    def check_costs(self, dataset: Dataset) -> None:
        """Refuse examples that each have only one cost, as they are a log or blocks."""
        if self.cost_counts == {1} and len(self.names) > 1:
            cause = NO_PROBABILITIES
            if self.skipped_lines:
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
                f"{dataset.name}: the labels ({listing(fractions, 3)}) look like regression "
                "targets, not classes. Give --task mean or quantile, or if they are classes, list "
                "them with --classes."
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
                f"{dataset.name}: the labels look like regression targets, not classes: "
                f"{len(whole):,} whole numbers, {rare:,} of them seen once or twice. If so, give "
                "--task mean or quantile. If they are classes, list them with --classes."
            )
        strays = self.sizes.most_common()[2:]
        if not self.costs and 0 < 100 * sum(size for _, size in strays) < self.sizes.total():
            log.warn(
                f"{dataset.name}: nearly every example has one of two labels, but a few have "
                f"{listing(self.names[key] for key, _ in strays)}. Correct any typing errors."
            )
        if len({name.lower() for name in names}) < len(names) and max(map(len, names)) > 1:
            log.warn(f"{dataset.name}: some classes differ only in case, and are kept apart.")

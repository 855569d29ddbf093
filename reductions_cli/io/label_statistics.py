"""A first pass over plain examples, to find their problem and their classes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes, class_key
from reductions_cli.errors import BadLine, DataError, listing, show
from reductions_cli.io.source import Source
from reductions_cli.io.vw.fast_features import read_entries
from reductions_cli.io.vw.fast_labels import read_classes
from reductions_cli.io.vw.features import Vocabulary
from reductions_cli.io.vw.labels import (
    MULTI_LINE,
    NO_PROBABILITIES,
    has_costs,
    is_logged,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.io.vw.lines import Lines, split_block
from reductions_cli.limits import how_to_raise
from reductions_cli.problems import Problem
from reductions_cli.reductions.cost_cap import CostCap
from reductions_cli.text.numbers import NUMBER


class NoLabels(DataError):
    """There are examples, but none has a label."""


class LabelledLines:
    """A source's lines that have a label. The others are counted."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.unlabelled = 0

    def read(self, *, last: bool) -> Iterator[Lines]:
        self.unlabelled = 0
        for block in self.source.blocks(last=last):
            every = split_block(block, self.source)
            lines = every.labelled()
            self.unlabelled += len(every) - len(lines)
            if self.source.skip_bad_lines:
                lines = with_sound_features(lines, self.source)
            if lines:
                yield lines

    def none_found(self) -> DataError:
        self.source.report_skipped()
        if self.unlabelled:
            return NoLabels(
                f'{self.source.name}: no example has a label. Put one before the bar: "1 |f a".'
            )
        remedy = "If an earlier stage failed, see its message" if "-" in self.source.paths else ""
        return DataError(
            f"{self.source.name}: there are no examples. {remedy or 'Check the file'}."
        )


def with_sound_features(lines: Lines, source: Source) -> Lines:
    """A skipped line must not take a row number, or it would change every later random draw."""
    bad = set()

    def reject(index: int, fault: BadLine) -> None:
        bad.add(index)
        source.reject(lines.name, lines.numbers[index], fault)

    list(read_entries(lines.features, Vocabulary(grows=False), reject))
    return lines.take([index for index in range(len(lines)) if index not in bad])


@dataclass
class LabelStatistics:
    costs: bool
    logged: bool = False
    names: dict[str, str] = field(default_factory=dict)  # each class's first spelling, by its key
    sizes: Counter[str] = field(default_factory=Counter)  # by key too
    weighted: bool = False
    cost_counts: set[int] = field(default_factory=set)  # how many classes an example lists
    places: dict[str, str] = field(default_factory=dict)  # where the first three classes appear
    cap: CostCap = field(default_factory=CostCap)
    gaps: int = 0  # lines between examples, such as the empty ones of VW's multi-line mode

    def add(self, lines: Lines, source: Source) -> None:
        self.gaps += lines.numbers[-1] - lines.numbers[0] + 1 - len(lines)
        count = self._count_listed if self.costs or self.logged else self._count_classes
        for name, times in count(lines, source):
            self.sizes[class_key(name)] += times
            self.names.setdefault(class_key(name), name)
        if len(self.names) > source.limits.classes:
            raise DataError(
                f"{source.name}: there are over {source.limits.classes:,} classes "
                f"({listing(self.names.values(), 3)}). If the label is an amount, give --task "
                f"quantile. If they are classes, use {how_to_raise('classes')} and --code random."
            )

    def _count_listed(self, lines: Lines, source: Source) -> Iterator[tuple[str, int]]:
        if self.logged:
            spellings = [name for name, _, _ in read_each(lines, parse_logged, source)[1]]
        else:
            rows = read_each(lines, parse_costs, source)[1]
            self.cost_counts.update(map(len, rows))
            for size in set(map(len, rows)):
                self.cap.add(np.array([[*row.values()] for row in rows if len(row) == size]))
            spellings = [name for names in dict.fromkeys(map(tuple, rows)) for name in names]
        yield from Counter(spellings).items()

    def _count_classes(self, lines: Lines, source: Source) -> Iterator[tuple[str, int]]:
        lines, names, kinds, weights = read_classes(lines, str, source)
        self.weighted = self.weighted or bool((weights != 1).any())
        for kind, (name, times) in enumerate(zip(names, np.bincount(kinds).tolist(), strict=True)):
            if class_key(name) not in self.names and len(self.names) < 3:
                self.places[name] = f"{lines.name}:{lines.numbers[int(np.argmax(kinds == kind))]}"
            yield name, times

    def check_costs(self, source: Source) -> None:
        if self.cost_counts == {1} and len(self.names) > 1:
            cause = f"{MULTI_LINE} Or else {NO_PROBABILITIES}" if self.gaps else NO_PROBABILITIES
            raise DataError(f"{source.name}: every example has one cost: {cause}")

    def check(self, source: Source) -> None:
        """Refuse classes that are more likely something else."""
        names = list(self.names.values())
        fractions = [
            name for name in names if "." in class_key(name) and NUMBER.fullmatch(as_bytes(name))
        ]
        if len(fractions) > 20:
            raise DataError(
                f"{source.name}: the labels ({listing(fractions, 3)}) look like amounts, not "
                "classes. Give --task quantile, or if they are classes, list them with --classes."
            )
        for name in names:
            if name.startswith("#") and class_key(name[1:]) in self.names:
                raise DataError(
                    f"{source.name}: the label {show(name)} looks like a comment, but a line "
                    "with a bar is an example. Remove those lines, or their #."
                )
        whole = [size for key, size in self.sizes.items() if key.removeprefix("-").isdecimal()]
        rare = sum(size <= 2 for size in whole)
        if not self.costs and len(whole) >= 100 and 2 * rare > len(names):
            log.warn(
                f"{source.name}: the labels look like amounts, not classes: {len(whole):,} whole "
                f"numbers, {rare:,} of them seen once or twice. If so, give --task quantile. "
                "If they are classes, list them with --classes."
            )
        strays = self.sizes.most_common()[2:]
        if not self.costs and 0 < 100 * sum(size for _, size in strays) < self.sizes.total():
            log.warn(
                f"{source.name}: nearly every example has one of two labels, but a few have "
                f"{listing(self.names[key] for key, _ in strays)}. Correct any slips."
            )
        if len({name.lower() for name in names}) < len(names) and max(map(len, names)) > 1:
            log.warn(f"{source.name}: some classes differ only in case, and are kept apart.")


def kind_of(labels: Sequence[bytes]) -> Problem:
    """Bandit, cost or else multiclass, by how most of the first labels look."""
    first = labels[:100]
    for problem, looks_so in ((Problem.BANDIT, is_logged), (Problem.COST, has_costs)):
        if 2 * sum(map(looks_so, first)) + looks_so(first[0]) > len(first):
            return problem
    return Problem.MULTICLASS


def starting_kind(labelled: LabelledLines) -> Problem:
    for lines in labelled.read(last=False):
        return kind_of(lines.labels)
    raise labelled.none_found()

"""Training examples as the user wrote them, before any reduction."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from reductions_cli import notes
from reductions_cli.errors import BadLine, DataError, UsageError, count, listing, show
from reductions_cli.problems import TWO_CLASS, Labels, Problem
from reductions_cli.reductions.cost_cap import CostCap, truncate
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack, as_printed, mismatch
from reductions_cli.text.batch import Batch, Reading
from reductions_cli.text.census import Census, LabelledLines, starting_kind
from reductions_cli.text.classes import (
    class_key,
    in_order,
    negative_then_positive,
    parse_class_list,
)
from reductions_cli.text.fast_labels import read_amounts, read_classes
from reductions_cli.text.labels import (
    parse_class,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.text.lines import Lines
from reductions_cli.text.source import Source

_MOST_COSTS = 1 << 21  # in one batch


class PlainExamples:
    def __init__(
        self, source: Source, reading: Reading, first_stage: str | None, *, hurry: bool = False
    ) -> None:
        """In a `hurry`, a cost problem's --classes are taken to be on every example."""
        self.source = source
        self._labelled = LabelledLines(source)
        self._reading = reading
        self._first_stage = first_stage
        self._unplanned: CostCap | None = None
        self.stack = self._find_problem(hurry)
        self._indexes = {class_key(name): index for index, name in enumerate(self.stack.classes)}
        self._indexes_by_spelling: dict[str, int] = {}

    def _find_problem(self, hurry: bool) -> Stack:
        reading, stage = self._reading, self._first_stage
        given = None
        if reading.classes is not None:
            given = parse_class_list(reading.classes, self.source.limits.classes)
        kind, problem = starting_kind(self._labelled), reading.task
        if stage and not problem:
            takes = REDUCTIONS[stage].takes
            problem = kind if kind in takes else takes[0]
        elif kind is Problem.BANDIT and not problem:
            problem = kind
        if problem is Problem.QUANTILE:
            if given or reading.positive is not None:
                raise UsageError("amounts have no classes. Leave out --classes and --positive.")
            return Stack(problem, ())
        census = Census(kind is not Problem.MULTICLASS, logged=problem is Problem.BANDIT)
        for lines in self._labelled.read(last=False):
            census.add(lines, self.source)
            hurry = hurry and (reading.cost_cap is not None or math.isinf(census.cap.cap()))
            if given and problem and (hurry or census.logged or not census.costs):
                break
            if problem in TWO_CLASS and len(census.names) >= 2:
                break
        if not census.names:
            raise self._labelled.none_found()
        census.check_costs(self.source)
        self._cost_cap = reading.cost_cap or census.cap.cap()
        if not reading.cost_cap and math.isfinite(self._cost_cap):
            notes.warn(
                f"{self.source.name}: some costs are so extreme that they would drown the rest, so "
                f"they count as {self._cost_cap:g} above their example's least. To keep them, give "
                "--cost-cap inf."
            )
        self._unplanned = CostCap() if hurry and not reading.cost_cap else None
        if not given:
            census.check(self.source)
        names = given or in_order(census.names.values())
        found = _problem_of(census, names)
        problem = problem or found
        if problem in TWO_CLASS and len(names) > 2 and not census.costs and not given:
            names = self._two_commonest(census)
        elif (problem in (Problem.COST, Problem.BANDIT)) != census.costs or (
            problem in TWO_CLASS and len(names) > 2
        ):
            raise self._wrong_problem(found)
        if problem in TWO_CLASS:
            names = negative_then_positive(names, reading.positive, problem is Problem.PROBABILITY)
        elif reading.positive is not None:
            raise UsageError(f"--positive is for two classes, and this is a {problem} problem.")
        return Stack(problem, names, min(census.cost_counts, default=len(names)) < len(names))

    def _two_commonest(self, census: Census) -> list[str]:
        """A third label is a bad line only where it is rare, and the user lets those go."""
        if self.source.skip_bad_lines:
            lines = next(self._labelled.read(last=False))
            keys = Counter(
                class_key(name) for name, _ in read_each(lines, parse_class, self.source)[1]
            )
            common = dict(keys.most_common(2))
            if len(common) == 2 and sum(common.values()) >= 0.9 * keys.total():
                return [census.names[key] for key in common]
        first, second, (third, place) = *list(census.places)[:2], list(census.places.items())[2]
        raise DataError(f"{place}: {_third_label(third, [first, second])}")

    def _wrong_problem(self, found: Problem) -> Exception:
        if self._first_stage and not self._reading.task:
            return mismatch(self._first_stage, found, f"{self.source.name} holds")
        return UsageError(
            f"--task is {self._reading.task}, but {self.source.name} holds a {found} problem. "
            "Leave --task out, or give another file."
        )

    def batches(self, *, last: bool) -> Iterator[Batch]:
        rows = 0
        for block in self._labelled.read(last=last):
            step = len(block)
            if self.stack.problem is Problem.COST:
                step = max(1, _MOST_COSTS // len(self.stack.classes))
            for start in range(0, len(block), step):
                part = block.take(range(start, min(start + step, len(block))))
                lines, labels = self._read(part, rows + 1)
                rows += len(lines)
                if lines:
                    yield Batch(labels, lines.features, lines.name, lines.numbers)
        if not rows:
            raise self._labelled.none_found()
        if self._unplanned and math.isfinite(cap := self._unplanned.cap()):
            notes.warn(
                f"some costs are so extreme that they drown the rest. Give --cost-cap {cap:g}."
            )
        if last:
            self.source.report_skipped()
        if last and self._labelled.unlabelled:
            notes.warn(f"skipped {count(self._labelled.unlabelled, 'example')} with no label.")

    def _read(self, lines: Lines, first_row: int) -> tuple[Lines, Labels]:
        if self.stack.problem is Problem.COST:
            lines, costs = read_each(lines, self._costs, self.source)
            table = np.array(costs, np.float64).reshape(len(lines), len(self.stack.classes))
            if self._unplanned:
                self._unplanned.add(table)
            return lines, Labels.of(truncate(table, self._cost_cap), first_row=first_row)
        if self.stack.problem is Problem.BANDIT:
            lines, logs = read_each(lines, self._logged, self.source)
            return lines, Labels.of(np.array(logs, np.float64).reshape(-1, 3), first_row=first_row)
        if self.stack.problem is Problem.QUANTILE:
            lines, target, weights = read_amounts(lines, self.source)
        else:
            lines, indexes, kinds, weights = read_classes(lines, self._index, self.source)
            target = np.array(indexes, bool if self.stack.problem in TWO_CLASS else np.int64)[kinds]
        return lines, Labels.of(target, first_row=first_row).relabel(target, as_printed(weights))

    def _index(self, name: str) -> int:
        if name not in self._indexes_by_spelling:
            if class_key(name) in self._indexes:
                self._indexes_by_spelling[name] = self._indexes[class_key(name)]
            elif self.stack.problem in TWO_CLASS:
                raise _third_label(name, self.stack.classes)
            else:
                raise BadLine(
                    f"class {show(name)} is not among {listing(self.stack.classes)}. "
                    "Give --classes a range (0..9) or every name (cat,dog), or leave it out."
                )
        return self._indexes_by_spelling[name]

    def _logged(self, text: bytes) -> tuple[int, float, float]:
        name, cost, chance = parse_logged(text)
        return self._index(name), cost, chance

    def _costs(self, text: bytes) -> list[float]:
        costs = parse_costs(text)
        by_index = dict(zip(map(self._index, costs), costs.values(), strict=True))
        if len(by_index) < len(costs):
            raise BadLine("a class has two costs, under two spellings. Give it one.")
        if len(costs) < len(self.stack.classes) and not self.stack.classes_left_out:
            raise BadLine(
                "this example leaves a class out, which takes a first pass to plan for. "
                "Leave out --classes."
            )
        return [by_index.get(index, np.nan) for index in range(len(self.stack.classes))]


def _problem_of(census: Census, names: list[str]) -> Problem:
    if census.costs:
        return Problem.COST
    if len(names) > 2:
        return Problem.MULTICLASS
    return Problem.WEIGHTED if census.weighted else Problem.BINARY


def _third_label(name: str, two: Sequence[str]) -> BadLine:
    remedy = "For many classes, put `ecoc` first."
    if any(re.fullmatch(r"0?\.\d*[1-9]\d*", label) for label in (name, *two)):
        remedy = (
            "For a fraction p, give the example twice: as 1 with weight p, and as 0 with 1 - p."
        )
    return BadLine(
        f"{show(name)} is a third label, after {show(two[0])} and {show(two[1])}. {remedy}"
    )

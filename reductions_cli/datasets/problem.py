"""Finding the task and its classes, from the labels and from what the user said."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from reductions_cli import log
from reductions_cli.data.classes import (
    class_key,
    in_order,
    negative_then_positive,
    parse_class_list,
    unescape,
)
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.class_lookups import third_label
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches, LabelStatistics, starting_kind
from reductions_cli.errors import DataError, UsageError
from reductions_cli.formats.vw.labels import parse_class, read_each
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack, mismatch
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.registry import task_of


def infer_task(
    labelled: LabelledBatches,
    options: LabelOptions,
    first_stage: str | None,
    single_pass: bool = False,
) -> Task:
    """In a `single_pass`, a cost problem's --classes are taken to be on every example."""
    dataset = labelled.dataset
    given = None
    if options.classes is not None:
        given = parse_class_list(options.classes, dataset.limits.classes)
    kind = starting_kind(labelled)
    problem = options.task
    if first_stage and not problem:
        takes = REDUCTIONS[first_stage].takes
        problem = kind if kind in takes else takes[0]
    elif kind is Problem.BANDIT and not problem:
        problem = kind
    if problem:
        own = CODECS[problem].find_classes(problem, labelled.read(last=False), dataset, options)
        if own is not None:
            return _task(dataset, ProblemSpec(problem, tuple(own), settings=options.settings))

    statistics = LabelStatistics(kind is not Problem.MULTICLASS, logged=problem is Problem.BANDIT)
    for batch in labelled.read(last=False):
        statistics.add(batch, dataset)
        single_pass = single_pass and (
            options.cost_cap is not None or math.isinf(statistics.cap.cap())
        )
        if given and problem and (single_pass or statistics.logged or not statistics.costs):
            break
        if problem in TWO_CLASS and len(statistics.names) >= 2:
            break
    if not statistics.names:
        raise labelled.none_found()
    statistics.check_costs(dataset)
    if not given:
        statistics.check(dataset)

    names = given or in_order(statistics.names.values())
    found = _problem_of(statistics, names)
    problem = problem or found
    too_many = problem in TWO_CLASS and len(names) > 2
    if too_many and not statistics.costs and not given:
        names = _two_commonest(labelled, statistics)
    elif too_many or CODECS[problem].restricts_choices != statistics.costs:
        if first_stage and not options.task:
            raise mismatch(first_stage, found, f"{dataset.name} holds")
        raise UsageError(
            f"--task is {options.task}, but {dataset.name} holds a {found} problem. "
            "Leave --task out, or give another file."
        )
    if problem in TWO_CLASS:
        names = negative_then_positive(
            names, options.positive, problem is Problem.PROBABILITY, bool(dataset.featurizer)
        )
    elif options.positive is not None:
        raise UsageError(f"--positive is for two classes, and this is a {problem} problem.")
    left_out = min(statistics.cost_counts, default=len(names)) < len(names)
    cap = _cost_cap(statistics, options, dataset.name) if problem is Problem.COST else math.inf
    return _task(dataset, ProblemSpec(problem, tuple(names), left_out, cost_cap=cap))


def _task(dataset: Dataset, spec: ProblemSpec) -> Task:
    if dataset.featurizer:
        spec = replace(spec, from_table=True, arms=dataset.featurizer.arms(spec.classes))
    return task_of(Stack(spec))


def _cost_cap(statistics: LabelStatistics, options: LabelOptions, name: str) -> float:
    cap = options.cost_cap or statistics.cap.cap()
    if not options.cost_cap and math.isfinite(cap):
        log.warn(
            f"{name}: some costs are so extreme that they would drown the rest, so they count as "
            f"{cap:g} above their example's least. To keep them, give --cost-cap inf."
        )
    return cap


def _two_commonest(labelled: LabelledBatches, statistics: LabelStatistics) -> list[str]:
    """A third label is a bad line only where it is rare, and the user lets those go."""
    if labelled.dataset.skip_bad_lines:
        parsed = read_each(next(labelled.read(last=False)), parse_class, labelled.dataset)[1]
        keys = Counter(class_key(name) for name, _ in parsed)
        common = dict(keys.most_common(2))
        if len(common) == 2 and sum(common.values()) >= 0.9 * keys.total():
            return [statistics.names[key] for key in common]
    *two, third = _as_written(statistics.locations, labelled)
    raise DataError(f"{[*statistics.locations.values()][-1]}: {third_label(third, two)}")


def _as_written(names: Iterable[str], labelled: LabelledBatches) -> list[str]:
    return list(map(unescape, names) if labelled.dataset.featurizer else names)


def _problem_of(statistics: LabelStatistics, names: list[str]) -> Problem:
    if statistics.costs:
        return Problem.COST
    if len(names) > 2:
        return Problem.MULTICLASS
    return Problem.WEIGHTED if statistics.weighted else Problem.BINARY

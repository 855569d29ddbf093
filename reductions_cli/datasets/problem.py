"""This module decides what problem is to be solved. Nothing else does, or changes it later."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from reductions_cli import log
from reductions_cli.data.classes import in_order, negative_then_positive, parse_class_list, unescape
from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.datasets.class_lookups import third_label
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches, LabelStatistics
from reductions_cli.datasets.opening import holds_choices, open_for_training, with_lists_to_train_on
from reductions_cli.errors import DataError, UsageError
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS, Problem
from reductions_cli.reductions.stack import StageRequest, mismatch

if TYPE_CHECKING:
    from reductions_cli.decisions.guarantee import Guarantee


class Resolved(NamedTuple):
    """This is a problem with its dataset, whose batches hold whole lists if it has lists."""

    spec: ProblemSpec
    dataset: Dataset


def resolve_problem(
    given: Input,
    options: LabelOptions,
    first_stage: StageRequest | None = None,
    single_pass: bool = False,
) -> Resolved:
    """Return the problem that the options, the first stage and the labels pose together.

    In a `single_pass`, the --classes of a cost problem are taken to be on every example.
    """
    dataset = open_for_training(given, options, first_stage)
    options = _spelled_as_in_table(options, dataset)

    # The options or a table's columns may settle the kind of problem.
    kind = options.task
    first_takes = first_stage.kind.takes if first_stage else ()
    if dataset.featurizer and dataset.featurizer.schema.knows_amount:
        kind = Problem.PROBABILITY  # of the class that earns the amount. The gain follows from it
    elif kind in (None, Problem.COST, Problem.BANDIT) and holds_choices(dataset):
        kind = Problem.CHOICE
    elif kind is None and first_takes and CODECS[first_takes[0]].has_lists:
        kind = first_takes[0]
    dataset = with_lists_to_train_on(dataset, kind)

    # If not, the first labels choose among the kinds that the first stage takes.
    labelled = LabelledBatches(dataset)
    looks_like = labelled.first().label_kind()
    asked_by_stage = first_stage if kind is None else None
    if kind is None and first_takes:
        kind = looks_like if looks_like in first_takes else first_takes[0]
    elif kind is None and looks_like is Problem.BANDIT:
        kind = looks_like

    # All the labels give the classes, and tell binary from multiclass.
    classes = None
    if kind is not None:
        classes = CODECS[kind].find_classes(kind, labelled.read(last=False), dataset, options)
    if kind is not None and classes is not None:
        spec = ProblemSpec(kind, tuple(classes), settings=options.settings)
    else:
        statistics = _read_statistics(labelled, options, kind, looks_like, single_pass)
        spec = _from_statistics(statistics, labelled, options, kind, asked_by_stage)

    if options.guarantee:
        spec = _suited_to_guarantee(spec, options.guarantee)
    if dataset.featurizer:
        spec = dataset.featurizer.complete(spec)
    return Resolved(spec, dataset)


def _spelled_as_in_table(options: LabelOptions, dataset: Dataset) -> LabelOptions:
    """Return the options with --positive and --classes spelled as a table's labels are."""
    if not dataset.featurizer:
        return options
    from reductions_cli.tables.classes import escaped_classes, escaped_positive

    schema = dataset.featurizer.schema
    if schema.labels.positive is not None or schema.named("amount"):
        options = replace(options, positive=escaped_positive(schema))
    if options.classes:
        options = replace(options, classes=escaped_classes(options.classes, schema))
    return options


def _listed_classes(options: LabelOptions, dataset: Dataset) -> list[str] | None:
    if options.classes is None:
        return None
    return parse_class_list(options.classes, dataset.limits.classes)


def _read_statistics(
    labelled: LabelledBatches,
    options: LabelOptions,
    kind: Problem | None,
    looks_like: Problem,
    single_pass: bool,
) -> LabelStatistics:
    """Read the labels until nothing more is to be learnt from them."""
    dataset = labelled.dataset
    has_classes = bool(_listed_classes(options, dataset))
    statistics = LabelStatistics(looks_like is not Problem.MULTICLASS, kind is Problem.BANDIT)
    for batch in labelled.read(last=False):
        statistics.add(batch, dataset)
        if options.cost_cap is None and math.isfinite(statistics.cap.cap()):
            single_pass = False  # some costs are extreme, and their cap depends on all of them
        needs_every_cost = statistics.costs and not statistics.logged and not single_pass
        if has_classes and kind and not needs_every_cost:
            break
        if kind in TWO_CLASS and len(statistics.names) >= 2:
            break
    if not statistics.names:
        raise labelled.none_found()
    statistics.check_costs(dataset)
    if not has_classes:
        statistics.check(dataset)
    return statistics


def _from_statistics(
    statistics: LabelStatistics,
    labelled: LabelledBatches,
    options: LabelOptions,
    kind: Problem | None,
    asked_by_stage: StageRequest | None,
) -> ProblemSpec:
    """Return the problem of this `kind`, or of the labels' own, with its classes in order."""
    dataset = labelled.dataset
    listed = _listed_classes(options, dataset)
    names = listed or in_order(statistics.names.values())
    found = _kind_of_labels(statistics, names)
    kind = kind or found

    has_too_many = kind in TWO_CLASS and len(names) > 2
    if has_too_many and not statistics.costs and not listed:
        names = _two_commonest(labelled, statistics)
    elif has_too_many or CODECS[kind].restricts_choices != statistics.costs:
        if asked_by_stage:
            raise mismatch(asked_by_stage, found, f"{dataset.name} holds")
        raise UsageError(
            f"--task is {kind}, but {dataset.name} holds a {found} problem. "
            "Leave --task out, or give another file."
        )

    if kind in TWO_CLASS:
        names = negative_then_positive(
            names, options.positive, kind is Problem.PROBABILITY, bool(dataset.featurizer)
        )
    elif options.positive is not None:
        raise UsageError(f"--positive is for two classes, and this is a {kind} problem.")
    classes_left_out = min(statistics.cost_counts, default=len(names)) < len(names)
    cap = _cost_cap(statistics, options, dataset.name) if kind is Problem.COST else math.inf
    return ProblemSpec(kind, tuple(names), classes_left_out, cost_cap=cap)


def _kind_of_labels(statistics: LabelStatistics, names: Sequence[str]) -> Problem:
    if statistics.costs:
        return Problem.COST
    if len(names) > 2:
        return Problem.MULTICLASS
    return Problem.WEIGHTED if statistics.weighted else Problem.BINARY


def _two_commonest(labelled: LabelledBatches, statistics: LabelStatistics) -> list[str]:
    """Return the two classes, if other labels are rare and the user lets bad lines go."""
    dataset = labelled.dataset
    if dataset.bad_lines.skips:
        first = LabelStatistics(costs=False)
        first.add(labelled.first(), dataset)
        common = dict(first.sizes.most_common(2))
        if len(common) == 2 and sum(common.values()) >= 0.9 * first.sizes.total():
            return [statistics.names[key] for key in common]
    *two, third = (unescape(name) if dataset.featurizer else name for name in statistics.locations)
    *_, place_of_third = statistics.locations.values()
    raise DataError(f"{place_of_third}: {third_label(third, two)}")


def _cost_cap(statistics: LabelStatistics, options: LabelOptions, name: str) -> float:
    cap = options.cost_cap or statistics.cap.cap()
    if not options.cost_cap and math.isfinite(cap):
        log.warn(
            f"{name}: some costs are so extreme that they would outweigh all the others, so they "
            f"are capped at {cap:g} above their example's least. To keep them, give --cost-cap "
            "inf."
        )
    return cap


def _suited_to_guarantee(spec: ProblemSpec, guarantee: Guarantee) -> ProblemSpec:
    """Return the problem whose scores a conformal guarantee is cheapest on.

    Probabilities are finer than votes, and two quantiles give intervals that adapt to the row.
    """
    if spec.kind in TWO_CLASS:
        return replace(spec, kind=Problem.PROBABILITY)
    if spec.kind in (Problem.MEAN, Problem.QUANTILE) and guarantee.coverage:
        tail = (1 - guarantee.coverage) / 2
        settings = {"quantile": f"{tail:.12g},{1 - tail:.12g}", **spec.settings}
        return replace(spec, kind=Problem.QUANTILE, settings=settings)
    return spec

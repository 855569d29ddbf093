"""A cost for each choice. A target is a row of costs, with NaN where a class is not allowed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.classes import as_text, class_key
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.errors import BadLine, listing, show
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.parsing import has_costs, parse_class, parse_costs, read_each
from reductions_cli.reductions.cost_cap import CostCap, has_common_offset, has_wide_range, truncate
from reductions_cli.reductions.least_cost import LeastCost, MeanCosts
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.base import (
    FEW_CLASSES,
    MANY_CLASSES,
    MOST_PAIRED_CLASSES,
    ClassLookup,
    Context,
    Task,
    best_of,
    stage,
)
from reductions_cli.tasks.multiclass import is_paired, tries_pairs, usual_code

ClassCostRows = Mapping[str, Sequence[float]]  # each true class's costs, by class_key
_LEAST_EXPLAINED = 0.9  # of the costs' variance, by the cheapest class alone


def costs_go_by_class(costs: Floats) -> bool:
    """Whether an example's cheapest choice nearly tells how much dearer the others are."""
    above = costs - costs.min(axis=1, keepdims=True)
    means = MeanCosts(costs.shape[1])
    means.add(above)
    unexplained = ((above - means.matrix()[above.argmin(axis=1)]) ** 2).mean(axis=0).sum()
    return bool(unexplained <= (1 - _LEAST_EXPLAINED) * above.var(axis=0).sum())


def check_some_known(indexes: Iterable[int], classes: Sequence[str]) -> None:
    if set(indexes) == {UNSEEN}:
        raise BadLine(
            f"this example allows none of the model's classes ({listing(classes)}). "
            "Allow one of them, or list no classes."
        )


class Cost(Task):
    problem = Problem.COST
    metric = "cost"
    reports: ClassVar[tuple[str, ...]] = ("by_class",)
    restricts_choices = True
    scores_are_costs = True
    probabilities_need = "--stack least-cost"
    class_costs: ClassCostRows | None = None  # lets a label be one class, which has these costs
    cap = math.inf  # on training costs, above their example's least
    unplanned: CostCap | None = None  # counts the costs, where no first pass chose the cap

    @classmethod
    def by_class(cls, choices: Sequence[str], class_costs: ClassCostRows) -> "Cost":
        task = cls(Stack(Problem.COST, choices))
        task.class_costs = class_costs
        return task

    def expected_costs(self, model: Task, leaf_predictions: Floats) -> Floats:
        """From the class probabilities of a `model`, where this task is `by_class`."""
        assert self.class_costs
        matrix = np.array([self.class_costs[class_key(name)] for name in model.classes])
        costs: Floats = model.class_probabilities(leaf_predictions) @ matrix
        return costs

    @property
    def label_width(self) -> int:
        return len(self.classes)

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        batch, rows = read_each(batch, partial(self._parse, lookup), dataset)
        return batch, Labels.of(np.array(rows, np.float64).reshape(len(batch), self.label_width))

    def _parse(self, lookup: ClassLookup, text: bytes) -> list[float]:
        if self.class_costs and not has_costs(text):
            name, weight = parse_class(text)
            if class_key(name) not in self.class_costs:
                raise BadLine(f"the cost matrix has no row for the class {show(name)}. Add one.")
            return [weight * cost for cost in self.class_costs[class_key(name)]]
        costs = parse_costs(text)
        by_index = dict(zip(map(lookup, costs), costs.values(), strict=True))
        check_some_known(by_index, self.names)
        if lookup.strict and len(by_index) < len(costs):
            raise BadLine("a class has two costs, under two spellings. Give it one.")
        if lookup.strict and len(costs) < len(self.classes) and not self.stack.classes_left_out:
            raise BadLine(
                "this example leaves a class out, which takes a first pass to plan for. "
                "Leave out --classes."
            )
        return [by_index.get(index, np.nan) for index in range(len(self.classes))]

    def encoder_targets(self, targets: Array) -> Array:
        if self.unplanned:
            self.unplanned.add(targets)
        return truncate(targets, self.cap)

    def finish_reading(self) -> None:
        if self.unplanned and math.isfinite(cap := self.unplanned.cap()):
            log.warn(
                f"some costs are so extreme that they drown the rest. Give --cost-cap {cap:g}."
            )

    def encodable(self, labels: Labels) -> Bools:
        return np.asarray(self.stack.classes_left_out | ~np.isnan(labels.target).any(axis=1))

    def strata(self, labels: Labels) -> Array:
        return np.asarray(np.nanargmin(labels.target, axis=1))

    def allowed(self, labels: Labels) -> Bools | None:
        return np.asarray(~np.isnan(labels.target))

    def class_totals(self, labels: Labels) -> Floats:
        return np.array([(~np.isnan(labels.target)).sum(axis=0), np.nansum(labels.target, axis=0)])

    def default_stages(self, context: Context) -> list[StageRequest]:
        classes, gaps = len(self.classes), self.stack.classes_left_out
        costs = None if context.labels is None else context.labels.target
        shared = costs is not None and has_common_offset(costs)
        # Costing samples a wide range of costs thinly, and comparing needs fewer rows than a mean.
        starved = costs is not None and not context.takes_weights and has_wide_range(costs)
        if (starved or (shared and gaps)) and classes <= MOST_PAIRED_CLASSES:
            return stage("wap")
        if not context.soft:
            return stage("secoc")
        if costs is not None and not gaps and costs_go_by_class(costs):
            return stage("least-cost", pairs=is_paired(classes, context))
        return stage("oaa", relative=shared and not gaps)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        classes, soft = len(self.classes), context.soft
        by_class = soft and not self.stack.classes_left_out
        paired = by_class and classes > 2 and tries_pairs(classes, context)
        return (
            stage("oaa") * (soft and classes <= MANY_CLASSES)
            + stage("least-cost") * (by_class and classes <= MANY_CLASSES)
            + stage("least-cost", pairs=True) * paired
            + stage("wap") * (classes <= FEW_CLASSES)
            + stage("secoc", soft=True, code=usual_code(classes)) * (soft and classes > 2)
            + stage("filter-tree") * (classes > 2)
        )

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        return best_of(-scores, keys, allowed)

    def gives_probabilities(self, learner_does: bool) -> bool:
        return isinstance(self.stack.stages[0], LeastCost)

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        first = self.stack.stages[0]
        assert isinstance(first, LeastCost)
        branches = range(first.fanout)
        return first.probabilities(
            self.stack.branch_predictions(leaf_predictions.__getitem__, 0, 0, branches)
        )

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> float:
        if np.isnan(target[index := lookup(as_text(word))]):
            raise BadLine(
                f"the example has no cost for class {show(word)}. "
                "Answer with a class that it lists."
            )
        return index

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        weighted: Floats = labels.weight * labels.target[np.arange(len(labels)), predictions]
        return weighted

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        return np.nanmin(labels.target, axis=1), np.nanmax(labels.target, axis=1)

    def best_constant(self, labels: Labels) -> int | None:
        totals = labels.target.sum(axis=0)
        return None if np.isnan(totals).all() else int(np.nanargmin(totals))

    def true_classes(self, labels: Labels, predictions: Array) -> Ints:
        """The cheapest class: the prediction if that is one of them, and else the first."""
        cheapest = self.losses(labels, predictions) == np.nanmin(labels.target, axis=1)
        return np.where(cheapest, predictions, self.strata(labels))

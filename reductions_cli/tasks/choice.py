"""Choices with their own features: a list has a row for each, and the cheapest is wanted.

A prediction is 1 on the row that is chosen, and 0 on the others.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.classes import as_bytes, as_text, typed_classes
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, PROPENSITY, Lists, list_labels
from reductions_cli.errors import BadLine, UsageError, show
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.parsing import (
    is_logged,
    parse_class,
    parse_costs,
    parse_logged,
    read_each,
)
from reductions_cli.randomness import scramble
from reductions_cli.reductions.list_losses import is_log
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import ClassLookup, Context, Logged, PredictOptions, stage
from reductions_cli.tasks.lists import ListTask

_MOST_CROSSED = 16  # features on a row, so that it gains at most 64 products


class ChoiceLabel(NamedTuple):
    name: bytes = b""
    cost: float = math.nan
    propensity: float = math.nan


def parse_choice(text: bytes) -> ChoiceLabel:
    """Blank, `class`, `class:cost`, or `action:cost:probability`, whose action means nothing."""
    words = text.split()
    if len(words) > 1:
        raise BadLine(
            f"{show(text.strip())} is more than one choice's label. Give each choice a line of "
            'its own, as in "1:0.5 |f a", and end each block with an empty line.'
        )
    if is_logged(text):
        return ChoiceLabel(b"", *parse_logged(text)[1:3])
    if b":" in text:
        ((name, cost),) = parse_costs(text).items()
        return ChoiceLabel(as_bytes(name), cost)
    return ChoiceLabel(as_bytes(parse_class(text)[0])) if words else ChoiceLabel()


class Choice(ListTask):
    problem = Problem.CHOICE
    metric = "cost"
    reports = ("off_policy",)
    label_form = "class"
    _shows_scores = False

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        assert batch.members is not None
        lists = Lists.of_members(batch.members)
        known = lists.sums(np.array([b":" in text for text in batch.labels], bool)) > 0
        return batch.take(np.flatnonzero(known[lists.of_row]).tolist())

    @property
    def predicts_from_lists(self) -> bool:
        return True

    @property
    def chooses_action(self) -> bool:
        return True

    @property
    def is_ranked(self) -> bool:
        return False

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        batch, rows = read_each(batch, parse_choice, dataset)
        assert batch.members is not None
        return batch, list_labels(batch.members, np.array([row[1:] for row in rows]).reshape(-1, 2))

    def check_unused_labels(self, batch: Batch, dataset: Dataset) -> Batch:
        """The reader of blocks has checked them."""
        return batch

    def default_stages(self, context: Context) -> list[StageRequest]:
        if (
            (context.soft and not context.linear)
            or context.labels is None
            or is_log(context.labels)
        ):
            return stage("choice-cost", soft=context.soft, cross=_crosses(context))
        return self._pairs(context)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        costs = stage("choice-cost", soft=context.soft, cross=_crosses(context))
        if _crosses(context) and not context.linear:
            costs += stage("choice-cost", soft=context.soft, cross=False)
        return costs if context.labels and is_log(context.labels) else self._pairs(context) + costs

    def _pairs(self, context: Context) -> list[StageRequest]:
        linear = context.linear
        return stage("list-pairs", soft=context.soft, difference=linear, cross=linear)

    def ask_for(self, options: PredictOptions) -> bool:
        self._shows_scores = options.scores
        return super().ask_for(PredictOptions(False, options.top_labels))

    @property
    def score_names(self) -> list[str]:
        return ["score"]

    def decide_in_lists(self, scores: Floats, keys: Array, members: Array) -> Array:
        lists, chosen = Lists.of_members(members), np.zeros(len(scores))
        # Rows with the same features have the same key, and the first must not be favoured.
        keys = scramble(
            keys, members["position"], np.add.reduceat(keys, lists.starts)[lists.of_row]
        )
        chosen[lists.order(scores, keys)[lists.starts]] = 1
        return chosen

    def printed(
        self, predictions: Array, scores: Floats, tags: Sequence[bytes], members: Array | None
    ) -> tuple[list[bytes], Sequence[bytes]]:
        assert members is not None
        names, rows = members["name"], np.flatnonzero(predictions)
        lines = names[rows].tolist()
        if self._shows_scores:
            words = [b"%s:%.7g" % pair for pair in zip(names, scores.tolist(), strict=True)]
            lines = [b" ".join(words[part]) for part in Lists.of_members(members).parts(1)]
        return lines, [tags[row] for row in rows.tolist()]

    def values(self, predictions: Array, members: Array | None = None) -> Array:
        assert members is not None
        return typed_classes(list(map(as_text, members["name"][predictions > 0])))

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        raise UsageError("--predictions does not take choices with their own features.")

    def metric_name(self, labels: Labels) -> str:
        return "ips" if is_log(labels) else "cost"

    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        if not is_log(labels):
            return None
        taken = ~np.isnan(labels.target[:, PROPENSITY])
        costs, propensities = labels.target[taken, AMOUNT:].T
        return Logged(
            _shares(labels, predictions)[taken], costs, propensities, labels.weight[taken]
        )

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        return stage("choice-cost", soft=context.soft, cross=context.linear)

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        costs, propensities = labels.target[:, AMOUNT:].T
        corrected = estimates + np.nan_to_num((costs - estimates) / propensities)
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * corrected)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        if log := self.logged(labels, predictions):
            return log.agreement * log.costs / log.propensities
        return Lists.of_labels(labels).sums(_shares(labels, predictions) * labels.target[:, AMOUNT])

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """A log's costs count from their mean, or their size would be all noise."""
        if log := self.logged(labels, predictions):
            mean = float(log.costs.mean())
            return mean + log.agreement * (log.costs - mean) / log.propensities
        return self.losses(labels, predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        costs, starts = labels.target[:, AMOUNT], self.leading_rows(labels)
        if is_log(labels):
            costs = np.nan_to_num(costs / labels.target[:, PROPENSITY])
        return np.minimum.reduceat(costs, starts), np.maximum.reduceat(costs, starts)


def _crosses(context: Context) -> bool:
    """Where each user has a favourite, no one feature tells the cost, and a tree finds no split."""
    return context.linear or (context.features_per_row or math.inf) <= _MOST_CROSSED


def _shares(labels: Labels, predictions: Array) -> Floats:
    """The probability of each row's being chosen."""
    lists = Lists.of_labels(labels)
    shares: Floats = predictions / lists.sums(predictions)[lists.of_row]
    return shares

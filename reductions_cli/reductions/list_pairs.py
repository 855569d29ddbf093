"""This stage reduces ranking and choices to a weighted problem, by comparing rows in pairs."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import NamedMatrix
from reductions_cli.errors import UsageError
from reductions_cli.randomness import scramble, uniform
from reductions_cli.reductions.base import StageContext
from reductions_cli.reductions.list_losses import gains, is_log
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.row_maker import CROSS, ListFeatures, RowMaker, Sources

_MOST_PAIRS = 1000


class ListPairs(RowMaker):
    """Each list must be ranked, or one of its choices taken.

    Two rows of a list ask "is the first better?", weighted by the difference of their gains or
    costs. A row's score is its share of wins (Balcan and others 2007).
    """

    name = "list-pairs"
    takes = (Problem.RANKING, Problem.CHOICE)
    options = (
        Option("soft", bool, False, "Ask the learner for probabilities, and add them up."),
        Option("difference", bool, False, "Give only the rows' difference, for a linear learner."),
        CROSS,
        Option("pairs", int, 8, "Train on at most this many pairs for each row.", 0, _MOST_PAIRS),
        Option(
            "opponents",
            int,
            64,
            "To predict, compare a row with at most this many others.",
            0,
            10_000,
        ),
        SEED,
    )
    example = (
        'seq 500 | awk \'{ print $1 % 3, "qid:" int($1 / 10), "|f x:" $1 % 6 }\' '
        "| reduce list-pairs | reductions train -o ranker.model"
    )
    gives = PredictionType.NUMBERS
    shape = (1,)
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self.makes = Problem.PROBABILITY if self.settings["soft"] else Problem.WEIGHTED
        self.growth = 2 * self.settings["opponents"]

    def _advantages(self, labels: Labels, pairs: Sources) -> Floats:
        """Return how much better the first of each pair is."""
        is_ranking = self.context.problem is Problem.RANKING
        merits = gains(labels) if is_ranking else -labels.list_rows.value
        advantages: Floats = merits[pairs.first] - merits[pairs.second]
        return advantages

    def training_rows(self, labels: Labels) -> tuple[Sources, Labels]:
        """Return pairs to train on.

        Each list is shuffled into a ring, where a row meets those that follow it. A short list so
        gives each pair once. A long one's sample is weighted to stand for all.
        """
        if self.context.problem is Problem.CHOICE and is_log(labels):
            raise UsageError(
                "`list-pairs` compares two choices' costs, and a log has only one. "
                "Use `choice-cost`."
            )
        lists = Lists.of_labels(labels)
        ring = lists.order(scramble(self.seed, labels.row))
        sizes = lists.sizes[lists.of_row]
        # In an even ring, only one of two opposite rows may claim their pair.
        counts = np.minimum((sizes - (2 * lists.positions >= sizes)) // 2, self.settings["pairs"])
        at = np.repeat(np.arange(len(labels)), counts)
        steps = np.arange(len(at)) - (np.cumsum(counts) - counts)[at] + 1
        of_pair = lists.of_row[at]
        one = ring[at]
        other = ring[lists.starts[of_pair] + (lists.positions[at] + steps) % sizes[at]]
        weights = (sizes * (sizes - 1) / 2)[at] / lists.sums(counts)[of_pair]
        rows = labels.row[one].astype(np.int64) * _MOST_PAIRS + steps - 1
        swap = uniform(self.seed, rows) < 0.5
        pairs = Sources(np.where(swap, other, one), np.where(swap, one, other))
        advantages = self._advantages(labels, pairs)
        kept = advantages != 0
        made = Labels.of(advantages[kept], weights[kept])
        return pairs.take(kept), replace(made, row=rows[kept])

    def test_rows(self, lists: Lists, keys: Array) -> Sources:
        """Return both orders of each pair.

        In a long list, all meet the same sample of opponents.
        """
        order = lists.order(scramble(self.seed, keys))
        counts = np.minimum(lists.sizes, self.settings["opponents"])[lists.of_row]
        counts = np.minimum(counts, lists.positions)  # a pair of opponents meets only once
        at = np.repeat(np.arange(len(keys)), counts)
        turns = np.arange(len(at)) - (np.cumsum(counts) - counts)[at]
        one = order[at]
        other = order[lists.starts[lists.of_row[at]] + turns]
        return Sources(np.concatenate([one, other]), np.concatenate([other, one]))

    def test_labels(self, labels: Labels, sources: Sources) -> Labels:
        """Give each order half of its pair's weight, times the pairs that it stands for."""
        lists = Lists.of_labels(labels)
        of_pair = lists.of_row[sources.first]
        weights = (lists.sizes * (lists.sizes - 1) / 2)[of_pair] / np.bincount(of_pair)[of_pair]
        return Labels.of(self._advantages(labels, sources), weights)

    def features(self, given: ListFeatures, sources: Sources) -> NamedMatrix:
        """Return each pair's features: the rows' difference and, by default, each row's own."""
        first = given.own.take(sources.first)
        second = given.own.take(sources.second)
        shared = given.shared.take(sources.first)
        difference = Matrix.from_entries(
            len(first),
            np.concatenate([first.rows, second.rows]),
            np.concatenate([first.columns, second.columns]),
            np.concatenate([first.values, -second.values]),
        )
        parts = [given.part(b"difference", difference)]
        if not self.settings["difference"]:
            parts.append(given.part(b"first", given.all.take(sources.first)))
            parts.append(given.part(b"second", given.all.take(sources.second)))
        if self.settings["cross"]:
            parts.append(given.products(shared, difference))
        return given.named(sources.first, parts)

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask whether the first row is better. A pair that a log cannot settle has no weight."""
        return labels.relabel(
            labels.target > 0, labels.weight * np.abs(np.nan_to_num(labels.target))
        )

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each pair's prediction, which `row_scores` adds up."""
        return predictions[:, 0]

    def row_scores(self, decoded: Floats, sources: Sources, height: int) -> Floats:
        """Return each row's share of wins or, since a choice's score is like a cost, of losses."""
        rows = np.concatenate(sources)
        wins = np.bincount(rows, np.concatenate([decoded, 1 - decoded]), height)
        games = np.bincount(rows, minlength=height)
        # Sums that are equal on paper differ in their last bits.
        shares: Floats = np.divide(wins, games, np.full(height, 0.5), where=games > 0).round(12)
        return shares if self.context.problem is Problem.RANKING else 1 - shares

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret: sorting by wins at most doubles the weight of the misordered pairs."""
        if (labels.weight != 0.5).any() or np.isnan(labels.target).any():  # a sample, or a log
            return None
        if self.makes is Problem.PROBABILITY:
            return 2 * math.sqrt(labels.weight @ np.abs(labels.target) * regrets[0])
        return 2 * float(regrets[0])

    def describe(self, node: int, branch: int) -> str:
        """State the one question."""
        return "the first row is better"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Return no features, as there is only one branch."""
        return {}

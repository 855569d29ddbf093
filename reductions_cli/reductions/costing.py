"""Costing (Zadrozny, Langford and Abe 2003) removes weights by rejection sampling."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import Reduction, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem

_BIN_BITS = 44  # dropping these from a float leaves bins 0.4% wide
_BINS = 1 << (64 - _BIN_BITS)


class Costing(Reduction):
    """Mistakes cost unequal amounts, and the learner takes no weights.

    Each round keeps an example with probability weight / c, drops its weight and trains one
    classifier. The majority decides, and the first round breaks a tie.
    """

    name = "costing"
    takes = (Problem.WEIGHTED, Problem.BINARY, Problem.PROBABILITY)
    options = (
        Option(
            "rounds",
            int,
            10,
            "Draw this many samples, with one classifier each.",
            above=0,
            most=10_000,
        ),
        Option(
            "max_weight",
            float,
            None,
            "Set c, which saves a pass over the data. The default is each subproblem's largest "
            "weight.",
            above=0,
            most=1e38,
        ),
        Option(
            "quantile",
            float,
            None,
            "Take c at this quantile of the weights, such as 0.99. That keeps more rows, but adds "
            "a bias.",
            above=0,
            most=1,
        ),
        SEED,
    )
    example = "reduce costing sample_data/bank.train.vw.gz | reductions train -o bank.model"
    makes_weights = False

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        cap = self.settings["max_weight"]
        if cap and self.settings["quantile"]:
            raise UsageError("--max-weight and --quantile both set Costing's c: give one of them.")
        self.makes = context.problem if context.problem is Problem.PROBABILITY else Problem.BINARY
        self.shape = (self.settings["rounds"],)
        self.needs_fit = cap is None
        self.caps = np.full(context.nodes, float(cap or 0))
        self._biased = False

    @property
    def gives(self) -> PredictionType:
        """Return the type that it needs, as it only averages or votes."""
        return self.needs

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find each node's c: its largest weight, or the chosen quantile of its weights."""
        quantile = self.settings["quantile"]
        bins: defaultdict[int, Counter[int]] = defaultdict(Counter)
        for labels in batches:
            np.maximum.at(self.caps, labels.node, labels.weight)
            if quantile:
                weight_bins = labels.weight.view(np.int64) >> _BIN_BITS
                keys = labels.node * _BINS + weight_bins
                for key, rows in zip(*np.unique(keys, return_counts=True), strict=True):
                    node, weight_bin = divmod(int(key), _BINS)
                    bins[node][weight_bin] += int(rows)
        for node, counts in bins.items():
            ordered = sorted(counts)
            below = np.cumsum([counts[key] for key in ordered])
            reached = ordered[np.searchsorted(below, quantile * below[-1])]
            top_of_bin = np.int64((reached + 1) << _BIN_BITS).view(np.float64)
            self.caps[node] = min(self.caps[node], top_of_bin)

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Keep each example with probability weight / c.

        None is repeated, as a learner could overfit duplicates.
        """
        cap = self.caps[labels.node]
        self._biased |= bool((labels.weight > cap).any())
        # A soft example is two lines of one row, so the label is a key too.
        draw = uniform(
            self.seed, self.context.depth, branch, labels.node, labels.row, labels.target
        )
        return labels.relabel(labels.target, (draw * cap < labels.weight).astype(np.float64))

    def expected(self, labels: Labels, branch: int) -> Labels:
        """Return the weighted problem itself, of which every round is a sample."""
        return labels

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return the rounds' mean. The first round breaks a tied vote."""
        share: Floats = predictions.mean(axis=1)
        if self.makes is Problem.PROBABILITY:
            return share
        return np.where(share == 0.5, 0.5 + (predictions[:, 0] - 0.5) * 1e-9, share)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float:
        """Bound the regret: a wrong majority needs half the rounds wrong.

        A mean is no worse than its parts.
        """
        return float(regrets.mean()) * (1 if self.makes is Problem.PROBABILITY else 2)

    def describe(self, node: int, branch: int) -> str:
        """Name the round."""
        return f"round {branch + 1}"

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Identify the round."""
        return {f"round={branch}": 1}

    def state(self) -> dict[str, Any]:
        """Return each node's c, unless the user gave it."""
        return {} if self.settings["max_weight"] else {"caps": self.caps.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back each node's c."""
        if not self.settings["max_weight"]:
            self.caps = np.array(state["caps"], float).reshape(self.context.nodes)

    def scores_are(self) -> str | None:
        """Say that the scores are votes, unless they are probabilities."""
        return None if self.makes is Problem.PROBABILITY else "shares of the rounds' votes"

    def summary(self, examples_in: int, examples_out: int) -> str | None:
        """Say how many examples a round keeps, and warn if they are few or biased."""
        if not examples_in:
            return None
        samples = self.context.nodes * self.fanout
        given = examples_in / self.context.nodes
        kept = examples_out / samples
        text = f"a round keeps about {kept:,.0f} of {given:,.0f} examples."
        if self._biased:
            return f"{text} Those heavier than c are always kept, so the sample is biased."
        if kept < 0.02 * given and not self.settings["max_weight"]:
            return (
                f"{text} A few weights are much larger than the rest. --quantile 0.99 keeps more "
                "examples, but adds a bias."
            )
        return text

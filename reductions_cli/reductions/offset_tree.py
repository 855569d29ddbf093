"""The offset tree (Beygelzimer and Langford 2009) reduces bandit feedback to weighted problems."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.data.labels import Labels
from reductions_cli.reductions.base import Predict, StageContext
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.tournament import SingleClassExamples, Tournament


class OffsetTree(Tournament):
    """Logged bandit feedback has the cost of only the action taken: ACTION:COST:PROBABILITY.

    An action that cost less than the offset is an example for it, and one that cost more is an
    example against it, with weight |cost - offset| / probability. The actions play a tournament,
    so it runs under `reductions train --stack`, and not as a filter.
    """

    name = "offset-tree"
    takes = (Problem.BANDIT,)
    options = (
        Option(
            "offset",
            float,
            None,
            "This cost counts neither for nor against an action. The default is the log's mean "
            "cost.",
            above=-1e38,
            most=1e38,
        ),
        SEED,
    )
    example = (
        "printf '%s |f %s\\n' 1:0:0.5 new 2:1:0.5 new 1:1:0.5 old 2:0:0.5 old "
        "| reductions train --stack offset-tree -o log.model"
    )
    makes = Problem.WEIGHTED
    makes_weights = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._single_class = SingleClassExamples(self)
        self.needs_fit = self.settings["offset"] is None
        self.offset = float(self.settings["offset"] or 0)

    def fit(self, batches: Iterable[Labels]) -> None:
        """Take the log's mean cost as the offset."""
        labels = Labels.join(list(batches))
        self.offset = float(np.average(labels.logged.cost, weights=labels.weight))

    def enter(self, labels: Labels) -> Labels:
        """Give each example's action a gain: what it saved on the offset, over its propensity."""
        logged = labels.logged
        gains = (self.offset - logged.cost) / logged.propensity
        return self._single_class.enter(labels, logged.action, gains)

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Ask which side should win, of the examples whose action has reached this match."""
        return self._single_class.encode(labels, branch)

    def play(self, labels: Labels, branches: Sequence[int], predict: Predict) -> Labels:
        """Record which examples' actions lose these matches."""
        return self._single_class.play(labels, branches, predict)

    def state(self) -> dict[str, Any]:
        """Return the actions' order and the offset."""
        return super().state() | {"offset": self.offset}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the actions' order and the offset."""
        super().load_state(state)
        self.offset = float(state["offset"])

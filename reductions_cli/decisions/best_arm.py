"""In a randomised experiment, the rule finds each row's best arm and its gain over the control."""

from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.examples import Examples
from reductions_cli.decisions.base import Predictions
from reductions_cli.decisions.classes import Cheapest
from reductions_cli.reductions.stack import Stack


class BestArm(Cheapest):
    """This rule's scores are costs, as a log's are.

    It shows them as outcomes, less the arms' costs.
    """

    def __init__(self, stack: Stack, only: int | None = None) -> None:
        """With `only`, that arm is the one alternative to the control."""
        super().__init__(stack)
        assert stack.spec.arms
        self.arms = stack.spec.arms
        self.control = stack.spec.arms.control
        self._only = only
        self.estimates_outcomes = bool(stack.stages) and not stack.stages[0].scores_are()
        self.gives_uplift = self.control is not None and self.estimates_outcomes
        self.needs_all_scores = self.gives_uplift

    def offering(self, arm: int) -> "BestArm":
        """Return the rule under which that arm is the one alternative to the control."""
        return BestArm(self.stack, arm)

    def class_scores(self, scores: Floats) -> Floats:
        """Return each arm's expected outcome, less its cost, if the stack estimates those."""
        return 0 - scores if self.estimates_outcomes else scores

    def decide(self, scores: Floats, examples: Examples) -> Array:
        """Return each row's best arm. One that gains nothing over the control is not given."""
        if not self.gives_uplift:
            return super().decide(scores, examples)
        uplifts = self._uplifts(scores)
        return np.where(uplifts.max(axis=1) > 0, uplifts.argmax(axis=1), self.control or 0)

    def apply(self, examples: Examples, leaf_predictions: Floats) -> Predictions:
        """Return the predictions, with each arm's uplift if there is a control."""
        found = super().apply(examples, leaf_predictions)
        return replace(found, uplifts=self._uplifts(found.scores)) if self.gives_uplift else found

    def _uplifts(self, scores: Floats) -> Floats:
        arms = np.arange(scores.shape[1])
        offered = (arms != self.control) & (self._only is None or arms == self._only)
        return np.where(offered, scores[:, [self.control or 0]] - scores, -np.inf)

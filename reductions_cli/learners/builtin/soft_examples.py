"""This module gives a subproblem to the default learner's parts, with its validation folds."""

import math
import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.duplicates import Repeats, find_duplicates, recurrences
from reductions_cli.data.sampling_design import Fold, SamplingDesign
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Call, Subproblem, Validated
from reductions_cli.learners.builtin.constants import VALIDATION
from reductions_cli.randomness import uniform
from reductions_cli.system.processes import Cancelled

_MOST_DUPLICATES = 25  # a more common row will be met again, so it is worth memorising


def _merged_into(repeats: Repeats | None, labels: Floats, design: SamplingDesign) -> Ints:
    """Return the row that each row is merged into: its first duplicate, or itself."""
    itself = np.arange(len(labels))
    originals = find_duplicates(repeats, labels)
    if originals is None:
        return itself
    merges = np.bincount(originals)[originals] <= _MOST_DUPLICATES
    if design.is_validation is not None:
        merges &= design.is_validation == design.is_validation[originals]
    return np.where(merges, originals, itself)


class SoftExamples:
    """This has each row once, with the share of its weight that says yes as its label.

    Duplicate rows become one heavier row, so that no fold is validated on what it was taught.
    """

    def __init__(
        self,
        examples: Subproblem,
        repeats: Repeats | None,
        design: SamplingDesign,
        is_one_of_many: bool,
    ) -> None:
        """`repeats` is what `find_repeats` gives for the table, and `design` is the table's."""
        self.is_one_of_many = is_one_of_many
        self.seed = examples.seed
        rows, labels, weights = examples.as_soft_labels()
        originals = _merged_into(repeats and repeats.take(rows), labels, design.take(rows))
        kept, which = np.unique(originals, return_inverse=True)
        self.rows: Ints = rows[kept]
        self.labels: Floats = labels[kept]
        self.weights: Floats = np.bincount(which, weights) * (len(kept) / weights.sum())
        copies = np.bincount(which)
        self.recurring_share = float(recurrences(copies, self.labels > 0.5).sum() / copies.sum())
        self.design = design.take(self.rows)
        self.groups = self.design.groups
        given = self.design.is_validation
        self.training: Bools = np.ones(len(kept), bool) if given is None else ~given

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def observations(self) -> int:
        """Return the number of groups, as a group's rows tell little more than one row."""
        return len(self) if self.groups is None else len(np.unique(self.groups))

    @cached_property
    def folds(self) -> list[Fold]:
        """Return the validation folds. A tiny sample has none."""
        size = self.observations
        if len(self) < VALIDATION.tiny and self.training.all():
            return []
        draws = uniform(self.seed, self.rows)
        if size < VALIDATION.small:
            return self.design.folds(3, 3, self.labels, draws)
        if self._has_few_effective_rows and not self.is_one_of_many:
            return self.design.folds(5, 5, self.labels, draws)
        return self.design.folds(10 if len(self) >= VALIDATION.large else 5, 1, self.labels, draws)

    @property
    def _has_few_effective_rows(self) -> bool:
        """Return whether few rows have most of a constant's loss, by Kish's formula."""
        losses = self.weights * (self.labels - np.average(self.labels, weights=self.weights)) ** 2
        are_few = losses.sum() ** 2 < VALIDATION.few_effective * (losses @ losses)
        return bool(are_few) and len(self) < VALIDATION.large

    @property
    def needs_refit(self) -> bool:
        """Return whether the first fold's model may lack rows that matter, such as the latest."""
        if not self.folds or not self.training.all():
            return not self.folds
        return len(self) < VALIDATION.large or self.design.times is not None

    @property
    def is_exchangeable(self) -> bool:
        """Return whether any row may stand for a new one, so that leave-one-out is fair."""
        return self.groups is None and self.design.units is None and self.design.times is None

    @cached_property
    def held(self) -> Ints:
        """Return each fold's rows in turn."""
        return np.concatenate([np.flatnonzero(fold.validation) for fold in self.folds])

    @property
    def constant_logit(self) -> float:
        """Return the log-odds of the best constant."""
        share = np.average(self.labels, weights=self.weights * self.training)
        share = np.clip(share, 1e-12, 1 - 1e-12)
        return float(np.log(share / (1 - share)))

    @property
    def curvature(self) -> float:
        """Return the second derivative of a row's loss, at the best constant."""
        return 1 / (2 + 2 * math.cosh(self.constant_logit))

    def held_out_loss(self, logits: Floats) -> float:
        """Return the log loss of predictions for each fold's validation rows in turn.

        The part that no model can remove is left out. In regression that is nearly all of it.
        """
        loss = log_loss(logits, self.labels[self.held], self.weights[self.held])
        return max(0.0, loss - self._entropy)

    @cached_property
    def _entropy(self) -> float:
        labels = self.labels[self.held]
        both = np.maximum([labels, 1 - labels], 1e-300)
        return -float(self.weights[self.held] @ (both * np.log(both)).sum(axis=0))

    @property
    def is_regression(self) -> bool:
        """Return whether most of its labels are fractions."""
        return bool(((self.labels > 0) & (self.labels < 1)).mean() > 0.5)

    def likelihoods(self, losses: Sequence[float], logits: Floats) -> Floats:
        """Return weights for choices with these validation losses. `logits` show the noise."""
        weights = self.weights[self.held]
        estimates = probability(logits)
        variance = float(weights**2 @ (self.labels[self.held] - estimates) ** 2)
        dispersion = variance / max(float(weights @ (estimates * (1 - estimates))), 1e-30)
        scale = VALIDATION.tempering * max(dispersion, 1e-30)
        likelihoods: Floats = np.exp((min(losses) - np.array(losses)) / scale)
        return likelihoods / float(likelihoods.sum())

    def is_perfect(self, logits: Floats) -> bool:
        """Return whether such predictions leave next to nothing for another model to learn."""
        constant = np.full(len(logits), self.constant_logit)
        return self.held_out_loss(logits) < VALIDATION.perfect * self.held_out_loss(constant)

    def validate(self, logits: Floats) -> Validated:
        """Compare such predictions with the best constant."""
        labels = self.labels[self.held]
        weights = self.weights[self.held]
        constant, own = (
            weights * (probability(each) - labels) ** 2
            for each in (np.full(len(labels), self.constant_logit), logits)
        )
        gains = constant - own
        z_score = self.design.take(self.held).z_score(gains)
        return Validated(gains.sum() / (constant.sum() or 1), z_score)


def log_loss(logits: Floats, labels: Floats, weights: Floats) -> float:
    """Return the weighted sum of the cross-entropy."""
    return float(weights @ (np.logaddexp(0, logits) - labels * logits))


def probability(logits: Floats) -> Floats:
    """Return the probabilities of these log-odds."""
    probabilities: Floats = 1 / (1 + np.exp(-np.maximum(logits, -700, dtype=np.float64)))
    return probabilities


class Clock:
    """Work in this process cannot be killed, so it asks between steps whether to go on."""

    def __init__(self, learner: str, call: Call) -> None:
        self._learner = learner
        self._call = call
        self._started = time.monotonic()

    def check(self) -> None:
        """Raise an error if the run is ending, or the call is out of time."""
        call = self._call
        if call.stop.is_set():
            raise Cancelled
        if call.timeout and time.monotonic() - self._started > call.timeout:
            raise LearnerError(
                f"on {call.about}, {self._learner} was still running at the --timeout of "
                f"{call.timeout:g} seconds."
            )

"""This module finds what a policy would gain in a randomised experiment."""

import math
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.policies import expected_under, probability_of
from reductions_cli.data.propensities import strata_of_trial, units_in_cells
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.evaluation.intervals import Estimate, Interval, skewed_mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.top_of_list import DEFAULT_SHARE, chances_of_listing
from reductions_cli.reductions.problem_spec import Arms

_STEPS = 20  # of the Qini curve


@dataclass(frozen=True)
class Arm:
    """This is one arm's outcome and effect, and how often the policy chooses it."""

    name: str
    rows: int
    chosen: int  # the rows that the policy gives it to
    cost: float
    outcome: Estimate  # its mean
    effect: Estimate | None  # on the outcome, over the control, before its cost


@dataclass(frozen=True)
class QiniPoint:
    """This is the gain from treating a share of the rows, those with the largest uplift."""

    share: float  # of the rows, that get their best arm but the control
    gain: float  # over the control, as a mean over all rows
    interval: Interval


@dataclass(frozen=True)
class TopUplift:
    """This is the total gain from treating the rows at the top of the list."""

    rows: int  # that `predict --top` would list
    gain: Estimate  # in total, over leaving them alone


@dataclass(frozen=True)
class Uplift:
    """These gains are less the arms' costs, and are means over all rows."""

    control: str | None
    arms: list[Arm]
    best_arm: str
    gain_over_best_arm: Estimate
    gain_over_control: Estimate | None
    qini: list[QiniPoint]
    top: TopUplift | None


class Outcomes:
    """This gives an unbiased estimate of each row's outcome under any arm.

    It is the arm's mean in the row's file, plus the row's own residual over its propensity. Where
    a cost model was fitted, the residuals are from its estimates, which is doubly robust.
    """

    def __init__(self, labelled: LabelledPredictions) -> None:
        """The propensities must be self-normalised, and the weights must have mean 1."""
        self.arms, costs, self._propensities = labelled.labels.logged
        self._weights = labelled.labels.weight
        self._design = labelled.weighted_design()
        self._rows = np.arange(len(costs))
        self._strata = strata_of_trial(self.arms, self._design)

        # An arm that the model does not know has a last column, which is never asked for.
        width = len(labelled.task.stack.classes) + 1
        columns = self.arms % width
        self._predicted = np.zeros((len(costs), width))
        if labelled.estimated_costs is not None:
            self._predicted[:, :-1] = -labelled.estimated_costs
        outcomes = -costs - self._predicted[self._rows, columns]

        cells = self._strata * width + columns
        size = (int(self._strata.max()) + 1) * width
        inverse = self._weights / self._propensities
        totals = np.bincount(cells, inverse, size)
        means = np.bincount(cells, inverse * outcomes, size) / np.where(totals > 0, totals, 1)
        self._predicted += means.reshape(-1, width)[self._strata]
        self._residuals = outcomes - means[cells]
        self.is_tried = totals.reshape(-1, width).sum(axis=0)[:-1] > 0
        self.means = (self._weights @ self._predicted)[:-1] / len(costs)

        # A large unit pulls its arm's mean toward itself, so its residuals are too small.
        self._inflation = np.ones(len(costs))
        self._units = np.full(width, np.inf)
        if (units := self._design.units) is not None:
            parts = np.unique(units * size + cells, return_inverse=True)[1]
            leverage = np.bincount(parts, inverse)[parts] / np.maximum(totals[cells], 1e-300)
            self._inflation = 1 / np.sqrt(np.maximum(1 - leverage, 1e-6))
            found = units_in_cells(np.zeros_like(columns), columns, self._design)[0]
            self._units[: len(found)] = found

    def mean(
        self, arms: Array | int, over: Array | int | None, share: Array | float = 1, cost: float = 0
    ) -> Estimate:
        """Return the gain from giving `arms` in place of `over` to a `share` of each row."""
        signs = probability_of(arms, self.arms)
        expected = expected_under(arms, self._predicted)
        if over is not None:
            signs -= self.arms == over
            expected = expected - self._predicted[self._rows, over]
        expected = share * expected
        factors = share * signs / self._propensities
        values = cost + expected + factors * self._residuals

        # The weights have mean 1. Their own spread must not widen the interval.
        centre = float((self._weights * values).mean())
        extra = factors * self._residuals * (self._inflation - 1)
        deviations = self._weights * (values + extra - centre)
        pooled = np.mean((self._weights * factors) ** 2) * np.mean(self._residuals**2)
        fewest_units = self._units[self.arms[factors != 0]].min(initial=np.inf)
        return skewed_mean_of(
            centre + deviations - deviations.mean(),
            self._design,
            float(pooled + np.var(expected)),
            fewest_units - 1,
        )


def uplift(labelled: LabelledPredictions, experiment: Arms, top: int | None) -> Uplift:
    """Return each arm's effect, the policy's gains, the Qini curve and the top of the list."""
    names = labelled.task.stack.names
    control = experiment.control
    if top and labelled.uplifts is None:
        raise UsageError(
            "--top needs each row's uplift over the control. Give a MODEL that was trained with "
            "--control, and no --stack."
        )
    outcomes = Outcomes(labelled)
    chosen = labelled.predictions
    if absent := [name for name, tried in zip(names, outcomes.is_tried, strict=True) if not tried]:
        raise DataError(
            f"no row has the arm {listing(map(show, absent))}, so what it would bring is not "
            "known. Evaluate on an experiment that has every arm of the model."
        )

    arms = []
    for arm, (name, cost) in enumerate(zip(names, experiment.costs, strict=True)):
        effect = None
        if control is not None and control != arm:
            effect = outcomes.mean(arm, control, cost=cost - experiment.costs[control])
        rows = int((outcomes.arms == arm).sum())
        outcome = outcomes.mean(arm, None, cost=cost)
        times_chosen = round(probability_of(chosen, arm).sum())
        arms.append(Arm(name, rows, times_chosen, cost, outcome, effect))
    best = int(outcomes.means.argmax())
    qini = []
    listed = None
    if (uplifts := labelled.uplifts) is not None and control is not None:
        qini = [_qini_point(outcomes, uplifts, control, n / _STEPS) for n in range(_STEPS + 1)]
        listed = _top(outcomes, uplifts, control, top or math.ceil(DEFAULT_SHARE * len(chosen)))
    return Uplift(
        None if control is None else names[control],
        arms,
        names[best],
        outcomes.mean(chosen, best),
        None if control is None else outcomes.mean(chosen, control),
        qini,
        listed,
    )


def _qini_point(outcomes: Outcomes, uplifts: Floats, control: int, share: float) -> QiniPoint:
    treated = chances_of_listing(uplifts.max(axis=1), share * len(uplifts))
    found = outcomes.mean(uplifts.argmax(axis=1), control, treated)
    return QiniPoint(share, found.value, found.interval)


def _top(outcomes: Outcomes, uplifts: Floats, control: int, most: int) -> TopUplift:
    ranks = uplifts.max(axis=1)
    length = min(most, int((ranks > 0).sum()))
    shares = len(ranks) * chances_of_listing(ranks, length)  # which makes the mean a sum
    return TopUplift(length, outcomes.mean(uplifts.argmax(axis=1), control, shares))

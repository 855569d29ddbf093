"""What a policy would gain in an experiment: each arm's effect, the Qini curve, a top list."""

import math
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import UNSEEN
from reductions_cli.decisions.best_arm import BestArm
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.evaluation.intervals import Estimate, Interval, skewed_mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.top_of_list import DEFAULT_SHARE

_STEPS = 20  # of the Qini curve


@dataclass(frozen=True)
class Arm:
    name: str
    rows: int
    chosen: int  # the rows that the policy gives it to
    cost: float
    outcome: Estimate  # its mean
    effect: Estimate | None  # on the outcome, over the control, before its cost


@dataclass(frozen=True)
class QiniPoint:
    share: float  # of the rows, that get their best arm but the control
    gain: float  # over the control, as a mean over all rows
    interval: Interval


@dataclass(frozen=True)
class TopUplift:
    rows: int  # that `predict --top` would list
    gain: Estimate  # in total, over leaving them alone


@dataclass(frozen=True)
class Uplift:
    """Gains are less the arms' costs, and are means over all rows."""

    control: str | None
    arms: list[Arm]
    best_arm: str
    gain_over_best_arm: Estimate
    gain_over_control: Estimate | None
    qini: list[QiniPoint]
    top: TopUplift | None


class _Outcomes:
    """Each row's outcome under any arm, unbiased: the arm's mean, and its own arm's residual."""

    def __init__(self, labelled: LabelledPredictions, arms: int) -> None:
        actions, costs, propensities = labelled.labels.target.T
        self.arms, self._weights = actions.astype(np.int64), labelled.labels.weight
        known, inverse = self.arms != UNSEEN, self._weights / propensities
        self.totals, sums = (
            np.bincount(self.arms[known], each[known], arms) for each in (inverse, -costs * inverse)
        )
        self.means = sums / np.where(self.totals > 0, self.totals, 1)
        self._residuals = (-costs - self.means[self.arms]) / propensities

    def under(self, arms: Array | int) -> Floats:
        outcomes: Floats = self.means[arms] + (self.arms == arms) * self._residuals
        return outcomes

    def mean(self, values: Floats) -> Estimate:
        """The weights have mean 1. Their own spread must not widen the interval."""
        centre = float((self._weights * values).mean())
        return skewed_mean_of(centre + self._weights * (values - centre))


def uplift(labelled: LabelledPredictions, rule: BestArm, top: int | None) -> Uplift:
    names, control = rule.stack.names, rule.control
    if top and labelled.uplifts is None:
        raise UsageError(
            "--top ranks by the uplift over the control. Train with --control, and no --stack."
        )
    outcomes, chosen = _Outcomes(labelled, len(names)), labelled.predictions.astype(np.int64)
    if absent := [name for name, total in zip(names, outcomes.totals, strict=True) if not total]:
        raise DataError(
            f"no row has the arm {listing(map(show, absent))}, so what it would bring is not "
            "known. Evaluate on an experiment that has every arm of the model."
        )

    def gain(arms: Array | int, over: int, cost: float = 0) -> Estimate:
        return outcomes.mean(outcomes.under(arms) - outcomes.under(over) + cost)

    arms = [
        Arm(
            name,
            int((outcomes.arms == arm).sum()),
            int((chosen == arm).sum()),
            cost,
            outcomes.mean(outcomes.under(arm) + cost),
            None
            if control in (None, arm)
            else gain(arm, control or 0, cost - rule.costs[control or 0]),
        )
        for arm, (name, cost) in enumerate(zip(names, rule.costs, strict=True))
    ]
    best = int(outcomes.means.argmax())
    qini, listed = [], None
    if labelled.uplifts is not None and control is not None:
        ranks = labelled.uplifts.max(axis=1)
        gains = outcomes.under(labelled.uplifts.argmax(axis=1)) - outcomes.under(control)
        qini = [_qini_point(outcomes, ranks, gains, step / _STEPS) for step in range(_STEPS + 1)]
        listed = _top(ranks, gains, top or math.ceil(DEFAULT_SHARE * len(ranks)))
    return Uplift(
        None if control is None else names[control],
        arms,
        names[best],
        gain(chosen, best),
        None if control is None else gain(chosen, control),
        qini,
        listed,
    )


def _qini_point(outcomes: _Outcomes, ranks: Floats, gains: Floats, share: float) -> QiniPoint:
    """Rows that tie at the edge each count in part."""
    wanted = share * len(ranks)
    edge = np.sort(ranks)[-max(1, math.ceil(wanted))]
    part = (wanted - (ranks > edge).sum()) / (ranks == edge).sum()
    found = outcomes.mean(gains * np.where(ranks == edge, part, ranks > edge))
    return QiniPoint(share, found.value, found.interval)


def _top(ranks: Floats, gains: Floats, most: int) -> TopUplift:
    rows = np.argsort(-ranks, kind="stable")[: min(most, int((ranks > 0).sum()))]
    gain = skewed_mean_of(len(rows) * gains[rows]) if len(rows) else Estimate(0.0, None)
    return TopUplift(len(rows), gain)

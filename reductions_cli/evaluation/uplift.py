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
    """A row's outcome under any arm, unbiased: the arm's mean, plus its own weighted residual."""

    def __init__(self, labelled: LabelledPredictions, arms: int) -> None:
        actions, costs, self._propensities = labelled.labels.target.T
        self.arms, self._weights = actions.astype(np.int64), labelled.labels.weight
        known, inverse = self.arms != UNSEEN, self._weights / self._propensities
        self.totals, sums = (
            np.bincount(self.arms[known], each[known], arms) for each in (inverse, -costs * inverse)
        )
        self.means = sums / np.where(self.totals > 0, self.totals, 1)
        self._residuals = -costs - self.means[self.arms]

    def mean(
        self, arms: Array | int, over: int | None, share: Array | float = 1, cost: float = 0
    ) -> Estimate:
        """Of giving `arms` in place of `over`, to a `share` of each row, plus a `cost`."""
        signs = 1.0 * (self.arms == arms) - (over is not None and self.arms == over)
        factors = share * signs / self._propensities
        expected = share * (self.means[arms] - (0 if over is None else self.means[over]))
        values = cost + expected + factors * self._residuals
        # The weights have mean 1. Their own spread must not widen the interval.
        centre = float((self._weights * values).mean())
        pooled = np.mean((self._weights * factors) ** 2) * np.mean(self._residuals**2)
        return skewed_mean_of(centre + self._weights * (values - centre), pooled + np.var(expected))


def uplift(labelled: LabelledPredictions, rule: BestArm, top: int | None) -> Uplift:
    names, control = rule.stack.names, rule.control
    if top and labelled.uplifts is None:
        raise UsageError(
            "--top needs each row's uplift over the control. Give a MODEL that was trained with "
            "--control, and no --stack."
        )
    outcomes, chosen = _Outcomes(labelled, len(names)), labelled.predictions.astype(np.int64)
    if absent := [name for name, total in zip(names, outcomes.totals, strict=True) if not total]:
        raise DataError(
            f"no row has the arm {listing(map(show, absent))}, so what it would bring is not "
            "known. Evaluate on an experiment that has every arm of the model."
        )

    arms = [
        Arm(
            name,
            int((outcomes.arms == arm).sum()),
            int((chosen == arm).sum()),
            cost,
            outcomes.mean(arm, None, cost=cost),
            None
            if control is None or control == arm
            else outcomes.mean(arm, control, cost=cost - rule.costs[control]),
        )
        for arm, (name, cost) in enumerate(zip(names, rule.costs, strict=True))
    ]
    best, qini, listed = int(outcomes.means.argmax()), [], None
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


def _qini_point(outcomes: _Outcomes, uplifts: Floats, control: int, share: float) -> QiniPoint:
    """Rows that tie at the edge each count in part."""
    ranks, wanted = uplifts.max(axis=1), share * len(uplifts)
    edge = np.sort(ranks)[-max(1, math.ceil(wanted))]
    part = (wanted - (ranks > edge).sum()) / (ranks == edge).sum()
    found = outcomes.mean(
        uplifts.argmax(axis=1), control, np.where(ranks == edge, part, ranks > edge)
    )
    return QiniPoint(share, found.value, found.interval)


def _top(outcomes: _Outcomes, uplifts: Floats, control: int, most: int) -> TopUplift:
    ranks, shares = uplifts.max(axis=1), np.zeros(len(uplifts))
    rows = np.argsort(-ranks, kind="stable")[: min(most, int((ranks > 0).sum()))]
    shares[rows] = len(ranks)  # which makes the mean a sum
    return TopUplift(len(rows), outcomes.mean(uplifts.argmax(axis=1), control, shares))

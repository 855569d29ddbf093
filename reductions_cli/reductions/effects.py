"""This stage learns treatment effects from a log (after Nie and Wager 2021, and Kennedy 2023)."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels, LoggedFeedback
from reductions_cli.data.propensities import self_normalised
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import printable
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import Predict, Reduction, StageContext
from reductions_cli.reductions.effect_slopes import centred_in_folds, slope, validated_slopes
from reductions_cli.reductions.options import SEED, Option
from reductions_cli.reductions.problems import PredictionType, Problem
from reductions_cli.reductions.sweep import soft, sweep

_CLIP = 8  # root mean squares, beyond which a rare large outcome would drown the rest


class _Learnt(NamedTuple):
    """Training appends these columns to a logged target, as it finds them out."""

    fold: Floats | None = None
    baseline: Floats | None = None  # predicted out of fold
    residual: Floats | None = None  # the cost, less the baseline and its action's mean

    @classmethod
    def of(cls, labels: Labels) -> "_Learnt":
        return cls(*labels.target.T[len(LoggedFeedback._fields) :])


class Effects(Reduction):
    """A bandit log or an A/B test shows one action's cost, and the actions differ only a little.

    First a baseline, the cost by the features alone, is learnt and taken off out of fold. Then
    each action's effect is learnt from what is left, and shrunk as far as the folds advise. It
    needs those predictions, so it runs under `reductions train --stack`, not as a filter.
    """

    name = "effects"
    takes = (Problem.BANDIT,)
    options = (
        Option("soft", bool, False, "Ask the learner for probabilities, in place of signs."),
        Option(
            "folds",
            int,
            5,
            "Use this many folds, each with its own classifiers.",
            above=1,
            most=100,
        ),
        SEED,
    )
    example = (
        'seq 900 | awk \'{ print $1 % 2 ":" ($1 % 2 == $1 % 5) ":0.5 |f x=" $1 % 5 }\' '
        "| reductions train --stack 'effects --soft' -o log.model"
    )
    gives = PredictionType.COSTS
    makes_weights = True
    adaptive = True
    sequential = True
    noisy = True

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        super().__init__(context, settings)
        self._soft = self.settings["soft"]
        self._folds = self.settings["folds"]
        self.makes = Problem.PROBABILITY if self._soft else Problem.WEIGHTED
        actions = len(context.classes)
        # Effects count from the actions' mean, so of two, one tells the other.
        self._contrasts = (np.eye(actions) - 1 / actions)[: 1 if actions == 2 else actions]
        self.shape = (1 + len(self._contrasts), self._folds)  # the baseline, then the effects
        self._design = INDEPENDENT  # of the examples, while they are being trained on
        self.offset = 0.0  # the log's mean cost
        self.means: Floats = np.zeros(actions)  # each action's
        self.limits: Floats = np.ones(self.shape[0])  # at which each target is clipped
        # The costs are linear in each target's mean prediction, less its centre.
        self.centres: Floats = np.zeros(self.shape[0])
        self.slopes: Floats = np.zeros((self.shape[0], actions))

    @property
    def is_constant(self) -> bool:
        """Return whether every example gets the same action."""
        return not np.ptp(self.slopes, axis=1).any()

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        """Find the mean cost, and give each example its fold."""
        labels = self_normalised(labels)
        logged = labels.logged
        self.offset = float(np.average(logged.cost, weights=labels.weight))
        self.limits[0] = _limit(logged.cost - self.offset)
        folds = design.assign_folds(self._folds, logged.action, uniform(self.seed, labels.row))
        self._design = design
        return replace(labels, target=np.column_stack([labels.target, folds]))

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield the baseline's folds, and then those of the effects."""
        yield range(self._folds)
        yield range(self._folds, self.fanout)

    def _target(self, labels: Labels, row: int) -> Floats:
        """Return the cost, or a pseudo-outcome whose conditional mean is an effect's deviation."""
        logged = labels.logged
        if row == 0:
            return logged.cost - self.offset
        residuals = _Learnt.of(labels).residual
        if residuals is None:  # these are new examples, which have no out-of-fold baseline
            residuals = logged.cost - self.means[logged.action]
        target: Floats = self._contrasts[row - 1, logged.action] * residuals / logged.propensity
        return target

    def _scaled(self, labels: Labels, row: int) -> Floats:
        """Return a target, clipped and scaled to lie between -1 and 1."""
        scaled: Floats = np.clip(self._target(labels, row) / self.limits[row], -1, 1)
        return scaled

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Return the branch's problem on the examples outside its fold."""
        return self.expected(labels.take(_folds_of(labels) != branch % self._folds), branch)

    def expected(self, labels: Labels, branch: int) -> Labels:
        """Return the two-class problem whose solution is the mean, or the sign, of the target."""
        scaled = self._scaled(labels, branch // self._folds)
        if self._soft:
            return soft(labels, (1 + scaled) / 2, labels.weight)
        return sweep(labels, scaled, labels.weight, 0.0)

    def observed(self, labels: Labels, branch: int) -> Labels:
        """Return the examples of the branch's fold, which it was not trained on."""
        return labels.take(_folds_of(labels) == branch % self._folds)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Take the baseline off after the first round, and fit the slopes after the second."""
        folds = _folds_of(labels)
        weights = labels.weight

        def out_of_fold(row: int) -> Floats:
            predictions = np.zeros(len(labels))
            for fold in np.unique(folds).tolist():
                held = folds == fold
                predictions[held] = predict(row * self._folds + fold, labels.index[held])
            self.centres[row] = np.average(predictions, weights=weights)
            return centred_in_folds(predictions, folds, weights)

        if len(trained) < self.fanout:
            return self._less_baseline(labels, out_of_fold(0))
        rows = range(1, self.shape[0])
        spread = np.linalg.pinv(self._contrasts).T
        targets = np.column_stack([self._target(labels, r) for r in rows])
        predictions = np.column_stack([self.limits[r] * out_of_fold(r) for r in rows])
        baseline = _Learnt.of(labels).baseline
        assert baseline is not None
        by_predictions, by_baseline = validated_slopes(
            targets @ spread,
            predictions @ spread,
            baseline,
            folds,
            self._design.with_weights(weights),
        )
        self.slopes[0] += by_baseline
        self.slopes[1:] = by_predictions * self.limits[1:, None] * spread
        return labels

    def _less_baseline(self, labels: Labels, baseline: Floats) -> Labels:
        """Find each action's mean, and return the examples with their baselines and residuals."""
        actions, costs, propensities = labels.logged
        self.slopes[0] = slope(costs - self.offset, baseline, labels.weight).clip(0)
        costs = costs - self.slopes[0, 0] * baseline
        weights = labels.weight / propensities
        size = len(self.means)
        totals = np.bincount(actions, weights, size)
        sums = np.bincount(actions, weights * costs, size)
        # An action that was never taken gets the highest cost seen.
        self.means = np.divide(sums, totals, out=np.full(size, costs.max()), where=totals > 0)
        target = np.column_stack([labels.target, baseline, costs - self.means[actions]])
        labels = replace(labels, target=target)
        for row in range(1, self.shape[0]):
            # Clipping an estimate would spread one segment's large outcomes over all the others.
            # Without --soft only a weight is clipped, and the slopes are fitted to the whole.
            target = self._target(labels, row)
            self.limits[row] = (np.abs(target).max() or 1) if self._soft else _limit(target)
        return labels

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return each action's cost, which is linear in the folds' mean predictions."""
        means = predictions.reshape(len(predictions), *self.shape).mean(axis=2)
        costs: Floats = self.means + (means - self.centres) @ self.slopes
        return costs

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Bound the regret by the errors in two effects: the chosen action's and the best one's.

        Those errors are what perfect predictions would leave, plus what the learner's mistakes add.
        """
        actions, costs, propensities = labels.logged
        unbiased = (costs - self.offset) / propensities
        scaled = np.column_stack([self._scaled(labels, row) for row in range(self.shape[0])])
        perfect = (1 + scaled) / 2 if self._soft else 1.0 * (scaled >= 0)
        errors = self.decode(perfect.repeat(self._folds, axis=1), node)
        errors[np.arange(len(labels)), actions] -= unbiased
        floor = float(labels.weight @ np.ptp(errors, axis=1))
        by_row = regrets.reshape(self.shape)
        reach = np.ptp(self.slopes, axis=1)
        if self._soft:
            return floor + float(reach @ np.sqrt(labels.weight.sum() * by_row).mean(axis=1))
        # A mistake costs an example its whole range, of which its weight pays most.
        prices = 2 * len(self.means) * self.limits * (reach > 0)
        unpaid = (np.abs(unbiased)[:, None] - prices / 2 * np.abs(scaled)) * (reach > 0)
        return floor + float(prices @ by_row.sum(axis=1) + labels.weight @ unpaid.max(1, initial=0))

    def describe(self, node: int, branch: int) -> str:
        """Name the branch's target and fold."""
        row, fold = divmod(branch, self._folds)
        about = f"the effect of {printable(self.context.classes[row - 1])} over the actions' mean"
        return f"{about if row else 'the baseline'}, without fold {fold + 1}"

    def state(self) -> dict[str, Any]:
        """Return the coefficients from which `decode` makes costs."""
        arrays = {key: getattr(self, key).tolist() for key in ("means", "limits", "centres")}
        return {"offset": self.offset, **arrays, "slopes": self.slopes.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back the coefficients."""
        self.offset = float(state["offset"])
        for key in ("means", "limits", "centres", "slopes"):
            values = np.array(state[key], float).reshape(getattr(self, key).shape)
            if not np.isfinite(values).all() or (key == "limits" and values.min() <= 0):
                raise ValueError(f"its {key} are out of range")
            setattr(self, key, values)


def _folds_of(labels: Labels) -> Ints:
    folds = _Learnt.of(labels).fold
    assert folds is not None
    return folds.astype(np.int64)


def _limit(values: Floats) -> float:
    return min(float(np.abs(values).max()), _CLIP * math.sqrt(np.mean(values**2))) or 1.0

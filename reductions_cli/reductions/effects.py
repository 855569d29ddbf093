"""Treatment effects (after Nie and Wager 2021, and Kennedy 2023): a log -> two classes."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.propensities import self_normalised
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import printable
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import SEED, Option, Predict, Reduction, StageContext
from reductions_cli.reductions.effect_slopes import centred_in_folds, slope, validated_slopes
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.sweep import soft, sweep

# columns that a training example's target gains
_FOLD = 3
_BASELINE = 4
_RESIDUAL = 5
_CLIP = 8  # root mean squares, beyond which a rare large outcome would drown the rest


class Effects(Reduction):
    """A log or an experiment shows one action's cost, and the differences are small beside it.

    First a baseline, the cost by the features alone, is learnt and taken off out of fold. Then
    each action's effect is learnt from what is left, and shrunk as far as the folds advise. It
    needs those answers, so it runs under `reductions train --stack`, not as a filter.
    """

    name = "effects"
    takes = (Problem.BANDIT,)
    options = (
        Option("soft", bool, False, "Ask the learner for probabilities, in place of signs."),
        Option("folds", int, 5, "Folds, each with its own classifiers.", above=1, most=100),
        SEED,
    )
    example = (
        'seq 900 | awk \'{ print $1 % 2 ":" ($1 % 2 == $1 % 5) ":0.5 |f x=" $1 % 5 }\' '
        "| reductions train --stack 'effects --soft' -o log.model"
    )
    adaptive = sequential = makes_weights = noisy = True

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
        # The costs are linear in each target's mean answer, less its centre.
        self.centres: Floats = np.zeros(self.shape[0])
        self.slopes: Floats = np.zeros((self.shape[0], actions))

    @property
    def is_constant(self) -> bool:
        """Whether every example gets the same action."""
        return not np.ptp(self.slopes, axis=1).any()

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        labels = self_normalised(labels)
        actions, costs, _ = labels.target.T
        self.offset = float(np.average(costs, weights=labels.weight))
        self.limits[0] = _limit(costs - self.offset)
        folds = design.assign_folds(self._folds, actions, uniform(self.seed, labels.row))
        self._design = design
        return replace(labels, target=np.column_stack([labels.target, folds]))

    def rounds(self) -> Iterator[Sequence[int]]:
        yield range(self._folds)
        yield range(self._folds, self.fanout)

    def _target(self, labels: Labels, row: int) -> Floats:
        """The cost, or a pseudo-outcome: its mean given the features is an effect's deviation."""
        actions = labels.target[:, 0].astype(np.int64)
        costs = labels.target[:, 1]
        if not row:
            return costs - self.offset
        is_training = labels.target.shape[1] > _RESIDUAL
        residuals = labels.target[:, _RESIDUAL] if is_training else costs - self.means[actions]
        target: Floats = self._contrasts[row - 1, actions] * residuals / labels.target[:, 2]
        return target

    def _scaled(self, labels: Labels, row: int) -> Floats:
        """A target, clipped, from -1 to 1."""
        scaled: Floats = np.clip(self._target(labels, row) / self.limits[row], -1, 1)
        return scaled

    def encode(self, labels: Labels, branch: int) -> Labels:
        return self.expected(labels.take(labels.target[:, _FOLD] != branch % self._folds), branch)

    def expected(self, labels: Labels, branch: int) -> Labels:
        scaled = self._scaled(labels, branch // self._folds)
        if self._soft:
            return soft(labels, (1 + scaled) / 2, labels.weight)
        return sweep(labels, scaled, labels.weight, 0.0)

    def observed(self, labels: Labels, branch: int) -> Labels:
        return labels.take(labels.target[:, _FOLD] == branch % self._folds)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        folds = labels.target[:, _FOLD].astype(np.int64)
        weights = labels.weight

        def out_of_fold(row: int) -> Floats:
            answers = np.zeros(len(labels))
            for fold in np.unique(folds).tolist():
                held = folds == fold
                answers[held] = predict(row * self._folds + fold, labels.index[held])
            self.centres[row] = np.average(answers, weights=weights)
            return centred_in_folds(answers, folds, weights)

        if len(trained) < self.fanout:
            return self._less_baseline(labels, out_of_fold(0))
        rows = range(1, self.shape[0])
        spread = np.linalg.pinv(self._contrasts).T
        targets = np.column_stack([self._target(labels, r) for r in rows])
        answers = np.column_stack([self.limits[r] * out_of_fold(r) for r in rows])
        by_answers, by_baseline = validated_slopes(
            targets @ spread,
            answers @ spread,
            labels.target[:, _BASELINE],
            folds,
            self._design.with_weights(weights),
        )
        self.slopes[0] += by_baseline
        self.slopes[1:] = by_answers * self.limits[1:, None] * spread
        return labels

    def _less_baseline(self, labels: Labels, baseline: Floats) -> Labels:
        actions = labels.target[:, 0].astype(np.int64)
        costs = labels.target[:, 1]
        self.slopes[0] = slope(costs - self.offset, baseline, labels.weight).clip(0)
        costs = costs - self.slopes[0, 0] * baseline
        weights = labels.weight / labels.target[:, 2]
        size = len(self.means)
        totals, sums = (np.bincount(actions, each, size) for each in (weights, weights * costs))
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

    def decode(self, answers: Floats, node: int) -> Floats:
        means = answers.reshape(len(answers), *self.shape).mean(axis=2)
        costs: Floats = self.means + (means - self.centres) @ self.slopes
        return costs

    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """A wrong choice costs at most the errors in two effects: its own and the best one's.

        Those errors are what perfect answers would leave, plus what the learner's mistakes add.
        """
        actions, costs, propensities = labels.target.T
        unbiased = (costs - self.offset) / propensities
        scaled = np.column_stack([self._scaled(labels, row) for row in range(self.shape[0])])
        perfect = (1 + scaled) / 2 if self._soft else 1.0 * (scaled >= 0)
        errors = self.decode(perfect.repeat(self._folds, axis=1), node)
        errors[np.arange(len(labels)), actions.astype(np.int64)] -= unbiased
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
        row, fold = divmod(branch, self._folds)
        about = f"the effect of {printable(self.context.classes[row - 1])} over the actions' mean"
        return f"{about if row else 'the baseline'}, without fold {fold + 1}"

    def state(self) -> dict[str, Any]:
        arrays = {key: getattr(self, key).tolist() for key in ("means", "limits", "centres")}
        return {"offset": self.offset, **arrays, "slopes": self.slopes.tolist()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.offset = float(state["offset"])
        for key in ("means", "limits", "centres", "slopes"):
            values = np.array(state[key], float).reshape(getattr(self, key).shape)
            if not np.isfinite(values).all() or (key == "limits" and values.min() <= 0):
                raise ValueError(f"its {key} are out of range")
            setattr(self, key, values)


def _limit(values: Floats) -> float:
    return min(float(np.abs(values).max()), _CLIP * math.sqrt(np.mean(values**2))) or 1.0

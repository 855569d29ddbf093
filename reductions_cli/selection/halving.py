"""Successive halving: evaluate candidates fold by fold, and drop the worst early."""

import math
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Learner
from reductions_cli.learners.external.spec import Words
from reductions_cli.learners.jobs import OutOfTime
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.selection.cross_validation import (
    FoldPredictions,
    Loss,
    Validation,
    evaluate_folds,
    standard_errors,
)

_SCREEN_ABOVE = 6_000  # examples, from which a candidate must first do well on a part of them
_MOST_SCREENED = 10_000
_RELIABLE = 800  # held-out examples; on fewer, a candidate must be further behind to be dropped
_FEWEST_HELD_OUT = 200  # that a budget may leave: it is better to try less than to choose by luck
_MOST_TRAINING_ROWS = 200_000
_TRIALS_IN_A_BUDGET = 8  # fewer folds are used, if more would leave no time for this many
_LEEWAY = 0.04
_MARGIN = 1.25  # on an estimate of the last training's time
_ROW = "{:>9} {:>7} {:>9} {:>8} {:>7}  {:<13}  {}"


@dataclass
class Trial:
    requests: Sequence[StageRequest]
    stack: str
    args: Words
    learner: Learner[Any, Any]
    predictions: list[FoldPredictions] = field(default_factory=list)  # by rung
    seconds: float = 0.0
    final_seconds: float = 0.0  # that training it on every example would take
    _losses: dict[int, Loss] = field(default_factory=dict)

    def loss(self, first: int, last: int) -> Loss:
        if last not in self._losses:
            self._losses[last] = evaluate_folds(self.predictions[min(first, last) : last + 1])
        return self._losses[last]


def sigmas(one: Loss, other: Loss) -> float:
    """By how many standard errors `one` is worse on the original problem."""
    return standard_errors(one.each - other.each)


def beats(one: Loss, other: Loss, same_stack: bool) -> bool:
    """Whether a gain is beyond what the best of many candidates would show by luck."""
    if same_stack and sigmas(one, other) < -0.5:
        return (
            min(sigmas(one, other), standard_errors(one.each_surrogate - other.each_surrogate)) < -2
        )
    return sigmas(one, other) < -2


def gap(one: Loss, other: Loss) -> float:
    """By what share `one` is worse, within one stack. Noise in the original loss discounts it."""
    each = one.each - other.each
    mean, error = float(each.mean()), float(each.std()) / math.sqrt(len(each))
    original = mean / ((one.regret + other.regret) / 2 + 10 * error or 1)
    surrogate = (one.surrogate - other.surrogate) / ((one.surrogate + other.surrogate) / 2 or 1)
    return (original + 2 * surrogate) / 3


class Halving:
    def __init__(self, validation: Validation, first: Trial, deadline: float) -> None:
        """`first` is what plain `train` would do."""
        self._validation, self.first, self._deadline = validation, first, deadline
        training = min(validation.training, _MOST_TRAINING_ROWS)
        self._rungs = [(fold, training) for fold in range(validation.folds)]
        self._screens = int(training > _SCREEN_ABOVE)
        self._rungs[:0] = [(0, min(training // 4, _MOST_SCREENED))] * self._screens
        self.reserve = 0.0  # seconds that the search must leave for the last training
        self.out_of_time, self.has_budget = False, math.isfinite(deadline)

    def loss(self, trial: Trial, rung: int | None = None) -> Loss:
        return trial.loss(self._screens, len(trial.predictions) - 1 if rung is None else rung)

    def spare(self) -> float:
        return self._deadline - time.time()

    def open(self) -> None:
        """Run the first candidate, whose speed decides how many rungs all will get."""
        trial = self.first
        self._run(trial, time.time() + self.spare() / 3)
        self.reserve = trial.final_seconds
        rows = np.cumsum([training for _, training in self._rungs])
        affordable = (self.spare() - self.reserve) / _TRIALS_IN_A_BUDGET
        fewest = math.ceil(_FEWEST_HELD_OUT / self.loss(trial).examples)
        del self._rungs[max(fewest, int((rows * trial.seconds / rows[0] <= affordable).sum())) :]
        with suppress(OutOfTime):
            while len(trial.predictions) < len(self._rungs):
                self._run(trial, self._deadline - self.reserve)
                self.reserve = trial.final_seconds
        del self._rungs[len(trial.predictions) :]
        if self._screens:
            log.info(f"* marks a loss after training on only {rows[0]:,} examples.")
        log.info(_ROW.format("loss", "change", "below", "held out", "seconds", "", "").rstrip())
        self.report(trial, "the default")

    def _run(self, trial: Trial, deadline: float) -> None:
        number, training = self._rungs[len(trial.predictions)]
        started, fold = time.time(), self._validation.fold(number, training)
        trial.predictions.append(
            self._validation.predict(trial.requests, trial.learner, fold, deadline)
        )
        trial.seconds += time.time() - started
        trial.final_seconds = _MARGIN * (time.time() - started) * self._validation.size / training

    def finishes(self, trial: Trial, rival: Trial, leeway: float | None = None) -> bool:
        """Run every rung, unless it falls behind `rival`. Within a stack, by more than `leeway`."""
        if leeway is None:  # with no budget to spend, a candidate must lead from the start
            leeway = _LEEWAY if self.has_budget else 0
        try:
            for rung in range(len(self._rungs)):
                self._run(trial, self._deadline - self.reserve)
                own, other = self.loss(trial), self.loss(rival, rung)
                slack = 2 if rung < self._screens else max(1, math.sqrt(_RELIABLE / len(own.each)))
                if trial.stack == rival.stack:
                    behind = gap(own, other) > slack * leeway
                else:
                    behind = sigmas(own, other) > slack - 1
                if behind and rung + 1 < len(self._rungs):
                    self.report(trial, "dropped early")
                    return False
        except OutOfTime:
            self.out_of_time = True
            log.info(f"the --budget ended the search, at {flags(trial)}")
            return False
        except LearnerError as error:
            log.info(f"{flags(trial)}: {str(error).splitlines()[0]} It is left out.")
            return False
        return True

    def report(self, trial: Trial, verdict: str) -> None:
        """The change is from the default's loss on the same examples."""
        own, first = self.loss(trial), self.loss(self.first, len(trial.predictions) - 1)
        change = f"{(own.mean - first.mean) / abs(first.mean):+.1%}" if first.mean else ""
        size = f"{own.examples:,}" + "*" * (len(trial.predictions) <= self._screens)
        figures = f"{own.mean:.4g}", change, f"{own.surrogate:.4g}", size, f"{trial.seconds:.1f}"
        log.info(_ROW.format(*figures, verdict, flags(trial)))


def flags(trial: Trial) -> str:
    args = f" --learner-args {shlex.quote(shlex.join(trial.args))}" if trial.args else ""
    return f"--stack '{trial.stack}'{args}"

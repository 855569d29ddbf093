"""Successive halving evaluates candidates fold by fold, and drops the worst early.

Each step is called a rung. It is one fold, with a number of examples to train on.
"""

import math
import shlex
import time
from collections.abc import Callable, Sequence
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

_ROW = "{:>9} {:>7} {:>12} {:>8} {:>7}  {:<13}  {}"


@dataclass(frozen=True)
class HalvingSettings:
    """These constants say how much data a candidate gets, and when it is dropped."""

    screen_above: int = 6_000  # examples, from which a quarter of them tells a poor candidate
    most_screened: int = 10_000  # examples, so that screening stays cheap on any file
    most_training_rows: int = 200_000  # more would seldom change the order of the candidates
    reliable: int = 800  # held-out examples. On fewer, a candidate must lag more to be dropped
    fewest_held_out: int = 200  # under a budget: better to try less than to choose by luck
    candidates_in_budget: int = 8  # fewer folds are used, if more would leave no time for these
    leeway: float = 0.04  # a lag that later folds may still make up, if there is a budget
    time_margin: float = 1.25  # on the last training's estimated time, as timings are noisy


HALVING = HalvingSettings()


@dataclass
class Candidate:
    """This is a stack and a learner's settings, with what validation has found of them so far."""

    requests: Sequence[StageRequest]
    stack: str
    args: Words
    learner: Learner[Any, Any]
    predictions: list[FoldPredictions] = field(default_factory=list)  # by rung
    seconds: float = 0.0
    final_seconds: float = 0.0  # that training it on every example would take
    _losses: dict[int, Loss] = field(default_factory=dict)

    def loss(self, first: int, last: int) -> Loss:
        """Return the loss over the rungs from `first` to `last`, or on `last` if it is earlier."""
        if last not in self._losses:
            self._losses[last] = evaluate_folds(self.predictions[min(first, last) : last + 1])
        return self._losses[last]


def _at_worst(compare: Callable[[Loss, Loss], float], one: Loss, other: Loss) -> float:
    """Return the comparison on new examples, or with recurring ones if `one` does worse there.

    Nothing tells whether duplicate rows are an accident of the file, or will be met again.
    """
    if one.with_recurring and other.with_recurring:
        return max(compare(one, other), compare(one.with_recurring, other.with_recurring))
    return compare(one, other)


def sigmas(one: Loss, other: Loss) -> float:
    """Return by how many standard errors `one` is worse on the original problem."""
    return _at_worst(_sigmas, one, other)


def _sigmas(one: Loss, other: Loss) -> float:
    return standard_errors(one.each - other.each)


def _surrogate_sigmas(one: Loss, other: Loss) -> float:
    return standard_errors(one.each_surrogate - other.each_surrogate)


def beats(one: Loss, other: Loss, same_stack: bool) -> bool:
    """Return whether a gain is beyond what the best of many candidates would show by chance."""
    original = sigmas(one, other)
    if same_stack and original < -0.5:
        return min(original, _at_worst(_surrogate_sigmas, one, other)) < -2
    return original < -2


def gap(one: Loss, other: Loss) -> float:
    """Return by what share `one` is worse, within one stack. Noise in the loss discounts it."""
    return _at_worst(_gap, one, other)


def _gap(one: Loss, other: Loss) -> float:
    each = one.each - other.each
    mean = float(each.mean())
    error = float(each.std()) / math.sqrt(len(each))
    original = mean / ((one.regret + other.regret) / 2 + 10 * error or 1)
    surrogate = (one.surrogate - other.surrogate) / ((one.surrogate + other.surrogate) / 2 or 1)
    return (original + 2 * surrogate) / 3


class Halving:
    """This runs candidates through the rungs before a deadline, and reports on each."""

    def __init__(self, validation: Validation, first: Candidate, deadline: float) -> None:
        """`first` is what plain `train` would do."""
        self._validation = validation
        self.first = first
        self._deadline = deadline
        training = min(validation.training, HALVING.most_training_rows)
        self._rungs = [(fold, training) for fold in range(validation.folds)]
        self._screens = 0  # the first rungs, which train on a part and only drop poor candidates
        if training > HALVING.screen_above:
            self._rungs.insert(0, (0, min(training // 4, HALVING.most_screened)))
            self._screens = 1
        self.reserve = 0.0  # seconds that the search must leave for the last training
        self.least_reserve = 0.0  # likewise, whichever candidate leads
        self.out_of_time = False
        self.has_budget = math.isfinite(deadline)

    def loss(self, candidate: Candidate, rung: int | None = None) -> Loss:
        """Return a candidate's loss up to a rung, which by default is the last that it ran."""
        if rung is None:
            rung = len(candidate.predictions) - 1
        return candidate.loss(self._screens, rung)

    def spare(self) -> float:
        """Return the seconds that are left until the deadline."""
        return self._deadline - time.time()

    def open(self) -> None:
        """Run the first candidate, whose speed decides how many rungs all will get."""
        candidate = self.first
        self._run(candidate, time.time() + self.spare() / 3)
        self.reserve = candidate.final_seconds
        rows = np.cumsum([training for _, training in self._rungs])
        affordable = (self.spare() - self.reserve) / HALVING.candidates_in_budget
        fewest = math.ceil(HALVING.fewest_held_out / self.loss(candidate).examples)
        within_budget = int((rows * candidate.seconds / rows[0] <= affordable).sum())
        self._rungs = self._rungs[: max(fewest, within_budget)]
        try:
            while len(candidate.predictions) < len(self._rungs):
                self._run(candidate, self._deadline - max(self.reserve, self.spare() / 2))
                self.reserve = candidate.final_seconds
        except OutOfTime:  # it is slower than its first fold showed, so it needs what is left
            self.reserve = self.spare()
        self._rungs = self._rungs[: len(candidate.predictions)]
        if self._screens:
            log.info(f"* marks a loss after training on only {rows[0]:,} examples.")
        log.info(
            _ROW.format("loss", "change", "learner loss", "held out", "seconds", "", "").rstrip()
        )
        self.report(candidate, "the default")

    def _run(self, candidate: Candidate, deadline: float) -> None:
        number, training = self._rungs[len(candidate.predictions)]
        started = time.time()
        fold = self._validation.fold(number, training)
        candidate.predictions.append(
            self._validation.predict(candidate.requests, candidate.learner, fold, deadline)
        )
        candidate.seconds += time.time() - started
        final = HALVING.time_margin * (time.time() - started) * self._validation.size / training
        if len(candidate.predictions) > self._screens + 1:  # early stopping makes folds differ
            final = max(final, candidate.final_seconds)
        candidate.final_seconds = final

    def can_mix(self, candidate: Candidate) -> bool:
        """Return whether a candidate predicts inside a mixture as it did alone."""
        if any(stage.adaptive for stage in candidate.predictions[0].stack.stages):
            return False  # each candidate's subproblems are its own
        # As one classifier, a linear learner gets a copy of the features for each subproblem.
        return not (self._validation.one_classifier and candidate.learner.abilities.linear)

    def finishes(self, candidate: Candidate, rival: Candidate, leeway: float | None = None) -> bool:
        """Run a candidate, and return whether it finished every rung.

        It is dropped if it falls behind `rival`, which within a stack means by more than `leeway`.
        """
        if leeway is None:  # with no budget to spend, a candidate must lead from the start
            leeway = HALVING.leeway if self.has_budget else 0
        try:
            for rung in range(len(self._rungs)):
                self._run(candidate, self._deadline - max(self.reserve, self.least_reserve))
                own = self.loss(candidate)
                other = self.loss(rival, rung)
                if rung < self._screens:
                    slack = 2.0
                else:
                    slack = max(1, math.sqrt(HALVING.reliable / len(own.each)))
                if candidate.stack == rival.stack:
                    behind = gap(own, other) > slack * leeway
                else:
                    behind = sigmas(own, other) > slack - 1
                if behind and rung + 1 < len(self._rungs):
                    self.report(candidate, "dropped early")
                    return False
        except OutOfTime:
            self.out_of_time = True
            log.info(f"the --budget ended the search, at {flags(candidate)}")
            return False
        except LearnerError as error:
            log.info(f"{flags(candidate)}: {str(error).splitlines()[0]} It is left out.")
            return False
        return True

    def report(self, candidate: Candidate, verdict: str) -> None:
        """Print a candidate's row. The change is from the default's loss on the same examples."""
        own = self.loss(candidate)
        first = self.loss(self.first, len(candidate.predictions) - 1)
        change = f"{(own.mean - first.mean) / abs(first.mean):+.1%}" if first.mean else ""
        size = f"{own.examples:,}"
        if len(candidate.predictions) <= self._screens:
            size += "*"
        figures = (
            f"{own.mean:.4g}",
            change,
            f"{own.surrogate:.4g}",
            size,
            f"{candidate.seconds:.1f}",
        )
        log.info(_ROW.format(*figures, verdict, flags(candidate)))


def flags(candidate: Candidate) -> str:
    """Return the flags with which `train` makes this candidate."""
    args = f" --learner-args {shlex.quote(shlex.join(candidate.args))}" if candidate.args else ""
    return f"--stack '{candidate.stack}'{args}"

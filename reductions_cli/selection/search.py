"""The order of the search: the learner's parts, other stacks, then finer settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from reductions_cli.errors import UsageError
from reductions_cli.learners.base import Learner
from reductions_cli.learners.builtin.sample import probability
from reductions_cli.learners.external.command_lines import merge_args
from reductions_cli.learners.external.spec import Words
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.selection.candidates import Family
from reductions_cli.selection.cross_validation import Validation
from reductions_cli.selection.halving import Halving, Trial, gap, sigmas

MakeLearner = Callable[[Words], Learner[Any, Any]]
Leaders = list[tuple[Family, Trial]]  # the best of each family so far, within one stack
_LEAST_GAIN = 0.005  # of a setting over the one before it
_USEFUL_IN_A_MIXTURE = 0.4  # a part may be this much worse than the best, and still help it
# The widest gap that a part's settings are likely to close: with a budget to spend, and without.
_WORTH_TUNING = {True: {"trees": 0.12}, False: {"trees": 0.05, "kernel": 0.15}}
_PORTIONS = 4


class Search:
    def __init__(self, validation: Validation, halving: Halving, make: MakeLearner) -> None:
        first = halving.first
        self._validation, self.halving, self._make = validation, halving, make
        self._first = self.best = first
        self._tried = {(first.stack, first.args)}
        self.finished = [first]  # on every fold, so that they could have been chosen

    def _new(self, requests: Sequence[StageRequest], args: Words) -> Trial | None:
        learner = self._first.learner if args == self._first.args else self._make(args)
        try:
            stack = self._validation.complete(requests, learner).words()
        except UsageError:  # it needs more of the learner, or more subproblems, than there are
            return None
        if (stack, args) in self._tried or self.halving.out_of_time:
            return None
        self._tried.add((stack, args))
        return Trial(requests, stack, args, learner)

    def _offer(self, trial: Trial) -> None:
        """A change of stack must gain by more than noise. The plain one wins back on any gain."""
        self.finished.append(trial)
        own, best = self.halving.loss(trial), self.halving.loss(self.best)
        if trial.stack == self.best.stack:
            better = gap(own, best) < (-2 / len(own.each) if self.best is self._first else 0)
        else:
            better = sigmas(own, best) < (0 if trial.stack == self._first.stack else -1)
        affordable = trial.final_seconds <= max(self.halving.spare(), self.best.final_seconds)
        if better and affordable:
            self.best, self.halving.reserve = trial, trial.final_seconds
        verdict = "best so far" if affordable else "too slow"
        self.halving.report(trial, verdict if better else "")

    def run(self, stacks: Sequence[StageRequest], families: Sequence[Family]) -> None:
        """What gains most for its time comes first, as time may run out."""
        leaders, best_stack = self._start(self._first, families), self._first
        if not self._first.requests:  # one subproblem is far cheaper than any stack
            self._refine(leaders)
            leaders = []
        for request in stacks:
            trial = self.challenge([request], self._first.args, best_stack)
            if trial and sigmas(self.halving.loss(trial), self.halving.loss(best_stack)) < -1:
                best_stack = trial
        if best_stack is not self._first:
            self._refine(self._start(best_stack, families))
        # A stack that won with one setting may lose with others, so the default gets its turn too.
        self._refine(leaders)

    def challenge(
        self, requests: Sequence[StageRequest], args: Words, rival: Trial
    ) -> Trial | None:
        if (trial := self._new(requests, args)) and self.halving.finishes(trial, rival):
            self._offer(trial)
            return trial
        return None

    def _start(self, base: Trial, families: Sequence[Family]) -> Leaders:
        leaders: Leaders = []
        for family in families:
            if not family.start:
                leaders.append((family, base))
            elif (trial := self._new(base.requests, family.start)) and self.halving.finishes(
                trial, base, _USEFUL_IN_A_MIXTURE
            ):
                self._offer(trial)
                leaders.append((family, trial))
        self._mix(leaders)
        return leaders

    def _refine(self, leaders: Leaders) -> None:
        for index, (family, leader) in reversed(list(enumerate(leaders))):  # the cheapest first
            own = self.halving.loss(leader)
            lag = max(gap(own, self.halving.loss(other)) for _, other in leaders)
            if lag < _WORTH_TUNING[self.halving.has_budget].get(family.part, math.inf):
                leaders[index] = family, self._climb(family, leader)
                self._mix(leaders)

    def _climb(self, family: Family, leader: Trial) -> Trial:
        moved: set[str] = set()
        for way in family.ways:
            if (name := way[0][0].partition("=")[0]) in moved:  # the other way gained
                continue
            for step in way:
                trial = self._new(leader.requests, tuple(merge_args(leader.args, step)))
                if not trial or not self.halving.finishes(trial, leader):
                    break
                self._offer(trial)
                if gap(self.halving.loss(trial), self.halving.loss(leader)) > -_LEAST_GAIN:
                    break
                leader = trial
                moved.add(name)
        return leader

    def _mix(self, leaders: Leaders) -> None:
        """The parts have predicted already, so mixtures are tested with no more training."""
        parts = {family.part: trial for family, trial in leaders if family.part}
        mixtures = [
            self._mixture(parts, dict(zip(parts, portions, strict=True)))
            for portions in product(range(_PORTIONS), repeat=len(parts))
            if sum(portions) == _PORTIONS
        ]
        if mixtures:
            yardstick = self.halving.loss(mixtures[0])
            mixture = min(mixtures, key=lambda each: gap(self.halving.loss(each), yardstick))
            if (mixture.stack, mixture.args) not in self._tried:
                self._tried.add((mixture.stack, mixture.args))
                self._offer(mixture)

    def _mixture(self, parts: dict[str, Trial], portions: dict[str, int]) -> Trial:
        shares = {part: n / _PORTIONS for part, n in portions.items() if n}
        trials = [parts[part] for part in shares]
        predictions = []
        for of_rung in zip(*(trial.predictions for trial in trials), strict=True):
            probabilities = np.clip([each.leaf_predictions for each in of_rung], 1e-30, 1 - 1e-7)
            logits = np.tensordot(
                list(shares.values()), np.log(probabilities / (1 - probabilities)), 1
            )
            predictions.append(
                replace(of_rung[0], leaf_predictions=probability(logits).astype(np.float32))
            )
        args = tuple(
            word
            for part, share in shares.items()
            for word in (f"{part}={share:g}", *parts[part].args[1:])
        )
        seconds = sum(trial.final_seconds for trial in trials)
        return Trial(
            trials[0].requests, trials[0].stack, args, self._make(args), predictions, 0, seconds
        )

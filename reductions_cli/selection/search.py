"""The search tries the learner's parts first, then other stacks, and then finer settings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from reductions_cli.errors import UsageError
from reductions_cli.learners.base import Learner
from reductions_cli.learners.external.command_lines import merge_args
from reductions_cli.learners.external.spec import Words
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.selection.averaging import mixed
from reductions_cli.selection.candidates import Family
from reductions_cli.selection.cross_validation import Validation
from reductions_cli.selection.halving import Candidate, Halving, gap, sigmas

MakeLearner = Callable[[Words], Learner[Any, Any]]
Leaders = list[tuple[Family, Candidate]]  # the best of each family so far, within one stack


@dataclass(frozen=True)
class SearchSettings:
    """These constants say which candidates are worth a further step."""

    least_gain: float = 0.005  # of a setting over the one before it. Less is not worth a step more
    useful_in_mixture: float = 0.4  # a part may be this much worse than the best, and still help
    portions: int = 4  # a mixture's shares are quarters, as finer ones differ by noise
    # The widest gap that a part's settings are likely to close, with a budget and without.
    closable_with_budget: tuple[tuple[str, float], ...] = (("trees", 0.12),)
    closable: tuple[tuple[str, float], ...] = (("trees", 0.05), ("kernel", 0.15))


SEARCH = SearchSettings()


class Search:
    """This chooses which candidate to try next, and keeps the best so far."""

    def __init__(self, validation: Validation, halving: Halving, make: MakeLearner) -> None:
        first = halving.first
        self._validation = validation
        self.halving = halving
        self._make = make
        self._first = first
        self.best = first
        self._tried = {(first.stack, first.args)}
        self.finished = [first]  # on every fold, so that they could have been chosen

    def _new(self, requests: Sequence[StageRequest], args: Words) -> Candidate | None:
        """Return a candidate, or None if it was tried already, cannot run, or time is up."""
        learner = self._first.learner if args == self._first.args else self._make(args)
        try:
            stack = self._validation.complete(requests, learner).words()
        except UsageError:  # it needs more of the learner, or more subproblems, than there are
            return None
        if (stack, args) in self._tried or self.halving.out_of_time:
            return None
        self._tried.add((stack, args))
        return Candidate(requests, stack, args, learner)

    def _offer(self, candidate: Candidate) -> None:
        """Make a finished candidate the best, if it is.

        A change of stack must gain by more than noise. The default stack wins back on any gain.
        """
        self.finished.append(candidate)
        own = self.halving.loss(candidate)
        best = self.halving.loss(self.best)
        if candidate.stack == self.best.stack:
            least_gain = 2 / len(own.each) if self.best is self._first else 0
            is_better = gap(own, best) < -least_gain
        else:
            least_sigmas = 0 if candidate.stack == self._first.stack else 1
            is_better = sigmas(own, best) < -least_sigmas
        if not is_better:
            self.halving.report(candidate, "")
        elif candidate.final_seconds > max(self.halving.spare(), self.best.final_seconds):
            self.halving.report(candidate, "too slow")
        else:
            self.best = candidate
            self.halving.reserve = candidate.final_seconds
            self.halving.report(candidate, "best so far")

    def run(self, stacks: Sequence[StageRequest], families: Sequence[Family]) -> None:
        """Search the stacks and settings. What gains most for its time comes first."""
        leaders = self._start(self._first, families)
        best_stack = self._first
        if not self._first.requests:  # one subproblem is far cheaper than any stack
            self._refine(leaders)
            leaders = []
        for request in stacks:
            candidate = self.challenge([request], self._first.args, best_stack)
            if candidate is None:
                continue
            if sigmas(self.halving.loss(candidate), self.halving.loss(best_stack)) < -1:
                best_stack = candidate
        if best_stack is not self._first:
            self._refine(self._start(best_stack, families))
        # A stack that won with one setting may lose with others, so the default gets its turn too.
        self._refine(leaders)

    def challenge(
        self, requests: Sequence[StageRequest], args: Words, rival: Candidate
    ) -> Candidate | None:
        """Run a new candidate against a rival, and return it if it finishes every rung."""
        candidate = self._new(requests, args)
        if candidate and self.halving.finishes(candidate, rival):
            self._offer(candidate)
            return candidate
        return None

    def _start(self, base: Candidate, families: Sequence[Family]) -> Leaders:
        """Run each family's first settings under the stack of `base`, and return the leaders."""
        leaders: Leaders = []
        for family in families:
            if not family.start:
                leaders.append((family, base))
                continue
            candidate = self._new(base.requests, family.start)
            if candidate and self.halving.finishes(candidate, base, SEARCH.useful_in_mixture):
                self._offer(candidate)
                leaders.append((family, candidate))
        self._mix(leaders)
        return leaders

    def _refine(self, leaders: Leaders) -> None:
        """Improve the settings of each family that may yet catch up with the best."""
        closable = dict(SEARCH.closable_with_budget if self.halving.has_budget else SEARCH.closable)
        for index, (family, leader) in reversed(list(enumerate(leaders))):  # the cheapest first
            own = self.halving.loss(leader)
            lag = max(gap(own, self.halving.loss(other)) for _, other in leaders)
            if lag < closable.get(family.part, math.inf):
                leaders[index] = family, self._climb(family, leader)
                self._mix(leaders)

    def _climb(self, family: Family, leader: Candidate) -> Candidate:
        """Follow each of a family's paths for as long as that gains, and return the best."""
        moved: set[str] = set()
        for path in family.paths:
            if (name := path[0][0].partition("=")[0]) in moved:  # the other direction gained
                continue
            for step in path:
                candidate = self._new(leader.requests, tuple(merge_args(leader.args, step)))
                if not candidate or not self.halving.finishes(candidate, leader):
                    break
                self._offer(candidate)
                gain = -gap(self.halving.loss(candidate), self.halving.loss(leader))
                if gain < SEARCH.least_gain:
                    break
                leader = candidate
                moved.add(name)
        return leader

    def _mix(self, leaders: Leaders) -> None:
        """Offer the best mixture of the parts. They have predicted already, so none is trained."""
        parts = {
            family.part: candidate
            for family, candidate in leaders
            if family.part and self.halving.can_mix(candidate)
        }
        mixtures = [
            self._mixture(parts, dict(zip(parts, portions, strict=True)))
            for portions in product(range(SEARCH.portions), repeat=len(parts))
            if sum(portions) == SEARCH.portions
        ]
        if mixtures:
            reference = min(map(self.halving.loss, parts.values()), key=lambda loss: loss.surrogate)
            mixture = min(mixtures, key=lambda each: gap(self.halving.loss(each), reference))
            if (mixture.stack, mixture.args) not in self._tried:
                self._tried.add((mixture.stack, mixture.args))
                self._offer(mixture)

    def _mixture(self, parts: dict[str, Candidate], portions: dict[str, int]) -> Candidate:
        shares = {part: n / SEARCH.portions for part, n in portions.items() if n}
        candidates = [parts[part] for part in shares]
        args = tuple(
            word
            for part, share in shares.items()
            for word in (f"{part}={share:g}", *parts[part].args[1:])
        )
        return mixed(candidates, list(shares.values()), args, self._make(args))

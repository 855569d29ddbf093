"""Epsilon-greedy exploration draws an action for each example, and gives its propensity."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionRule, Predictions
from reductions_cli.errors import UsageError
from reductions_cli.randomness import scramble, uniform
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class Exploration:
    """With probability `epsilon`, this replaces a decision by a uniformly random action."""

    epsilon: float
    seed: int
    actions: int
    shows_policy: bool = False  # every action's probability takes the place of its score

    @classmethod
    def of(
        cls, rule: DecisionRule, epsilon: float | None, seed: int | None, scores: bool, top: bool
    ) -> "Exploration | None":
        """Return the exploration that the flags ask for, if any.

        `scores` and `top` say whether those were asked for too.
        """
        if epsilon is None:
            if seed is not None:
                raise UsageError("--seed is for the draws of --explore. Give both, or neither.")
            return None
        if not (isinstance(epsilon, int | float) and 0 <= epsilon <= 1):
            raise UsageError(f"--explore is {epsilon!r}. Give a probability, from 0 to 1.")
        if not rule.chooses_action:
            this = f"is a {rule.problem} one"
            if rule.problem in (Problem.BINARY, Problem.MULTICLASS):
                this = "one may predict several, or none"
            raise UsageError(f"--explore needs a model that chooses a class, and this {this}.")
        if top:
            raise UsageError("--explore draws an action for every row. Leave out --top.")
        return cls(epsilon, SEED.check(seed), len(rule.stack.classes), scores)

    def apply(self, parts: Iterable[Predictions]) -> Iterator[Predictions]:
        """Yield each part with its draws.

        One depends on the seed, the example's features and its number in the input.
        """
        done = 0
        for part in parts:
            size = len(part.examples)
            members = part.examples.members
            keys = scramble(self.seed, np.arange(done, done + size), part.examples.keys)
            done += size
            yield self._draw(part, keys, None if members is None else Lists.of_members(members))

    def _draw(self, part: Predictions, keys: Array, lists: Lists | None) -> Predictions:
        """Draw one part's actions.

        A list's decisions mark its chosen row, and each of its rows gets a propensity.
        """
        allowed = part.examples.allowed
        best = part.decisions
        sizes = np.full(len(keys), self.actions) if allowed is None else allowed.sum(axis=1)
        if lists is not None:
            keys = keys[lists.starts][lists.of_row]
            sizes = lists.sizes[lists.of_row]
        drawn: Array = (uniform(keys, 0) * sizes).astype(np.int64)
        if lists is not None:
            drawn = lists.positions == drawn
        elif allowed is not None:
            drawn = (allowed.cumsum(axis=1) > drawn[:, None]).argmax(axis=1)
        taken = np.where(uniform(keys, 1) < self.epsilon, drawn, best)
        is_best = taken == best if lists is None else best
        propensities = self.epsilon / sizes + (1 - self.epsilon) * is_best
        explored = replace(part, decisions=taken, propensities=propensities)
        if not self.shows_policy:
            return explored
        if lists is not None:
            return replace(explored, scores=propensities, policy=propensities)
        is_greedy = np.arange(self.actions) == best[:, None]
        policy = self.epsilon / sizes[:, None] + (1 - self.epsilon) * is_greedy
        return replace(explored, policy=policy if allowed is None else policy * allowed)


def propensities_taken(part: Predictions) -> Floats:
    """Return the propensity of each example's action, where a list has one for each row."""
    assert part.propensities is not None
    whole = part.examples.members is None
    return part.propensities if whole else part.propensities[part.decisions > 0]

"""This module solves a Markov decision process whose transitions are known."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.rl.environment import Environment, Snapshot, TimeStep, time_step


class Transition(NamedTuple):
    """This is one possible outcome of an action."""

    probability: float
    state: Hashable
    reward: float
    done: bool


# For each state that is not an end, and each action, what may follow.
Moves = Mapping[Hashable, Sequence[Sequence[Transition]]]


@dataclass(frozen=True)
class TabularMdp:
    """This is a Markov decision process, as a table of transitions."""

    actions: tuple[str, ...]
    start: Mapping[Hashable, float]
    moves: Moves
    observations: Mapping[Hashable, Any]


class Solution:
    """These are the optimal action values (Q) for each state and step, by backward induction."""

    def __init__(self, moves: Moves, actions: int, horizon: int) -> None:
        self._rows = {state: row for row, state in enumerate(moves)}
        self._actions = actions
        ended = len(moves)
        flat = []
        for pair, outcomes in enumerate(chain.from_iterable(moves.values())):  # state and action
            for each in outcomes:
                row = ended if each.done else self._rows.get(each.state, ended)
                flat.append((pair, each.probability, row, each.reward))
        pairs, self._probabilities, after, self._rewards = np.array(flat).reshape(-1, 4).T
        self._pairs = pairs.astype(np.int64)
        self._after = after.astype(np.int64)
        self._values = np.zeros((horizon + 1, ended + 1))
        self._table = lru_cache(maxsize=1)(self._action_values)
        for step in reversed(range(horizon)):
            self._values[step, :-1] = self._table(step).max(axis=1)

    def _action_values(self, step: int) -> Floats:
        gains = self._probabilities * (self._rewards + self._values[step + 1, self._after])
        table = np.bincount(self._pairs, gains, len(self._rows) * self._actions)
        return table.astype(np.float64).reshape(-1, self._actions)

    def returns(self, state: Hashable, step: int) -> Floats:
        """Return each action's optimal expected return in `state` at `step`, counted from 0."""
        returns: Floats = self._table(step)[self._rows[state]]
        return returns


def optimal_return(table: TabularMdp, solution: Solution) -> float:
    """Return the best expected return from the start."""
    return float(sum(p * solution.returns(state, 0).max() for state, p in table.start.items()))


class TabularEnvironment(Environment):
    """This plays a table of transitions."""

    def __init__(self, table: TabularMdp) -> None:
        self._table = table
        self._random = random.Random(0)
        self._state: Hashable = None

    def reset(self, seed: int) -> TimeStep:
        """Start an episode."""
        self._random.seed(seed)
        [self._state] = self._random.choices(
            list(self._table.start), list(self._table.start.values())
        )
        return time_step(self._table.observations[self._state])

    def step(self, action: int) -> TimeStep:
        """Take an action."""
        # One draw a step, whatever the action, so that rollouts with one seed stay comparable.
        left = self._random.random()
        for outcome in self._table.moves[self._state][action]:
            if (left := left - outcome.probability) < 0:
                break
        self._state = outcome.state
        return time_step(self._table.observations[self._state], outcome.reward, outcome.done)

    def save(self) -> Snapshot:
        """Return the state."""
        return Snapshot(self._state, self._state)

    def restore(self, state: Any, seed: int) -> None:
        """Go back to a saved state."""
        self._state = state
        self._random.seed(seed)

    def draw(self) -> str:
        """Return the state's name."""
        return str(self._state)

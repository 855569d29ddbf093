"""A decision process whose every transition is known, so that it can be solved exactly."""

import random
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.rl.environment import Environment, Saved, Sight, sight


class Outcome(NamedTuple):
    chance: float
    state: Hashable
    reward: float
    done: bool


# For each state that is not an end, and each action, what may follow.
Moves = Mapping[Hashable, Sequence[Sequence[Outcome]]]


@dataclass(frozen=True)
class Tabular:
    actions: tuple[str, ...]
    start: Mapping[Hashable, float]
    moves: Moves
    observations: Mapping[Hashable, Any]


class Solution:
    """The best return from each state, step and first action, by backward induction."""

    def __init__(self, moves: Moves, actions: int, horizon: int) -> None:
        self._rows = {state: row for row, state in enumerate(moves)}
        self._actions, ended = actions, len(moves)
        flat = [
            (
                row * actions + a,
                o.chance,
                ended if o.done else self._rows.get(o.state, ended),
                o.reward,
            )
            for row, choices in enumerate(moves.values())
            for a, outcomes in enumerate(choices)
            for o in outcomes
        ]
        pairs, self._chances, after, self._rewards = np.array(flat).reshape(-1, 4).T
        self._pairs, self._after = pairs.astype(np.int64), after.astype(np.int64)
        self._values = np.zeros((horizon + 1, ended + 1))
        self._latest: tuple[int, Floats] | None = None
        for step in reversed(range(horizon)):
            self._values[step, :-1] = self._table(step).max(axis=1)

    def _table(self, step: int) -> Floats:
        if self._latest is None or self._latest[0] != step:
            gains = self._chances * (self._rewards + self._values[step + 1, self._after])
            table = np.bincount(self._pairs, gains, len(self._rows) * self._actions)
            self._latest = step, table.astype(np.float64).reshape(-1, self._actions)
        return self._latest[1]

    def returns(self, state: Hashable, step: int) -> Floats:
        """For each action, taken at `step` (from 0) and followed by the best ones."""
        returns: Floats = self._table(step)[self._rows[state]]
        return returns


def optimal_return(table: Tabular, solution: Solution) -> float:
    return float(sum(p * solution.returns(state, 0).max() for state, p in table.start.items()))


class TabularWorld(Environment):
    def __init__(self, table: Tabular) -> None:
        self._table = table
        self._random = random.Random(0)
        self._state: Hashable = None

    def reset(self, seed: int) -> Sight:
        self._random.seed(seed)
        [self._state] = self._random.choices(
            list(self._table.start), list(self._table.start.values())
        )
        return sight(self._table.observations[self._state])

    def step(self, action: int) -> Sight:
        # One draw a step, whatever the action, so that tries with one seed share their luck.
        left = self._random.random()
        for outcome in self._table.moves[self._state][action]:
            if (left := left - outcome.chance) < 0:
                break
        self._state = outcome.state
        return sight(self._table.observations[self._state], outcome.reward, outcome.done)

    def save(self) -> Saved:
        return Saved(self._state, self._state)

    def restore(self, state: Any, seed: int) -> None:
        self._state = state
        self._random.seed(seed)

    def draw(self) -> str:
        return str(self._state)

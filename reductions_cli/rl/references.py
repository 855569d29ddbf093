"""References that know what every action is worth: the exact solution, and a sampling planner."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.rl.episodes import Actor, Episode, Player, RandomActor, seeds
from reductions_cli.rl.tabular import Outcome, Solution

_MOST_STATES = 2_000
_FIRST_SAMPLES = 8
_MOST_SAMPLES = 2_000
_STEP_BUDGET = 150_000


def key_of(episode: Episode) -> Hashable:
    return episode.saved.key if episode.saved else None


class Solved(Actor):
    """It gives the expected return of a try, which spares the rollouts and their noise."""

    needs_state = True

    def __init__(self, solution: Solution) -> None:
        self._solution = solution

    def returns(self, episodes: Sequence[Episode]) -> Floats:
        order = sorted(range(len(episodes)), key=lambda index: episodes[index].step)
        rows = {i: self._solution.returns(key_of(episodes[i]), episodes[i].step) for i in order}
        return np.array([rows[index] for index in range(len(episodes))])

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        actions: list[int] = self.returns(episodes).argmax(axis=1).tolist()
        return actions


class TooManyStates(Exception):
    pass


class Planner(Solved):
    """Samples what follows each state and action, and solves the process that the samples make.

    A state is sampled once for all steps and episodes, so this needs a world whose states recur.
    """

    def __init__(self, player: Player, seed: int) -> None:
        """Raises TooManyStates."""
        self._player, self._seed = player, seed
        self._moves: dict[Hashable, list[list[Outcome]]] = {}
        starts = [Episode(luck, 0) for luck in seeds(200, seed, 1)]
        player.play(starts, RandomActor(1), keep=True)
        self._samples, self._most_states = _FIRST_SAMPLES, _MOST_STATES
        self._explore(starts)
        pairs = len(self._moves) * len(player.actions)
        if pairs * _FIRST_SAMPLES < _STEP_BUDGET:  # now that its size is known, sample it well
            self._samples, self._moves = min(_MOST_SAMPLES, _STEP_BUDGET // pairs), {}
            self._explore(starts)
        self._most_states = 10 * _MOST_STATES  # rare states may still turn up

    def returns(self, episodes: Sequence[Episode]) -> Floats:
        if any(key_of(episode) not in self._moves for episode in episodes):
            self._explore(episodes)
        return super().returns(episodes)

    def _explore(self, frontier: Sequence[Episode]) -> None:
        player = self._player
        while new := {key_of(e): e for e in frontier if key_of(e) not in self._moves}:
            if None in new or len(self._moves) + len(new) > self._most_states:
                raise TooManyStates
            frontier = self._sample(new)
        self._solution = Solution(self._moves, len(player.actions), player.horizon)

    def _sample(self, states: dict[Hashable, Episode]) -> list[Episode]:
        """Every action meets the same luck. Gives the states that follow, within the horizon."""
        player = self._player
        reached: dict[Hashable, Episode] = {}
        luck, actions = seeds(self._samples, self._seed, 2), range(len(self._player.actions))
        group = max(1, 20_000 // (len(luck) * len(actions)))
        keys = list(states)
        for first in range(0, len(keys), group):
            tries = {
                key: [
                    [states[key].fork(seed, states[key].step + 1, a) for seed in luck]
                    for a in actions
                ]
                for key in keys[first : first + group]
            }
            flat = [each for rows in tries.values() for row in rows for each in row]
            player.play(flat, RandomActor(1), keep=True)
            for key, rows in tries.items():
                counts = [Counter((key_of(e), e.gained, e.done) for e in row) for row in rows]
                self._moves[key] = [
                    [Outcome(n / len(luck), *outcome) for outcome, n in each.items()]
                    for each in counts
                ]
            reached |= {key_of(e): e for e in flat if not e.done and e.step < player.horizon}
        return list(reached.values())

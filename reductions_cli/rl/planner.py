"""These reference policies know their action values, exactly or by sampling."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.errors import UsageError
from reductions_cli.rl.episodes import Actor, Episode, EpisodeRunner, RandomActor, seeds
from reductions_cli.rl.tabular import Solution, Transition

_STARTS = 200
_MOST_STATES = 2_000
_FIRST_SAMPLES = 8
_MOST_SAMPLES = 2_000
_STEP_BUDGET = 150_000


def key_of(episode: Episode) -> Hashable:
    """Return a hashable form of a state."""
    return episode.saved.key if episode.saved else None


class SolvedExpert(Actor):
    """This is an expert that looks up each action's expected return, and so needs no rollouts."""

    needs_state = True

    def __init__(self, solution: Solution) -> None:
        self._solution = solution

    def returns(self, episodes: Sequence[Episode]) -> Floats:
        """Return each action's expected return in an episode's state."""
        order = sorted(range(len(episodes)), key=lambda index: episodes[index].step)
        rows = {i: self._solution.returns(key_of(episodes[i]), episodes[i].step) for i in order}
        return np.array([rows[index] for index in range(len(episodes))])

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Return the best action for each episode."""
        actions: list[int] = self.returns(episodes).argmax(axis=1).tolist()
        return actions


class TooManyStates(UsageError):
    """The environment has too many states to plan over."""

    def __init__(self) -> None:
        super().__init__(
            "this environment has too many states for the planner. Use --expert rollouts."
        )


class Planner(SolvedExpert):
    """This estimates the transitions by sampling, and solves the estimated decision process.

    A state is sampled once for all steps and episodes, so states must recur.
    """

    def __init__(self, runner: EpisodeRunner, seed: int) -> None:
        """Explore the environment, or raise TooManyStates."""
        self._runner = runner
        self._seed = seed
        starts = [Episode(each, 0) for each in seeds(_STARTS, seed, 1)]
        runner.play(starts, RandomActor(1), keep=True)
        if len(set(map(key_of, starts))) > 0.95 * _STARTS:
            raise TooManyStates
        self._most_states = _MOST_STATES
        self._start_over(starts, _FIRST_SAMPLES)
        pairs = len(self._moves) * len(runner.actions)
        if pairs * _FIRST_SAMPLES < _STEP_BUDGET:  # now that its size is known, sample it well
            self._start_over(starts, min(_MOST_SAMPLES, _STEP_BUDGET // pairs))
        self._most_states = 10 * _MOST_STATES  # rare states may still turn up

    def _start_over(self, starts: Sequence[Episode], samples: int) -> None:
        self._samples = samples
        self._moves: dict[Hashable, list[list[Transition]]] = {}
        self._successors: dict[Hashable, list[Episode]] = {}
        self._earliest: dict[Hashable, int] = {}  # a state met sooner has more steps ahead of it
        self._explore(starts)

    def returns(self, episodes: Sequence[Episode]) -> Floats:
        """Return each action's estimated return in an episode's state."""
        if self._unexplored(episodes):
            self._explore(episodes)
        return super().returns(episodes)

    def _unexplored(self, episodes: Iterable[Episode]) -> dict[Hashable, Episode]:
        latest_first = sorted(episodes, key=lambda episode: -episode.step)
        never = self._runner.horizon
        return {key_of(e): e for e in latest_first if e.step < self._earliest.get(key_of(e), never)}

    def _explore(self, frontier: Iterable[Episode]) -> None:
        while met := self._unexplored(frontier):
            new = {key: episode for key, episode in met.items() if key not in self._moves}
            if None in new or len(self._moves) + len(new) > self._most_states:
                raise TooManyStates
            self._sample(new)
            self._earliest |= {key: episode.step for key, episode in met.items()}
            frontier = [
                replace(after, step=episode.step + 1)
                for key, episode in met.items()
                for after in self._successors[key]
            ]
        self._solution = Solution(self._moves, len(self._runner.actions), self._runner.horizon)

    def _sample(self, states: dict[Hashable, Episode]) -> None:
        """Estimate the transitions from these states, with the same seeds for every action."""
        env_seeds = seeds(self._samples, self._seed, 2)
        actions = range(len(self._runner.actions))
        group = max(1, 20_000 // (len(env_seeds) * len(actions)))
        keys = list(states)
        for first in range(0, len(keys), group):
            tries = {
                key: [
                    [states[key].fork(seed, states[key].step + 1, a) for seed in env_seeds]
                    for a in actions
                ]
                for key in keys[first : first + group]
            }
            flat = [each for rows in tries.values() for row in rows for each in row]
            self._runner.play(flat, RandomActor(1), keep=True)
            for key, rows in tries.items():
                counts = [Counter((key_of(e), e.total_reward, e.done) for e in row) for row in rows]
                self._moves[key] = [
                    [Transition(n / len(env_seeds), *outcome) for outcome, n in each.items()]
                    for each in counts
                ]
                active = {key_of(e): e for row in rows for e in row if not e.done}
                self._successors[key] = list(active.values())

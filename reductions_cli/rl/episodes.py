"""This module plays episodes in batches, with an actor that chooses their actions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli.randomness import scramble, uniform
from reductions_cli.rl.environment import Snapshot, TimeStep, VectorEnv


@dataclass(slots=True)
class Episode:
    """This is one episode in progress."""

    seed: int  # of the environment's randomness from here on
    until: int  # the step to stop before
    step: int = 0  # how many actions have been taken
    total_reward: float = 0.0
    done: bool = False
    observation: Any = None
    history: tuple[str, ...] = ()  # features, the newest first
    saved: Snapshot | None = None
    drawing: str | None = None
    forced: int | None = None  # the next action, whoever is acting

    def fork(self, seed: int, until: int, action: int | None = None) -> "Episode":
        """Return a copy that can go on by itself."""
        return replace(self, seed=seed, until=until, total_reward=0.0, forced=action)


def seeds(count: int, *keys: int) -> list[int]:
    """Return `count` seeds from `keys`. They have 31 bits, to suit any language's generator."""
    numbers: list[int] = (scramble(*keys, np.arange(count)) >> np.uint64(33)).tolist()
    return numbers


def remember(
    history: tuple[str, ...], action: str | None, features: str, window: int
) -> tuple[str, ...]:
    """Return the new history: the last `window` observations, each older one with its action."""
    if action is None or window == 1:
        return (features,)
    return (features, f"{history[0]} did={action}", *history[1:])[:window]


def format_features(history: tuple[str, ...], step: int | None = None) -> str:
    """Return a history as the part of a VW line that follows the first bar."""
    sections = [f"{'back' + str(age) if age else 'now'} {seen}" for age, seen in enumerate(history)]
    return " |".join(sections if step is None else [*sections, f"step t:{step + 1}"])


class Actor(ABC):
    """This chooses actions. It is a policy, an expert or random play."""

    needs_state = False
    one_at_a_time = False  # a person, who also needs to see the environment drawn

    @abstractmethod
    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Return an action for each episode."""


class RandomActor(Actor):
    """This takes uniformly random actions, which the episode's seed and step determine."""

    def __init__(self, actions: int) -> None:
        self._actions = actions

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        """Return a random action for each episode."""
        keys = np.array([(episode.seed, episode.step) for episode in episodes]).T
        actions: list[int] = (uniform(1, *keys) * self._actions).astype(int).tolist()
        return actions


Watcher = Callable[[Episode, int, float], None]  # told each action and its reward


class EpisodeRunner:
    """This plays episodes in batches on a vector environment, and counts the steps taken."""

    def __init__(self, envs: VectorEnv, horizon: int, window: int) -> None:
        self.envs = envs
        self.horizon = horizon
        self.window = window
        self.actions = envs.spec.actions
        self.steps_taken = 0

    def play(
        self,
        episodes: Sequence[Episode],
        actor: Actor,
        *,
        keep: bool = False,
        watch: Watcher | None = None,
    ) -> list[Episode]:
        """Play each to its `until`, and return the unfinished. `keep` saves those, for `fork`."""
        size = 1 if actor.one_at_a_time or watch else self.envs.capacity
        for first in range(0, len(episodes), size):
            batch = list(enumerate(episodes[first : first + size]))
            self._enter(batch)
            active = batch
            while active := [(copy, e) for copy, e in active if not e.done and e.step < e.until]:
                if actor.needs_state and self.envs.spec.restores:
                    self._save(active)
                if size == 1:
                    [active[0][1].drawing] = self.envs.call("draw", [(0, ())])
                self._step(active, actor, watch)
            if keep:
                self._save([(copy, episode) for copy, episode in batch if not episode.done])
        return [episode for episode in episodes if not episode.done]

    def _enter(self, batch: list[tuple[int, Episode]]) -> None:
        old = [(copy, (e.saved.state, e.seed)) for copy, e in batch if e.saved]
        new = [(copy, episode) for copy, episode in batch if not episode.saved]
        self.envs.call("restore", old)
        time_steps = self.envs.call("reset", [(copy, (episode.seed,)) for copy, episode in new])
        for (_, episode), seen in zip(new, time_steps, strict=True):
            episode.observation = seen.observation
            episode.history = (seen.features,)

    def _save(self, batch: list[tuple[int, Episode]]) -> None:
        states = self.envs.call("save", [(copy, ()) for copy, _ in batch])
        for (_, episode), saved in zip(batch, states, strict=True):
            episode.saved = saved

    def _step(self, active: list[tuple[int, Episode]], actor: Actor, watch: Watcher | None) -> None:
        free = [episode for _, episode in active if episode.forced is None]
        chosen = iter(actor.act(free) if free else ())
        moves = [(copy, (next(chosen) if e.forced is None else e.forced,)) for copy, e in active]
        time_steps: list[TimeStep] = self.envs.call("step", moves)
        self.steps_taken += len(moves)
        for (_, episode), (_, (action,)), seen in zip(active, moves, time_steps, strict=True):
            if watch:
                watch(episode, action, seen.reward)
            episode.step += 1
            episode.total_reward += seen.reward
            episode.done = seen.done
            episode.observation = seen.observation
            episode.forced = None
            episode.history = remember(
                episode.history, self.actions[action], seen.features, self.window
            )

    def returns(self, actor: Actor, env_seeds: Sequence[int]) -> list[float]:
        """Play whole episodes, and return the total reward of each."""
        episodes = [Episode(seed, self.horizon) for seed in env_seeds]
        self.play(episodes, actor)
        return [episode.total_reward for episode in episodes]

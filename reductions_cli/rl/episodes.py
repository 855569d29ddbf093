"""Playing many episodes together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli.randomness import scramble, uniform
from reductions_cli.rl.environment import Fleet, Saved, Sight


@dataclass(slots=True)
class Episode:
    seed: int  # of the world's luck from here on
    until: int  # the step to stop before
    step: int = 0  # how many actions have been taken
    gained: float = 0.0
    done: bool = False
    observation: Any = None
    history: tuple[str, ...] = ()  # features, the newest first
    saved: Saved | None = None
    drawing: str | None = None
    forced: int | None = None  # the next action, whoever is acting

    def fork(self, seed: int, until: int, action: int | None = None) -> "Episode":
        return replace(self, seed=seed, until=until, gained=0.0, forced=action)


def seeds(count: int, *keys: int) -> list[int]:
    """Small enough for any language's generator."""
    numbers: list[int] = (scramble(*keys, np.arange(count)) >> np.uint64(33)).tolist()
    return numbers


def remember(
    history: tuple[str, ...], action: str | None, features: str, window: int
) -> tuple[str, ...]:
    """The last `window` observations, the older ones with the action that followed each."""
    if action is None or window == 1:
        return (features,)
    return (features, f"{history[0]} did={action}", *history[1:])[:window]


def spelled(history: tuple[str, ...], step: int | None = None) -> str:
    """A VW line's features, from after its first bar."""
    sections = [f"{'back' + str(age) if age else 'now'} {seen}" for age, seen in enumerate(history)]
    return " |".join(sections if step is None else [*sections, f"step t:{step + 1}"])


class Actor(ABC):
    needs_state = False
    one_at_a_time = False  # a person, who also needs to see the world drawn

    @abstractmethod
    def act(self, episodes: Sequence[Episode]) -> list[int]: ...


class RandomActor(Actor):
    """Its choices follow the episode's seed, so tries that share luck share these too."""

    def __init__(self, actions: int) -> None:
        self._actions = actions

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        keys = np.array([(episode.seed, episode.step) for episode in episodes]).T
        actions: list[int] = (uniform(1, *keys) * self._actions).astype(int).tolist()
        return actions


Watcher = Callable[[Episode, int, float], None]  # told each action and its reward


class Player:
    def __init__(self, fleet: Fleet, horizon: int, window: int) -> None:
        self.fleet, self.horizon, self.window = fleet, horizon, window
        self.actions = fleet.facts.actions
        self.steps_taken = 0

    def play(
        self,
        episodes: Sequence[Episode],
        actor: Actor,
        *,
        keep: bool = False,
        watch: Watcher | None = None,
    ) -> None:
        """Move each on to its `until`. With `keep`, those that have not ended can be forked."""
        size = 1 if actor.one_at_a_time or watch else self.fleet.capacity
        for first in range(0, len(episodes), size):
            batch = list(enumerate(episodes[first : first + size]))
            self._enter(batch)
            going = batch
            while going := [(copy, e) for copy, e in going if not e.done and e.step < e.until]:
                if actor.needs_state and self.fleet.facts.restores:
                    self._save(going)
                if size == 1:
                    [going[0][1].drawing] = self.fleet.call("draw", [(0, ())])
                self._step(going, actor, watch)
            if keep:
                self._save([(copy, episode) for copy, episode in batch if not episode.done])

    def _enter(self, batch: list[tuple[int, Episode]]) -> None:
        old = [(copy, (e.saved.state, e.seed)) for copy, e in batch if e.saved]
        new = [(copy, episode) for copy, episode in batch if not episode.saved]
        self.fleet.call("restore", old)
        sights = self.fleet.call("reset", [(copy, (episode.seed,)) for copy, episode in new])
        for (_, episode), seen in zip(new, sights, strict=True):
            episode.observation, episode.history = seen.observation, (seen.features,)

    def _save(self, batch: list[tuple[int, Episode]]) -> None:
        states = self.fleet.call("save", [(copy, ()) for copy, _ in batch])
        for (_, episode), saved in zip(batch, states, strict=True):
            episode.saved = saved

    def _step(self, going: list[tuple[int, Episode]], actor: Actor, watch: Watcher | None) -> None:
        free = [episode for _, episode in going if episode.forced is None]
        chosen = iter(actor.act(free) if free else ())
        moves = [(copy, (next(chosen) if e.forced is None else e.forced,)) for copy, e in going]
        sights: list[Sight] = self.fleet.call("step", moves)
        self.steps_taken += len(moves)
        for (_, episode), (_, (action,)), seen in zip(going, moves, sights, strict=True):
            if watch:
                watch(episode, action, seen.reward)
            episode.step += 1
            episode.gained += seen.reward
            episode.done, episode.observation, episode.forced = seen.done, seen.observation, None
            episode.history = remember(
                episode.history, self.actions[action], seen.features, self.window
            )

    def returns(self, actor: Actor, luck: Sequence[int]) -> list[float]:
        episodes = [Episode(seed, self.horizon) for seed in luck]
        self.play(episodes, actor)
        return [episode.gained for episode in episodes]

"""Cost examples: reach a step, try the actions, and let a reference finish each try."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.rl.episodes import Actor, Episode, Player, RandomActor, seeds, spelled
from reductions_cli.rl.references import Solved


@dataclass(frozen=True)
class Costs:
    """For each situation, the best return less each action's own."""

    episodes: Sequence[Episode]
    costs: Floats

    @classmethod
    def of(cls, episodes: Sequence[Episode], returns: Floats) -> "Costs":
        return cls(episodes, returns.max(axis=1, keepdims=True) - returns)

    def lines(self, actions: Sequence[str], with_step: bool) -> bytes:
        pattern = " ".join(f"{action}:%.6g" for action in actions) + " |%s\n"
        return "".join(
            pattern % (*costs, spelled(episode.history, episode.step if with_step else None))
            for episode, costs in zip(self.episodes, self.costs.tolist(), strict=True)
        ).encode()


def reach(
    player: Player, learner: Actor, luck: Sequence[int], steps: Sequence[int]
) -> list[Episode]:
    """New episodes that `learner` plays up to the given steps, less those that end before."""
    episodes = [Episode(seed, step) for seed, step in zip(luck, steps, strict=True)]
    player.play(episodes, learner, keep=True)
    return [episode for episode in episodes if not episode.done]


def advance(
    player: Player, episodes: Sequence[Episode], learner: Actor, luck: Sequence[int]
) -> list[Episode]:
    """The same episodes one step later, less those that end."""
    later = [e.fork(seed, e.step + 1) for e, seed in zip(episodes, luck, strict=True)]
    player.play(later, learner, keep=True)
    return [episode for episode in later if not episode.done]


def try_every_action(
    player: Player, episodes: Sequence[Episode], reference: Actor, tries: int
) -> Costs:
    """Each try's luck is the same for all actions, so that it cancels from their differences."""
    actions = len(player.actions)
    returns = np.zeros((len(episodes), actions))
    if isinstance(reference, Solved):
        return Costs.of(episodes, reference.returns(episodes) if episodes else returns)
    group = max(1, 8192 // (tries * actions))
    for first in range(0, len(episodes), group):
        forks = [
            episode.fork(seed, player.horizon, action)
            for episode in episodes[first : first + group]
            for seed in seeds(tries, episode.seed, episode.step)
            for action in range(actions)
        ]
        player.play(forks, reference)
        gained = np.array([fork.gained for fork in forks]).reshape(-1, tries, actions)
        returns[first : first + group] = gained.mean(axis=1)
    return Costs.of(episodes, returns)


class _Handover(Actor):
    """The learner acts up to an episode's turn, chance acts on it, and the reference finishes."""

    def __init__(
        self, learner: Actor, chance: Actor, reference: Actor, turns: dict[int, int]
    ) -> None:
        self._actors, self._turns = (learner, chance, reference), turns
        self.one_at_a_time = reference.one_at_a_time
        self.tried: dict[int, tuple[Episode, int, float]] = {}

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        chosen: dict[int, int] = {}
        for phase, actor in enumerate(self._actors, -1):
            if mine := [e for e in episodes if np.sign(e.step - self._turns[id(e)]) == phase]:
                chosen.update(zip(map(id, mine), actor.act(mine), strict=True))
                for e in mine if phase == 0 else ():
                    self.tried[id(e)] = e.fork(e.seed, e.until), chosen[id(e)], e.gained
        return [chosen[id(episode)] for episode in episodes]


def try_one_action(
    player: Player, learner: Actor, reference: Actor, luck: Sequence[int], steps: Sequence[int]
) -> Costs:
    """For a world that cannot be restored: one action at random, weighted by the odds against it.

    Returns count from the mean of other episodes like it, which lowers the noise with no bias.
    """
    actions = len(player.actions)
    episodes = [Episode(seed, player.horizon) for seed in luck]
    actor = _Handover(
        learner, RandomActor(actions), reference, dict(zip(map(id, episodes), steps, strict=True))
    )
    player.play(episodes, actor)
    tried = [(*actor.tried[id(e)], e.gained) for e in episodes if id(e) in actor.tried]
    returns = np.zeros((len(tried), actions))
    if tried:
        situations, chosen, before, after = zip(*tried, strict=True)
        gained = np.subtract(after, before)
        _, alike = np.unique([spelled(e.history, e.step) for e in situations], return_inverse=True)
        others = np.bincount(alike)[alike] - 1
        overall = (gained.sum() - gained) / max(len(gained) - 1, 1)
        usual = (np.bincount(alike, gained)[alike] - gained + overall) / (others + 1)
        returns[np.arange(len(tried)), chosen] = actions * (gained - usual)
    return Costs.of([each[0] for each in tried], returns)


def collect(
    player: Player,
    learner: Actor,
    reference: Actor,
    luck: Sequence[int],
    steps: Sequence[int],
    tries: int,
) -> Costs:
    if not player.fleet.facts.restores:
        return try_one_action(player, learner, reference, luck, steps)
    return try_every_action(player, reach(player, learner, luck, steps), reference, tries)


class _Recorder(Actor):
    def __init__(self, expert: Actor) -> None:
        self._expert = expert
        self.needs_state, self.one_at_a_time = expert.needs_state, expert.one_at_a_time
        self.episodes: list[Episode] = []
        self.actions: list[int] = []

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        chosen = self._expert.act(episodes)
        self.episodes += [episode.fork(episode.seed, episode.until) for episode in episodes]
        self.actions += chosen
        return chosen


def demonstrations(player: Player, expert: Actor, luck: Sequence[int]) -> Costs:
    """The expert's own episodes, where any action but the expert's costs 1."""
    recorder = _Recorder(expert)
    player.returns(recorder, luck)
    return Costs(recorder.episodes, 1 - np.eye(len(player.actions))[recorder.actions])

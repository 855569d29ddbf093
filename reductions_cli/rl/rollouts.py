"""This module collects cost examples. It rolls in, tries the actions, and rolls out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import DataError, UsageError, printable
from reductions_cli.limits import Limits
from reductions_cli.rl.episodes import (
    Actor,
    Episode,
    EpisodeRunner,
    RandomActor,
    format_features,
    seeds,
)
from reductions_cli.rl.planner import SolvedExpert
from reductions_cli.rl.policy import Policy, check_window, load_steps
from reductions_cli.rl.setup import Simulation


@dataclass(frozen=True)
class CostExamples:
    """These are training examples, in which an action costs the return that it gives up."""

    episodes: Sequence[Episode]
    costs: Floats

    @classmethod
    def of(cls, episodes: Sequence[Episode], returns: Floats) -> "CostExamples":
        """Return the examples of some episodes, from each action's return."""
        return cls(episodes, returns.max(axis=1, keepdims=True) - returns)

    def lines(self, actions: Sequence[str], with_step: bool) -> bytes:
        """Return the examples as VW lines."""
        pattern = " ".join(f"{action}:%.6g" for action in actions) + " |%s\n"
        return "".join(
            pattern
            % (*costs, format_features(episode.history, episode.step if with_step else None))
            for episode, costs in zip(self.episodes, self.costs.tolist(), strict=True)
        ).encode()


def roll_in(
    runner: EpisodeRunner, learner: Actor, env_seeds: Sequence[int], steps: Sequence[int]
) -> list[Episode]:
    """Play new episodes with `learner` up to the given steps, and drop those that end first."""
    episodes = [Episode(seed, step) for seed, step in zip(env_seeds, steps, strict=True)]
    return runner.play(episodes, learner, keep=True)


def advance(
    runner: EpisodeRunner, episodes: Sequence[Episode], learner: Actor, env_seeds: Sequence[int]
) -> list[Episode]:
    """Play one more step of each episode, and drop those that end."""
    later = [e.fork(seed, e.step + 1) for e, seed in zip(episodes, env_seeds, strict=True)]
    return runner.play(later, learner, keep=True)


def try_every_action(
    runner: EpisodeRunner, episodes: Sequence[Episode], reference: Actor, tries: int
) -> CostExamples:
    """Return each action's cost from `tries` rollouts, with common random numbers."""
    actions = len(runner.actions)
    returns = np.zeros((len(episodes), actions))
    if isinstance(reference, SolvedExpert):
        return CostExamples.of(episodes, reference.returns(episodes) if episodes else returns)
    group = max(1, 8192 // (tries * actions))
    for first in range(0, len(episodes), group):
        forks = [
            episode.fork(seed, runner.horizon, action)
            for episode in episodes[first : first + group]
            for seed in seeds(tries, episode.seed, episode.step)
            for action in range(actions)
        ]
        runner.play(forks, reference)
        rewards = np.array([fork.total_reward for fork in forks]).reshape(-1, tries, actions)
        returns[first : first + group] = rewards.mean(axis=1)
    return CostExamples.of(episodes, returns)


class _ExploreOnce(Actor):
    """This follows the learner up to a chosen step, acts at random, then as the reference."""

    def __init__(
        self, learner: Actor, explorer: Actor, reference: Actor, turns: dict[int, int]
    ) -> None:
        self._actors = (learner, explorer, reference)
        self._turns = turns
        self.one_at_a_time = reference.one_at_a_time
        self.tried: dict[int, tuple[Episode, int, float]] = {}

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        chosen: dict[int, int] = {}
        for phase, actor in enumerate(self._actors, -1):
            if mine := [e for e in episodes if np.sign(e.step - self._turns[id(e)]) == phase]:
                chosen.update(zip(map(id, mine), actor.act(mine), strict=True))
                for e in mine if phase == 0 else ():
                    self.tried[id(e)] = e.fork(e.seed, e.until), chosen[id(e)], e.total_reward
        return [chosen[id(episode)] for episode in episodes]


def try_one_action(
    runner: EpisodeRunner,
    learner: Actor,
    reference: Actor,
    env_seeds: Sequence[int],
    steps: Sequence[int],
) -> CostExamples:
    """Return costs from one random action, by inverse propensity, with no restored state.

    The baseline is the mean return of other episodes in the same state, which adds no bias.
    """
    actions = len(runner.actions)
    episodes = [Episode(seed, runner.horizon) for seed in env_seeds]
    actor = _ExploreOnce(
        learner, RandomActor(actions), reference, dict(zip(map(id, episodes), steps, strict=True))
    )
    runner.play(episodes, actor)
    tried = [(*actor.tried[id(e)], e.total_reward) for e in episodes if id(e) in actor.tried]
    returns = np.zeros((len(tried), actions))
    if tried:
        states, chosen, before, after = zip(*tried, strict=True)
        rewards = np.subtract(after, before)
        _, alike = np.unique(
            [format_features(e.history, e.step) for e in states], return_inverse=True
        )
        others = np.bincount(alike)[alike] - 1
        overall = (rewards.sum() - rewards) / max(len(rewards) - 1, 1)
        usual = (np.bincount(alike, rewards)[alike] - rewards + overall) / (others + 1)
        returns[np.arange(len(tried)), chosen] = actions * (rewards - usual)
    return CostExamples.of([each[0] for each in tried], returns)


def collect(
    runner: EpisodeRunner,
    learner: Actor,
    reference: Actor,
    env_seeds: Sequence[int],
    steps: Sequence[int],
    tries: int,
) -> CostExamples:
    """Return cost examples for one step of each episode."""
    if not runner.envs.spec.restores:
        return try_one_action(runner, learner, reference, env_seeds, steps)
    return try_every_action(runner, roll_in(runner, learner, env_seeds, steps), reference, tries)


class _Recorder(Actor):
    """This is an expert that logs each state that it sees and the action that it takes."""

    def __init__(self, expert: Actor) -> None:
        self._expert = expert
        self.needs_state = expert.needs_state
        self.one_at_a_time = expert.one_at_a_time
        self.episodes: list[Episode] = []
        self.actions: list[int] = []

    def act(self, episodes: Sequence[Episode]) -> list[int]:
        chosen = self._expert.act(episodes)
        self.episodes += [episode.fork(episode.seed, episode.until) for episode in episodes]
        self.actions += chosen
        return chosen


def demonstrations(runner: EpisodeRunner, expert: Actor, env_seeds: Sequence[int]) -> CostExamples:
    """Return imitation examples, in which any action but the expert's costs 1."""
    recorder = _Recorder(expert)
    runner.returns(recorder, env_seeds)
    return CostExamples(recorder.episodes, 1 - np.eye(len(runner.actions))[recorder.actions])


def collect_step(
    simulation: Simulation,
    *,
    horizon: int,
    step: int,
    folder: Path,
    window: int,
    episodes: int | None,
    tries: int,
    learner: str | None,
) -> bytes:
    """Return one step's cost lines, rolling in with the earlier steps' models in `folder`."""
    if step > horizon:
        raise UsageError(f"--step is {step}, which is past the --horizon of {horizon}.")
    models = load_steps(folder, Limits(), most=step - 1)
    if len(models) < step - 1:
        missing = printable(str(folder / f"{len(models) + 1}.model"))
        raise DataError(
            f"{missing} is missing, and step {step} needs it. Train the steps in order."
        )
    runner = simulation.runner(horizon, check_window(models, window))
    if (expert := simulation.expert(runner)) is None:
        log.info("with no expert or planner, random actions finish each rollout.")
    actor = simulation.actor(Policy(horizon, window, False, models), learner)
    starts = seeds(episodes or simulation.default_episodes(expert), simulation.seed, 13, step)
    reference = expert or RandomActor(len(runner.actions))
    for reached in range(step, 0, -1):
        costs = collect(runner, actor, reference, starts, [reached - 1] * len(starts), tries)
        if costs.episodes:
            break
    if reached < step:
        log.info(f"every episode ended before step {step}, so these are step {reached}'s.")
    return costs.lines(runner.actions, with_step=False)

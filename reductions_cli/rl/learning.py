"""Learning a policy: a step at a time, or one classifier over rounds of play."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice

import numpy as np

from reductions_cli import log
from reductions_cli.io.model import Model
from reductions_cli.io.model_file import model_from_bytes
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.rl.collecting import (
    Costs,
    advance,
    collect,
    demonstrations,
    reach,
    try_every_action,
)
from reductions_cli.rl.episodes import Actor, Episode, Player, RandomActor, seeds
from reductions_cli.rl.policy import Policy, PolicyActor
from reductions_cli.rl.references import Solved
from reductions_cli.training.resume import Cache

_JUDGING_EPISODES = 200
_ENOUGH_ROWS = 40
_LEAST_GAIN = 0.01  # of all that has been gained on random play, for another round to follow


@dataclass(frozen=True)
class Lessons:
    episodes: int  # for each step, or for each round of one classifier
    tries: int
    rounds: int
    shared: bool
    imitate: bool
    seed: int


@dataclass
class Learnt:
    actor: PolicyActor
    packed: list[bytes] = field(default_factory=list)  # each model's file

    def add(self, packed: bytes) -> None:
        self.packed.append(packed)
        self.actor.policy.models.append(model_from_bytes(packed, "a step's model", Limits()))


def _rare_repeated(episodes: list[Episode]) -> list[Episode]:
    """A learner takes a few rows for noise, but solved costs have none, so rare ones are repeated.

    All episodes with one history are repeated alike, which leaves its best action as it was.
    """
    counts = Counter(episode.history for episode in episodes)
    enough = min(_ENOUGH_ROWS, len(episodes) // max(len(counts), 1))
    return [e for e in episodes for _ in range(math.ceil(enough / counts[e.history]))]


@dataclass
class Teacher:
    player: Player
    expert: Actor | None  # with None, each round's reference is the policy of the round before
    lessons: Lessons
    fit: Callable[[bytes], bytes]  # from cost lines to a model file
    predictor: Callable[[Model], Predictor]
    cache: Cache | None = None
    identity: str = ""  # of everything above, for the cache
    progress: Progress = field(default_factory=Progress)

    def learn(self) -> Learnt:
        lessons, player = self.lessons, self.player
        if lessons.imitate and self.expert:
            return self._imitate(self.expert)
        if self.expert and not lessons.shared:
            return self._each_step(self.expert, 0)
        judging = seeds(_JUDGING_EPISODES, lessons.seed, 3)
        reference = self.expert or RandomActor(len(player.actions))
        learner: Actor = RandomActor(len(player.actions))
        by_chance, lines = float(np.mean(player.returns(learner, judging))), b""
        tried: list[tuple[float, Learnt]] = []
        for number in range(lessons.rounds):
            if lessons.shared:
                self.progress.begin(f"round {number + 1}")
                lines += self._any_step(learner, reference, number)
                learnt = self._blank()
                learnt.add(self._kept(f"model {number}", partial(self.fit, lines)))
            else:
                learnt = self._each_step(reference, number)
            tried.append((float(np.mean(player.returns(learnt.actor, judging))), learnt))
            log.info(f"round {number + 1}: the mean return is {tried[-1][0]:.4g}.")
            if number and tried[-1][0] - tried[-2][0] <= _LEAST_GAIN * abs(
                tried[-2][0] - by_chance
            ):
                break
            learner, reference = learnt.actor, self.expert or learnt.actor
        # Of equals, the latest has seen the most.
        return max(reversed(tried), key=lambda each: each[0])[1]

    def _blank(self) -> Learnt:
        policy = Policy(self.player.horizon, self.player.window, self.lessons.shared)
        return Learnt(PolicyActor(policy, self.player.actions, self.predictor))

    def _kept(self, name: str, make: Callable[[], bytes]) -> bytes:
        """Finished work survives a failure, for the same command to take up."""
        key = hashlib.sha256(f"{self.identity}\n{name}".encode(errors="replace")).hexdigest()
        if self.cache and (found := self.cache.get(key)) is not None:
            return found
        made = make()
        if self.cache:
            self.cache.put(key, made)
        return made

    def _fit(self, costs: Costs) -> bytes:
        lines = costs.lines(self.player.actions, self.lessons.shared)
        return lines and self.fit(lines)

    def _each_step(self, reference: Actor, number: int) -> Learnt:
        """The tutorial's reduction: reach each step with the classifiers already learnt."""
        player, lessons, learnt = self.player, self.lessons, self._blank()
        # Where states recur, a classifier cannot overfit the episodes that it was trained on, so
        # they can go on to the next step. Otherwise every step needs new ones.
        going: list[Episode] = []
        if carries_on := isinstance(reference, Solved):
            luck = seeds(lessons.episodes, lessons.seed, 4, number)
            going = reach(player, learnt.actor, luck, [0] * len(luck))

        def lesson(step: int) -> bytes:
            if carries_on:
                return self._fit(
                    try_every_action(player, _rare_repeated(going), reference, lessons.tries)
                )
            luck = seeds(lessons.episodes, lessons.seed, 5, number, step)
            steps = [step] * len(luck)
            return self._fit(collect(player, learnt.actor, reference, luck, steps, lessons.tries))

        self.progress.begin("steps", player.horizon)
        for step in range(player.horizon):
            if not (packed := self._kept(f"step {number} {step}", partial(lesson, step))):
                break  # every episode has ended
            learnt.add(packed)
            # Copies of the survivors replace the episodes that end, or late steps would starve.
            going = list(islice(cycle(going), lessons.episodes))
            luck = seeds(len(going), lessons.seed, 6, step)
            going = advance(player, going, learnt.actor, luck)
            self.progress.advance()
        return learnt

    def _any_step(self, learner: Actor, reference: Actor, number: int) -> bytes:
        """Cost lines from steps drawn as often as the learner reaches them."""
        player, lessons = self.player, self.lessons

        def lines() -> bytes:
            trial = [Episode(luck, player.horizon) for luck in seeds(50, lessons.seed, 7, number)]
            player.play(trial, learner)
            reached = np.concatenate([np.arange(episode.step) for episode in trial])
            draws = uniform(lessons.seed, 8, number, np.arange(lessons.episodes))
            steps = reached[(draws * len(reached)).astype(int)].tolist()
            luck = seeds(lessons.episodes, lessons.seed, 9, number)
            # The first episode gives step 1, so that there is always something to learn from.
            costs = collect(player, learner, reference, luck, [0, *steps[1:]], self._tries(number))
            return costs.lines(player.actions, with_step=True)

        return self._kept(f"lines {number}", lines)

    def _tries(self, number: int) -> int:
        """A random reference is noisy and its episodes are short, so it is sampled more."""
        return self.lessons.tries * (4 if number == 0 and not self.expert else 1)

    def _imitate(self, expert: Actor) -> Learnt:
        learnt = self._blank()
        shown = demonstrations(
            self.player, expert, seeds(self.lessons.episodes, self.lessons.seed, 10)
        )
        steps = np.array([0 if self.lessons.shared else episode.step for episode in shown.episodes])
        self.progress.begin("steps", int(steps.max()) + 1)
        for step in range(steps.max() + 1):
            which = np.flatnonzero(steps == step)
            learnt.add(
                self._fit(Costs([shown.episodes[i] for i in which.tolist()], shown.costs[which]))
            )
            self.progress.advance()
        return learnt

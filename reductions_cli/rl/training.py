"""Train a policy: forward, with a model per step, or one shared model over several rounds."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from time import monotonic

import numpy as np

from reductions_cli import __version__, log
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.datasets.training_input import open_training
from reductions_cli.errors import UsageError, count
from reductions_cli.formats.model_file import model_bytes, model_from_bytes
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.source import Source
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.reductions.problems import Problem
from reductions_cli.rl.episodes import Actor, Episode, EpisodeRunner, RandomActor, seeds
from reductions_cli.rl.planner import Planner, SolvedExpert
from reductions_cli.rl.policy import Policy, PolicyActor, save_policy
from reductions_cli.rl.rollouts import (
    CostExamples,
    advance,
    collect,
    demonstrations,
    roll_in,
    try_every_action,
)
from reductions_cli.rl.setup import Simulation
from reductions_cli.system.files import scratch_folder
from reductions_cli.training.fit import train
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.resume import Cache, open_cache
from reductions_cli.training.trainer import Training

_VALIDATION_EPISODES = 200
_ENOUGH_ROWS = 40
_LEAST_GAIN = 0.01  # of all that has been gained on random play, for another round to follow


@dataclass(frozen=True)
class TrainingOptions:
    """These are the options of `rl train`."""

    episodes: int  # for each step, or for each round of one classifier
    tries: int
    rounds: int
    shared: bool
    imitate: bool
    seed: int


def _add_model(actor: PolicyActor, packed: bytes) -> None:
    actor.policy.models.append(model_from_bytes(packed, "a step's model", Limits()))


def _oversample_rare(episodes: list[Episode]) -> list[Episode]:
    """Repeat episodes with rare histories: exact costs have no noise for a learner to ignore.

    All episodes with one history are repeated alike, which leaves its best action as it was.
    """
    counts = Counter(episode.history for episode in episodes)
    enough = min(_ENOUGH_ROWS, len(episodes) // max(len(counts), 1))
    return [e for e in episodes for _ in range(math.ceil(enough / counts[e.history]))]


@dataclass
class PolicyTrainer:
    """This collects cost examples, and fits a policy's models to them."""

    runner: EpisodeRunner
    expert: Actor | None  # with None, each round's reference is the policy of the round before
    options: TrainingOptions
    fit: Callable[[bytes], bytes]  # from cost lines to a model file
    predictor: Callable[[TrainedModel], Predictor]
    cache: Cache | None = None
    identity: str = ""  # of everything above, for the cache
    progress: Progress = field(default_factory=Progress)

    def learn(self) -> PolicyActor:
        """Return the trained policy."""
        options = self.options
        runner = self.runner
        if options.imitate and self.expert:
            return self._imitate(self.expert)
        if self.expert and not options.shared:
            return self._each_step(self.expert, 0)
        validation_seeds = seeds(_VALIDATION_EPISODES, options.seed, 3)
        reference = self.expert or RandomActor(len(runner.actions))
        learner: Actor = RandomActor(len(runner.actions))
        random_return = float(np.mean(runner.returns(learner, validation_seeds)))
        lines = b""
        previous = random_return
        tried: list[tuple[float, PolicyActor]] = []
        for number in range(options.rounds):
            if options.shared:
                self.progress.begin(f"round {number + 1}")
                lines += self._any_step(learner, reference, number)
                trained = self._empty_policy()
                _add_model(trained, self._cached(f"model {number}", partial(self.fit, lines)))
            else:
                trained = self._each_step(reference, number)
            mean = float(np.mean(runner.returns(trained, validation_seeds)))
            tried.append((mean, trained))
            log.info(f"round {number + 1}: the mean return is {mean:.4g}.")
            if number and mean - previous <= _LEAST_GAIN * abs(previous - random_return):
                break
            learner = trained
            reference = self.expert or trained
            previous = mean
        # Of equals, the latest has seen the most.
        return max(reversed(tried), key=lambda each: each[0])[1]

    def _empty_policy(self) -> PolicyActor:
        policy = Policy(self.runner.horizon, self.runner.window, self.options.shared)
        return PolicyActor(policy, self.runner.actions, self.predictor)

    def _cached(self, name: str, make: Callable[[], bytes]) -> bytes:
        """Return the result of `make`, from the cache if an interrupted run already made it."""
        key = hashlib.sha256(f"{self.identity}\n{name}".encode(errors="replace")).hexdigest()
        if self.cache and (found := self.cache.get(key)) is not None:
            return found
        made = make()
        if self.cache:
            self.cache.put(key, made)
        return made

    def _fit(self, costs: CostExamples) -> bytes:
        lines = costs.lines(self.runner.actions, self.options.shared)
        return lines and self.fit(lines)

    def _each_step(self, reference: Actor, number: int) -> PolicyActor:
        """Train forward, rolling in to each step with the models of the steps before it."""
        runner = self.runner
        options = self.options
        trained = self._empty_policy()
        # Where states recur, a classifier cannot overfit the episodes that it was trained on, so
        # they can go on to the next step. Otherwise every step needs new ones.
        active: list[Episode] = []
        if carries_on := isinstance(reference, SolvedExpert):
            env_seeds = seeds(options.episodes, options.seed, 4, number)
            active = roll_in(runner, trained, env_seeds, [0] * len(env_seeds))

        def fit_step(step: int) -> bytes:
            if carries_on:
                costs = try_every_action(runner, _oversample_rare(active), reference, options.tries)
            else:
                starts = seeds(options.episodes, options.seed, 5, number, step)
                steps = [step] * len(starts)
                costs = collect(runner, trained, reference, starts, steps, options.tries)
            return self._fit(costs)

        self.progress.begin("steps", runner.horizon)
        for step in range(runner.horizon):
            if not (packed := self._cached(f"step {number} {step}", partial(fit_step, step))):
                break  # every episode has ended
            _add_model(trained, packed)
            # Copies of the survivors replace the episodes that end, or late steps would starve.
            active = list(islice(cycle(active), options.episodes))
            env_seeds = seeds(len(active), options.seed, 6, step)
            active = advance(runner, active, trained, env_seeds)
            self.progress.advance()
        return trained

    def _any_step(self, learner: Actor, reference: Actor, number: int) -> bytes:
        """Return cost lines for the shared model, from steps that `learner` reaches."""
        runner = self.runner
        options = self.options
        # A random reference's returns are noisy.
        tries = options.tries * (4 if number == 0 and not self.expert else 1)

        def lines() -> bytes:
            trial = [Episode(each, runner.horizon) for each in seeds(50, options.seed, 7, number)]
            runner.play(trial, learner)
            reached = np.concatenate([np.arange(episode.step) for episode in trial])
            draws = uniform(options.seed, 8, number, np.arange(options.episodes))
            steps = reached[(draws * len(reached)).astype(int)].tolist()
            env_seeds = seeds(options.episodes, options.seed, 9, number)
            # The first episode gives step 1, so that there is always something to learn from.
            costs = collect(runner, learner, reference, env_seeds, [0, *steps[1:]], tries)
            return costs.lines(runner.actions, with_step=True)

        return self._cached(f"lines {number}", lines)

    def _imitate(self, expert: Actor) -> PolicyActor:
        trained = self._empty_policy()
        options = self.options
        shown = demonstrations(self.runner, expert, seeds(options.episodes, options.seed, 10))
        steps = np.array([0 if self.options.shared else episode.step for episode in shown.episodes])
        self.progress.begin("steps", int(steps.max()) + 1)
        for step in range(steps.max() + 1):
            which = np.flatnonzero(steps == step)
            episodes = [shown.episodes[index] for index in which.tolist()]
            _add_model(trained, self._fit(CostExamples(episodes, shown.costs[which])))
            self.progress.advance()
        return trained


def train_policy(
    simulation: Simulation,
    progress: Progress,
    *,
    output: str,
    horizon: int,
    classifiers: str | None,
    window: int,
    episodes: int | None,
    tries: int,
    rounds: int,
    imitate: bool,
    learner: str,
    learner_args: tuple[str, ...],
    stack: str | None,
) -> None:
    """Train a policy and save it. The keywords are the flags of `rl train`."""
    started = monotonic()
    seed = simulation.seed
    jobs = simulation.jobs
    retry = simulation.retry
    check_model_output(output)
    chosen = learner_to_train(learner, learner_args)
    if not chosen.abilities.encoded:
        raise UsageError(
            f"{chosen.record.name} takes raw features, and a policy has only the features that "
            "it makes from observations. Give a learner that takes encoded features."
        )
    stack = stack or "secoc" + " --soft" * chosen.abilities.gives_probabilities
    requests, reading = parse_stack(stack, LabelOptions(Problem.COST), seed)
    if any(request.users_own for request in requests or ()):
        raise UsageError("a policy can hold only built-in stages. Give --stack one of those.")
    runner = simulation.runner(horizon, window)
    expert = simulation.expert(runner)
    if imitate and not expert:
        raise UsageError("--imitate needs someone to copy. Give --expert.")
    if simulation.expert_name == "none":
        reference = "planner" if isinstance(expert, Planner) else "rollouts"
        log.info(f"with no expert, the reference policy is: --expert {reference}")
    shared = classifiers == "one" if classifiers else expert is None
    episodes = episodes or simulation.default_episodes(expert)
    options = TrainingOptions(episodes, tries, rounds, shared, imitate, seed)
    how = Training(seed, executor=LocalPool(jobs), retry=retry)

    def fit(lines: bytes) -> bytes:
        with scratch_folder() as folder, log.warnings_only():
            (folder / "costs").write_bytes(lines)
            costs = Source.of([str(folder / "costs")])
            return model_bytes(
                train(open_training(costs, reading, requests), requests, chosen, how)
            )

    predictor = partial(Predictor, learner=chosen, jobs=jobs, retry=retry)
    programs = simulation.fingerprint(), chosen.fingerprint()
    identity = repr((__version__, programs, horizon, window, options, requests))
    with open_cache(None, output, "step") as cache:
        if expert and expert.one_at_a_time:
            cache = None  # a person's work is in --answers, and may be edited
        trainer = PolicyTrainer(runner, expert, options, fit, predictor, cache, identity, progress)
        trained = trainer.learn()
        save_policy(trained.policy, output)
    log.info(
        f"{count(len(trained.policy.models), 'cost model')}, from {runner.steps_taken:,} "
        f"environment steps in {monotonic() - started:.1f} seconds."
    )

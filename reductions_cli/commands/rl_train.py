"""`reductions rl train`."""

import time
from pathlib import Path

import click

from reductions_cli import __version__, log
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import calls_learner, chooses_learner
from reductions_cli.commands.rl_shared import (
    count_option,
    episodes_for,
    expert_options,
    horizon_option,
    in_world,
    seed_option,
    tries_option,
    window_option,
)
from reductions_cli.commands.shared import Command
from reductions_cli.errors import UsageError, count
from reductions_cli.io.model_file import model_bytes
from reductions_cli.io.model_output import check_model_output
from reductions_cli.io.source import Source
from reductions_cli.io.stack_words import parse_stack
from reductions_cli.learners.builtin.trees import NAME
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problems import Problem
from reductions_cli.rl.episodes import Player
from reductions_cli.rl.learning import Lessons, Teacher
from reductions_cli.rl.policy import save_policy
from reductions_cli.rl.references import Planner
from reductions_cli.rl.settings import World, fingerprint, open_expert
from reductions_cli.system.files import scratch_folder
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.training.fit import Training, train
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.resume import open_cache


@click.command("train", cls=Command)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The policy to write.")
@horizon_option
@expert_options
@click.option(
    "--classifiers",
    type=click.Choice(["each-step", "one"]),
    help="One for each step, or one that sees the step. Default: one only under rollouts.",
)
@window_option
@count_option("--episodes", "For each step, or for each round of one classifier. Default: 1000.")
@tries_option
@count_option("--rounds", "The most rounds, for one classifier or for rollouts.", 6)
@click.option("--imitate", is_flag=True, help="Only copy the expert's own episodes, to compare.")
@chooses_learner(NAME)
@click.option(
    "--stack", metavar="WORDS", help="For each cost problem. Default: secoc, soft if it can be."
)
@seed_option
@calls_learner
@in_world
def train_command(
    world: World,
    output: str,
    horizon: int,
    expert_name: str,
    answers: Path,
    classifiers: str | None,
    window: int,
    episodes: int | None,
    tries: int,
    rounds: int,
    imitate: bool,
    learner_name: str,
    learner_args: tuple[str, ...],
    stack: str | None,
    seed: int,
    retry: RetryPolicy,
) -> None:
    """Learn a policy, as a cost problem for each step.

    \b
    Example:
      reductions rl train --env gym:FrozenLake-v1 --horizon 8 --expert exact -o lake.policy
    """
    started = time.monotonic()
    check_model_output(output)
    learner = learner_to_train(learner_name, learner_args)
    stack = stack or "secoc" + " --soft" * learner.abilities.gives_probabilities
    requests, reading = parse_stack(stack, LabelOptions(Problem.COST), seed)
    player = Player(world.fleet, horizon, window)
    expert = open_expert(expert_name, world, player, seed, answers)
    if imitate and not expert:
        raise UsageError("--imitate needs someone to copy. Give --expert.")
    if expert_name == "none":
        chosen = "planner" if isinstance(expert, Planner) else "rollouts"
        log.info(f"with no expert, tries are finished by: --expert {chosen}")
    shared = classifiers == "one" if classifiers else expert is None
    lessons = Lessons(episodes_for(expert, world, episodes), tries, rounds, shared, imitate, seed)
    how = Training(seed, executor=LocalPool(world.jobs), retry=retry)

    def fit(lines: bytes) -> bytes:
        with scratch_folder() as folder, log.warnings_only():
            (folder / "costs").write_bytes(lines)
            return model_bytes(
                train(Source([str(folder / "costs")]), reading, requests, learner, how)
            )

    names = fingerprint(world.name), fingerprint(expert_name), learner.fingerprint()
    asks_a_person = bool(expert and expert.one_at_a_time)
    with open_cache(None, output, "step") as cache, progress_bar(not asks_a_person) as progress:
        learnt = Teacher(
            player,
            expert,
            lessons,
            fit,
            lambda model: Predictor(model, learner, world.jobs, retry),
            None if asks_a_person else cache,  # a person's work is in --answers, and may be edited
            repr((__version__, names, horizon, window, lessons, requests)),
            progress,
        ).learn()
        save_policy(learnt.actor.policy, learnt.packed, output)
    log.info(
        f"{count(len(learnt.packed), 'cost model')}, from {player.steps_taken:,} environment steps "
        f"in {time.monotonic() - started:.1f} seconds."
    )

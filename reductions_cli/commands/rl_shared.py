"""The options that the `rl` commands share."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from reductions_cli.commands.shared import Function, adds_options, quiet_option
from reductions_cli.io.model import Model
from reductions_cli.learners.catalog import learner_of_model
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.rl.episodes import Actor
from reductions_cli.rl.policy import Policy, PolicyActor
from reductions_cli.rl.settings import World, open_world


def in_world(function: Function) -> Function:
    """Adds `world` and `seed`. Put `calls_learner` above it, for -j."""

    @click.option(
        "--env", required=True, metavar="ENV", help="gym:NAME, a YAML file, or a program's command."
    )
    @click.option(
        "--env-timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        default=60,
        metavar="SECONDS",
        help="How long the environment or expert may take to answer.  [default: 60]",
    )
    @quiet_option
    def with_world(env: str, env_timeout: float, jobs: int, **rest: Any) -> Any:
        with ExitStack() as cleanup:
            return function(world=open_world(env, jobs, env_timeout, cleanup), **rest)

    return adds_options(with_world, function)


def count_option(name: str, about: str, default: int | None = None, **more: Any) -> Function:
    shown = "" if default is None else f"  [default: {default}]"
    if default is not None:
        more["default"] = default
    return click.option(name, type=click.IntRange(1), metavar="N", help=about + shown, **more)


seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**63), default=0, metavar="N", help="Seed of the episodes."
)
horizon_option = count_option("--horizon", "The most steps in an episode.", required=True)
window_option = count_option("--window", "How many of the latest observations a policy sees.", 1)
tries_option = count_option("--tries", "Rollouts of each action, where the reference acts.", 2)
policy_argument = click.argument("policy_path", metavar="MODEL", type=click.Path(path_type=Path))


def expert_options(function: Function) -> Function:
    """Adds `expert_name` and `answers`."""
    function = click.option(
        "--answers",
        type=click.Path(dir_okay=False, path_type=Path),
        default="answers.jsonl",
        metavar="FILE",
        help="Where a person's answers are kept.  [default: answers.jsonl]",
    )(function)
    return click.option(
        "--expert",
        "expert_name",
        default="none",
        metavar="WHO",
        help="Who finishes each try: exact, person, or a program's command. With none, it is "
        "`planner` if the world's states recur, and otherwise `rollouts` of the policy itself.",
    )(function)


def episodes_for(expert: Actor | None, world: World, given: int | None) -> int:
    if expert and expert.one_at_a_time:
        return given or 3
    return given or (1000 if world.fleet.facts.restores else 4000)


def policy_actor(
    policy: Policy, world: World, learner_name: str | None, retry: RetryPolicy
) -> PolicyActor:
    def predictor(model: Model) -> Predictor:
        return Predictor(model, learner_of_model(model.learner, learner_name), world.jobs, retry)

    return PolicyActor(policy, world.fleet.facts.actions, predictor)

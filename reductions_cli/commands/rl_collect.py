"""`reductions rl collect`."""

from pathlib import Path

import click

from reductions_cli import log
from reductions_cli.commands.learner_options import calls_learner, own_learner_option
from reductions_cli.commands.rl_shared import (
    count_option,
    episodes_for,
    expert_options,
    horizon_option,
    in_world,
    policy_actor,
    seed_option,
    tries_option,
    window_option,
)
from reductions_cli.commands.shared import Command
from reductions_cli.errors import DataError, UsageError, printable
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.rl.collecting import collect
from reductions_cli.rl.episodes import Player, RandomActor, seeds
from reductions_cli.rl.policy import Policy, check_window, load_steps
from reductions_cli.rl.settings import World, open_expert
from reductions_cli.system.files import write_output


@click.command("collect", cls=Command)
@horizon_option
@count_option("--step", "The step to collect for, from 1.", 1)
@click.option(
    "--policy",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="FOLDER",
    help="Holds the earlier steps' models: 1.model, 2.model and so on.  [default: .]",
)
@expert_options
@window_option
@count_option("--episodes", "How many to play. Default: 1000.")
@tries_option
@seed_option
@own_learner_option
@calls_learner
@in_world
def collect_command(
    world: World,
    horizon: int,
    step: int,
    folder: Path,
    expert_name: str,
    answers: Path,
    window: int,
    episodes: int | None,
    tries: int,
    seed: int,
    learner_name: str | None,
    retry: RetryPolicy,
) -> None:
    """Print one step's cost examples, to drive the loop yourself.

    \b
    Example:
      reductions rl collect --env formats/examples/tightrope.env.yaml --horizon 4 --step 1 |
        reduce secoc --soft | reductions train -o 1.model
    """
    if step > horizon:
        raise UsageError(f"--step is {step}, which is past the --horizon of {horizon}.")
    models = load_steps(folder, Limits(), most=step - 1)
    if len(models) < step - 1:
        missing = printable(str(folder / f"{len(models) + 1}.model"))
        raise DataError(
            f"{missing} is missing, and step {step} needs it. Train the steps in order."
        )
    player = Player(world.fleet, horizon, check_window(models, window))
    expert = open_expert(expert_name, world, player, seed, answers)
    if expert is None:
        log.info("with no expert or planner, random actions finish each try.")
    learner = policy_actor(Policy(horizon, window, False, models), world, learner_name, retry)
    luck = seeds(episodes_for(expert, world, episodes), seed, 13, step)
    reference = expert or RandomActor(len(player.actions))
    for reached in range(step, 0, -1):
        costs = collect(player, learner, reference, luck, [reached - 1] * len(luck), tries)
        if costs.episodes:
            break
    if reached < step:
        log.info(f"every episode ended before step {step}, so these are step {reached}'s.")
    write_output(costs.lines(player.actions, with_step=False))

"""`reductions rl run` and `reductions rl audit`."""

import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np

from reductions_cli.commands.display import show_report, spelled
from reductions_cli.commands.learner_options import calls_learner, own_learner_option
from reductions_cli.commands.rl_shared import (
    count_option,
    expert_options,
    in_world,
    policy_actor,
    policy_argument,
    seed_option,
    tries_option,
)
from reductions_cli.commands.shared import (
    Command,
    Function,
    adds_options,
    json_option,
    limit_option,
    print_json,
)
from reductions_cli.errors import UsageError
from reductions_cli.evaluation.intervals import mean_of
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.rl.assessment import (
    TooManySituations,
    audit_by_sampling,
    audit_exactly,
    exact_return,
)
from reductions_cli.rl.episodes import Actor, Episode, Player, RandomActor, seeds
from reductions_cli.rl.experts import picture
from reductions_cli.rl.policy import PolicyActor, load_policy
from reductions_cli.rl.settings import World, open_expert
from reductions_cli.rl.tabular import Solution, optimal_return


def _plays_policy(function: Function) -> Function:
    """Adds `world`, `player`, `actor` and `seed`."""

    @policy_argument
    @count_option("--horizon", "Play this many steps. Default: as many as it was trained for.")
    @seed_option
    @own_learner_option
    @limit_option
    @calls_learner
    @in_world
    def with_policy(
        policy_path: Path,
        world: World,
        horizon: int | None,
        learner_name: str | None,
        limits: Limits,
        retry: RetryPolicy,
        **rest: Any,
    ) -> Any:
        policy = load_policy(policy_path, limits)
        policy.horizon = horizon or policy.horizon
        player = Player(world.fleet, policy.horizon, policy.window)
        actor = policy_actor(policy, world, learner_name, retry)
        return function(world=world, player=player, actor=actor, **rest)

    return adds_options(with_policy, function)


def _draw(player: Player, actor: Actor, seed: int) -> None:
    def watch(episode: Episode, action: int, reward: float) -> None:
        move = f"step {episode.step + 1}: {player.actions[action]}, reward {reward:g}"
        print(f"{picture(episode)}\n{move}\n", file=sys.stderr)
        time.sleep(0.2 * sys.stderr.isatty())

    player.play([Episode(seed, player.horizon)], actor, watch=watch)


@click.command("run", cls=Command)
@count_option("--episodes", "How many to play.", 1000)
@click.option("--draw", is_flag=True, help="First show one episode, on standard error.")
@expert_options
@json_option
@_plays_policy
def run_command(
    world: World,
    player: Player,
    actor: PolicyActor,
    episodes: int,
    draw: bool,
    expert_name: str,
    answers: Path,
    seed: int,
    as_json: bool,
) -> None:
    """Play a policy, and report its return beside the random and reference policies'.

    The reference is --expert, or else the exact solution where the transitions are known.

    \b
    Example:
      reductions rl train --env gym:FrozenLake-v1 --horizon 8 --expert exact -o lake.policy
      reductions rl run lake.policy --env gym:FrozenLake-v1 --draw
    """
    luck = seeds(episodes, seed, 14)  # never the episodes of training
    if draw:
        _draw(player, actor, luck[0])
    actors: dict[str, Actor] = {"policy": actor, "random": RandomActor(len(player.actions))}
    if expert_name != "none" or world.table:
        name = "exact" if expert_name == "none" else expert_name
        if reference := open_expert(name, world, player, seed, answers):
            actors["reference"] = reference
    played = {name: mean_of(np.array(player.returns(each, luck))) for name, each in actors.items()}
    exact: dict[str, float] = {}
    if world.table:
        solution = Solution(world.table.moves, len(player.actions), player.horizon)
        exact["optimal_return"] = optimal_return(world.table, solution)
        with suppress(TooManySituations):
            exact["exact_return"] = exact_return(world.table, actor)
    sizes = {"episodes": episodes, "horizon": player.horizon}
    rows = {name: {"return": e.value, "interval": e.interval} for name, e in played.items()}
    if as_json:
        print_json(rows.pop("policy") | sizes | {"reference": None} | rows | exact)
        return
    table = [
        {
            "played": name,
            "return": e.value,
            "95% interval": " to ".join(map(spelled, e.interval or ())),
        }
        for name, e in played.items()
    ]
    show_report(sizes | exact | {"returns": table})


@click.command("audit", cls=Command)
@count_option("--episodes", "How many to sample, where it cannot be exact.", 50)
@tries_option
@expert_options
@json_option
@_plays_policy
def audit_command(
    world: World,
    player: Player,
    actor: PolicyActor,
    episodes: int,
    tries: int,
    expert_name: str,
    answers: Path,
    seed: int,
    as_json: bool,
) -> None:
    """Show each step's regret, their sum, and the bound that the classifiers' errors imply.

    It is exact where the transitions are known. Elsewhere it is sampled, against --expert.

    \b
    Example:
      reductions rl train --env formats/examples/tightrope.env.yaml --horizon 4 -o rope.policy
      reductions rl audit rope.policy --env formats/examples/tightrope.env.yaml
    """
    found = None
    if world.table and expert_name in ("none", "exact"):
        with suppress(TooManySituations):
            found = audit_exactly(world.table, actor)
    if found is None:
        if not world.fleet.facts.restores:
            raise UsageError(
                "an audit tries every action, so it needs a world that can be restored."
            )
        expert = open_expert(expert_name, world, player, seed, answers)
        found = audit_by_sampling(player, actor, expert, episodes, tries, seed)
    (print_json if as_json else show_report)(asdict(found))

"""`reductions rl` trains, runs and audits policies, and collects their examples."""

import sys
import time
from contextlib import ExitStack
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import click

from reductions_cli.commands import learner_options, shared
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import format_value, progress_bar, show_report
from reductions_cli.commands.shared import Command, json_option, print_json
from reductions_cli.learners.builtin.arguments import NAME
from reductions_cli.rl.episodes import Episode
from reductions_cli.rl.evaluation import audit_policy, evaluate_policy
from reductions_cli.rl.experts import render
from reductions_cli.rl.policy import PolicyActor, load_policy
from reductions_cli.rl.rollouts import collect_step
from reductions_cli.rl.setup import Simulation
from reductions_cli.rl.training import train_policy
from reductions_cli.system.files import write_output


def count_option(name: str, about: str, default: int | None = None) -> kind.Decorator:
    """Return an option that takes a positive number, and shows its default."""
    return kind.count(name, default=default, show_default=True, help=about)


horizon_option = kind.count(
    "--horizon", help="End an episode after this many steps.", required=True
)
window_option = count_option("--window", "Show the policy this many recent observations.", 1)
tries_option = count_option("--tries", "Roll out each action this many times.", 2)


def _simulates(function: kind.Function) -> kind.Function:
    """Add the options on the environment and the expert. The command gets `simulation`."""

    @click.option(
        "--env", required=True, metavar="ENV", help="Give gym:NAME, a YAML file or a command."
    )
    @kind.seconds(
        "--env-timeout",
        type=click.FloatRange(0, 1e6, min_open=True),
        default=60,
        help="Wait this long for the environment or expert to reply.  [default: 60]",
    )
    @click.option(
        "--expert",
        "expert_name",
        default="none",
        metavar="WHO",
        help="Choose the reference policy that finishes each rollout: exact, person, or a "
        "program's command. With none, it is `planner` if states recur, and otherwise `rollouts` "
        "of the policy itself.",
    )
    @kind.file(
        "--answers",
        type=click.Path(dir_okay=False, path_type=Path),
        default="answers.jsonl",
        help="Keep a person's answers here.  [default: answers.jsonl]",
    )
    @kind.seed(help="Seed the episodes.")
    @learner_options.calls_learner
    @shared.quiet_option
    def with_simulation(**flags: Any) -> Any:
        own = {each.name: flags.pop(each.name) for each in fields(Simulation) if each.name in flags}
        with ExitStack() as cleanup:
            return function(simulation=Simulation(**own, cleanup=cleanup), **flags)

    return kind.adds_options(with_simulation, function)


def _loads_policy(function: kind.Function) -> kind.Function:
    """Add MODEL and the options on playing it. The command gets `simulation` and `actor`."""

    @click.argument("path", metavar="MODEL", type=click.Path(path_type=Path))
    @count_option("--horizon", "Play this many steps. Default: as many as it was trained for.")
    @learner_options.own_learner_option
    @shared.limit_option
    @_simulates
    def with_policy(simulation: Simulation, path: Path, horizon: int | None, **rest: Any) -> Any:
        policy = load_policy(path, rest.pop("limits"))
        policy.horizon = horizon or policy.horizon
        return function(simulation, simulation.actor(policy, rest.pop("learner")), **rest)

    return kind.adds_options(with_policy, function)


@click.command("train", cls=Command)
@click.option("-o", "--output", required=True, metavar="MODEL", help="Write the policy here.")
@horizon_option
@kind.choice(
    "--classifiers",
    of=["each-step", "one"],
    help="Train a classifier for each step, or one that sees the step. The default is one under "
    "rollouts, and otherwise each-step.",
)
@window_option
@count_option("--episodes", "Play this many episodes in each step or round. Default: 1000.")
@tries_option
@count_option("--rounds", "Train one classifier, or rollouts, for at most this many rounds.", 6)
@kind.flag("--imitate", help="Only copy the expert's own episodes, to compare.")
@learner_options.chooses_learner(NAME)
@click.option(
    "--stack",
    metavar="WORDS",
    help="Reduce each cost problem with this stack. The default is secoc, with --soft where "
    "possible.",
)
@_simulates
def train_command(simulation: Simulation, **flags: Any) -> None:
    """Learn a policy, as a cost problem for each step.

    \b
    Example:
      reductions rl train --env gym:FrozenLake-v1 --horizon 8 --expert exact -o lake.policy
    """
    with progress_bar(simulation.expert_name != "person") as progress:
        train_policy(simulation, progress, **flags)


@click.command("run", cls=Command)
@count_option("--episodes", "Play this many episodes.", 1000)
@kind.flag("--draw", help="First show one episode, on standard error.")
@json_option
@_loads_policy
def run_command(
    simulation: Simulation, actor: PolicyActor, episodes: int, draw: bool, as_json: bool
) -> None:
    """Play a policy, and report its return beside the random and reference policies'.

    The reference is --expert, or else the exact solution where the transitions are known.

    \b
    Example:
      reductions rl train --env gym:FrozenLake-v1 --horizon 8 --expert exact -o lake.policy
      reductions rl run lake.policy --env gym:FrozenLake-v1 --draw
    """

    def watch(episode: Episode, action: int, reward: float) -> None:
        move = f"step {episode.step + 1}: {simulation.actions[action]}, reward {reward:g}"
        print(f"{render(episode)}\n{move}\n", file=sys.stderr)
        if sys.stderr.isatty():
            time.sleep(0.2)

    played, exact = evaluate_policy(simulation, actor, episodes, watch if draw else None)
    sizes = {"episodes": episodes, "horizon": actor.policy.horizon}
    rows = {name: {"return": e.value, "interval": e.interval} for name, e in played.items()}
    if as_json:
        print_json(rows.pop("policy") | sizes | {"reference": None} | rows | exact)
        return
    table = [
        {
            "played": name,
            "return": e.value,
            "95% interval": " to ".join(map(format_value, e.interval or ())),
        }
        for name, e in played.items()
    ]
    show_report(sizes | exact | {"returns": table})


@click.command("audit", cls=Command)
@count_option("--episodes", "Sample this many episodes, if the audit cannot be exact.", 50)
@tries_option
@json_option
@_loads_policy
def audit_command(simulation: Simulation, actor: PolicyActor, as_json: bool, **flags: Any) -> None:
    """Show each step's regret, their sum, and the bound that the classifiers' errors imply.

    It is exact where the transitions are known. Elsewhere it is sampled, against --expert.

    \b
    Example:
      reductions rl train --env formats/examples/tightrope.env.yaml --horizon 4 -o rope.policy
      reductions rl audit rope.policy --env formats/examples/tightrope.env.yaml
    """
    report = asdict(audit_policy(simulation, actor, **flags))
    if as_json:
        print_json(report)
    else:
        show_report(report)


@click.command("collect", cls=Command)
@horizon_option
@count_option("--step", "Collect examples for this step, counting from 1.", 1)
@kind.folder(
    "--policy",
    "folder",
    default=".",
    help="Find the earlier steps' models here: 1.model, 2.model and so on.  [default: .]",
)
@window_option
@count_option("--episodes", "Play this many episodes. Default: 1000.")
@tries_option
@learner_options.own_learner_option
@_simulates
def collect_command(simulation: Simulation, **flags: Any) -> None:
    """Print one step's cost examples, to drive the loop yourself.

    \b
    Example:
      reductions rl collect --env formats/examples/tightrope.env.yaml --horizon 4 --step 1 |
        reduce secoc --soft | reductions train -o 1.model
    """
    write_output(collect_step(simulation, **flags))


@click.group("rl", commands=[train_command, run_command, audit_command, collect_command])
def command() -> None:
    """Do reinforcement learning with any binary learner.

    \b
    Example:
      reductions rl train --env formats/examples/tightrope.env.yaml --horizon 4 -o rope.policy
      reductions rl run rope.policy --env formats/examples/tightrope.env.yaml
    """

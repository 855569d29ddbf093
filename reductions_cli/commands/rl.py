"""`reductions rl`."""

import click

from reductions_cli.commands.rl_collect import collect_command
from reductions_cli.commands.rl_run import audit_command, run_command
from reductions_cli.commands.rl_train import train_command


@click.group("rl", commands=[train_command, run_command, audit_command, collect_command])
def command() -> None:
    """Learn a policy with any binary learner.

    \b
    Example:
      reductions rl train --env formats/examples/tightrope.env.yaml --horizon 4 -o rope.policy
      reductions rl run rope.policy --env formats/examples/tightrope.env.yaml
    """

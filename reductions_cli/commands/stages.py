"""`reductions stages` lists the stages, and checks a stack's consistency."""

from dataclasses import asdict
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import facts_table, rows_table, show
from reductions_cli.commands.shared import (
    Group,
    json_option,
    limit_option,
    print_json,
    stage_timeout_option,
)
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.errors import StageError
from reductions_cli.limits import Limits
from reductions_cli.user_stages.catalog import StageFinder
from reductions_cli.user_stages.consistency import CHECKED, Consistency
from reductions_cli.user_stages.inventory import every_stage
from reductions_cli.workflows.check_stack import check_stack


@click.group("stages", cls=Group, invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List the stages: those built in, your own files, and those of installed packages.

    \b
    Example:
      reductions stages
    """
    if ctx.invoked_subcommand:
        return
    entries = [asdict(entry) for entry in every_stage()]
    if as_json:
        print_json({"stages": entries})
    else:
        rows = [entry | {"takes": ", ".join(entry["takes"])} for entry in entries]
        show(rows_table(rows, len(rows)))


@command.command("check")
@click.argument("words", metavar="FILE|WORDS")
@kind.choice("--task", of=map(str, CHECKED), help="Name the problem, if the stage takes several.")
@click.option("--classes", help="Check only these classes: 4, or cat,dog,fox.")
@stage_timeout_option
@limit_option
@json_option
def check(words: str, timeout: float | None, limits: Limits, as_json: bool, **labels: Any) -> None:
    """Test whether a stage or a stack is consistent, and exit with status 1 if it is not.

    It gets a perfect binary learner on many known distributions. Its regret must then be no
    more than rounding to a grid explains.

    \b
    Example:
      reductions stages check pecoc
      reductions stages check formats/examples/v1.stage.yaml
    """
    found = check_stack(words, label_options(labels), StageFinder(timeout=timeout), limits)
    if as_json:
        print_json(asdict(found))
    else:
        _show(found)
    if not found.consistent:
        raise StageError(
            f"`{found.stack}` is inconsistent: even a perfect learner leaves it a regret of "
            f"{found.regret:.4g}."
        )


def _show(found: Consistency) -> None:
    facts = {
        "stack": found.stack,
        "problem": found.problem,
        "distributions": found.distributions,
        "largest regret": found.regret,
        "rounding explains": found.allowed,
        "verdict": "consistent" if found.consistent else "inconsistent",
    }
    parts = [facts_table(facts)]
    if found.regret:
        heading = (
            f"On this distribution it predicts {found.prediction}, and the best prediction is "
            f"{found.best_prediction}:"
        )
        outcomes = [asdict(outcome) for outcome in found.distribution]
        parts += ["", heading, rows_table(outcomes, len(outcomes))]
    show(*parts)

"""`reductions compare`."""

from pathlib import Path

import click

from reductions_cli.commands.display import progress_bar, rows_table, show
from reductions_cli.commands.learner_options import cache_option, calls_learner
from reductions_cli.commands.shared import (
    Command,
    json_option,
    limit_option,
    print_json,
    quiet_option,
)
from reductions_cli.errors import UsageError
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.selection.comparison import compare, run_trials
from reductions_cli.selection.comparison_table import as_markdown, as_tsv, flat, for_people
from reductions_cli.selection.experiment import read_experiment
from reductions_cli.selection.trials import Runner, plan
from reductions_cli.system.files import write_output
from reductions_cli.training.resume import open_cache


@click.command("compare", cls=Command)
@click.argument("path", metavar="EXPERIMENT.yaml", type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--format",
    "layout",
    type=click.Choice(["terminal", "markdown", "tsv", "json"]),
    help="How to print the table. Default: terminal.",
)
@json_option
@cache_option
@calls_learner
@limit_option
@quiet_option
def command(
    path: str,
    layout: str | None,
    as_json: bool,
    cache: Path | None,
    jobs: int,
    retry: RetryPolicy,
    limits: Limits,
) -> None:
    """Try stacks and learners on data sets, and print one table with paired 95% intervals.

    A run that is cut short resumes when the same command is given again.

    \b
    Example:
      reductions compare formats/examples/v1.experiment.yaml
    """
    if as_json and layout not in (None, "json"):
        raise UsageError(f"--json and --format {layout} disagree. Give one of them.")
    trials = plan(read_experiment(path), limits)
    with open_cache(cache, path) as finished, progress_bar() as progress:
        outcomes = run_trials(trials, Runner(jobs, retry, limits, finished), progress)
    results = compare(trials, outcomes)
    if as_json or layout == "json":
        print_json({"results": [flat(result) for result in results]})
    elif layout in ("markdown", "tsv"):
        write_output((as_tsv if layout == "tsv" else as_markdown)(results).encode())
    else:
        show(rows_table(for_people(results), len(results)))

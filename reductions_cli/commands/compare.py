"""`reductions compare` tries stacks and learners, and prints one table."""

from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands import shared
from reductions_cli.commands.display import progress_bar, rows_table, show
from reductions_cli.commands.learner_options import cache_option, calls_learner
from reductions_cli.errors import UsageError
from reductions_cli.selection.comparison import run_experiment
from reductions_cli.selection.comparison_table import as_markdown, as_record, as_rows, as_tsv
from reductions_cli.system.files import write_output


@click.command("compare", cls=shared.Command)
@click.argument("path", metavar="EXPERIMENT.yaml", type=kind.FILE_OR_PIPE)
@kind.choice(
    "--format",
    "layout",
    of=["terminal", "markdown", "tsv", "json"],
    help="How to print the table. Default: terminal.",
)
@shared.json_option
@cache_option
@calls_learner
@shared.limit_option
@shared.quiet_option
def command(layout: str | None, as_json: bool, **flags: Any) -> None:
    """Try stacks and learners on data sets, and print one table with paired 95% intervals.

    A run that is cut short resumes when the same command is given again.

    \b
    Example:
      reductions compare formats/examples/v1.experiment.yaml
    """
    if as_json and layout not in (None, "json"):
        raise UsageError(f"--json and --format {layout} disagree. Give one of them.")
    with progress_bar() as progress:
        results = run_experiment(progress=progress, **flags)
    if as_json or layout == "json":
        shared.print_json({"results": [as_record(result) for result in results]})
    elif layout in ("markdown", "tsv"):
        write_output((as_tsv if layout == "tsv" else as_markdown)(results).encode())
    else:
        show(rows_table(as_rows(results), len(results)))

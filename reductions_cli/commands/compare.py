"""`reductions compare` tries stacks and learners, and prints one table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands import shared
from reductions_cli.commands.display import progress_bar, rows_table, show
from reductions_cli.commands.learner_options import cache_option, calls_learner, describes_task
from reductions_cli.commands.table_options import names_columns, sets_layout, take_table_options
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.datasets.task_options import with_task_options
from reductions_cli.errors import UsageError
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.selection.comparison import Result
from reductions_cli.selection.comparison_table import as_markdown, as_record, as_rows, as_tsv
from reductions_cli.selection.experiment import DEFAULT_FOLDS, Study
from reductions_cli.system.files import write_output
from reductions_cli.workflows.compare import (
    CompareOptions,
    TrialsFailed,
    experiment_of,
    run_experiment,
)


@click.command("compare", cls=shared.Command)
@click.argument(
    "paths", nargs=-1, required=True, metavar="FILE...|EXPERIMENT.yaml", type=kind.FILE_OR_PIPE
)
@click.option(
    "--stack",
    "stacks",
    multiple=True,
    metavar="WORDS",
    help="Try this stack. Repeat the flag for each one. The first is the baseline.",
)
@click.option(
    "--learner",
    "learners",
    multiple=True,
    metavar="NAME|FILE",
    help="Try this learner. Repeat the flag for each one.",
)
@shared.features_option
@kind.count(
    "--folds",
    type=click.IntRange(2),
    help=f"Use this many cross-validation folds. Default: {DEFAULT_FOLDS}.",
)
@kind.count("--seeds", help="Run everything with this many seeds, counting from 0. Default: 1.")
@kind.flag("--keep-going", help="Give a failed trial a row that says why, and finish the rest.")
@kind.flag("--per-seed", help="Print a row for each seed, in place of their mean.")
@kind.file("--plot", help="Also draw the losses, in a .png or .svg file, with matplotlib.")
@kind.choice(
    "--format",
    "layout",
    of=["terminal", "markdown", "tsv", "json"],
    help="Print the table in this format. Default: terminal.",
)
@shared.json_option
@shared.describes_labels
@describes_task
@names_columns
@sets_layout
@cache_option
@calls_learner
@shared.limit_option
@shared.quiet_option
def command(
    paths: Sequence[str],
    stacks: Sequence[str],
    learners: Sequence[str],
    features: str | None,
    folds: int | None,
    seeds: int | None,
    keep_going: bool,
    per_seed: bool,
    plot: str | None,
    layout: str | None,
    as_json: bool,
    cache: Path | None,
    jobs: int,
    retry: RetryPolicy,
    limits: Limits,
    **about_data: Any,
) -> None:
    """Try stacks and learners on data sets, and print one table with paired 95% intervals.

    Each FILE is a data set to cross-validate on. An experiment file can say more, such as which
    file to test on. A run that is cut short resumes when the same command is given again.

    \b
    Example:
      reductions compare sample_data/vehicle.train.vw.gz --learner liblinear --learner libsvm
      reductions compare formats/examples/v1.experiment.yaml
    """
    if as_json and layout not in (None, "json"):
        raise UsageError(f"--json and --format {layout} disagree. Give one of them.")
    if as_json:
        layout = "json"
    table = take_table_options(about_data)
    reading = with_task_options(label_options(about_data), about_data)
    experiment = experiment_of(paths, Study(stacks, learners, folds, seeds, reading, table))
    options = CompareOptions(jobs, retry, limits, cache, keep_going, per_seed, plot, features)
    try:
        with progress_bar() as progress:
            results = run_experiment(experiment, options, progress)
    except TrialsFailed as failure:
        _print(failure.results, layout)
        raise
    _print(results, layout)


def _print(results: Sequence[Result], layout: str | None) -> None:
    if layout == "json":
        shared.print_json({"results": [as_record(result) for result in results]})
    elif layout == "tsv":
        write_output(as_tsv(results).encode())
    elif layout == "markdown":
        write_output(as_markdown(results).encode())
    else:
        show(rows_table(as_rows(results), len(results)))

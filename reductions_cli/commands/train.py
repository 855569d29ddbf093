"""`reductions train`."""

import sys
from typing import Any

import click

from reductions_cli import api
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import (
    cache_option,
    calls_learner,
    chooses_learner,
    chooses_stack,
)
from reductions_cli.commands.shared import (
    Command,
    describes_task,
    partial_option,
    propensities_option,
    reads_files,
)
from reductions_cli.commands.table_options import names_columns
from reductions_cli.errors import UsageError
from reductions_cli.io.source import Source
from reductions_cli.learners.catalog import DEFAULT
from reductions_cli.learners.jobs import RetryPolicy


@click.command("train", cls=Command)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(readable=False),
    metavar="MODEL",
    help="The model to write.",
)
@chooses_learner(DEFAULT)
@chooses_stack
@describes_task
@click.option(
    "--tune",
    is_flag=True,
    help="Choose the stack and the learner's settings by validation on the training data.",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="End --tune's search in time to have the model after this long.",
)
@click.option(
    "--one-classifier",
    is_flag=True,
    help="Train one classifier on all subproblems, with their identity as features.",
)
@calls_learner
@cache_option
@click.option(
    "--scheduler", metavar="ADDRESS", help="Train on this Dask cluster, which you must trust."
)
@click.option(
    "--valid",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Validate on this file, for early stopping and --tune. It is never trained on.",
)
@propensities_option
@partial_option
@names_columns
@reads_files
def command(
    source: Source, output: str, learner_name: str, retry: RetryPolicy, **flags: Any
) -> None:
    """Train a learner on every subproblem, and write one model.

    The input is a table, VW lines or a stream from `reduce`.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz --stack costing -o bank.model
    """
    if output == "-" and sys.stdout.isatty():
        raise UsageError("a model is a zip file, not text for a terminal. Give -o a file name.")
    with progress_bar() as progress:
        flags |= {"timeout": retry.timeout, "retries": retry.retries, "keep": retry.keep}
        api.train(source, output=output, learner=learner_name, progress=progress, **flags)

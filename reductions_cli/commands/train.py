"""`reductions train`."""

import importlib.util
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import (
    cache_option,
    calls_learner,
    chooses_learner,
    chooses_stack,
)
from reductions_cli.commands.model_output import check_model_output
from reductions_cli.commands.shared import Command, partial_option, reads_files, refuse_overwriting
from reductions_cli.commands.stages import parse_stack
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.model_file import save_model
from reductions_cli.io.source import Source
from reductions_cli.learners.catalog import DEFAULT, learner_to_train
from reductions_cli.learners.jobs import Executor, RetryPolicy
from reductions_cli.training.fit import Training, train
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.resume import open_cache


def _executor(scheduler: str | None, jobs: int) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(LocalPool(jobs))
    if importlib.util.find_spec("distributed") is None:
        raise LearnerError("--scheduler needs Dask. Install it: pip install 'dask[distributed]'")
    from reductions_cli.training.dask_pool import connect

    return connect(scheduler)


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
@partial_option
@reads_files
def command(
    source: Source,
    output: str,
    learner_name: str,
    learner_args: tuple[str, ...],
    stack: str | None,
    seed: int,
    tune: bool,
    budget: float | None,
    one_classifier: bool,
    jobs: int,
    retry: RetryPolicy,
    cache: Path | None,
    scheduler: str | None,
    **about_labels: Any,
) -> None:
    """Train a learner on every subproblem, and write one model.

    The input is a stream from `reduce`, or plain examples.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz --stack costing -o bank.model
    """
    requests, reading = parse_stack(stack, LabelOptions(**about_labels), seed)
    if budget is not None and not (tune and budget > 0):  # NaN passes click's range
        raise UsageError("--budget is the seconds that --tune may take. Give --tune, and a number.")
    if output == "-" and sys.stdout.isatty():
        raise UsageError("a model is a zip file, not text for a terminal. Give -o a file name.")
    refuse_overwriting(output, source)
    check_model_output(output)
    learner = learner_to_train(learner_name, learner_args)
    with (
        _executor(scheduler, jobs) as executor,
        open_cache(cache, output) as finished,
        progress_bar() as progress,
    ):
        how = Training(seed, one_classifier, executor, retry, finished, progress)
        if tune:
            from reductions_cli.selection.tune import Tuning, tune_and_train

            make = partial(learner_to_train, learner_name)
            tuning = Tuning(requests, learner_args, make, budget, jobs)
            model = tune_and_train(source, reading, tuning, how)
        else:
            model = train(source, reading, requests, learner, how)
        progress.begin("writing the model")
        save_model(model, output)

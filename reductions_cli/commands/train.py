"""`reductions train`."""

import sys
from pathlib import Path
from typing import Any

import click

from reductions_cli import notes
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import calls_learner, chooses_learner, chooses_stack
from reductions_cli.commands.shared import Command, partial_option, reads_files, refuse_overwriting
from reductions_cli.commands.stages import parse_stack
from reductions_cli.engine.jobs import Patience
from reductions_cli.engine.local_pool import LocalPool
from reductions_cli.engine.model_file import save_model
from reductions_cli.engine.resume import open_cache
from reductions_cli.engine.training import Training, train
from reductions_cli.errors import UsageError
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.system.files import check_writable
from reductions_cli.text.batch import Reading
from reductions_cli.text.source import Source


@click.command("train", cls=Command)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(readable=False),
    metavar="MODEL",
    help="The model to write.",
)
@chooses_learner
@chooses_stack
@click.option(
    "--one-classifier",
    is_flag=True,
    help="Train one classifier on all subproblems, with their identity as features.",
)
@calls_learner
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Keep finished subproblems here for later runs, even after success.",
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
    one_classifier: bool,
    jobs: int,
    patience: Patience,
    cache: Path | None,
    **about_labels: Any,
) -> None:
    """Train a learner on every subproblem, and write one model.

    The input is a stream from `reduce`, or plain examples.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz --stack costing -o bank.model
    """
    reading, requests = Reading(**about_labels), None
    if stack is not None:
        requests, reading = parse_stack(stack, reading, seed)
    if output == "-" and sys.stdout.isatty():
        raise UsageError("a model is a zip file, not text for a terminal. Give -o a file name.")
    refuse_overwriting(output, source)
    check_writable(output)
    learner = learner_to_train(learner_name, learner_args)
    with open_cache(cache, output) as finished, progress_bar() as progress:
        how = Training(seed, one_classifier, LocalPool(jobs), patience, finished, progress)
        model = train(source, reading, requests, learner, how)
        progress.begin("writing the model")
        save_model(model, output)
    if not model.classifiers:
        notes.warn("no subproblem had two labels and a feature, so every answer will be the same.")

"""`reductions split`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import chooses_stack
from reductions_cli.commands.shared import Command, partial_option, reads_files
from reductions_cli.commands.stages import parse_stack
from reductions_cli.errors import UsageError, count, printable
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.source import Source
from reductions_cli.learners.catalog import find_learner
from reductions_cli.learners.external.formats import FORMATS
from reductions_cli.learners.external.learner import ExternalLearner
from reductions_cli.learners.external.spec import Spec
from reductions_cli.training.fit import Training, plan_subproblems
from reductions_cli.training.split import check_folder, split


def _learner(name: str | None, file_format: str | None) -> ExternalLearner:
    if (name is None) == (file_format is None):
        raise UsageError("say how to write the files, with one of --learner and --format.")
    if file_format:
        vw = file_format == "vw"
        spec = Spec(
            f"a {file_format} learner",
            file_format,
            "label",
            train=(),
            predict=(),
            weights="inline" if vw else "none",
            scale=True,
            shuffle=True,
        )
        return ExternalLearner(spec, Path(), preset=False)
    learner = find_learner(name or "")
    if not isinstance(learner, ExternalLearner):
        raise UsageError(f"{learner.record.name} reads no files. Choose another, or give --format.")
    if learner.spec.abilities:
        learner.query_abilities()
    return learner


@click.command("split", cls=Command)
@click.option(
    "-o",
    "--output",
    "folder",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where the files go.",
)
@click.option(
    "--test",
    required=True,
    type=click.Path(allow_dash=True, readable=False),
    metavar="FILE",
    help="The examples to answer.",
)
@click.option(
    "--learner", "learner_name", metavar="NAME|FILE", help="Write what this learner reads."
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(list(FORMATS)),
    help="Or write this format: labels -1 and 1, scaled features, and weights only in vw.",
)
@chooses_stack
@partial_option
@reads_files
def command(
    source: Source,
    folder: Path,
    test: str,
    learner_name: str | None,
    file_format: str | None,
    stack: str | None,
    seed: int,
    **about_labels: Any,
) -> None:
    """Write a file for each subproblem, to train with your own scheduler.

    Train on each NAME.train.*, have it answer test.* into NAME.answers, then run
    `reductions decode`. subproblems.txt lists the names.

    \b
    Example:
      reductions split sample_data/satellite.train.vw.gz --stack ecoc --learner liblinear \\
        --test sample_data/satellite.test.vw.gz -o parts
    """
    requests, reading = parse_stack(stack, LabelOptions(**about_labels), seed)
    if test == "-" and "-" in source.paths:
        raise UsageError("standard input cannot hold both sets of examples. Give one as a file.")
    check_folder(folder)
    learner = _learner(learner_name, file_format)
    learner.abilities = replace(learner.abilities, interactive=False)
    queries = Source([test], skip_bad_lines=source.skip_bad_lines, limits=source.limits)
    with progress_bar() as progress:
        tree = plan_subproblems(
            source, reading, requests, learner, Training(seed, progress=progress)
        )
        spec = learner.for_problem(tree.stack.makes).spec
        with closing(tree.data):
            plan = split(tree, spec, learner.abilities, queries, folder, seed, progress)
    log.info(
        f"{count(tree.stack.leaves - len(plan.constants), 'subproblem')} to train in "
        f"{printable(str(folder))}. Each must answer with a {spec.output} for each test line."
    )

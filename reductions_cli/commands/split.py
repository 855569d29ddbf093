"""`reductions split` writes the subproblems to files."""

from pathlib import Path
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import chooses_stack, learner_option
from reductions_cli.commands.shared import Command, features_option, reads_examples
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.errors import UsageError, count, printable
from reductions_cli.formats.source import Source
from reductions_cli.learners.external.formats import FORMATS
from reductions_cli.workflows.split import learner_to_split_for, split


@click.command("split", cls=Command)
@kind.folder("-o", "--output", "folder", required=True, help="Write the files here.")
@kind.stream("--test", required=True, help="Predict these examples.")
@learner_option(help="Write what this learner reads.")
@kind.choice(
    "--format",
    of=FORMATS,
    help="Or write this format: labels -1 and 1, scaled features, and weights only in vw.",
)
@features_option
@chooses_stack
@reads_examples
def command(source: Source, folder: Path, test: str, **flags: Any) -> None:
    """Write a file for each subproblem, to train with your own scheduler.

    Train on each NAME.train.*, have it predict test.* into NAME.answers, then run
    `reductions decode`. subproblems.txt lists the names.

    \b
    Example:
      reductions split sample_data/satellite.train.vw.gz --stack ecoc --learner liblinear \\
        --test sample_data/satellite.test.vw.gz -o parts
    """
    options = label_options(flags)
    if test == "-" and "-" in source.files.paths:
        raise UsageError("standard input cannot hold both sets of examples. Give one as a file.")
    learner = learner_to_split_for(flags["learner"], flags["format"], flags["features"])
    source = source.with_raw_features(learner.abilities.raw)
    queries = source.beside(test)
    stack = flags["stack"]
    seed = flags["seed"]
    with progress_bar() as progress:
        plan = split(source, queries, options, stack, learner, folder, seed, progress)
    log.info(
        f"{count(plan.stack.leaves - len(plan.constants), 'subproblem')} to train in "
        f"{printable(str(folder))}. Each must print a {plan.spec.output} for each test line."
    )

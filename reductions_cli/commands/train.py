"""`reductions train` trains a model and writes it."""

import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import click

from reductions_cli.commands import learner_options, shared
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.learner_options import describes_task
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.datasets.task_options import with_task_options
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import UsageError
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.workflows.train import TrainOptions, train


class _Train(shared.Command):
    groups: ClassVar[Mapping[str, str]] = {
        "Common options": "--output --label --task --ignore --learner --tune --budget --quiet",
        "The labels": "--classes --positive --quantile --balanced --weight --keep-case",
        "Costs and bandit logs": "--cost --cost-matrix --cost-cap --amount --amount-known "
        "--action-cost --reward --propensity --estimate-propensities",
        "Uplift from randomised experiments": "--treatment --outcome --control",
        "Conformal prediction": "--coverage --per-class --max-error --confidence",
        "Validation": "--valid --group --time",
        "The stack and the learner": "--stack --stage --one-classifier --learner-args --features "
        "--seed",
        "Types of column": "--tag --text --number --category --words --date",
        "Running it": "--jobs --timeout --retries --keep --cache --scheduler --verbose",
    }


@click.command("train", cls=_Train)
@kind.file("-o", "--output", required=True, metavar="MODEL", help="Write the model here.")
@learner_options.chooses_learner(DEFAULT)
@shared.features_option
@learner_options.chooses_stack
@shared.stage_option
@describes_task
@learner_options.guarantee_options
@kind.flag(
    "--tune", help="Choose the stack and the learner's settings by validation on the training data."
)
@kind.seconds("--budget", help="End --tune's search in time to have the model after this long.")
@kind.flag(
    "--one-classifier",
    help="Train one classifier on all subproblems, with their identity as features.",
)
@learner_options.calls_learner
@learner_options.cache_option
@click.option(
    "--scheduler", metavar="ADDRESS", help="Train on this Dask cluster, which you must trust."
)
@kind.file(
    "--valid", help="Validate on this file, for early stopping and --tune. It is never trained on."
)
@shared.propensities_option
@shared.reads_examples
def command(source: Source, output: str, **flags: Any) -> None:
    """Train a learner on every subproblem, and write one model.

    The input is a table, VW lines or a stream from `reduce`.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz --stack costing -o bank.model
    """
    if output == "-" and sys.stdout.isatty():
        raise UsageError("a model is a zip file, not text for a terminal. Give -o a file name.")
    options = TrainOptions(
        labels=with_task_options(label_options(flags), flags),
        stack=flags["stack"],
        stages=flags["stages"],
        learner=flags["learner"],
        learner_args=flags["learner_args"],
        features=flags["features"],
        seed=flags["seed"],
        one_classifier=flags["one_classifier"],
        tune=flags["tune"],
        budget=flags["budget"],
        guarantee=Guarantee.asked(
            flags["coverage"], flags["per_class"], flags["max_error"], flags["confidence"]
        ),
        output=output,
        cache=flags["cache"],
        scheduler=flags["scheduler"],
        jobs=flags["jobs"],
        retry=flags["retry"],
    )
    valid = None if flags["valid"] is None else source.beside(flags["valid"])
    with progress_bar() as progress:
        train(source, valid, options, progress)

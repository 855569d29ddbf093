"""The options of every command that calls a learner."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from reductions_cli import api
from reductions_cli.commands.shared import Function, adds_options, describes_labels, jobs_option
from reductions_cli.io.model_file import load_model
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits

learner_args_option = click.option(
    "--learner-args",
    default="",
    metavar="WORDS",
    callback=lambda ctx, param, text: api.split_words(text),
    help="Flags for the learner's training, such as '-c 10'. They replace a preset's own.",
)


def chooses_learner(default: str) -> Callable[[Function], Function]:
    """Adds `learner_name` and `learner_args`."""
    name_option = click.option(
        "--learner",
        "learner_name",
        default=default,
        show_default=True,
        metavar="NAME|FILE",
        help="A preset (see `reductions learners`) or a learner file.",
    )
    return lambda function: name_option(learner_args_option(function))


def chooses_stack(function: Function) -> Function:
    """Adds `stack`, `seed` and the options on labels."""
    function = describes_labels(function)
    function = click.option(
        "--seed",
        type=click.IntRange(0, 2**63),
        default=0,
        metavar="N",
        help="Seed of the learner, and of any stage that is added here with none of its own.",
    )(function)
    return click.option(
        "--stack",
        metavar="WORDS",
        help="Reductions to apply, such as 'ecoc | probe --grid 10'. Default: chosen and printed.",
    )(function)


def calls_learner(function: Function) -> Function:
    """Adds `jobs` and `retry`."""

    @jobs_option
    @click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Count a learner's call as failed after this long.",
    )
    @click.option(
        "--retries", type=click.IntRange(0), default=0, metavar="N", help="Try a failed call again."
    )
    @click.option(
        "--keep",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="FOLDER",
        help="Keep a failed call's files here.",
    )
    def with_retry(timeout: float | None, retries: int, keep: Path | None, **rest: Any) -> Any:
        return function(retry=RetryPolicy(timeout, retries, keep), **rest)

    return adds_options(with_retry, function)


cache_option = click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Keep finished work here for later runs, even after success.",
)
model_argument = click.argument("model_path", metavar="MODEL", type=click.Path(readable=False))
own_learner_option = click.option(
    "--learner",
    "learner_name",
    metavar="FILE",
    help="The learner file that trained the model, if it was not a preset.",
)


cost_matrix_option = click.option(
    "--cost-matrix",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Answer with the least expected cost, by these costs for each true class and choice.",
)
LoadModel = Callable[[str, Limits], api.Model]


def uses_model(function: Function) -> Function:
    """Adds the options on calling a model's learner. The command gets them in `load`."""

    @own_learner_option
    @calls_learner
    def with_loader(learner_name: str | None, jobs: int, retry: RetryPolicy, **rest: Any) -> Any:
        def load(path: str, limits: Limits) -> api.Model:
            return api.Model(load_model(path, limits), learner_name, jobs, retry, limits)

        return function(load=load, **rest)

    return adds_options(with_loader, function)

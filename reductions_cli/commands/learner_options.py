"""The options of every command that calls a learner."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import click

from reductions_cli.commands.cost_matrix import read_cost_rule
from reductions_cli.commands.shared import Function, adds_options, jobs_option, label_options
from reductions_cli.io.model_file import load_model
from reductions_cli.learners.catalog import learner_of_model
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.prediction.predictor import Predictor


def _split_args(ctx: click.Context, param: click.Parameter, text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error


learner_args_option = click.option(
    "--learner-args",
    default="",
    metavar="WORDS",
    callback=_split_args,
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
    """Adds `stack`, `seed`, `classes`, `positive` and `task`."""
    vars(function).setdefault("__click_params__", []).extend(reversed(label_options()))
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
    """Adds `jobs` and `patience`."""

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
    def with_patience(timeout: float | None, retries: int, keep: Path | None, **rest: Any) -> Any:
        return function(retry=RetryPolicy(timeout, retries, keep), **rest)

    return adds_options(with_patience, function)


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


class OpenPredictor(Protocol):
    def __call__(
        self, model_path: str, limits: Limits, progress: Progress, cost_matrix: str | None = None
    ) -> Predictor: ...


def uses_model(function: Function) -> Function:
    """Adds the options on calling a model's learner. The command gets them in `open_predictor`."""

    @own_learner_option
    @calls_learner
    def with_opener(learner_name: str | None, jobs: int, retry: RetryPolicy, **rest: Any) -> Any:
        def open_predictor(
            model_path: str, limits: Limits, progress: Progress, cost_matrix: str | None = None
        ) -> Predictor:
            model = load_model(model_path, limits)
            prices = None if cost_matrix is None else read_cost_rule(cost_matrix, model)
            learner = learner_of_model(model.learner, learner_name)
            return Predictor(model, learner, jobs, retry, progress, prices)

        return function(open_predictor=open_predictor, **rest)

    return adds_options(with_opener, function)

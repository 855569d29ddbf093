"""These are the options of every command that calls a learner."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import progress_bar
from reductions_cli.commands.shared import (
    as_click,
    describes_labels,
    jobs_option,
    reads_files,
    stage_option,
    verbose_option,
)
from reductions_cli.datasets.task_options import TASK_OPTIONS
from reductions_cli.features.embedding.embedder import embedding_with
from reductions_cli.learners.catalog import choice_for_model, learner_of_model, split_learner_args
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.user_stages.catalog import StageFinder
from reductions_cli.workflows.cost_matrix_rule import rule_under

learner_option = partial(click.option, "--learner", metavar="NAME|FILE")
own_learner_option = learner_option(
    metavar="FILE", help="Give the learner file that trained the model, if it was not a preset."
)
own_learners_option = learner_option(
    "learners",
    multiple=True,
    metavar="FILE",
    help="Give the learner file that trained the model, if it was not a preset. With --against, "
    "give one for each model.",
)
learner_args_option = click.option(
    "--learner-args",
    default="",
    metavar="WORDS",
    callback=lambda ctx, param, text: split_learner_args(text),
    help="Pass these flags to the learner's training, such as '-c 10'. They replace a preset's "
    "own.",
)
chooses_stack = kind.group(
    click.option(
        "--stack",
        metavar="WORDS",
        help="Apply these reductions, such as 'ecoc | probe --grid 10'. By default a stack is "
        "chosen and printed.",
    ),
    kind.seed(help="Seed the learner, and any stage of --stack that has no seed of its own."),
    describes_labels,
)
retry_options = kind.group(
    kind.seconds("--timeout", help="Count a learner's call as failed after this long."),
    kind.count("--retries", type=click.IntRange(0), default=0, help="Try a failed call again."),
    kind.folder("--keep", help="Keep a failed call's files here."),
    verbose_option,
)
cache_option = kind.folder(
    "--cache", help="Keep finished work here for later runs, even after success."
)
cost_matrix_option = kind.file(
    "--cost-matrix",
    help="Predict the choice with the least expected cost, given these costs for each true class "
    "and choice.",
)
_share = partial(click.option, type=float, metavar="SHARE")
guarantee_options = kind.group(
    _share(
        "--coverage",
        help="Give conformal prediction sets or prediction intervals that contain the truth this "
        "often, such as 0.9.",
    ),
    kind.flag("--per-class", help="Guarantee --coverage within each class."),
    _share(
        "--max-error",
        help="Abstain, by printing ?, so that at most this share of the predictions is wrong.",
    ),
    _share("--confidence", help="Guarantee --max-error with this probability.  [default: 0.9]"),
)
describes_task = kind.group(*map(as_click, TASK_OPTIONS))
LoadModel = Callable[..., AbstractContextManager[Predictor]]


def chooses_learner(default: str) -> kind.Decorator:
    """Return a decorator that adds --learner and --learner-args."""
    about = "Use this preset (see `reductions learners`) or learner file."
    name_option = learner_option(default=default, show_default=True, help=about)
    return kind.group(name_option, learner_args_option)


def retries_learner(function: kind.Function) -> kind.Function:
    """Add `retry_options`. The command gets them as `retry`."""

    @retry_options
    def with_retry(timeout: float | None, retries: int, keep: Path | None, **rest: Any) -> Any:
        return function(retry=RetryPolicy(timeout, retries, keep), **rest)

    return kind.adds_options(with_retry, function)


calls_learner = kind.group(jobs_option, retries_learner)


def uses_model(function: kind.Function, required: bool = True) -> kind.Function:
    """Add MODEL, FILE... and their options. The command gets `source`, and `load`.

    `load` yields the model's predictor, with a progress bar unless `bar` is false. With a
    `path`, it is another model's.
    """

    @click.argument("model_path", metavar="MODEL", required=required, type=kind.FILE)
    @own_learners_option
    @stage_option
    @calls_learner
    @reads_files
    def with_loader(
        model_path: str, learners: tuple[str, ...], jobs: int, retry: RetryPolicy, **rest: Any
    ) -> Any:
        finder = StageFinder(rest.pop("stages"), retry.timeout)

        @contextmanager
        def load(
            bar: bool = True, path: str = model_path, cost_matrix: str | None = None
        ) -> Iterator[Predictor]:
            limits = rest["source"].limits
            with progress_bar(bar) as progress, embedding_with(jobs):
                trained = finder.load_model(path, limits)
                own = choice_for_model(trained.learner, learners, not rest.get("against"))
                predictor = Predictor(trained, learner_of_model(trained.learner, own), jobs, retry)
                yield predictor.with_rule(rule_under(cost_matrix, trained), progress)

        return function(load=load, **rest)

    return kind.adds_options(with_loader, function)

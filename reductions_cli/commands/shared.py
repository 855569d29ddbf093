"""What the commands have in common, so that they all behave alike."""

import dataclasses
import functools
import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands.messages import handler
from reductions_cli.errors import UsageError, printable
from reductions_cli.io.source import Source
from reductions_cli.limits import Limits
from reductions_cli.problems import Problem
from reductions_cli.system.files import OutputClosed, write_output

Function = Callable[..., Any]
_LIMIT_NAMES = [field.name.replace("_", "-") for field in dataclasses.fields(Limits)]


class Command(click.Command):
    """A command that signs its messages, and that a closed pipe ends quietly."""

    def invoke(self, ctx: click.Context) -> Any:
        handler.program = ctx.command_path
        try:
            return super().invoke(ctx)
        except OutputClosed:
            return None


def _limits(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Limits:
    changes = {}
    for text in given:
        name, _, number = text.partition("=")
        if name not in _LIMIT_NAMES or not number.isdecimal():
            raise click.BadParameter(f"give NAME=NUMBER, where NAME is {', '.join(_LIMIT_NAMES)}.")
        changes[name.replace("-", "_")] = int(number)
    return Limits(**changes)


def _be_quiet(ctx: click.Context, param: click.Parameter, quiet: bool) -> None:
    if quiet:
        log.logger.setLevel(logging.WARNING)


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_be_quiet,
    help="Print only warnings and errors.",
)
limit_option = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="NAME=N",
    callback=_limits,
    help=f"Move a limit: {', '.join(_LIMIT_NAMES)}.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def adds_options(wrapper: Function, function: Function) -> Function:
    """Make `wrapper` stand for `function`, with the click options of both."""
    own = vars(wrapper)["__click_params__"]
    functools.update_wrapper(wrapper, function)
    vars(wrapper)["__click_params__"] = vars(function).get("__click_params__", []) + own
    return wrapper


def reads_files(function: Function) -> Function:
    """Add FILE... and the options on reading it. The command gets them as `source`."""

    @click.argument(
        "files", nargs=-1, metavar="[FILE]...", type=click.Path(allow_dash=True, readable=False)
    )
    @click.option("--skip-bad-lines", is_flag=True, help="Go on past bad lines, and report them.")
    @limit_option
    @quiet_option
    def with_source(
        files: tuple[str, ...], skip_bad_lines: bool, limits: Limits, **rest: Any
    ) -> Any:
        if not files and sys.stdin.isatty():
            raise UsageError("there is no input. Give a FILE or a pipe, or - to type examples.")
        return function(source=Source(files, skip_bad_lines=skip_bad_lines, limits=limits), **rest)

    return adds_options(with_source, function)


def refuse_overwriting(output: str, source: Source) -> None:
    for path in source.paths:
        path = "/dev/stdin" if path == "-" else path
        if os.path.isfile(output) and os.path.isfile(path) and os.path.samefile(path, output):
            raise UsageError(f"{printable(output)} is also an input. Give -o another name.")


def label_options() -> list[click.Option]:
    """What the user can say about the labels: to a filter, to train, or inside --stack."""
    return [
        click.Option(
            ["--classes"],
            metavar="LIST",
            help="The classes, which saves a first pass: 26 (for 1 to 26), 0..9 or cat,dog,fox.",
        ),
        click.Option(
            ["--positive"], metavar="CLASS", help="Which of two named classes counts as yes."
        ),
        click.Option(
            ["--task"],
            type=click.Choice([problem.value for problem in Problem]),
            callback=lambda ctx, param, task: task and Problem(task),
            help="The problem, where the labels and the stack do not tell it.",
        ),
        click.Option(
            ["--cost-cap"],
            type=click.FloatRange(0, min_open=True),
            metavar="N",
            help="Learn from costs at most N above their example's least. Default: only extreme "
            "costs are capped. inf keeps them all.",
        ),
    ]


partial_option = click.option(
    "--partial", is_flag=True, help="Accept a reduced stream that has no end line."
)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=_cores,
    metavar="N",
    help="Subproblems to work on at once. Default: the cores.",
)


def print_json(value: Any) -> None:
    write_output(json.dumps(value, allow_nan=False).encode() + b"\n")

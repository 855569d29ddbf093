"""What the commands have in common, so that they all behave alike."""

import functools
import json
import logging
import sys
from collections.abc import Callable
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands.messages import handler
from reductions_cli.commands.table_options import LAYOUT_FLAGS, TableFlag, with_flags
from reductions_cli.errors import UsageError
from reductions_cli.io.source import Source
from reductions_cli.io.stack_words import LABEL_OPTIONS, TASK_OPTIONS
from reductions_cli.io.tables.options import TableOptions
from reductions_cli.limits import LIMIT_NAMES, Limits
from reductions_cli.reductions.base import Option
from reductions_cli.system.files import OutputClosed, write_output
from reductions_cli.system.startup import cores

Function = Callable[..., Any]


class Command(click.Command):
    """A command that signs its messages, and that a closed pipe ends quietly."""

    def invoke(self, ctx: click.Context) -> Any:
        handler.program = ctx.command_path
        try:
            return super().invoke(ctx)
        except OutputClosed:
            return None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        for title, of_tables in (("Options", False), ("Options for tables", True)):
            flags = [p for p in options if isinstance(p, TableFlag) == of_tables]
            if records := list(filter(None, (flag.get_help_record(ctx) for flag in flags))):
                with formatter.section(title):
                    formatter.write_dl(records)


def _limits(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Limits:
    pairs = (text.partition("=")[::2] for text in given)
    return Limits.of(
        {
            name if number.isdecimal() else "": int(number.isdecimal() and number)
            for name, number in pairs
        }
    )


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
    help=f"Move a limit: {', '.join(LIMIT_NAMES)}.",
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
    @with_flags(*LAYOUT_FLAGS)
    def with_source(
        files: tuple[str, ...], skip_bad_lines: bool, limits: Limits, **rest: Any
    ) -> Any:
        if not files and sys.stdin.isatty():
            raise UsageError("there is no input. Give a FILE or a pipe, or - to type examples.")
        flags = click.get_current_context().command.params
        table = TableOptions.of(
            {
                str(flag.name): rest.pop(str(flag.name))
                for flag in flags
                if isinstance(flag, TableFlag)
            }
        )
        source = Source(files, skip_bad_lines=skip_bad_lines, limits=limits, table=table)
        return function(source=source, **rest)

    return adds_options(with_source, function)


def as_click(option: Option) -> click.Option:
    if option.kind is bool:
        return click.Option([option.flag], is_flag=True, help=option.help)
    kind = click.Choice(option.choices) if option.choices else option.kind
    default = "" if option.default is None else f"  [default: {option.default}]"
    return click.Option([option.flag], type=kind, help=option.help + default)


# The options that `label_options` takes.
describes_labels = with_flags(*map(as_click, LABEL_OPTIONS))
describes_task = with_flags(*map(as_click, TASK_OPTIONS))


partial_option = click.option(
    "--partial", is_flag=True, help="Accept a reduced stream that has no end line."
)


propensities_option = click.option(
    "--estimate-propensities",
    is_flag=True,
    help="The labels are a log with no probabilities, ACTION:COST. Estimate them.",
)


jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1),
    default=cores,
    metavar="N",
    help="Subproblems to work on at once. Default: the cores.",
)


def print_json(value: Any) -> None:
    write_output(json.dumps(value, allow_nan=False).encode() + b"\n")

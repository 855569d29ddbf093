"""This is what the commands have in common, so that they all behave alike."""

import json
import logging
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.messages import handler
from reductions_cli.commands.table_options import (
    TableFlag,
    names_columns,
    sets_layout,
    take_table_options,
)
from reductions_cli.datasets.stack_words import LABEL_OPTIONS
from reductions_cli.errors import UsageError
from reductions_cli.formats.source import Source
from reductions_cli.limits import LIMIT_NAMES, Limits
from reductions_cli.reductions.options import Option
from reductions_cli.system.files import OutputClosed, write_output
from reductions_cli.system.startup import cores


class Command(click.Command):
    """This is a command that signs its messages, and that a closed pipe ends quietly."""

    groups: ClassVar[Mapping[str, str]] = {}  # of flags in --help, by title. The others follow

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, with its name before each message."""
        handler.program = ctx.command_path
        try:
            return super().invoke(ctx)
        except OutputClosed:
            return None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the options in --help, under their headings."""
        options = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        named = {flag: title for title, flags in self.groups.items() for flag in flags.split()}
        titles: dict[str, list[click.Option]] = {title: [] for title in (*self.groups, "Options")}
        for option in options:
            usual = "Options for tables" if isinstance(option, TableFlag) else "Options"
            titles.setdefault(named.get(option.opts[-1], usual), []).append(option)
        for title, flags in titles.items():
            if records := list(filter(None, (flag.get_help_record(ctx) for flag in flags))):
                with formatter.section(title):
                    formatter.write_dl(records)


def _limits(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Limits:
    pairs: Any = (text.partition("=")[::2] for text in given)
    return Limits.of({name: int(text) if text.isdecimal() else text for name, text in pairs})


def _be_quiet(ctx: click.Context, param: click.Parameter, quiet: bool) -> None:
    if quiet:
        log.logger.setLevel(logging.WARNING)


def _be_verbose(ctx: click.Context, param: click.Parameter, verbose: bool) -> None:
    if verbose:
        log.logger.setLevel(logging.DEBUG)


quiet_option = kind.flag(
    "-q", "--quiet", expose_value=False, callback=_be_quiet, help="Print only warnings and errors."
)
verbose_option = kind.flag(
    "-v",
    "--verbose",
    expose_value=False,
    callback=_be_verbose,
    help="Print each command that is run.",
)
features_option = kind.choice(
    "--features",
    of=["encoded", "raw"],
    help="Give the learner encoded numbers, or the table's raw cells. By default its learner file "
    "decides.",
)
limit_option = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="NAME=N",
    callback=_limits,
    help=f"Change a limit: {', '.join(LIMIT_NAMES)}.",
)
json_option = kind.flag("--json", "as_json", help="Print one JSON object.")
partial_option = kind.flag("--partial", help="Accept a reduced stream that has no end line.")
propensities_option = kind.flag(
    "--estimate-propensities",
    help="Estimate the propensities of logged bandit feedback that has none: ACTION:COST.",
)
stage_option = kind.file(
    "--stage",
    "stages",
    multiple=True,
    help="Give the file of your own stage, which a model or a stream only names.",
)
stage_timeout_option = kind.seconds(
    "--timeout", help="Count a call to a stage's program as failed after this long."
)
jobs_option = kind.count(
    "-j",
    "--jobs",
    default=cores,
    help="Work on this many subproblems at once. The default is the number of cores.",
)


def reads_files(function: kind.Function) -> kind.Function:
    """Add FILE... and the options on reading it. The command gets them as `source`."""

    @click.argument("files", nargs=-1, metavar="[FILE]...", type=kind.FILE_OR_PIPE)
    @kind.flag("--skip-bad-lines", help="Go on past bad lines, and report them.")
    @limit_option
    @quiet_option
    @sets_layout
    def with_source(files: list[str], skip_bad_lines: bool, limits: Limits, **rest: Any) -> Any:
        if not files and sys.stdin.isatty():
            raise UsageError("there is no input. Give a FILE or a pipe, or - to type examples.")
        table = take_table_options(rest)
        source = Source.of(files, skip_bad_lines=skip_bad_lines, limits=limits, table=table)
        return function(source=source, **rest)

    return kind.adds_options(with_source, function)


def as_click(option: Option) -> kind.Decorator:
    """Return the flag for an option of a reduction or a task. Its owner fills in the default."""
    if option.kind is bool:
        return kind.flag(option.flag, help=option.help)
    values = click.Choice(option.choices) if option.choices else option.kind
    default = "" if option.default is None else f"  [default: {option.default}]"
    return click.option(option.flag, type=values, help=option.help + default)


describes_labels = kind.group(*map(as_click, LABEL_OPTIONS))  # for `label_options`
reads_examples = kind.group(partial_option, names_columns, reads_files)  # to learn from


def print_json(value: Any) -> None:
    """Print a value as one line of JSON."""
    write_output(json.dumps(value, allow_nan=False).encode() + b"\n")


class Group(Command, click.Group):
    """This is a command with subcommands, each of which is a `Command` too."""

    command_class = Command

"""These flags say how to read a table. `take_table_options` gathers them."""

from functools import partial
from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.formats.table_options import CHOICES, ROLES, TableOptions


class TableFlag(click.Option):
    """This is an option that --help lists under its own heading."""


_flag = partial(click.option, cls=TableFlag)
_choice = partial(kind.choice, cls=TableFlag)


def take_table_options(given: dict[str, Any]) -> TableOptions:
    """Remove the table flags from the running command's arguments, and return what they say."""
    flags = click.get_current_context().command.params
    names = [str(flag.name) for flag in flags if isinstance(flag, TableFlag)]
    return TableOptions.of({name: given.pop(name) for name in names})


names_roles = kind.group(
    *(_flag(f"--{role}", help=ROLES[role], metavar="COLUMN", multiple=True) for role in ROLES),
    _flag("--control", metavar="ARM", help="Name the control arm of --treatment."),
    _flag(
        "--keep-case", is_flag=True, help="Treat labels that differ in case as different classes."
    ),
)
names_columns = kind.group(
    names_roles,
    _flag(
        "--amount-known/--amount-unknown",
        default=None,
        help="Say whether --amount is known before acting, as a bill is and a donation is not. "
        "Default: detected.",
    ),
    kind.stream(
        "--cost-matrix", cls=TableFlag, help="Read costs by true and chosen class from this file."
    ),
)
sets_layout = kind.group(
    kind.stream("--schema", cls=TableFlag, help="Read the table by this saved schema."),
    _flag(
        "--missing",
        help="Read this word as a missing value, like NA.",
        metavar="WORD",
        multiple=True,
    ),
    _choice(
        "--from",
        "input_format",
        of=CHOICES["input_format"],
        metavar="FORMAT",
        help=f"Read this format: {', '.join(CHOICES['input_format'])}. Default: detected.",
    ),
    _flag("--header/--no-header", help="Say whether a row names the columns.", default=None),
    _flag("--delimiter", help="Give one character, or tab. Default: detected.", metavar="CHAR"),
    _choice(
        "--decimal",
        of=CHOICES["decimal"],
        help="Name the decimal mark. Default: detected.",
        metavar="point|comma",
    ),
    _choice(
        "--date-order",
        of=CHOICES["date_order"],
        help="Say whether 03/04/2024 starts with the day or the month. Default: detected.",
    ),
    _flag(
        "--encoding", help="Read this code page, such as cp1251. Default: detected.", metavar="NAME"
    ),
    _flag(
        "--sheet", help="Read this sheet of an xlsx workbook. Default: the first.", metavar="NAME"
    ),
    _flag(
        "--encoder",
        help="Use this model, from the hub or a folder, for --embed.",
        metavar="NAME|FOLDER",
    ),
    _flag("--no-quotes", is_flag=True, help="Read quotes in cells as plain text."),
)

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
    _flag("--control", metavar="ARM", help="The arm of --treatment that is doing nothing."),
    _flag("--keep-case", is_flag=True, help="Labels that differ in case are different classes."),
)
names_columns = kind.group(
    names_roles,
    _flag(
        "--amount-known/--amount-unknown",
        default=None,
        help="Whether --amount is known before acting, as a bill is and a gift is not. "
        "Default: found.",
    ),
    kind.stream("--cost-matrix", cls=TableFlag, help="Costs by true and chosen class."),
)
sets_layout = kind.group(
    kind.stream("--schema", cls=TableFlag, help="Read as an earlier file was read."),
    _flag("--missing", help="Means no value, as NA does.", metavar="WORD", multiple=True),
    _choice(
        "--from",
        "input_format",
        of=CHOICES["input_format"],
        metavar="FORMAT",
        help=f"{', '.join(CHOICES['input_format'])}. Default: found.",
    ),
    _flag("--header/--no-header", help="Whether a row names the columns.", default=None),
    _flag("--delimiter", help="One character, or tab. Default: found.", metavar="CHAR"),
    _choice("--decimal", of=CHOICES["decimal"], help="Default: found.", metavar="point|comma"),
    _choice(
        "--date-order",
        of=CHOICES["date_order"],
        help="Whether 03/04/2024 starts with the day or the month. Default: found.",
    ),
    _flag("--encoding", help="The code page, such as cp1251.  [default: detected]", metavar="NAME"),
    _flag("--sheet", help="The sheet of an xlsx workbook. Default: the first.", metavar="NAME"),
    _flag("--encoder", help="For --embed: on the model hub, or on disk.", metavar="NAME|FOLDER"),
    _flag("--no-quotes", is_flag=True, help="Quotes in cells are plain text."),
)

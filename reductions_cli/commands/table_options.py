"""The flags on reading a table. `reads_files` gathers them into the source's `TableOptions`."""

from collections.abc import Callable
from typing import Any

import click

from reductions_cli.io.tables.options import CHOICES, ROLES

FILE = click.Path(allow_dash=True, readable=False)


class TableFlag(click.Option):
    """An option that --help lists under its own heading."""


def _flag(flag: str, about: str, *name: str, **settings: Any) -> TableFlag:
    return TableFlag([flag, *name], help=about, **settings)


COLUMN_FLAGS = [
    *(_flag(f"--{role}", about, metavar="COLUMN", multiple=True) for role, about in ROLES.items()),
    _flag("--keep-case", "Labels that differ in case are different classes.", is_flag=True),
]
COSTS_FLAG = _flag("--cost-matrix", "Costs by true and chosen class.", type=FILE, metavar="FILE")
_AMOUNT_FLAG = _flag(
    "--amount-known/--amount-unknown",
    "Whether --amount is known before acting, as a bill is and a gift is not. Default: found.",
    default=None,
)
LAYOUT_FLAGS = [
    _flag("--schema", "Read as an earlier file was read.", type=FILE, metavar="FILE"),
    _flag("--missing", "Means no value, as NA does.", metavar="WORD", multiple=True),
    _flag(
        "--from",
        f"{', '.join(CHOICES['input_format'])}. Default: found.",
        "input_format",
        type=click.Choice(CHOICES["input_format"]),
        metavar="FORMAT",
    ),
    _flag("--header/--no-header", "Whether a row names the columns.", default=None),
    _flag("--delimiter", "One character, or tab. Default: found.", metavar="CHAR"),
    _flag(
        "--decimal", "Default: found.", type=click.Choice(CHOICES["decimal"]), metavar="point|comma"
    ),
    _flag(
        "--date-order",
        "Whether 03/04/2024 starts with the day or the month. Default: found.",
        type=click.Choice(CHOICES["date_order"]),
    ),
    _flag("--encoding", "The code page, such as cp1251.", metavar="NAME"),
    _flag("--sheet", "The sheet of an xlsx workbook. Default: the first.", metavar="NAME"),
    _flag("--no-quotes", "Quotes in cells are plain text.", is_flag=True),
]


def with_flags(*flags: click.Option) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def add(function: Callable[..., Any]) -> Callable[..., Any]:
        vars(function).setdefault("__click_params__", []).extend(reversed(flags))
        return function

    return add


names_columns = with_flags(*COLUMN_FLAGS, _AMOUNT_FLAG, COSTS_FLAG)

"""These are the kinds of option that recur, and the means to group options."""

import functools
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]

FILE = click.Path(readable=False)  # its reader says what is wrong with it
FILE_OR_PIPE = click.Path(allow_dash=True, readable=False)
FOLDER = click.Path(file_okay=False, path_type=Path)

flag = partial(click.option, is_flag=True)
count = partial(click.option, type=click.IntRange(1), metavar="N")
seed = partial(count, "--seed", type=click.IntRange(0, 2**63), default=0)
seconds = partial(click.option, type=click.FloatRange(0, min_open=True), metavar="SECONDS")
file = partial(click.option, type=FILE, metavar="FILE")
stream = partial(file, type=FILE_OR_PIPE)
folder = partial(click.option, type=FOLDER, metavar="FOLDER")


def choice(*names: str, of: Iterable[str], **settings: Any) -> Decorator:
    """Return an option that takes one of some words."""
    return click.option(*names, type=click.Choice(list(of)), **settings)


def group(*decorators: Decorator) -> Decorator:
    """Return one decorator for several, which --help lists in this order."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def adds_options(wrapper: Function, function: Function) -> Function:
    """Make `wrapper` stand for `function`, with the click options of both."""
    own = vars(wrapper)["__click_params__"]
    functools.update_wrapper(wrapper, function)
    vars(wrapper)["__click_params__"] = vars(function).get("__click_params__", []) + own
    return wrapper

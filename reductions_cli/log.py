"""Remarks and warnings go to the `reductions_cli` logger. Only the commands print them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

logger = logging.getLogger("reductions_cli")
logger.addHandler(logging.NullHandler())
Item = TypeVar("Item")
_warned: set[str] = set()
_informs = ContextVar("informs", default=True)


_rewording = ContextVar[Callable[[str], str]]("rewording", default=str)


def info(text: str) -> None:
    """Say what was chosen or done for the user. --quiet drops it."""
    if _informs.get():
        logger.info(text)


def warn(text: str, *, topic: str | None = None) -> None:
    """Say that the result may not be what the user meant, once for each topic."""
    if (topic or text) not in _warned:
        _warned.add(topic or text)
        logger.warning(_rewording.get()(text))


@contextmanager
def rewording(reword: Callable[[str], str]) -> Iterator[None]:
    """Pass each warning through `reword`, as Python's interface does to name its keywords."""
    token = _rewording.set(reword)
    try:
        yield
    finally:
        _rewording.reset(token)


def start_run() -> None:
    """Forget the warnings that were given, as a new command or call begins."""
    _warned.clear()


@contextmanager
def warnings_only() -> Iterator[None]:
    """Drop the remarks that are not warnings, within this block."""
    token = _informs.set(False)
    try:
        yield
    finally:
        _informs.reset(token)


def quietly(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, with no remarks while each is made."""
    while True:
        with warnings_only():
            if (item := next(items, None)) is None:
                return
        yield item


class Progress:
    """This is a receiver for the progress of long work.

    This one ignores it; a terminal gets a bar.
    """

    def begin(self, activity: str, total: int | None = None) -> None:
        """Start an activity, which has `total` steps if that is known."""

    def advance(self, steps: int = 1) -> None:
        """Count some finished steps."""

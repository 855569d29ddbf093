"""Remarks and warnings, which go to standard error so that standard output holds only data."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

program = "reductions"
quiet = False
_warned: set[str] = set()


def say(text: str) -> None:
    """A reader of messages that has gone away must not end the work."""
    try:
        print(f"{program}: {text}", file=sys.stderr, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def remark(text: str) -> None:
    """Say what was chosen or done for the user. --quiet drops it."""
    if not quiet:
        say(text)


def warn(text: str, *, topic: str | None = None) -> None:
    """Say that the result may not be what the user meant, once for each topic."""
    if (topic or text) not in _warned:
        _warned.add(topic or text)
        say(f"warning: {text}")


@contextmanager
def without_remarks() -> Iterator[None]:
    global quiet
    before, quiet = quiet, True
    try:
        yield
    finally:
        quiet = before


class Progress:
    """Hears how far long work has come. This one ignores it; a terminal gets a bar."""

    def begin(self, activity: str, total: int | None = None) -> None:
        pass

    def advance(self, steps: int = 1) -> None:
        pass

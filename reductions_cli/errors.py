"""These failures end in one message and an exit status, never in a traceback."""

from collections.abc import Iterable


class ReductionsError(Exception):
    """Every failure that the user can fix is one of these."""

    exit_status = 1


class DataError(ReductionsError):
    """A file, stream or model cannot be read or written."""


class LearnerError(ReductionsError):
    """The learner is missing, failed or answered nonsense."""


class StageError(ReductionsError):
    """A user's own stage failed, or gave what it must not."""


class UsageError(ReductionsError):
    """The options ask for something that cannot be done."""

    exit_status = 2


class GateFailed(ReductionsError):
    """The work is done, and found something that --fail-on names."""

    exit_status = 3


class BadLine(Exception):
    """This says what is wrong with one line. The reader that catches it adds the file and line."""


def show(text: bytes | str, width: int = 60) -> str:
    """Quote users' text for a message: short, on one line and with no control characters."""
    if isinstance(text, str):
        text = text.encode("utf-8", "backslashreplace")
    shown = text[:width].decode("utf-8", "backslashreplace")
    return f'"{printable(shown)}{"..." if len(text) > width else ""}"'


def printable(text: str) -> str:
    """Return text with its control characters escaped."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def listing(names: Iterable[str], most: int = 8) -> str:
    """Return the first few names, for a message."""
    every = [printable(name) for name in names]
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Return a number with its noun, in the singular or the plural."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

"""A bad line ends the run or, under --skip-bad-lines, is left out and counted."""

from collections.abc import Iterator
from contextlib import contextmanager

from reductions_cli import log
from reductions_cli.errors import BadLine, DataError, count

_MOST_SHOWN = 3


class BadLines:
    """This counts the bad lines of one input. Every reader of that input reports to it."""

    def __init__(self, skips: bool = False, warns_at_once: bool = False) -> None:
        """An input that may never end needs `warns_at_once`, in place of a report at its end."""
        self.skips = skips
        self._warns_at_once = warns_at_once
        self._waiting: list[tuple[int, str, BadLine]] | None = None
        self._skipped = 0
        self._first_skipped: list[str] = []

    def restart(self) -> None:
        """Forget the lines that were skipped, as the input is read again."""
        self._skipped = 0
        self._first_skipped = []

    def reject(self, name: str, line: int, fault: BadLine) -> None:
        """Raise DataError for this line of the named file, unless bad lines are skipped."""
        if self._waiting is not None:
            self._waiting.append((line, name, fault))
            return
        message = f"{name}:{line}: {fault}"
        if not self.skips:
            raise DataError(message)
        if self._warns_at_once:
            log.logger.warning(f"skipped {message}")
            return
        self._skipped += 1
        if len(self._first_skipped) < _MOST_SHOWN:
            self._first_skipped.append(message)

    @contextmanager
    def in_order(self) -> Iterator[None]:
        """Hold back the faults of several passes over one block, and reject them by line."""
        faults: list[tuple[int, str, BadLine]] = []
        self._waiting = faults
        try:
            yield
        finally:
            self._waiting = None
        for line, name, fault in sorted(faults, key=lambda each: each[0]):
            self.reject(name, line, fault)

    def report(self) -> None:
        """Warn of the lines that were skipped, if there were any."""
        if self._skipped:
            shown = "".join(f"\n  {message}" for message in self._first_skipped)
            log.warn(f"skipped {count(self._skipped, 'bad line')}, starting with:{shown}")

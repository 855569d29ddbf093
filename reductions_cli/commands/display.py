"""Tables and progress bars. rich is imported only when one is drawn."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from reductions_cli import log
from reductions_cli.errors import listing, printable
from reductions_cli.system.files import write_output
from reductions_cli.system.terminal import columns

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.progress import Progress

_ROOM_FOR_WORDS = 60  # beside a progress bar


def _console(stream: TextIO) -> "Console":
    """Users' text is never read as markup."""
    from rich.console import Console

    return Console(
        stderr=stream is sys.stderr,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=columns(stream),
        height=25,  # without one, rich ignores the width on a dumb terminal
    )


class _Bar(log.Progress):
    def __init__(self, bar: "Progress") -> None:
        self._bar = bar
        self._task = bar.add_task("starting", total=None, count="")
        self._done = 0
        self._total: int | None = None

    def begin(self, activity: str, total: int | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(activity, total=total, count="")
        self._done, self._total = 0, total
        self._bar.start()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        count = f"{self._done:,}" + (f" of {self._total:,}" if self._total else "")
        self._bar.update(self._task, completed=self._done, count=count)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[log.Progress]:
    """A bar on a terminal, and nothing anywhere else."""
    if not wanted or not log.logger.isEnabledFor(logging.INFO) or not sys.stderr.isatty():
        yield log.Progress()
        return
    from rich import progress
    from rich.table import Column

    console = _console(sys.stderr)
    spare = console.width - _ROOM_FOR_WORDS
    bar = progress.Progress(
        progress.TextColumn(
            "{task.description}", markup=False, table_column=Column(overflow="fold")
        ),
        *[progress.BarColumn(min(spare, 40))] * (spare > 0),
        "{task.fields[count]}",
        *[progress.TimeElapsedColumn(Column(no_wrap=True))] * (spare > 0),
        progress.TimeRemainingColumn(table_column=Column(no_wrap=True)),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    try:
        yield _Bar(bar)
    finally:
        bar.stop()


def spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    if isinstance(value, list):
        return listing(map(spelled, value), 30)
    return "-" if value is None else printable(str(value))


def show(*things: "RenderableType") -> None:
    """Print to standard output."""
    console = _console(sys.stdout)
    with console.capture() as captured:
        for thing in things:
            console.print(thing)
    lines = [line.rstrip() + "\n" for line in captured.get().splitlines()]
    write_output("".join(lines).encode(errors="backslashreplace"))


def facts_table(facts: Mapping[str, Any]) -> "RenderableType":
    from reductions_cli.commands.fitted_table import pairs_table

    return pairs_table([(name.replace("_", " "), spelled(value)) for name, value in facts.items()])


def rows_table(rows: Sequence[Mapping[str, Any]], most: int = 30) -> "RenderableType":
    from reductions_cli.commands.fitted_table import Field, FittedTable

    fields = [
        Field(
            name.replace("_", " "),
            [spelled(row[name]) for row in rows[:most]],
            isinstance(value, str),
        )
        for name, value in rows[0].items()
    ]
    hidden = len(rows) - most
    return FittedTable(fields, f"and {hidden:,} more, which --json lists" if hidden > 0 else "")


def show_report(report: Mapping[str, Any]) -> None:
    """Its single values as one table, then each list of rows as another."""
    lists = {
        k: v for k, v in report.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    }
    tables = [part for rows in lists.values() for part in ("", rows_table(rows))]
    show(facts_table({k: v for k, v in report.items() if k not in lists}), *tables)

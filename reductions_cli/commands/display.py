"""This module draws tables and progress bars. It imports rich only when one is drawn."""

import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

from reductions_cli import log
from reductions_cli.errors import listing, printable
from reductions_cli.system.files import write_output

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.progress import Progress

_ROOM_FOR_WORDS = 60  # beside a progress bar
_WIDTH_IN_A_FILE = 200
_GAP = 2  # between columns
_PLOT = re.compile("[ █░·─|●]*")


def _console(stream: TextIO) -> "Console":
    """Return a rich console that never reads users' text as markup."""
    from rich.console import Console

    return Console(
        stderr=stream is sys.stderr,
        markup=False,
        emoji=False,
        highlight=False,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        width=None if stream.isatty() else _WIDTH_IN_A_FILE,
    )


class _Bar(log.Progress):
    def __init__(self, bar: "Progress") -> None:
        self._bar = bar
        self._task = bar.add_task("starting", total=None, count="")

    def begin(self, activity: str, total: int | None = None) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(activity, total=total, count="")
        self._bar.start()

    def advance(self, steps: int = 1) -> None:
        (task,) = self._bar.tasks
        count = f"{task.completed + steps:,.0f}" + (f" of {task.total:,}" if task.total else "")
        self._bar.update(self._task, advance=steps, count=count)


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[log.Progress]:
    """Yield a progress bar if standard error is a terminal, and otherwise one that is silent."""
    if not wanted or not log.logger.isEnabledFor(logging.INFO) or not sys.stderr.isatty():
        yield log.Progress()
        return
    from rich import progress
    from rich.table import Column

    console = _console(sys.stderr)
    spare = console.width - _ROOM_FOR_WORDS
    activity = progress.TextColumn(
        "{task.description}", markup=False, table_column=Column(overflow="fold")
    )
    columns: list[progress.ProgressColumn | str] = [activity, "{task.fields[count]}"]
    if spare > 0:
        columns.insert(1, progress.BarColumn(min(spare, 40)))
        columns.append(progress.TimeElapsedColumn(Column(no_wrap=True)))
    bar = progress.Progress(
        *columns,
        progress.TimeRemainingColumn(table_column=Column(no_wrap=True)),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    try:
        yield _Bar(bar)
    finally:
        bar.stop()


def format_value(value: Any) -> str:
    """Return a value as a report shows it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    if isinstance(value, list):
        return listing(map(format_value, value), 30)
    return "-" if value is None else printable(str(value))


def show(*things: "RenderableType") -> None:
    """Print to standard output."""
    console = _console(sys.stdout)
    with console.capture() as captured:
        for thing in things:
            console.print(thing)
    lines = [line.rstrip() + "\n" for line in captured.get().splitlines()]
    write_output("".join(lines).encode(errors="backslashreplace"))


def _grid(rows: Iterable[Sequence[str]]) -> "RenderableType":
    from rich.table import Column, Table

    names = Column(style="bold", overflow="fold")
    values = Column(overflow="fold")
    table = Table.grid(names, values, padding=(0, _GAP))
    for row in rows:
        table.add_row(*row)
    return table


def facts_table(facts: Mapping[str, Any]) -> "RenderableType":
    """Return a table of names and their values."""
    return _grid((name.replace("_", " "), format_value(value)) for name, value in facts.items())


def _fits(columns: Mapping[str, list[str]]) -> bool:
    """Return whether rich, which narrows the widest columns first, can leave every number whole."""
    from rich.cells import cell_len

    cells = [cell for name, column in columns.items() for cell in (name, *column)]
    words = (word for cell in cells for word in ([cell] if _PLOT.fullmatch(cell) else cell.split()))
    longest = min(30, max(map(cell_len, words), default=0)) + _GAP
    widths = (max(map(cell_len, (name, *column))) for name, column in columns.items())
    return sum(min(width, longest) + _GAP for width in widths) - _GAP <= _console(sys.stdout).width


def rows_table(rows: Sequence[Mapping[str, Any]], most: int = 30) -> "RenderableType":
    """Return a table of rows. If too wide it drops its plots, and then lists each row by itself."""
    from rich.console import Group
    from rich.table import Table

    more = [f"and {len(rows) - most:,} more, which --json lists"] if len(rows) > most else []
    columns = {name: [format_value(row[name]) for row in rows[:most]] for name in rows[0]}
    if not _fits(columns):
        columns = {k: cells for k, cells in columns.items() if not _PLOT.fullmatch("".join(cells))}
    names = [k.replace("_", " ") for k in columns]
    lines = zip(*columns.values(), strict=True)
    if not _fits(columns):
        pairs = [pair for line in lines for pair in (("", ""), *zip(names, line, strict=True))]
        return Group(_grid(pairs[1:]), *more)
    table = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
    for name, key in zip(names, columns, strict=True):
        is_text = isinstance(rows[0][key], str)
        table.add_column(name, justify="left" if is_text else "right", overflow="fold")
    for line in lines:
        table.add_row(*line)
    return Group(table, *more)


def matrix_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return a matrix with headings.

    Columns that do not fit go below, beside the rows' names again.
    """
    side, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    room = _console(sys.stdout).width - side
    fits = sum(widths) + len(widths) <= room
    step = len(widths) if fits else max(1, room // (max(widths) + 1))
    lines = []
    for first in range(0, len(widths), step):
        lines.append("")
        for name, *cells in rows:
            padded = list(map(str.rjust, cells, widths))
            lines.append(" ".join([name.rjust(side), *padded[first : first + step]]))
    return lines[1:]


def spaced_tables(*tables: Sequence[Mapping[str, Any]]) -> list["RenderableType"]:
    """Return each table that has rows, after an empty line."""
    return [part for rows in tables if rows for part in ("", rows_table(rows))]


def show_report(report: Mapping[str, Any]) -> None:
    """Print a report's single values as one table, then each list of rows as another."""
    lists = [k for k, v in report.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    facts = {name: value for name, value in report.items() if name not in lists}
    show(facts_table(facts), *spaced_tables(*(report[name] for name in lists)))

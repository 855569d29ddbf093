"""Tables and progress bars. rich is imported only when one is drawn."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from reductions_cli import notes
from reductions_cli.errors import listing, printable
from reductions_cli.system.files import write_output

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress


class _Bar(notes.Progress):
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
def progress_bar(wanted: bool = True) -> Iterator[notes.Progress]:
    """A bar on a terminal, and nothing anywhere else."""
    if not wanted or notes.quiet or not sys.stderr.isatty():
        yield notes.Progress()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = BarColumn(), "{task.fields[count]}", TimeElapsedColumn(), TimeRemainingColumn()
    console = Console(stderr=True)
    bar = Progress(
        "{task.description}", *columns, console=console, transient=True, redirect_stdout=False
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
    """Print to standard output. Users' text is never read as markup."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else 200
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        for thing in things:
            console.print(thing)
    lines = [line.rstrip() + "\n" for line in captured.get().splitlines()]
    write_output("".join(lines).encode(errors="backslashreplace"))


def facts_table(facts: Mapping[str, Any]) -> "RenderableType":
    from rich.table import Column, Table

    table = Table.grid(
        Column(style="bold", overflow="fold"), Column(overflow="fold"), padding=(0, 2)
    )
    for name, value in facts.items():
        table.add_row(name.replace("_", " "), spelled(value))
    return table


def rows_table(rows: Sequence[Mapping[str, Any]], most: int = 30) -> "RenderableType":
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for name, value in rows[0].items():
        heading, is_text = name.replace("_", " "), isinstance(value, str)
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
    for row in rows[:most]:
        table.add_row(*map(spelled, row.values()))
    if len(rows) > most:
        table.caption = f"and {len(rows) - most:,} more, which --json lists"
        table.caption_justify = "left"
    return table


def show_report(report: Mapping[str, Any]) -> None:
    """Its single values as one table, then each list of rows as another."""
    lists = {
        k: v for k, v in report.items() if isinstance(v, list) and v and isinstance(v[0], dict)
    }
    tables = [part for rows in lists.values() for part in ("", rows_table(rows))]
    show(facts_table({k: v for k, v in report.items() if k not in lists}), *tables)

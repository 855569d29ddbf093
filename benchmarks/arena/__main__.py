"""This measures the default learner on TabArena's tables, beside bagged CatBoost."""

import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import click
from threadpoolctl import threadpool_limits

from benchmarks.arena.tables import METRICS, Fold, arena_tables
from benchmarks.publishing import markdown_table, publish_table
from benchmarks.quality.figures import Figure, read_figures, write_figures
from reductions_cli.system.startup import cores

_METHODS: dict[str, dict[str, Any]] = {"train": {}, "tune": {"tune": True, "budget": 120}}
_PUBLISHED = Path(__file__).with_name("figures.tsv")


def _measure(fold: Fold, method: str) -> tuple[float, float]:
    """Return the test error, and the CPU seconds that it took on one thread."""
    started = time.process_time()
    with threadpool_limits(1):
        error = fold.our_error(jobs=1, **_METHODS[method])
    return error, time.process_time() - started


def as_markdown(figures: Sequence[Figure]) -> str:
    """Return the table of ratios to CatBoost's error, with the CPU seconds for one fold."""
    found = {(figure.set, figure.method): figure for figure in figures}
    rows = [["table", "error", "`train`", "`--tune --budget 120`"], ["---"] * 4]
    ratios: dict[str, list[float]] = {method: [] for method in _METHODS}
    for table in arena_tables():
        rows.append([table.name, METRICS[table.task]])
        for method, own in ratios.items():
            if figure := found.get((table.name, method)):
                own.append(figure.loss / table.catboost)
                rows[-1].append(f"{own[-1]:.2f} ({max(1, figure.cpu_seconds):.0f} s)")
            else:
                rows[-1].append("-")
    means = (f"{geometric_mean(own):.3f}" if own else "-" for own in ratios.values())
    rows.append(["**geometric mean**", "", *means])
    return markdown_table(rows)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--method", "methods", multiple=True, type=click.Choice(list(_METHODS)))
@click.option("--publish/--no-publish", default=True, help="Rewrite the docs' table and the TSV.")
def main(folder: Path, methods: Sequence[str], publish: bool) -> None:
    """Print the test error on each table in FOLDER, as a ratio to that of bagged CatBoost.

    A figure that is not measured keeps its published value.
    """
    figures = {(figure.set, figure.method): figure for figure in read_figures(_PUBLISHED)}
    tables = [(table, list(table.folds(folder))) for table in arena_tables()]
    with ProcessPoolExecutor(cores()) as pool:
        for method in methods or _METHODS:
            runs = [
                (table, [pool.submit(_measure, fold, method) for fold in folds])
                for table, folds in tables
                if folds
            ]
            for table, of_folds in runs:
                error, seconds = map(fmean, zip(*(run.result() for run in of_folds), strict=True))
                click.echo(f"{table.name}, {method}: {error:.5g} in {seconds:.1f} s", err=True)
                figure = Figure(table.name, METRICS[table.task], method, error, seconds, "")
                figures[table.name, method] = figure
    markdown = as_markdown(list(figures.values()))
    click.echo(markdown, nl=False)
    if publish:
        write_figures(_PUBLISHED, sorted(figures.values()))
        publish_table(markdown, "bench-arena")


if __name__ == "__main__":
    main()

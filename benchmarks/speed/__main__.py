"""`python -m benchmarks.speed`."""

import tempfile
import textwrap
from pathlib import Path

import click

from benchmarks.speed import (
    at_scale,
    beside_learners,
    beside_vw,
    in_python,
    many_classes,
    on_tables,
    own_programs,
    own_stages,
    report,
)
from benchmarks.speed.bench import Bench, Measure
from benchmarks.speed.co_process import co_process
from benchmarks.speed.running import ROOT, Failed

# Each one's docstring is its method.
ROWS: dict[str, Measure] = {
    "tables": on_tables.tables,
    "tune": on_tables.tune,
    "csv": on_tables.csv,
    "rows": on_tables.rows,
    "segments": on_tables.segments,
    "costing": beside_vw.costing,
    "probe": beside_vw.probe,
    "reading": beside_vw.reading,
    "start": beside_vw.start,
    "liblinear": beside_learners.liblinear,
    "sklearn": beside_learners.sklearn,
    "sklearn-preset": beside_learners.sklearn_preset,
    "estimator": in_python.estimator,
    "one-row": in_python.one_row,
    "own-class": own_stages.python_class,
    "own-file": own_stages.stage_file,
    "own-memory": own_stages.filter_memory,
    "jobs": beside_learners.jobs,
    "predict": beside_learners.predict,
    "growth": at_scale.growth,
    "classes": many_classes.classes,
    "memory": at_scale.memory,
    "cap": at_scale.cap,
    "co-process": co_process,
    "raw": own_programs.raw,
    "keep-running": own_programs.keep_running,
}


def _measure(name: str, bench: Bench) -> report.Row:
    row = report.Row(name, " ".join((ROWS[name].__doc__ or "").split()))
    click.echo(textwrap.fill(f"{name}: {row.method}", 100))
    try:
        for finding in ROWS[name](bench):
            row.findings.append(finding)
            click.echo(report.line(finding))
            if not finding.held and finding.ours:
                row.profiles[finding.work] = bench.profile(finding.ours)
    except Failed as failure:
        row.failure = str(failure)
        click.echo(f"  MISSED: {failure}")
    return row


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(ROWS)))
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiply the number of examples by this.",
)
@click.option("--repeats", type=click.IntRange(1), default=3, help="Runs to take the best of.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=ROOT / "build",
    help="Where its inputs go while it runs, and speed.md after. Default: build.",
)
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Add the raw tables that this folder's sets.tsv lists.",
)
@click.option(
    "--page",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The page to put the figures in. Default: docs/speed.md, at --scale 1.",
)
def main(
    names: tuple[str, ...],
    scale: float,
    repeats: int,
    data: tuple[Path, ...],
    folder: Path,
    page: Path | None,
) -> None:
    """Measure the named rows, or all of them. The status is 1 if one could not be measured."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="speed-", dir=folder.absolute()) as own:
        bench = Bench(Path(own), scale, repeats, data)
        rows = [_measure(name, bench) for name in names or ROWS]
    missed = ", ".join(row.name for row in rows if not row.held)
    click.echo(f"Missed: {missed}." if missed else "Every figure held.")
    report.write_details(details := folder / "speed.md", rows)
    click.echo(f"Every case, and the profile of each miss: {details}")
    if page or scale == 1:
        report.publish(page or ROOT / "docs" / "speed.md", rows, list(ROWS))
    if any(row.failure for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()

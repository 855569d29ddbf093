"""`python -m benchmarks.quality`."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from benchmarks.publishing import publish_table
from benchmarks.quality.data.built import BUILT
from benchmarks.quality.figures import read_figures, write_figures
from benchmarks.quality.measuring import OURS, is_entered, measure
from benchmarks.quality.peers import PEERS
from benchmarks.quality.rows import load
from benchmarks.quality.sets import ROOT, DataSet, build, sets_in
from benchmarks.quality.table import as_markdown

_PUBLISHED = Path(__file__).with_name("figures.tsv")
_METHODS = {"ours": [*OURS], "peers": [*PEERS]} | {name: [name] for name in (*OURS, *PEERS)}
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _say(message: str) -> None:
    click.echo(message, err=True)


def _sets(wanted: Sequence[str], folders: Sequence[Path], cache: Path) -> Iterator[DataSet]:
    found: dict[str, DataSet] = {}
    for folder in (ROOT / "sample_data", *folders):
        found |= sets_in(folder)
    known = sorted({*found, *BUILT})
    if unknown := set(wanted) - set(known):
        raise click.UsageError(f"there is no set {min(unknown)}. Choose from {', '.join(known)}.")
    for name in wanted or known:
        try:
            yield found.get(name) or build(name, cache / "sets")
        except (FileNotFoundError, ImportError):
            _say(f"{name}: skipped. To build it, run: {BUILT[name].install}")


def _run(data: DataSet, methods: Sequence[str], cache: Path, redo: bool) -> bool:
    """Measure what the cache lacks. False if a method failed."""
    train, test = load(data)
    succeeded = True
    for method in methods:
        path = cache / data.name / f"{method}.tsv"
        if not is_entered(method, train) or (path.exists() and not redo):
            continue
        try:
            figure = measure(method, data, train, test)
        except subprocess.CalledProcessError as error:
            _say(f"{data.name} {method}: failed.\n{error.stderr}")
            path.unlink(missing_ok=True)
            succeeded = False
        else:
            write_figures(path, [figure])
            _say(f"{data.name} {method}: {figure.loss:.4g} in {figure.cpu_seconds:.1f} CPU seconds")
    return succeeded


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--set", "names", multiple=True, metavar="NAME", help="Run only this set.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(list(_METHODS)),
    default=["ours", "peers"],
    metavar="NAME",
    help=f"Run only this method: {', '.join(_METHODS)}.",
)
@click.option("--redo", is_flag=True, help="Run the chosen methods even if they are cached.")
@click.option(
    "--data",
    "folders",
    multiple=True,
    type=_FOLDER,
    help="Add each NAME.train.vw.gz and NAME.test.vw.gz in this folder.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=ROOT / "build/quality",
    help="Keep results and built sets here. Default: build/quality.",
)
@click.option("--publish/--no-publish", default=True, help="Rewrite the docs' table and the TSV.")
def main(
    names: Sequence[str],
    methods: Sequence[str],
    redo: bool,
    folders: Sequence[Path],
    cache: Path,
    publish: bool,
) -> None:
    """Run reductions and its peers on the same splits, and print their loss and time.

    --set, --method and --data can be repeated. A figure that is not in the cache keeps its
    published value.
    """
    chosen = list(dict.fromkeys(name for each in methods for name in _METHODS[each]))
    succeeded = [_run(data, chosen, cache, redo) for data in _sets(names, folders, cache)]
    cached = [figure for path in cache.glob("*/*.tsv") for figure in read_figures(path)]
    latest = {(figure.set, figure.method): figure for figure in read_figures(_PUBLISHED) + cached}
    figures = sorted(figure for figure in latest.values() if figure.method in _METHODS)
    table = as_markdown(figures)
    click.echo(table, nl=False)
    if not all(succeeded):
        raise click.ClickException("a method failed, so nothing was published.")
    if publish:
        write_figures(_PUBLISHED, figures)
        publish_table(table, "bench-quality")


if __name__ == "__main__":
    main()

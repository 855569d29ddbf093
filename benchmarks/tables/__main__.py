"""`python -m benchmarks.tables`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import click

from benchmarks.publishing import markdown_table, publish_table
from benchmarks.quality.figures import Figure, read_figures, write_figures
from benchmarks.quality.table import cell
from benchmarks.speed.running import run
from benchmarks.tables.sets import TableSet, data_option, table_sets

_OURS = {"train": [], "tune": ["--tune", "--budget", "120"]}
_PEERS = ("lightgbm", "catboost", "tfidf")
_WITH_VECTORS = ("embed", "vectors")  # ours and the peer, for tables with text
_METHODS = (*_OURS, *_PEERS, *_WITH_VECTORS)
_PUBLISHED = Path(__file__).with_name("figures.tsv")


def measure(data: TableSet, method: str) -> Figure | None:
    """None if the method cannot take the table."""
    if method in _WITH_VECTORS and not data.texts():
        return None
    flags = ["--embed", ",".join(data.texts())] if method == "embed" else _OURS.get(method)
    with tempfile.TemporaryDirectory() as scratch:
        model, answers = Path(scratch, "model"), Path(scratch, "answers")
        commands = [data.peer(method, answers)]
        if flags is not None:
            commands = [data.train(model, *flags), data.predict(model, answers)]
        seconds = sum(run(each, Path(scratch)).cpu for each in commands)
        if not answers.stat().st_size:
            return None
        return Figure(data.name, data.metric, method, data.loss(answers), seconds, "")


def as_markdown(figures: Sequence[Figure]) -> str:
    heading = ["set", "loss", "`train`", "`--tune --budget 120`", "LightGBM", "CatBoost", "tf-idf"]
    rows = [heading, ["---"] * len(heading)]
    ratios: dict[str, list[float]] = {method: [] for method in _OURS}
    for name, metric in sorted({(figure.set, figure.metric) for figure in figures}):
        own = {figure.method: figure for figure in figures if figure.set == name}
        rows.append([name, metric, *(cell(own.get(method)) for method in (*_OURS, *_PEERS))])
        if peers := [own[method].loss for method in _PEERS if method in own]:
            for method in own.keys() & _OURS:
                ratios[method].append(own[method].loss / min(peers))
    for title, summary in (("**mean ratio**", geometric_mean), ("worst ratio", max)):
        cells = [f"{summary(each):.2f}" if each else "-" for each in ratios.values()]
        rows.append([title, "", *cells, *[""] * len(_PEERS)])
    return markdown_table(rows)


def text_as_markdown(figures: Sequence[Figure]) -> str:
    heading = ["set", "loss", "`train`", "`--embed`", "tf-idf", "tf-idf and vectors"]
    rows = [heading, ["---"] * len(heading)]
    for name, metric in sorted({(f.set, f.metric) for f in figures if f.method in _WITH_VECTORS}):
        own = {figure.method: figure for figure in figures if figure.set == name}
        cells = (cell(own.get(method)) for method in ("train", "embed", "tfidf", "vectors"))
        rows.append([name, metric, *cells])
    return markdown_table(rows)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--set", "names", multiple=True, metavar="NAME", help="Run only this set.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=click.Choice(_METHODS),
    help="Run only this.",
)
@data_option
@click.option("--publish/--no-publish", default=True, help="Rewrite the docs' table and the TSV.")
def main(
    names: Sequence[str], methods: Sequence[str], folders: Sequence[Path], publish: bool
) -> None:
    """Print the test loss and CPU time of each method on each raw table.

    A figure that is not measured keeps its published value.
    """
    sets = {data.name: data for data in table_sets(folders)}
    if unknown := set(names) - sets.keys():
        raise click.UsageError(f"there is no set {min(unknown)}. Choose from {', '.join(sets)}.")
    measured = []
    for name in names or sets:
        for method in methods or _METHODS:
            if figure := measure(sets[name], method):
                click.echo(
                    f"{name} {method}: {figure.loss:.5g} in {figure.cpu_seconds:.1f} s", err=True
                )
                measured.append(figure)
    figures = sorted({(f.set, f.method): f for f in read_figures(_PUBLISHED) + measured}.values())
    table, of_text = as_markdown(figures), text_as_markdown(figures)
    click.echo(f"{table}\n{of_text}", nl=False)
    if publish:
        write_figures(_PUBLISHED, figures)
        publish_table(table, "bench-tables")
        publish_table(of_text, "bench-text")


if __name__ == "__main__":
    main()

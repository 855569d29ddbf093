"""`reductions explain`: which columns a model relies on."""

from dataclasses import asdict

import click

from reductions_cli.commands.display import facts_table, progress_bar, rows_table, show
from reductions_cli.commands.learner_options import LoadModel, model_argument, uses_model
from reductions_cli.commands.plotting import plot_option
from reductions_cli.commands.shared import Command, json_option, print_json, reads_files
from reductions_cli.evaluation.importance import DEFAULT_ROWS, explain
from reductions_cli.evaluation.importance_plots import importance_rows, plot_importance
from reductions_cli.io.source import Source
from reductions_cli.reductions.base import SEED


@click.command("explain", cls=Command)
@model_argument
@click.option(
    "--rows",
    type=click.IntRange(2),
    metavar="N",
    help=f"Examples to sample. Default: {DEFAULT_ROWS:,}, or fewer if they are very wide.",
)
@click.option("--seed", type=int, default=0, help="For the sample and the shuffles.")
@json_option
@plot_option
@uses_model
@reads_files
def command(
    model_path: str,
    source: Source,
    rows: int | None,
    seed: int,
    as_json: bool,
    plot: str | None,
    load: LoadModel,
) -> None:
    """Show which columns matter: how much the loss rises when each is shuffled.

    Give labelled examples that the model was not trained on.

    \b
    Example:
      reductions train sample_data/vehicle.train.vw.gz -o vehicle.model
      reductions explain vehicle.model sample_data/vehicle.test.vw.gz
    """
    with progress_bar() as progress:
        predictor = load(model_path, source.limits).predictor(None, progress)
        found = explain(predictor, source, rows, SEED.check(seed))
    if plot:
        plot_importance(found, plot)
    if as_json:
        print_json(asdict(found))
    else:
        facts = {"examples": found.examples, "metric": found.metric, "loss": found.loss}
        table = ["", rows_table(importance_rows(found))] if found.features else []
        show(facts_table(facts), *table)

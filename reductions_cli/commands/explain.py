"""`reductions explain` prints each column's feature importance."""

from dataclasses import asdict
from functools import partial

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.display import facts_table, show, spaced_tables
from reductions_cli.commands.learner_options import LoadModel, uses_model
from reductions_cli.commands.reports import Report, prints_report
from reductions_cli.commands.shared import Command
from reductions_cli.evaluation.importance import DEFAULT_ROWS, EFFECT, Explanation
from reductions_cli.evaluation.importance_plots import importance_rows, plot_importance
from reductions_cli.formats.source import Source
from reductions_cli.workflows.explain import explain_model


@click.command("explain", cls=Command)
@kind.count(
    "--rows",
    type=click.IntRange(2),
    help=f"Sample this many examples. Default: {DEFAULT_ROWS:,}, or fewer if they are very wide.",
)
@click.option("--seed", type=int, default=0, help="Seed the sample and the shuffles.")
@prints_report
@uses_model
def command(load: LoadModel, source: Source, rows: int | None, seed: int) -> Report:
    """Show feature importance: how much the loss rises when each column is shuffled.

    Give labelled examples that the model was not trained on. For an experiment, it shows how
    much the estimated effects change.

    \b
    Example:
      reductions train sample_data/vehicle.train.vw.gz -o vehicle.model
      reductions explain vehicle.model sample_data/vehicle.test.vw.gz
    """
    with load() as predictor:
        found = explain_model(predictor, source, rows, seed)
    return Report(asdict(found), partial(_show, found), partial(plot_importance, found))


def _show(found: Explanation) -> None:
    facts = {"examples": found.examples, "metric": found.metric, "loss": found.loss}
    if found.metric == EFFECT:
        del facts["loss"]
    show(facts_table(facts), *spaced_tables(importance_rows(found)))

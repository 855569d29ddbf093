"""`predict` prints a model's predictions."""

import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.learner_options import LoadModel, cost_matrix_option, uses_model
from reductions_cli.commands.shared import Command
from reductions_cli.errors import UsageError
from reductions_cli.formats.source import Source
from reductions_cli.system.files import OutputClosed, write_output
from reductions_cli.workflows.gates import OF_PREDICTION, Gate
from reductions_cli.workflows.predict.lines import prediction_lines
from reductions_cli.workflows.predict.run import PredictionRun, PredictOptions

scores_option = kind.flag("--scores", help="Print CLASS:VALUE pairs in place of the prediction.")


@click.command("predict", cls=Command)
@scores_option
@kind.flag("--join", help="Print a table's rows as CSV, each with its prediction.")
@kind.count(
    "--top", help="Print only the N rows most worth acting on, best first. This implies --join."
)
@click.option("--by", metavar="CLASS", help="Make --top rank the rows for this class or choice.")
@kind.count(
    "--top-labels", metavar="K", help="Print the K most likely classes or labels, best first."
)
@kind.flag("--json", "as_json", help="Print a JSON object for each example.")
@kind.count(
    "--reasons",
    help="With --join or --json, name the N columns that contributed most to each prediction.",
)
@click.option(
    "--explore",
    type=float,
    metavar="EPSILON",
    help="Act at random with this probability, and print ACTION:PROBABILITY for the next log. "
    "With --scores, print every action's probability.",
)
@kind.count(
    "--seed", type=int, help="Seed the draws of --explore. Give each run its own seed. Default: 0."
)
@kind.flag("--line-buffered", help="Predict each line as it arrives, as a co-process must.")
@kind.choice(
    "--labels",
    of=["allowed", "ignored"],
    help="For a cost or bandit model, say whether the labels list the allowed choices. Default: "
    "detected.",
)
@click.option(
    "--fail-on",
    multiple=True,
    metavar="drift",
    help="Print the predictions, and then exit with status 3 if the data has drifted.",
)
@cost_matrix_option
@uses_model
def command(
    source: Source,
    scores: bool,
    join: bool,
    top: int | None,
    by: str | None,
    top_labels: int | None,
    as_json: bool,
    reasons: int | None,
    explore: float | None,
    seed: int | None,
    line_buffered: bool,
    labels: str | None,
    fail_on: Sequence[str],
    cost_matrix: str | None,
    load: LoadModel,
) -> None:
    """Print a model's prediction for each example, followed by the example's tag if it has one.

    \b
    Example:
      reductions train sample_data/vehicle.train.vw.gz -o vehicle.model
      predict vehicle.model sample_data/vehicle.test.vw.gz
    """
    if (join or top) and (line_buffered or labels):
        raise UsageError(
            "--join and --top read the whole table first, so take no --line-buffered or --labels."
        )
    if reasons and not (join or top or as_json):
        raise UsageError("--reasons adds columns. Give --join or --json too.")
    options = PredictOptions(
        scores=scores,
        top=top,
        by=by,
        top_labels=top_labels,
        reasons=reasons,
        explore=explore,
        seed=seed,
        labels_are_allowed=None if labels is None else labels == "allowed",
    )
    with (
        Gate.of(fail_on, OF_PREDICTION).watching(),
        suppress(OutputClosed),  # a reader that stops early must not open the gate
        load(not sys.stdout.isatty() and not line_buffered, cost_matrix=cost_matrix) as predictor,
    ):
        run = PredictionRun(predictor.serving() if line_buffered else predictor, options)
        if join or top:
            from reductions_cli.workflows.predict.joined_lines import joined_lines

            pieces = joined_lines(run, source, as_json)
        else:
            pieces = prediction_lines(run, source, as_json, line_buffered)
        for text in pieces:
            write_output(text)

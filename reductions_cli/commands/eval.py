"""`reductions eval` prints the metrics of a model, or of a file of predictions."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands import shared
from reductions_cli.commands.eval_report import show_evaluation
from reductions_cli.commands.learner_options import (
    LoadModel,
    cost_matrix_option,
    describes_task,
    uses_model,
)
from reductions_cli.commands.reports import Report, prints_report
from reductions_cli.commands.table_options import names_roles
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.datasets.task_options import with_task_options
from reductions_cli.errors import UsageError
from reductions_cli.evaluation.eval_plots import plot_evaluation
from reductions_cli.formats.model_file import may_be_model
from reductions_cli.formats.source import Source
from reductions_cli.workflows.evaluate import evaluate_model
from reductions_cli.workflows.evaluate_predictions import evaluate_predictions
from reductions_cli.workflows.gates import OF_EVALUATION, Gate


class _Eval(shared.Command):
    def invoke(self, ctx: click.Context) -> Any:
        """With --predictions there is no model, so the first argument is one of the files."""
        given = ctx.params
        if given["predictions"] is None and given["model_path"] is None:
            raise click.UsageError("Give a MODEL, or --predictions FILE.", ctx)
        if given["predictions"] is not None and given["model_path"] is not None:
            given["files"] = (given["model_path"], *given["files"])
        return super().invoke(ctx)


@click.command("eval", cls=_Eval)
@kind.stream(
    "--predictions",
    help="Score this file of predictions, with a line for each example, instead of a MODEL.",
)
@kind.count(
    "--top",
    help="Measure a list of the N best examples, for two classes or an experiment. "
    "Default: a tenth of them.",
)
@kind.file("--against", metavar="MODEL", help="Say whether MODEL does better than this other one.")
@click.option("--by", metavar="COLUMN", help="Also give the main figures for each value of COLUMN.")
@click.option(
    "--fail-on",
    multiple=True,
    metavar="KINDS",
    help="Exit with status 3 on finding any of these: worse,drift,promise. The last is a "
    "broken conformal guarantee.",
)
@shared.propensities_option
@prints_report
@cost_matrix_option
@shared.describes_labels
@describes_task
@names_roles
@partial(uses_model, required=False)
def command(
    load: LoadModel,
    source: Source,
    predictions: str | None,
    top: int | None,
    against: str | None,
    by: str | None,
    fail_on: Sequence[str],
    estimate_propensities: bool,
    cost_matrix: str | None,
    **about_labels: Any,
) -> Report:
    """Measure a model on labelled examples: loss, profit, calibration and confusion.

    Brackets hold 95% confidence intervals. Give flags such as --task only with --predictions.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz -o bank.model
      reductions eval bank.model sample_data/bank.test.vw.gz
    """
    gate = Gate.of(fail_on, OF_EVALUATION)
    reading = with_task_options(label_options(about_labels), about_labels)
    if reading.balanced:
        raise UsageError("--balanced is for training. The report has each class's own loss.")
    if predictions is not None:
        if cost_matrix is not None:
            raise UsageError(
                "--cost-matrix changes a MODEL's predictions, so it cannot be used with "
                "--predictions."
            )
        if against is not None:
            raise UsageError("--against compares two models. Give a MODEL, and no --predictions.")
        answers = _open_predictions(predictions, source)
        with log.recording() as warnings:
            found = evaluate_predictions(answers, source, reading, top, estimate_propensities, by)
    elif reading != LabelOptions():
        raise UsageError(
            "a model knows its task, classes and quantile. Give them only with --predictions."
        )
    else:
        other = load(False, against, cost_matrix=cost_matrix) if against else nullcontext()
        own = load(cost_matrix=cost_matrix)
        with log.recording() as warnings, own as predictor, other as theirs:
            found = evaluate_model(predictor, source, top, estimate_propensities, theirs, by)
    return Report(
        found.as_json(warnings),
        partial(show_evaluation, found),
        partial(plot_evaluation, found),
        partial(gate.check, warnings),
    )


def _open_predictions(predictions: str, source: Source) -> Source:
    if source.bad_lines.skips:
        raise UsageError("--skip-bad-lines would put --predictions out of step. Fix the lines.")
    if predictions == "-" and "-" in source.files.paths:
        raise UsageError("the predictions are on standard input, so give the examples as a FILE.")
    if may_be_model(source.files.paths[0]):
        raise UsageError("--predictions takes the place of a MODEL. Give one or the other.")
    return Source.of([predictions], limits=source.limits)

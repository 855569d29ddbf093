"""`reductions eval`."""

from dataclasses import asdict

import click

from reductions_cli.commands.display import progress_bar, show_report, spelled
from reductions_cli.commands.learner_options import (
    calls_learner,
    model_argument,
    open_predictor,
    own_learner_option,
)
from reductions_cli.commands.shared import Command, json_option, print_json, reads_files
from reductions_cli.engine.jobs import Patience
from reductions_cli.reports.evaluation import evaluate
from reductions_cli.text.source import Source


@click.command("eval", cls=Command)
@model_argument
@json_option
@own_learner_option
@calls_learner
@reads_files
def command(
    model_path: str,
    source: Source,
    as_json: bool,
    learner_name: str | None,
    jobs: int,
    patience: Patience,
) -> None:
    """Measure a model's loss on labelled examples, beside the best constant answer's.

    \b
    Example:
      reductions train sample_data/bank.train.vw.gz -o bank.model
      reductions eval bank.model sample_data/bank.test.vw.gz
    """
    with progress_bar() as progress:
        predictor = open_predictor(
            model_path, learner_name, source.limits, jobs, patience, progress
        )
        parts = predictor.answer_file(source, judged=True)
        result = evaluate(predictor.model.stack, parts, source.name)
    if as_json:
        print_json(asdict(result))
        return
    constant = "none: no class is allowed on every example"
    if result.constant_loss is not None:
        constant = f"{spelled(result.constant_loss)} (always {spelled(result.constant_answer)})"
    show_report(
        {
            "examples": result.examples,
            "metric": result.metric,
            "loss": result.loss,
            "best constant": constant,
        }
    )

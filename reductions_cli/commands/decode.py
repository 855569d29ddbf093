"""`reductions decode` makes predictions of the learner's output in a `split` folder."""

from pathlib import Path

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.predict import scores_option
from reductions_cli.commands.shared import (
    Command,
    limit_option,
    quiet_option,
    stage_option,
    stage_timeout_option,
)
from reductions_cli.formats.predictions.codecs import answer_codec
from reductions_cli.formats.predictions.text_lines import text_lines
from reductions_cli.limits import Limits
from reductions_cli.system.files import write_output
from reductions_cli.user_stages.catalog import StageFinder
from reductions_cli.workflows.decode import decode_folder
from reductions_cli.workflows.predict.run import remark_on_scores


@click.command("decode", cls=Command)
@click.argument("folder", type=click.Path(path_type=Path))
@scores_option
@kind.choice(
    "--output",
    of=["label", "score", "probability"],
    help="Say what the .answers files hold, if it is not what `split` asked for.",
)
@stage_option
@stage_timeout_option
@limit_option
@quiet_option
def command(
    folder: Path,
    scores: bool,
    output: str | None,
    stages: tuple[str, ...],
    timeout: float | None,
    limits: Limits,
) -> None:
    """Turn the .answers files in a folder from `split` into predictions.

    \b
    Example:
      reductions split sample_data/satellite.train.vw.gz --stack ecoc --learner liblinear \\
        --test sample_data/satellite.test.vw.gz -o parts
      for s in $(cat parts/subproblems.txt); do
        liblinear-train -q -s 0 -B 1 parts/$s.train.libsvm parts/$s.model
        liblinear-predict -q parts/test.libsvm parts/$s.model parts/$s.answers
      done
      reductions decode parts
    """
    rule, predictions = decode_folder(folder, output, limits, StageFinder(stages, timeout))
    if scores:
        remark_on_scores(rule)
    write_output(text_lines(answer_codec(rule, scores=scores), predictions))

"""`reductions calibrate` adds a conformal guarantee to a model, or renews it."""

from typing import Any

import click

from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.learner_options import LoadModel, guarantee_options, uses_model
from reductions_cli.commands.shared import Command
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.formats.model_file import save_model
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.source import Source
from reductions_cli.workflows.calibrate import calibrate_model


@click.command("calibrate", cls=Command)
@kind.file("-o", "--output", required=True, metavar="MODEL", help="Write the model here.")
@guarantee_options
@uses_model
def command(load: LoadModel, source: Source, output: str, **conformal: Any) -> None:
    """Add or renew a model's conformal guarantee, on labelled rows that it has not seen.

    \b
    Example:
      reductions train sample_data/vehicle.train.vw.gz -o vehicle.model
      reductions calibrate vehicle.model sample_data/vehicle.test.vw.gz --coverage 0.9 -o sets.model
    """
    asked = Guarantee.asked(**conformal)
    check_model_output(output, source.files.paths)
    with load() as predictor:
        save_model(calibrate_model(predictor, source, asked), output)

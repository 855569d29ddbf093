"""`reductions inspect`."""

from typing import Any

import click

from reductions_cli.commands.display import progress_bar, show_report
from reductions_cli.commands.shared import (
    Command,
    json_option,
    label_options,
    print_json,
    reads_files,
)
from reductions_cli.evaluation.inspection import inspect_model, inspect_text
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.model_file import is_zip, load_model
from reductions_cli.io.source import Source


@click.command("inspect", cls=Command)
@json_option
@reads_files
def command(source: Source, as_json: bool, **about_labels: Any) -> None:
    """Describe a data file, a reduced stream or a model.

    \b
    Example:
      reductions inspect sample_data/bank.train.vw.gz
      reduce ecoc sample_data/satellite.train.vw.gz | reductions inspect
    """
    path = source.paths[0]
    if len(source.paths) == 1 and is_zip(path):
        report = inspect_model(load_model(path, source.limits))
    else:
        with progress_bar() as progress:
            report = inspect_text(source, LabelOptions(partial=True, **about_labels), progress)
    (print_json if as_json else show_report)(report)


command.params += label_options()

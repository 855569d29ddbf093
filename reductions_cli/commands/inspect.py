"""`reductions inspect` prints a summary of a file."""

from typing import Any

import click

from reductions_cli.commands import shared
from reductions_cli.commands.display import progress_bar, show_report
from reductions_cli.commands.table_options import names_columns
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.formats.source import Source
from reductions_cli.workflows.inspect import inspect_source

_SHOWN_AS = {"promise": "guarantee"}  # a released JSON key, and its standard term


@click.command("inspect", cls=shared.Command)
@shared.json_option
@shared.describes_labels
@names_columns
@shared.reads_files
def command(source: Source, as_json: bool, **about_labels: Any) -> None:
    """Describe a data file, a reduced stream or a model.

    \b
    Example:
      reductions inspect sample_data/bank.train.vw.gz
      reduce ecoc sample_data/satellite.train.vw.gz | reductions inspect
    """
    with progress_bar() as progress:
        report = inspect_source(source, label_options(about_labels | {"partial": True}), progress)
    if as_json:
        shared.print_json(report)
    else:
        show_report({_SHOWN_AS.get(key, key): value for key, value in report.items()})

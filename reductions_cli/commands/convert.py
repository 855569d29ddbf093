"""`reductions convert` turns tables and other formats into VW lines, and back."""

import os
from contextlib import ExitStack
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands import option_kinds as kind
from reductions_cli.commands.shared import Command, reads_files
from reductions_cli.commands.table_options import names_columns
from reductions_cli.errors import UsageError, show
from reductions_cli.formats.schema_keys import schema_text
from reductions_cli.formats.source import Source
from reductions_cli.system.files import check_writable, replacing
from reductions_cli.tables.starting_schema import starting_schema
from reductions_cli.workflows.convert.conversion import convert


@click.command("convert", cls=Command)
@kind.choice(
    "--to",
    "output_format",
    of=["vw", "libsvm", "csv"],
    default="vw",
    help="Write this format. Default: vw.",
)
@kind.stream("-o", "--output", default="-", help="Write to this file.")
@click.option("--positive", metavar="CLASS", help="Write this class as 1 and the others as -1.")
@kind.flag(
    "--featurize", help="Make features of free text, dates and missing values, as `train` does."
)
@kind.stream("--save-schema", help="Save the schema, which says how this file was read.")
@kind.stream("--save-weights", help="With --to libsvm, save the weights here.")
@names_columns
@reads_files
def command(source: Source, **given: Any) -> None:
    """Convert a table or VW lines to VW lines, libsvm or CSV.

    A COLUMN is a name, or a number from 1. The columns that no option names become features.
    Save the schema of the training file and give it for test files, so that all are read alike.

    \b
    Example:
      reductions convert sample_data/bank.csv --label subscribed --tag id \\
        --ignore interest --save-schema bank.yaml > bank.vw
      reductions convert sample_data/bank-new.csv --schema bank.yaml
    """
    _check_outputs(source, given | vars(source.table))
    schema = starting_schema(source.table, given["featurize"])
    if given["positive"] is not None:
        schema = schema.with_labels(positive=given["positive"])
    numbered = schema.exports.libsvm_features is not None
    with ExitStack() as files:
        # Nothing is written until all is, or the next stage would learn from half of the rows.
        out = files.enter_context(replacing(given["output"]))
        weights, saved = (
            files.enter_context(replacing(given[name])) if given[name] else None
            for name in ("save_weights", "save_schema")
        )
        schema = convert(source, given["output_format"], schema, out, weights)
        if saved:
            saved.write(schema_text(schema))
        elif schema.exports.libsvm_features and not numbered:
            log.warn(
                "these feature numbers are for this input alone. To share them with a test file, "
                "give --save-schema FILE here and --schema FILE there."
            )


def _check_outputs(source: Source, given: dict[str, Any]) -> None:
    if given["save_weights"] and given["output_format"] != "libsvm":
        raise UsageError("--save-weights is for --to libsvm. The other formats hold their weights.")
    inputs = ["/dev/stdin" if path == "-" else path for path in source.files.paths]
    inputs.append(given["cost_matrix"])
    schemas = {os.path.realpath(given[name] or "-") for name in ("schema", "save_schema")}
    if len(schemas) > 1:  # a schema may be brought up to date in place
        inputs.append(given["schema"])
    taken = {os.path.realpath(path) for path in inputs if path and os.path.isfile(path)}
    for path in filter(None, (given["output"], given["save_schema"], given["save_weights"])):
        real = path if path == "-" else os.path.realpath(path)
        if real in taken and real != os.devnull:
            raise UsageError(f"{show(path)} would be overwritten. Give each output its own file.")
        taken.add(real)
        if path != "-":
            check_writable(path)

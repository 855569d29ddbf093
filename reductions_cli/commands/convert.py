"""`reductions convert`: tables and other formats to VW lines, and back."""

import os
from contextlib import ExitStack
from typing import Any

import click

from reductions_cli import log
from reductions_cli.commands.shared import Command, reads_files
from reductions_cli.errors import UsageError, show
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import MARK_NAMES
from reductions_cli.io.tables.conversion import Request, convert
from reductions_cli.io.tables.cost_matrix import read_cost_matrix
from reductions_cli.io.tables.decoding import checked_encoding
from reductions_cli.io.tables.schema import ONE_COLUMN_TYPES, Schema, load_schema
from reductions_cli.system.files import check_writable, replacing

_ROLES = {
    "label": "The true class.",
    "weight": "How much each row matters.",
    "tag": "A name for the row, which `predict` prints back.",
    "cost": "The cost of choosing a class, for each class: COLUMN or CLASS=COLUMN.",
    "amount": "What acting on the row brings in, such as a gift.",
    "action-cost": "What acting costs: a number or a column. Goes with --amount.",
    "ignore": "Leave out. May be a list with commas, as may --cost, --text and --number.",
    "text": "Read as text, even if it holds numbers.",
    "number": "Read as numbers, and refuse any word.",
}
_MARKS = {name: mark for mark, name in MARK_NAMES.items()} | {mark: mark for mark in MARK_NAMES}
_FILE = click.Path(allow_dash=True, readable=False)


def _delimiter(ctx: click.Context, param: click.Parameter, given: str | None) -> str | None:
    given = "\t" if given in ("tab", "\\t") else given
    if given is not None and (len(given) != 1 or given in '"\r\n'):
        raise click.BadParameter("give one character, or the word tab.")
    return given


@click.command(
    "convert",
    cls=Command,
    params=[
        click.Option([f"--{role}"], metavar="COLUMN", multiple=True, help=about)
        for role, about in _ROLES.items()
    ],
)
@click.option("--cost-matrix", type=_FILE, metavar="FILE", help="Costs by true and chosen class.")
@click.option("--positive", metavar="CLASS", help="Write this class as 1 and the others as -1.")
@click.option("--keep-case", is_flag=True, help="Labels that differ in case are different classes.")
@click.option("--missing", metavar="WORD", multiple=True, help="Means no value, as NA does.")
@click.option(
    "--from",
    "input_format",
    type=click.Choice(["csv", "tsv", "arff", "libsvm", "weighted-libsvm", "vw"]),
    help="Default: told from the first lines.",
)
@click.option(
    "--to",
    "output_format",
    type=click.Choice(["vw", "libsvm", "csv"]),
    default="vw",
    help="Default: vw.",
)
@click.option("-o", "--output", type=_FILE, default="-", metavar="FILE", help="Write here.")
@click.option("--schema", type=_FILE, metavar="FILE", help="Read as an earlier file was read.")
@click.option("--save-schema", type=_FILE, metavar="FILE", help="Save how this file was read.")
@click.option("--save-weights", type=_FILE, metavar="FILE", help="Weights, for --to libsvm.")
@click.option("--header/--no-header", default=None, help="Whether a row names the columns.")
@click.option("--delimiter", metavar="CHAR", callback=_delimiter, help="Default: found.")
@click.option(
    "--decimal", type=click.Choice(list(_MARKS)), metavar="point|comma", help="Default: found."
)
@click.option("--encoding", metavar="NAME", help="The code page, such as cp1251.")
@click.option("--no-quotes", is_flag=True, help="Quotes in cells are plain text.")
@reads_files
def command(source: Source, **given: Any) -> None:
    """Turn CSV, TSV, ARFF or libsvm into VW lines, or those into libsvm or CSV.

    A COLUMN is a name, or a number from 1. The columns that no option names become features.
    Save the schema of the training file and give it for test files, so that all are read alike.

    \b
    Example:
      reductions convert sample_data/bank.csv --label subscribed --tag id \\
        --ignore interest --save-schema bank.yaml > bank.vw
      reductions convert sample_data/bank-new.csv --schema bank.yaml
    """
    request = _request(given)
    source.encoding = request.encoding
    _check_outputs(source, given)
    schema = _schema(request, given)
    numbered = schema.libsvm_features is not None
    with ExitStack() as files:
        # Nothing is written until all is, or the next stage would learn from half of the rows.
        out = files.enter_context(replacing(given["output"]))
        weights, saved = (
            files.enter_context(replacing(given[name])) if given[name] else None
            for name in ("save_weights", "save_schema")
        )
        convert(source, request, schema, out, weights)
        if saved:
            saved.write(schema.dump())
        elif schema.libsvm_features and not numbered:
            log.warn(
                "these feature numbers are for this input alone. To share them with a test file, "
                "give --save-schema FILE here and --schema FILE there."
            )


def _request(given: dict[str, Any]) -> Request:
    roles = [(role, words) for role in _ROLES for words in given[role.replace("-", "_")]]
    for role in ONE_COLUMN_TYPES:
        if len(given[role.replace("-", "_")]) > 1:
            raise UsageError(f"--{role} is given twice. Give it once.")
    return Request(
        given["input_format"],
        given["output_format"],
        roles,
        given["delimiter"],
        not given["no_quotes"],
        _MARKS.get(given["decimal"]),
        given["encoding"] and checked_encoding(given["encoding"]),
    )


def _check_outputs(source: Source, given: dict[str, Any]) -> None:
    if given["save_weights"] and given["output_format"] != "libsvm":
        raise UsageError("--save-weights is for --to libsvm. The other formats hold their weights.")
    inputs = ["/dev/stdin" if path == "-" else path for path in source.paths]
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


def _schema(request: Request, given: dict[str, Any]) -> Schema:
    schema = load_schema(given["schema"]) if given["schema"] else Schema()
    schema.keep_case = given["keep_case"] or schema.keep_case
    if given["header"] is not None:
        schema.header = given["header"]
    if given["positive"] is not None:
        schema.positive = given["positive"]
    if given["missing"]:
        schema.missing = [word.strip() for word in given["missing"]]
    if given["cost_matrix"]:
        schema.cost_matrix = read_cost_matrix(
            given["cost_matrix"], request.encoding, request.decimal, schema.keep_case
        )
    return schema

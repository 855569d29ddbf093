"""Opening a source's tables, and the schema that the user's options start from."""

import csv
from collections.abc import Iterator
from dataclasses import replace

from reductions_cli import log
from reductions_cli.errors import UsageError
from reductions_cli.io.source import Source
from reductions_cli.io.tables.inference.roles import expected_names
from reductions_cli.io.tables.options import TableOptions
from reductions_cli.io.tables.readers.arff import open_arff
from reductions_cli.io.tables.readers.cost_matrix import read_cost_matrix
from reductions_cli.io.tables.readers.decoding import text_files
from reductions_cli.io.tables.readers.delimited import Layout, open_columns, open_delimited
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.schema import Schema, load_schema
from reductions_cli.io.tables.table import Table
from reductions_cli.io.typed_files import COLUMNS

TABLE_FORMATS = ("csv", "tsv", "arff")
_FEATURIZED_ROLES = {"category", "words", "date", "group", "time"}


def read_tables(
    source: Source, form: str, schema: Schema, spool: Spool, *, last: bool
) -> Iterator[Table]:
    """A table for each file that holds anything. All passes over the source share the `spool`."""
    csv.field_size_limit(min(source.limits.line_bytes, 2**31 - 1))
    options = source.table
    delimiter = options.delimiter or ("\t" if form == "tsv" else None)
    expected = expected_names(options.roles, schema)
    layout = Layout(delimiter, schema.header, not options.no_quotes, expected)
    for text in text_files(source, options.encoding, last=last):
        kind = source.typed.get(text.name)
        own = replace(layout, delimiter=",", quotes=True) if kind else layout
        if kind == COLUMNS:
            yield open_columns(text, source, spool)
        elif form == "arff" and not kind:
            yield open_arff(text, source)
        elif table := open_delimited(text, own, source, spool):
            yield table


def starting_schema(
    options: TableOptions, positive: str | None, featurize: bool, stored: Schema | None = None
) -> Schema:
    """The schema of --schema, or else the `stored` one or a new one, with the options applied."""
    schema = load_schema(options.schema) if options.schema else stored or Schema()
    if not schema.columns:  # or else it has said how its features are made
        schema.featurize |= featurize or any(role in _FEATURIZED_ROLES for role, _ in options.roles)
    schema.keep_case = options.keep_case or schema.keep_case
    if options.header is not None:
        schema.header = options.header
    if positive is not None:
        schema.positive = positive
    if options.missing:
        schema.missing = [word.strip() for word in options.missing]
    if options.cost_matrix:
        schema.cost_matrix = read_cost_matrix(
            options.cost_matrix, options.encoding, options.decimal, schema.keep_case
        )
    return schema


def check_no_columns(form: str, source: Source, schema: Schema) -> None:
    """Refuse options on columns, for a format that has none."""
    options = [kind for kind, _ in source.table.roles if kind != "label"]
    if not schema.columns:
        options += ["cost-matrix"] * bool(schema.cost_matrix) + ["positive"] * bool(schema.positive)
    if options:
        raise UsageError(
            f"--{options[0]} is for tables, and {source.name} holds {form} lines. "
            "Make a table of them first, with `reductions convert --to csv`."
        )
    if source.table.roles:
        log.warn(f"--label is not needed: {form} lines start with their label.")

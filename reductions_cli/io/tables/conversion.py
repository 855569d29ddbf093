"""Any format to any other, by way of VW lines."""

import csv
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from reductions_cli import log
from reductions_cli.errors import UsageError
from reductions_cli.io.source import Source
from reductions_cli.io.tables.arff import open_arff
from reductions_cli.io.tables.decoding import text_files
from reductions_cli.io.tables.delimited import Layout, open_delimited
from reductions_cli.io.tables.detection import detect_format
from reductions_cli.io.tables.inference import survey
from reductions_cli.io.tables.libsvm_reader import libsvm_lines
from reductions_cli.io.tables.roles import Role, expected_names
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Table
from reductions_cli.io.tables.table_to_vw import table_lines
from reductions_cli.system.files import scratch_folder

_TABLES = ("csv", "tsv", "arff")


@dataclass(frozen=True)
class Request:
    """What the user asked for, beyond what a schema keeps. None is for finding out."""

    input_format: str | None = None
    output_format: str = "vw"
    roles: Sequence[Role] = ()
    delimiter: str | None = None
    quotes: bool = True
    decimal: str | None = None
    encoding: str | None = None


def convert(
    source: Source, request: Request, schema: Schema, out: IO[bytes], weights: IO[bytes] | None
) -> None:
    """Write the examples to `out`, and add to `schema` all that had to be found out."""
    csv.field_size_limit(min(source.limits.line_bytes, 2**31 - 1))
    columns_named = bool(request.roles or schema.columns)
    form = request.input_format or detect_format(source, columns_named=columns_named)
    if form not in _TABLES:
        _check_no_columns(form, request, schema, source)
    if request.output_format == "vw":
        out.writelines(_vw_lines(source, form, request, schema))
    elif form == "vw":
        _export(source, form, request, schema, out, weights)
    else:
        with scratch_folder() as folder:
            with open(folder / "examples.vw", "wb") as file:
                file.writelines(_vw_lines(source, form, request, schema))
            # The input has passed this limit already, and names make its lines longer.
            limits = dataclasses.replace(source.limits, line_bytes=1 << 40)
            _export(Source([file.name], limits=limits), form, request, schema, out, weights)
    source.report_skipped()


def _check_no_columns(form: str, request: Request, schema: Schema, source: Source) -> None:
    options = [kind for kind, _ in request.roles if kind != "label"]
    if not schema.columns:
        options += ["cost-matrix"] * bool(schema.cost_matrix) + ["positive"] * bool(schema.positive)
    if options:
        raise UsageError(
            f"--{options[0]} is for tables, and {source.name} holds {form} lines. "
            "Make a table of them first, with --to csv."
        )
    if request.roles:
        log.warn(f"--label is not needed: {form} lines start with their label.")


def _vw_lines(source: Source, form: str, request: Request, schema: Schema) -> Iterator[bytes]:
    if form in ("libsvm", "weighted-libsvm"):
        yield from libsvm_lines(source, weighted=form != "libsvm")
    elif form == "vw":
        from reductions_cli.io.tables.examples import Names, read_blocks, whole_lines

        for lines, _ in read_blocks(source, Names().next_block, last=True):
            yield b"\n".join([*whole_lines(lines), b""])
    else:
        delimiter = request.delimiter or ("\t" if form == "tsv" else None)
        expected = expected_names(request.roles, schema)
        layout = Layout(delimiter, schema.header, request.quotes, expected)

        def tables(last: bool) -> Iterator[Table]:
            for text in text_files(source, request.encoding, last=last):
                if form == "arff":
                    yield open_arff(text, source)
                elif table := open_delimited(text, layout, source):
                    yield table

        plans = survey(tables(False), request.roles, schema, source, request.decimal)
        with log.warnings_only():  # the first pass made them
            for table, plan in zip(tables(True), plans, strict=False):
                yield from table_lines(table, plan, schema, source)


def _export(
    lines: Source,
    form: str,
    request: Request,
    schema: Schema,
    out: IO[bytes],
    weights: IO[bytes] | None,
) -> None:
    # These bring in numpy, which would double the time that a small table takes.
    from reductions_cli.io.tables.csv_writer import write_csv
    from reductions_cli.io.tables.libsvm_writer import write_libsvm

    if request.output_format == "libsvm":
        write_libsvm(lines, schema, out, weights)
    else:
        write_csv(lines, schema, out, absent="" if form in _TABLES else "0")

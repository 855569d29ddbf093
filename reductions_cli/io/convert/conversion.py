"""Any format to any other, by way of VW lines."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from typing import IO

from reductions_cli import log
from reductions_cli.data.dataset import Batch
from reductions_cli.io.convert.examples import Names, read_blocks, whole_lines
from reductions_cli.io.convert.table_to_vw import table_lines
from reductions_cli.io.libsvm import LibsvmDataset
from reductions_cli.io.source import Source
from reductions_cli.io.tables.dataset import TableDataset
from reductions_cli.io.tables.inference.first_pass import survey
from reductions_cli.io.tables.readers.detection import detect_format
from reductions_cli.io.tables.readers.reading import TABLE_FORMATS, check_no_columns, read_tables
from reductions_cli.io.tables.readers.spool import Spool
from reductions_cli.io.tables.schema import Schema
from reductions_cli.system.files import scratch_folder


def convert(
    source: Source, output_format: str, schema: Schema, out: IO[bytes], weights: IO[bytes] | None
) -> None:
    """Write the examples to `out`, and add to `schema` all that had to be found out."""
    form = detect_format(source, columns_named=bool(source.table.roles or schema.columns))
    if form not in TABLE_FORMATS:
        check_no_columns(form, source, schema)
    if output_format == "vw":
        out.writelines(_vw_lines(source, form, schema))
    elif form == "vw":
        _export(source, form, output_format, schema, out, weights)
    else:
        with scratch_folder() as folder:
            with open(folder / "examples.vw", "wb") as file:
                file.writelines(_vw_lines(source, form, schema))
            # The input has passed this limit already, and names make its lines longer.
            limits = dataclasses.replace(source.limits, line_bytes=1 << 40)
            _export(Source([file.name], limits=limits), form, output_format, schema, out, weights)
    source.report_skipped()
    if form in TABLE_FORMATS and not schema.named("label", "cost", "amount"):
        log.warn(
            "the lines have no label, which suits only `predict`. For training give --label, "
            "and for a test file give --schema."
        )


def _vw_lines(source: Source, form: str, schema: Schema) -> Iterator[bytes]:
    if form in TABLE_FORMATS and not schema.featurize:
        tables = partial(read_tables, source, form, schema, Spool())
        files = survey(tables(last=False), schema, source)
        plans = [plan for _, plan in files]
        with log.warnings_only():  # the first pass made them
            for table, plan in zip(tables(last=True), plans, strict=False):
                yield from table_lines(table, plan, schema, source)
        return
    batches: Iterator[Batch]
    if form == "vw":
        batches = (batch for batch, _ in read_blocks(source, Names().next_block, last=True))
    elif form in TABLE_FORMATS:
        batches = TableDataset(source, form, schema).batches(last=True)
    else:
        batches = LibsvmDataset(source, form, groups=schema.featurize).batches(last=True)
    for batch in batches:
        yield b"\n".join([*whole_lines(batch), b""])


def _export(
    lines: Source,
    form: str,
    output_format: str,
    schema: Schema,
    out: IO[bytes],
    weights: IO[bytes] | None,
) -> None:
    from reductions_cli.io.convert.csv_writer import write_csv
    from reductions_cli.io.convert.libsvm_writer import write_libsvm

    if output_format == "libsvm":
        write_libsvm(lines, schema, out, weights)
    else:
        write_csv(lines, schema, out, absent="" if form in TABLE_FORMATS else "0")

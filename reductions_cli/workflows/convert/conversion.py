"""Any format to any other, by way of VW lines."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

from reductions_cli import log
from reductions_cli.datasets.table import TableDataset
from reductions_cli.datasets.table_opening import open_lines
from reductions_cli.features.schema import Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.detection import TABLE_FORMATS, detect_format
from reductions_cli.limits import Limits
from reductions_cli.system.files import scratch_folder
from reductions_cli.workflows.convert.parsed_lines import FeatureNames, read_blocks, whole_lines
from reductions_cli.workflows.convert.table_to_vw import table_lines


def convert(
    source: Source, output_format: str, schema: Schema, out: IO[bytes], weights: IO[bytes] | None
) -> None:
    """Write the examples to `out`, and add to `schema` all that had to be found out."""
    form = detect_format(source, columns_named=bool(source.table.roles or schema.columns))
    lines = _vw_lines(source, form, schema)
    if output_format == "vw":
        out.writelines(lines)
    else:
        from reductions_cli.workflows.convert.csv_writer import write_csv
        from reductions_cli.workflows.convert.libsvm_writer import write_libsvm

        with nullcontext(source) if form == "vw" else _saved(lines, source.limits) as examples:
            if output_format == "libsvm":
                write_libsvm(examples, schema, out, weights)
            else:
                write_csv(examples, schema, out, absent="" if form in TABLE_FORMATS else "0")
    source.report_skipped()
    if form in TABLE_FORMATS and not schema.named("label", "cost", "amount"):
        log.warn(
            "the lines have no label, which suits only `predict`. For training give --label, "
            "and for a test file give --schema."
        )


def _vw_lines(source: Source, form: str, schema: Schema) -> Iterator[bytes]:
    """A fault in the options is raised at once, and not with the first line."""
    if form in TABLE_FORMATS:
        table = TableDataset(source, form, schema)
        if not schema.featurize:
            return table_lines(table)
        batches = table.batches(last=True)
    elif (dataset := open_lines(source, form, schema, groups=schema.featurize)) is source:
        batches = (batch for batch, _ in read_blocks(source, FeatureNames().vocabulary, last=True))
    else:
        batches = dataset.batches(last=True)
    return (b"\n".join([*whole_lines(batch), b""]) for batch in batches)


@contextmanager
def _saved(lines: Iterator[bytes], limits: Limits) -> Iterator[Source]:
    with scratch_folder() as folder:
        with open(folder / "examples.vw", "wb") as file:
            file.writelines(lines)
        # The input has passed this limit already, and names make its lines longer.
        yield Source([file.name], limits=dataclasses.replace(limits, line_bytes=1 << 40))

"""`convert` turns any format into any other, by way of VW lines."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

from reductions_cli import log
from reductions_cli.datasets.base import AnyBatch
from reductions_cli.datasets.table import TableDataset
from reductions_cli.datasets.table_opening import open_lines
from reductions_cli.features.schema import Schema
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.detection import TABLE_FORMATS, detect_format
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.formats.vw.label_writer import label_texts
from reductions_cli.limits import Limits
from reductions_cli.system.files import scratch_folder
from reductions_cli.tables.first_pass import infer_schema
from reductions_cli.workflows.convert.parsed_lines import FeatureNames, read_blocks, whole_lines
from reductions_cli.workflows.convert.table_to_vw import table_lines


def convert(
    source: Source, output_format: str, schema: Schema, out: IO[bytes], weights: IO[bytes] | None
) -> Schema:
    """Write the examples to `out`, and return the schema with all that had to be found out."""
    form = detect_format(source, columns_named=bool(source.table.roles or schema.columns.types))
    if form in TABLE_FORMATS:
        reader = TableReader(source, form)
        table = TableDataset(reader, infer_schema(reader, schema, labelled=True))
        schema = table.sample.schema
        lines = (
            _as_lines(table.batches(last=True)) if schema.columns.featurize else table_lines(table)
        )
    else:
        lines = _vw_lines(source, form, schema)

    if output_format == "vw":
        out.writelines(lines)
    else:
        from reductions_cli.workflows.convert.csv_writer import write_csv
        from reductions_cli.workflows.convert.libsvm_writer import write_libsvm

        with nullcontext(source) if form == "vw" else _saved(lines, source.limits) as examples:
            if output_format == "libsvm":
                exports = write_libsvm(examples, schema.exports, out, weights)
            else:
                absent = "" if form in TABLE_FORMATS else "0"
                exports = write_csv(examples, schema, out, absent=absent)
        schema = dataclasses.replace(schema, exports=exports)
    source.bad_lines.report()
    if form in TABLE_FORMATS and not schema.named("label", "cost", "amount"):
        log.warn(
            "the lines have no label, which suits only `predict`. For training give --label, "
            "and for a test file give --schema."
        )
    return schema


def _vw_lines(source: Source, form: str, schema: Schema) -> Iterator[bytes]:
    """Return VW or libsvm lines as VW's. A fault in the options is raised at once."""
    dataset = open_lines(source, form, schema, groups=schema.columns.featurize)
    if form != "vw":
        return _as_lines(dataset.batches(last=True))
    checked = read_blocks(source, FeatureNames().vocabulary, last=True)
    return _as_lines(batch for batch, _ in checked)


def _as_lines(batches: Iterable[AnyBatch]) -> Iterator[bytes]:
    for batch in batches:
        labels = label_texts(batch.labels) if isinstance(batch, ArrayBatch) else batch.labels
        yield b"".join(line + b"\n" for line in whole_lines(labels, batch))


@contextmanager
def _saved(lines: Iterator[bytes], limits: Limits) -> Iterator[Source]:
    with scratch_folder() as folder:
        with open(folder / "examples.vw", "wb") as file:
            file.writelines(lines)
        # The input has passed this limit already, and names make its lines longer.
        yield Source.of([file.name], limits=dataclasses.replace(limits, line_bytes=1 << 40))

"""Parquet files as CSV text."""

import re
from collections.abc import Iterator
from typing import IO

import pyarrow.parquet as pq

from reductions_cli.errors import DataError, printable
from reductions_cli.io.tables.arrow import pa
from reductions_cli.io.tables.readers.typed_cells import batch_rows, csv_text, has_clock

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def parquet_text(file: IO[bytes], name: str) -> Iterator[bytes]:
    try:
        yield from _text(pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False), name)
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = printable(" ".join(str(error).split())[:200])
        raise DataError(
            f"{name}: this Parquet file is cut short or damaged ({cause}). Fetch or make it again."
        ) from error


def _text(parquet: pq.ParquetFile, name: str) -> Iterator[bytes]:
    schema = parquet.schema_arrow
    names, of_pandas = schema.names, schema.pandas_metadata or {}
    # pandas stores its index last, and writes it first in CSV, with no name if it has none.
    index = [each for each in of_pandas.get("index_columns", ()) if each in names]
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    order = order[:1] + [at for at in order[1:] if not _UNNAMED_INDEX.fullmatch(names[at])]
    heading = ["" if _UNNAMED_INDEX.fullmatch(names[at]) else names[at] for at in order]
    with_clock = {
        place
        for place, at in enumerate(order)
        if pa.types.is_timestamp(schema.field(at).type)
        and any(has_clock(part[0]) for part in parquet.iter_batches(columns=[names[at]]))
    }
    batches = parquet.iter_batches(batch_rows(len(names)), use_threads=False)
    columns = ([batch.column(at) for at in order] for batch in batches)
    return csv_text(name, heading, columns, with_clock, bool(of_pandas))

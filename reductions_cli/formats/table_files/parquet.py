"""This module reads Parquet files, and folders of them, a bounded batch at a time."""

import math
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np

from reductions_cli.errors import DataError, listing, printable, show
from reductions_cli.features.arrow import pa, pc, pq
from reductions_cli.features.columns import Column
from reductions_cli.features.schema import Schema
from reductions_cli.features.typed_cells import AS_IN_PYTHON, LOWER_CASE
from reductions_cli.formats.table_files.frames import holds_dates, read_arrays, stored_size
from reductions_cli.formats.table_files.pandas_types import as_in_a_frame
from reductions_cli.formats.table_files.table import BATCH_BYTES, RowBatch, TableFile, batch_height
from reductions_cli.formats.typed_files import TypedFile, check_expansion, too_long
from reductions_cli.limits import Limits

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_MOST_BYTES = 8 * BATCH_BYTES  # of a batch, were each of its cells the longest


def partitions(path: str | Path) -> dict[str, str]:
    """Return the columns that a file's folders hold, as in region=north/part-0.parquet."""
    pairs = (folder.partition("=") for folder in Path(path).parent.parts)
    return {
        unquote(key): "" if value == _NO_PARTITION else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }


def open_parquet(
    given: TypedFile, limits: Limits, schema: Schema, partition_keys: Container[str]
) -> TableFile:
    """Return a file or folder as a table. A single file's path adds only `partition_keys`."""
    if given.is_folder:
        return _open_folder(given, limits, schema)
    of_path = {key: cell for key, cell in partitions(given.path).items() if key in partition_keys}
    return _open_file(given, limits, schema, of_path)


def _open_folder(folder: TypedFile, limits: Limits, schema: Schema) -> TableFile:
    paths = sorted(path.relative_to(folder.path) for path in Path(folder.path).rglob("*"))
    paths = [path for path in paths if not any(part[0] in "._" for part in path.parts)]
    files = {path: Path(folder.path, path) for path in paths}
    tables = (
        _open_file(TypedFile.of_part(whole), limits, schema, partitions(path))
        for path, whole in files.items()
        if whole.is_file()
    )
    if not (first := next(tables, None)):
        raise DataError(f"{folder.name}: this folder holds no Parquet files. Check the path.")

    def batches() -> Iterator[RowBatch]:
        number = 1
        for table in chain([first], tables):
            if odd := {*table.names} ^ {*first.names}:
                raise DataError(
                    f"{table.name} and {first.name} differ in the column {listing(sorted(odd))}. "
                    "Give every part the same columns."
                )
            order = list(map(table.names.index, first.names))
            for rows in table.batches:
                yield RowBatch(
                    range(number, number + len(rows)), [rows.columns[at] for at in order]
                )
                number += len(rows)

    return TableFile(folder.name, first.heading, batches(), typed=True)


def _open_file(
    given: TypedFile, limits: Limits, schema: Schema, of_path: dict[str, str]
) -> TableFile:
    with _opened(given) as file:
        fields = _parquet(file).schema_arrow
    names = fields.names
    of_pandas = fields.pandas_metadata or {}
    # pandas stores its index last, and writes it first in CSV, with no name if it has none.
    index = of_pandas.get("index_columns", ())
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    order = order[:1] + [at for at in order[1:] if not _UNNAMED_INDEX.fullmatch(names[at])]
    stored = ["" if _UNNAMED_INDEX.fullmatch(names[at]) else names[at] for at in order]
    # A named index of evenly spaced numbers is only described.
    ranges = [each for each in index if isinstance(each, dict) and each.get("name") is not None]
    ranges = [each for each in ranges if str(each["name"]) not in names]
    categories = {
        each.get("field_name")
        for each in of_pandas.get("columns", ())
        if each.get("pandas_type") == "categorical"
    }
    of_path = {key: cell for key, cell in of_path.items() if key not in names}

    def batches() -> Iterator[RowBatch]:
        first = 0
        booleans = AS_IN_PYTHON if of_pandas else LOWER_CASE
        with _opened(given) as file:
            for arrays in _arrays(file, given, limits):
                height = len(arrays[0])
                ordered = [as_in_a_frame(arrays[at], fields[at], schema) for at in order]
                columns = read_arrays(ordered, stored, given.name, booleans)
                for title, column in zip(stored, columns, strict=True):
                    column.is_categorical |= title in categories
                rows = np.arange(first, first + height)
                counted = [Column(pa.array(each["start"] + each["step"] * rows)) for each in ranges]
                repeated = [Column.of([cell] * height) for cell in of_path.values()]
                yield RowBatch(range(first + 1, first + height + 1), counted + columns + repeated)
                first += height

    heading = [*(str(each["name"]) for each in ranges), *stored, *of_path]
    return TableFile(given.name, heading, batches(), typed=True)


def _parquet(file: IO[bytes], **options: Any) -> Any:
    """Open a file. Old INT96 timestamps become microseconds, as nanoseconds lack their years."""
    return pq.ParquetFile(
        file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def _arrays(file: IO[bytes], given: TypedFile, limits: Limits) -> Iterator[Sequence[Any]]:
    parquet = _parquet(file)
    unpacked = 0
    height = _safe_height(file, parquet.metadata, given, limits)
    fields = parquet.schema_arrow
    dates = {
        at
        for at, field in enumerate(fields)
        if pa.types.is_timestamp(field.type)
        and all(holds_dates(part[0]) for part in parquet.iter_batches(columns=[field.name]))
    }
    for batch in parquet.iter_batches(height, use_threads=False):
        arrays = [
            array.cast(pa.date32()) if at in dates else array
            for at, array in enumerate(batch.columns)
        ]
        unpacked += sum(map(_decoded_size, arrays))
        check_expansion(given, unpacked, limits)
        if len(batch) and arrays:
            yield arrays


def _decoded_size(array: Any) -> int:
    if pa.types.is_dictionary(array.type) and pa.types.is_string(array.type.value_type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    return stored_size(array)


def _safe_height(file: IO[bytes], metadata: Any, given: TypedFile, limits: Limits) -> int:
    """Return the rows of a batch.

    A dictionary stores a long cell once, however many rows repeat it.
    """
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    chunks = [[group.column(at) for at in range(group.num_columns)] for group in groups]
    sizes = [sum(max(c.total_uncompressed_size, c.num_values) for c in each) for each in chunks]
    check_expansion(given, sum(sizes), limits)
    row_bytes = 1
    first = 1
    for number, (group, size) in enumerate(zip(groups, sizes, strict=True)):
        texts = [chunk for chunk in chunks[number] if chunk.physical_type == "BYTE_ARRAY"]
        rows = max(1, group.num_rows)
        longest = 0
        for chunk in texts:
            if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each cell may repeat most of the last
                longest += min(chunk.total_uncompressed_size, _MOST_BYTES // 16)
            elif chunk.has_dictionary_page and group.num_rows:
                cell = _longest_entry(file, metadata, number, chunk.path_in_schema)
                if cell > limits.line_bytes:
                    raise too_long(given.name, f"column {show(chunk.path_in_schema)}", limits)
                longest += cell * math.ceil(chunk.num_values / rows)
        items = sum(8 * chunk.num_values for chunk in chunks[number]) // rows
        if max(size // rows, items) > limits.line_bytes:
            raise too_long(f"{given.name}:{first}", "a row from here on", limits)
        row_bytes = max(row_bytes, size // rows + items + longest)
        first += group.num_rows
    return max(1, min(batch_height(metadata.num_columns), _MOST_BYTES // row_bytes))


def _longest_entry(file: IO[bytes], metadata: Any, group: int, path: str) -> int:
    """Return the length of a dictionary's longest entry. The first row brings all of them."""
    parquet = _parquet(file, metadata=metadata, read_dictionary=[path])
    array = next(parquet.iter_batches(1, [group], [path], use_threads=False))[0]
    while not pa.types.is_dictionary(array.type):
        if pa.types.is_struct(array.type) and array.type.num_fields:
            array = array.field(0)
        elif (array := getattr(array, "values", None)) is None:
            return 0
    return int(pc.max(pc.binary_length(array.dictionary)).as_py() or 0)


@contextmanager
def _opened(given: TypedFile) -> Iterator[IO[bytes]]:
    with given.opened() as file:
        try:
            yield file
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            cause = printable(" ".join(str(error).split())[:200])
            if isinstance(error, NotImplementedError) or "not implemented" in cause.lower():
                raise DataError(
                    f"{given.name}: this Parquet file has a type that pyarrow does not read "
                    f"({cause}). Save that column as 64-bit numbers or as text."
                ) from error
            raise DataError(
                f"{given.name}: this Parquet file is cut short or damaged ({cause}). "
                "Fetch or make it again."
            ) from error

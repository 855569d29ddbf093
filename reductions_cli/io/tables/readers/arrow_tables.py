"""Parquet files and data frames, read through Arrow as the CSV text of their cells."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.errors import DataError, printable, show
from reductions_cli.features.arrow import pa, pc, pq
from reductions_cli.features.columns import joined

_BATCH_CELLS = 200_000
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def parquet_text(file: IO[bytes], name: str) -> Iterator[bytes]:
    try:
        yield from _parquet_text(pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False), name)
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = printable(" ".join(str(error).split())[:200])
        raise DataError(
            f"{name}: this Parquet file is cut short or damaged ({cause}). Fetch or make it again."
        ) from error


def _parquet_text(parquet: Any, name: str) -> Iterator[bytes]:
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
        and any(_has_clock(part[0]) for part in parquet.iter_batches(columns=[names[at]]))
    }
    batches = parquet.iter_batches(_batch_rows(len(names)), use_threads=False)
    columns = ([batch.column(at) for at in order] for batch in batches)
    return _csv_text(name, heading, columns, with_clock, bool(of_pandas))


def frame_text(frame: Any, name: str) -> Iterator[bytes]:
    """Of a pandas or polars frame, or an Arrow table. Neither library is imported."""
    from_pandas = hasattr(frame, "iloc")
    try:
        table = _from_pandas(frame) if from_pandas else pa.table(frame)
    except (pa.ArrowException, UnicodeError) as error:
        cause = printable(str(error)[:200])
        raise DataError(f"{name}: cannot be read ({cause}). Give it numbers and text.") from error
    with_clock = {at for at, column in enumerate(table.columns) if _has_clock(column)}
    batches = (batch.columns for batch in table.to_batches(_batch_rows(table.num_columns)))
    yield from _csv_text(name, table.column_names, batches, with_clock, from_pandas)


def _from_pandas(frame: Any) -> Any:
    """An index with a name is a column, unless there is one of that name."""
    levels = [each for each in frame.index.names if each is not None and each not in frame.columns]
    named = [(level, frame.index.get_level_values(level).to_series()) for level in levels]
    named += frame.items()
    return pa.table([_column(cells) for _, cells in named], [str(name) for name, _ in named])


def _column(cells: Any) -> Any:
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = pa.array(cells, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    # Mixed objects, periods and intervals, as `to_csv` writes them.
    texts = [None if gap else str(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
    return pa.array(texts, pa.string())


def _batch_rows(width: int) -> int:
    return max(200, _BATCH_CELLS // max(1, width))


def _has_clock(array: Any) -> bool:
    """Whether a column of timestamps holds more than dates."""
    if not pa.types.is_timestamp(array.type):
        return False
    if array.type.tz:
        return True
    return bool(pc.any(pc.not_equal(pc.floor_temporal(array, unit="day"), array)).as_py())


def _csv_text(
    name: str,
    heading: Sequence[str],
    batches: Iterable[Sequence[Any]],
    with_clock: Container[int],
    from_pandas: bool,
) -> Iterator[bytes]:
    """The header, then the rows. `with_clock` holds the indexes of the columns that have one."""
    if not heading:
        return
    yield as_bytes(",".join('"' + each.replace('"', '""') + '"' for each in heading) + "\n")
    booleans = ("True", "False") if from_pandas else ("true", "false")
    for columns in batches:
        pieces = []
        for index, column in enumerate(columns):
            try:
                cells = _text(column, index in with_clock, booleans).fill_null("")
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                log.warn(
                    f"{name}: column {show(heading[index])} holds {show(str(column.type))}, which "
                    "is not read, so it is taken as empty. To use it, make it numbers or text."
                )
                cells = pa.repeat("", len(column))
            is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            if is_number and len(columns) > 1:
                pieces += [cells, ","]
            else:
                pieces += ['"', pc.replace_substring(cells, '"', '""'), '"', ","]
        if len(columns[0]):
            yield joined([*pieces[:-1], "\n"]).text


def _text(array: Any, with_clock: bool, booleans: tuple[str, str]) -> Any:
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _text(array.dictionary, True, booleans).take(array.indices)
    if types.is_boolean(kind):
        return pc.if_else(array, *booleans)
    if types.is_floating(kind):
        return _floats(array.cast(pa.float32()) if types.is_float16(kind) else array)
    if types.is_duration(kind):  # in seconds, as files differ in their unit
        ticks = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        return _floats(pc.divide(ticks, _PER_SECOND[kind.unit]))
    if types.is_timestamp(kind) and not with_clock:
        return array.cast(pa.date32()).cast(pa.string())
    if types.is_timestamp(kind) or types.is_time(kind):
        text = pc.replace_substring_regex(array.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")
        text = pc.replace_substring_regex(text, r"([-+]\d\d)(\d\d)$", r"\1:\2")
        return pc.replace_substring(text, "Z", "+00:00")
    is_list = types.is_list(kind) or types.is_large_list(kind)
    if is_list and not types.is_floating(kind.value_type):
        items = _text(array.values, True, booleans).fill_null("")  # as several labels are written
        return pc.binary_join(pa.ListArray.from_arrays(array.offsets.cast(pa.int32()), items), ",")
    if isinstance(kind, pa.BaseExtensionType):  # what it stores is not what it means
        raise pa.ArrowNotImplementedError
    return array.cast(pa.string())


def _floats(array: Any) -> Any:
    """Whole numbers in full and without a point, as they are often codes. NaN is a gap."""
    values = array.to_numpy(zero_copy_only=False)
    whole = (values == np.trunc(values)) & (np.abs(values) < 1e16)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole)
    others = pa.array(values, mask=whole | np.isnan(values))
    return pc.coalesce(integers.cast(pa.string()), others.cast(pa.string()))

"""This module reads data frames through Arrow, and imports neither pandas nor polars."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from reductions_cli import log
from reductions_cli.errors import DataError, printable, show
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.columns import Column, UnreadType
from reductions_cli.features.typed_cells import AS_IN_PYTHON, LOWER_CASE, Booleans
from reductions_cli.formats.table_files.table import BATCH_BYTES, RowBatch, batch_height


def open_frame(frame: Any, name: str) -> tuple[list[str], list[RowBatch]]:
    """Return a frame's column names and its batches."""
    from_pandas = hasattr(frame, "iloc")
    try:
        if from_pandas:
            heading, arrays = pandas_arrays(frame)
        else:
            table = pa.table(frame)
            heading = table.column_names
            arrays = table.columns
    except (pa.ArrowException, UnicodeError) as error:
        cause = printable(str(error)[:200])
        raise DataError(f"{name}: cannot be read ({cause}). Give it numbers and text.") from error
    if not (height := len(arrays[0]) if arrays else 0):
        return heading, []
    arrays = [each.cast(pa.date32()) if holds_dates(each) else each for each in arrays]
    step = batch_height(len(arrays))
    batches = []
    if height > 1:
        step = max(1, min(step, 4 * BATCH_BYTES * height // (1 + sum(map(stored_size, arrays)))))
    for first in range(0, height, step):
        some = [array[first : first + step] for array in arrays] if step < height else arrays
        columns = read_arrays(some, heading, name, AS_IN_PYTHON if from_pandas else LOWER_CASE)
        batches.append(RowBatch(range(first + 1, first + 1 + len(some[0])), columns))
    return heading, batches


def stored_size(array: Any) -> int:
    """Return an Arrow array's size in bytes."""
    try:
        return int(array.nbytes)
    except pa.ArrowTypeError:  # older Arrow cannot tell which bytes polars' strings use
        return int(array.get_total_buffer_size())


def read_arrays(
    arrays: Sequence[Any], heading: Sequence[str], name: str, booleans: Booleans
) -> list[Column]:
    """Return Arrow arrays as columns. One of a type that is not read becomes empty."""
    columns = []
    for title, array in zip(heading, arrays, strict=True):
        try:
            columns.append(Column.of_arrow(array, booleans))
        except UnreadType:
            columns.append(unread_column(name, title, show(str(array.type)), len(array)))
    return columns


def unread_column(name: str, title: str, holds: str, height: int) -> Column:
    """Warn of a column whose type is not read, and return an empty one."""
    log.warn(
        f"{name}: column {show(title)} holds {holds}, which is not read, so it is taken as empty. "
        "To use it, make it numbers or text."
    )
    return Column.of([""] * height)


def holds_dates(array: Any) -> bool:
    """Return whether these are timestamps that are all at midnight, as pandas stores dates."""
    if not pa.types.is_timestamp(array.type) or array.type.tz:
        return False
    return not pc.any(pc.not_equal(pc.floor_temporal(array, unit="day"), array)).as_py()


def pandas_arrays(frame: Any) -> tuple[list[str], list[Any]]:
    """Return a frame's names and arrays. A named index is a column, unless one has its name."""
    levels = [each for each in frame.index.names if each is not None and each not in frame.columns]
    named = [(level, frame.index.get_level_values(level).to_series()) for level in levels]
    named += frame.items()
    return [str(name) for name, _ in named], [_array(cells) for _, cells in named]


def _array(cells: Any) -> Any:
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = pa.array(cells, from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    # Mixed objects, periods and intervals, as `to_csv` writes them.
    texts = [None if is_na else str(cell) for cell, is_na in zip(cells, cells.isna(), strict=True)]
    return pa.array(texts, pa.string())

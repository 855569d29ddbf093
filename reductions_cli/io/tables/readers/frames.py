"""pandas and polars frames, and Arrow tables, as CSV text. Neither library is imported."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from reductions_cli.errors import DataError, printable
from reductions_cli.io.tables.arrow import pa
from reductions_cli.io.tables.readers.typed_cells import batch_rows, csv_text, has_clock


def frame_text(frame: Any, name: str) -> Iterator[bytes]:
    from_pandas = hasattr(frame, "iloc")
    try:
        table = _from_pandas(frame) if from_pandas else pa.table(frame)
    except (pa.ArrowException, UnicodeError) as error:
        cause = printable(str(error)[:200])
        raise DataError(f"{name}: cannot be read ({cause}). Give it numbers and text.") from error
    with_clock = {at for at, column in enumerate(table.columns) if has_clock(column)}
    batches = (batch.columns for batch in table.to_batches(batch_rows(table.num_columns)))
    yield from csv_text(name, table.column_names, batches, with_clock, from_pandas)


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

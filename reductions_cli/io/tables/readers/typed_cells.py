"""Arrow's typed columns as the text that a CSV file of the same table holds."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.errors import show
from reductions_cli.io.tables.arrow import pa, pc
from reductions_cli.io.tables.arrow_columns import joined

_BATCH_CELLS = 200_000
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def batch_rows(width: int) -> int:
    return max(200, _BATCH_CELLS // max(1, width))


def has_clock(array: Any) -> bool:
    """Whether a column of timestamps holds more than dates."""
    if not pa.types.is_timestamp(array.type):
        return False
    if array.type.tz:
        return True
    return bool(pc.any(pc.not_equal(pc.floor_temporal(array, unit="day"), array)).as_py())


def csv_text(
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
            if _is_number(column.type) and len(columns) > 1:
                pieces += [cells, ","]
            else:
                pieces += ['"', pc.replace_substring(cells, '"', '""'), '"', ","]
        if len(columns[0]):
            yield joined([*pieces[:-1], "\n"]).text


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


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
    if (types.is_list(kind) or types.is_large_list(kind)) and not types.is_floating(
        kind.value_type
    ):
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

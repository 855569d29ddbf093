"""This module gives the text of a typed value that serves as a category, a class or a tag."""

import json
import math
import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cells import number_text

Booleans = tuple[str, str]  # how true and false are spelled
LOWER_CASE = ("true", "false")
AS_IN_PYTHON = ("True", "False")
AS_IN_EXCEL = ("TRUE", "FALSE")
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FIXED_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")


def cell_text(value: Any, booleans: Booleans = LOWER_CASE) -> str:
    """Return the text of a Python value, which is empty for None, NaN, and pandas' NA and NaT."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool | np.bool_):
        true, false = booleans
        return true if value else false
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else number_text(float(str(value)))
    if isinstance(value, list | tuple | np.ndarray):
        return ",".join(cell_text(item, booleans) for item in value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return cell_text(value.astype(value.dtype.char + "8[us]").item())
    if isinstance(value, timedelta):
        return number_text(value.total_seconds())
    if isinstance(value, Decimal) and value.is_finite():
        return str(int(value)) if value == value.to_integral_value() else str(value)
    if isinstance(value, datetime) and not value.tzinfo:
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Mapping):
        return json.dumps(dict(value), default=str, ensure_ascii=False)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_strings(array: Any, booleans: Booleans) -> Any:
    """Return the text of an Arrow array. A null stays null."""
    kind = array.type
    types = pa.types
    if types.is_boolean(kind):
        return pc.if_else(array, *booleans)
    if types.is_floating(kind):
        return _floats(array)
    if types.is_decimal(kind):
        text = pc.replace_substring_regex(array.cast(pa.string()), r"^-?0E.*", "0")
        return pc.replace_substring_regex(text, r"\.0+$", "")
    if types.is_timestamp(kind) and kind.tz:
        local, offsets = on_own_clock(array)
        zones, codes = np.unique(offsets, return_inverse=True)
        written = pa.array([zone_text(zone) for zone in zones.tolist()], pa.string()).take(codes)
        return pc.binary_join_element_wise(as_strings(local, booleans), written, "")
    if types.is_timestamp(kind) or types.is_time(kind):
        return pc.replace_substring_regex(array.cast(pa.string()), r"\.0+$", "")
    if types.is_list(kind):  # as several labels are written
        items = as_strings(array.values, booleans).fill_null("")
        return pc.binary_join(pa.ListArray.from_arrays(array.offsets, items), ",")
    return array.cast(pa.string())


def _floats(array: Any) -> Any:
    """Return floats as text. Whole ones get no point, as they are often codes. NaN is null."""
    values = array.to_numpy(zero_copy_only=False)
    whole = (values == np.trunc(values)) & (np.abs(values) < 1e16)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole)
    others = pa.array(values, mask=whole | np.isnan(values))
    return pc.coalesce(integers.cast(pa.string()), others.cast(pa.string()))


def on_own_clock(times: Any) -> tuple[Any, Ints]:
    """Return timestamps without their zone, and each one's minutes ahead of UTC."""
    unit = times.type.unit
    ticks = times.cast(pa.int64())
    per_minute = 60 * PER_SECOND[unit]
    if fixed := _FIXED_OFFSET.fullmatch(times.type.tz):  # older Arrow knows only zones' names
        sign = -1 if fixed[1] == "-" else 1
        minutes = sign * (60 * int(fixed[2]) + int(fixed[3]))
        local = pc.add(ticks, minutes * per_minute)
    else:
        local = pc.local_timestamp(times).cast(pa.int64())
    offsets = pc.subtract(local, ticks).fill_null(0).to_numpy() // per_minute
    return local.cast(pa.timestamp(unit)), offsets


def zone_text(minutes: int) -> str:
    """Return an offset from UTC in the form +01:00."""
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"

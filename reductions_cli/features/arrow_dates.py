"""This module reads stored timestamps and ISO dates in bulk, as dates.py does one by one."""

from contextlib import suppress
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.columns import Column, as_numpy
from reductions_cli.features.typed_cells import PER_SECOND, on_own_clock

_DATE = r"^[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_CLOCK = r"[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?"
_ZONE = r"(Z|[-+]\d\d(:?\d\d)?)$"


def bulk_times(cells: Column) -> tuple[Floats, Floats]:
    """Return seconds since 1970 on each cell's own clock, and that clock's minutes ahead of UTC.

    The first is NaN for a cell that must be read by itself, and the second if it names no zone.
    """
    times, zones = np.full((2, len(cells)), np.nan)
    array = cells.array
    if pa.types.is_date(array.type):
        return _seconds(array.cast(pa.timestamp("ms"))), zones
    if pa.types.is_timestamp(array.type):
        if array.type.tz:
            array, zones[:] = on_own_clock(array)
        return _seconds(array), zones
    different, codes = cells.distinct()
    times, zones = np.full((2, len(different)), np.nan)
    with suppress(pa.ArrowInvalid):  # as for 30 February
        rows = np.flatnonzero(different.matches(f"{_DATE}({_CLOCK})?$"))
        times[rows] = _seconds(different.strings.take(rows).cast(pa.timestamp("us")))
        if len(rows) < len(different):
            rows = np.flatnonzero(different.matches(_DATE + _CLOCK + _ZONE))
            zoned = different.strings.take(rows)
            local = _seconds(pc.replace_substring_regex(zoned, _ZONE, "").cast(pa.timestamp("us")))
            zones[rows] = np.rint((local - _seconds(zoned.cast(pa.timestamp("us", "UTC")))) / 60)
            times[rows] = local
    return times[codes], zones[codes]


def _seconds(times: Any) -> Floats:
    unit = PER_SECOND[times.type.unit]
    minutes, rest = np.divmod(as_numpy(times.cast(pa.int64()).fill_null(0)), 60 * unit)
    return np.where(as_numpy(times.is_null()), np.nan, minutes * 60 + rest / unit)

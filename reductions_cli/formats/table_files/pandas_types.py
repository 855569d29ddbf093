"""This module reads pandas' periods and intervals in a Parquet file as a frame shows them.

Arrow knows these types only once pandas has registered them, and pandas may be absent.
"""

import json
from typing import Any

import numpy as np

from reductions_cli.features.arrow import pa
from reductions_cli.features.schema import Schema

_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_YEARS = ("Y", "A")
# numpy's unit for each frequency, under its present name and its older one.
_UNITS = {"M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s"}
_UNITS |= {"ms": "ms", "L": "ms", "us": "us", "U": "us", "ns": "ns", "N": "ns"}


def as_in_a_frame(array: Any, field: Any, schema: Schema) -> Any:
    """Return a column of periods or intervals as text, and any other as it is."""
    kind, settings = _extension(field)
    if kind not in ("pandas.period", "pandas.interval"):
        return array
    stored = getattr(array, "storage", array)
    if kind == "pandas.interval":
        closed = json.loads(settings).get("closed")
        return pa.array([_interval(each, closed) for each in stored.to_pylist()], pa.string())
    unit, _, anchor = str(json.loads(settings).get("freq")).lstrip("0123456789").partition("-")
    if _was_trained_on_counts(schema, field.name, unit):
        return stored
    counts = stored.dictionary_encode()
    texts = [_period(count, unit, anchor) for count in counts.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(counts.indices)


def _extension(field: Any) -> tuple[str, bytes]:
    """Return the name of the field's extension type, and its settings."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode(errors="replace")
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _was_trained_on_counts(schema: Schema, column: str, unit: str) -> bool:
    """Return whether this is a stored model that took the periods since 1970 for a number."""
    if schema.columns.types.get(column) != "number":
        return False
    return unit not in _YEARS or max(schema.profile.ranges.get(column, [1970])) < 1000


def _period(count: int, unit: str, anchor: str) -> str:
    """Return the text of the period that is `count` units after the start of 1970."""
    if unit in _YEARS:
        return str(1970 + count)
    if unit == "Q":
        return f"{1970 + count // 4}Q{count % 4 + 1}"
    if unit == "W":
        last = np.datetime64("1969-12-29") + 7 * count + _WEEKDAYS.index(anchor)
        if anchor == "SUN":
            last -= 7
        return f"{last - 6}/{last}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64("1970-01-01"), count))
    if unit not in _UNITS:
        raise NotImplementedError(f"periods of the frequency {unit}")
    text = str(np.array(count).astype(f"datetime64[{_UNITS[unit]}]")).replace("T", " ")
    return f"{text}:00" if _UNITS[unit] == "h" else text


def _interval(ends: dict[str, Any] | None, closed: str) -> str | None:
    if ends is None or ends["left"] is None:
        return None
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    return f"{opening}{ends['left']}, {ends['right']}{closing}"

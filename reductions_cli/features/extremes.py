"""This module finds a single row that is far from all that training saw, or has no values."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.errors import show
from reductions_cli.features.batch_features import feature_name, vector_names
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.columns import Column, as_numpy
from reductions_cli.features.dates import DAY, FAR_DATES
from reductions_cli.features.schema import Schema

RARE = (
    0.001  # the chance below which a few rows' missing values are not those that training had too
)
_FENCE = 5  # widths of the training range; a skewed column passes fewer now and then
_FEW_ROWS = 50  # below which the range is itself too narrow, and the fence moves out
NO_VALUES = (
    "this row has no value in any column, so it gets only a typical prediction. If it is a row of "
    "units or a note, remove it."
)


class _Fence(NamedTuple):
    column: str
    low: float
    high: float
    unit: float  # of the feature: a date's trend is in days


class _Ball(NamedTuple):
    """This is the fence round a column of vectors."""

    column: str
    names: list[bytes]
    centre: Floats
    radius: float

    def rows_outside(self, vectors: Floats) -> Ints:
        """Return the rows that are too far. One of only zeros is a missing value."""
        return np.flatnonzero((distances(vectors, self.centre) > self.radius) & vectors.any(axis=1))

    @property
    def message(self) -> str:
        return (
            f"column {show(self.column)} holds a vector that is far from all of training's. "
            "Check that the same encoder made it, or train again."
        )


def distances(vectors: Floats, centre: Floats) -> Floats:
    """Return each vector's root mean square difference from the centre."""
    found: Floats = np.sqrt(((vectors - centre) ** 2).mean(axis=1))
    return found


class Extreme(NamedTuple):
    """This is a row's value that is beyond its column's fence."""

    row: int
    column: str
    message: str


class Fences:
    """These are the values in each column beyond which one row is worth a warning."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._fences: dict[bytes, _Fence] = {}
        features = schema.features()
        for name in filter(schema.profile.ranges.__contains__, features):
            low = schema.profile.ranges[name][0]
            high = schema.profile.ranges[name][-1]
            is_date = schema.columns.types[name] == "date"
            margin = _FENCE * (high - low) * max(1, _FEW_ROWS / max(1, schema.profile.rows or 0))
            if is_date:
                margin = FAR_DATES
            elif name in schema.profile.rising:
                margin = max(margin, abs(high))
            top = high + ((high - low) / 20 if name == schema.profile.trend else margin)
            if low < high:  # a constant has no effect
                unit = DAY if is_date else 1
                feature = feature_name(name) + (b"=trend" if is_date else b"")
                self._fences[feature] = _Fence(name, (low - margin) / unit, top / unit, unit)
        self._balls = [
            _Ball(
                name, vector_names(name, len(centre)), np.array(centre), schema.profile.radii[name]
            )
            for name, centre in schema.profile.centres.items()
            if name in schema.profile.radii and name in features
        ]
        self._missing_flags = [feature_name(name) + b"=missing" for name in features]
        rates = schema.profile.rates or {}
        pairs = zip(features, self._missing_flags, strict=True)
        self._rarely_missing = [
            flag for name, flag in pairs if rates.get(name, {}).get("missing", 0) < RARE
        ]

    def has_rarely_missing(self, features: Mapping[bytes, float]) -> bool:
        """Return whether a row lacks a value that training nearly always had."""
        return not features.keys().isdisjoint(self._rarely_missing)

    def of_row(self, features: Mapping[bytes, float]) -> list[str]:
        """Return the warnings that one row's features deserve."""
        messages = [
            self._message(fence, features.get(name, 0.0))
            for name, fence in self._fences.items()
            if not fence.low <= features.get(name, 0.0) <= fence.high
        ]
        for ball in self._balls:
            if len(ball.rows_outside(np.array([[features.get(name, 0.0) for name in ball.names]]))):
                messages.append(ball.message)
        is_empty = len(self._missing_flags) > 1 and all(
            map(features.__contains__, self._missing_flags)
        )
        return [NO_VALUES] if is_empty else messages

    def of_batch(self, parts: Sequence[FeaturePart]) -> Iterator[Extreme]:
        """Yield the first row beyond each fence."""
        for part in parts:
            if len(part.names) == 1 and (fence := self._fences.get(part.names[0])):
                beyond = (part.values < fence.low) | (part.values > fence.high)
                for row in np.flatnonzero(beyond)[:1].tolist():
                    yield Extreme(row, fence.column, self._message(fence, part.values[row]))
            for ball in (ball for ball in self._balls if part.names == ball.names):
                for row in ball.rows_outside(part.values.reshape(-1, len(ball.names)))[:1].tolist():
                    yield Extreme(row, ball.column, ball.message)

    def _message(self, fence: _Fence, value: float) -> str:
        schema = self._schema
        name = fence.column
        holds = f"column {show(name)} holds {value_text(schema, name, value * fence.unit)}"
        seen = f"training's range of {range_text(schema, name, schema.profile.ranges[name])}"
        if name == schema.profile.trend and value > fence.high:
            return (
                f"{holds}, which is past {seen}. The target follows this column, so it has "
                "probably left the training range, which predictions cannot do. Predict the "
                "change since the last known value instead."
            )
        return f"{holds}, far outside {seen}. Check its unit, or train again."


def first_empty_row(columns: Mapping[str, Column], reader: CellReader) -> int | None:
    """Return the first row with no value in any feature, if the table has several features."""
    names = reader.schema.features()
    if len(names) < 2:
        return None
    rows = None
    for name in names:
        cells = columns[name] if rows is None else columns[name].take(rows)
        if cells.kind == "string":
            empty = np.flatnonzero(cells.among(reader.blanks.words | {"-"}))
        else:
            empty = np.flatnonzero(as_numpy(cells.array.is_null(nan_is_null=True)))
        rows = empty if rows is None else rows[empty]
        if not len(rows):
            return None
    return None if rows is None else int(rows[0])


def value_text(schema: Schema, name: str, value: float) -> str:
    """Return a column's value as a message shows it."""
    if schema.columns.types[name] == "date":
        with suppress(OverflowError):
            return str(date(1970, 1, 1) + timedelta(seconds=value))
    return f"{value:.6g}"


def range_text(schema: Schema, name: str, values: Sequence[float]) -> str:
    """Return the first and last of some values as a message shows them."""
    return " to ".join(value_text(schema, name, values[end]) for end in (0, -1))

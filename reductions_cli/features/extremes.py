"""Warnings that a single row can earn: a value far from all that training saw, or none at all."""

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

RARE = 0.001  # the chance below which a few rows' gaps are not those that training had too
_FENCE = 5  # widths of the training range; a skewed column passes fewer now and then
_FEW_ROWS = 50  # below which the range is itself too narrow, and the fence moves out
NO_VALUES = (
    "this row has no value in any column, so its answer is only the usual one. "
    "If it is a row of units or a note, remove it."
)


class _Fence(NamedTuple):
    column: str
    low: float
    high: float
    unit: float  # of the feature: a date's trend is in days


class _Ball(NamedTuple):
    """The fence round a column of vectors."""

    column: str
    names: list[bytes]
    centre: Floats
    radius: float

    def rows_outside(self, vectors: Floats) -> Ints:
        """Return the rows that are too far. One of only zeros is a gap."""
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
    row: int
    column: str
    message: str


class Fences:
    """For each column of numbers or dates, the values beyond which one row is worth a warning."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._fences = dict[bytes, _Fence]()
        features = schema.features()
        for name in filter(schema.profile.ranges.__contains__, features):
            low = schema.profile.ranges[name][0]
            high = schema.profile.ranges[name][-1]
            is_date = schema.columns.types[name] == "date"
            margin = _FENCE * (high - low) * max(1, _FEW_ROWS / max(1, schema.profile.rows or 0))
            if is_date or name in schema.profile.rising:
                margin = FAR_DATES if is_date else max(margin, abs(high))
            top = high + ((high - low) / 20 if name == schema.profile.trend else margin)
            if low < high:  # a constant has no effect
                unit = DAY if is_date else 1
                feature = feature_name(name) + b"=trend" * is_date
                self._fences[feature] = _Fence(name, (low - margin) / unit, top / unit, unit)
        self._balls = [
            _Ball(
                name, vector_names(name, len(centre)), np.array(centre), schema.profile.radii[name]
            )
            for name, centre in schema.profile.centres.items()
            if name in schema.profile.radii and name in features
        ]
        self._gaps = [feature_name(name) + b"=missing" for name in features]
        rates = schema.profile.rates or {}
        pairs = zip(features, self._gaps, strict=True)
        self._rare_gaps = [
            gap for name, gap in pairs if rates.get(name, {}).get("missing", 0) < RARE
        ]

    def has_rare_gap(self, features: Mapping[bytes, float]) -> bool:
        return not features.keys().isdisjoint(self._rare_gaps)

    def of_row(self, features: Mapping[bytes, float]) -> list[str]:
        messages = [
            self._message(fence, features.get(name, 0.0))
            for name, fence in self._fences.items()
            if not fence[1] <= features.get(name, 0.0) <= fence[2]
        ]
        for ball in self._balls:
            if len(ball.rows_outside(np.array([[features.get(name, 0.0) for name in ball.names]]))):
                messages.append(ball.message)
        is_empty = len(self._gaps) > 1 and all(map(features.__contains__, self._gaps))
        return [NO_VALUES] if is_empty else messages

    def of_batch(self, parts: Sequence[FeaturePart]) -> Iterator[Extreme]:
        """The first row beyond each fence."""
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
                f"{holds}, which is past {seen}. The amounts follow this column, so they have "
                "probably left the training range, and answers cannot. Predict the change since "
                "the last known amount instead."
            )
        return f"{holds}, far outside {seen}. Check its unit, or train again."


def first_empty_row(columns: Mapping[str, Column], reader: CellReader) -> int | None:
    """In a table of several features, the first row with only gaps and dashes in them."""
    rows = None
    for name in names if len(names := reader.schema.features()) > 1 else ():
        cells = columns[name] if rows is None else columns[name].take(rows)
        if cells.kind == "string":
            empty = np.flatnonzero(cells.among(reader.blanks.words | {"-"}))
        else:
            empty = np.flatnonzero(as_numpy(cells.array.is_null(nan_is_null=True)))
        if not len(rows := empty if rows is None else rows[empty]):
            return None
    return None if rows is None else int(rows[0])


def value_text(schema: Schema, name: str, value: float) -> str:
    if schema.columns.types[name] == "date":
        with suppress(OverflowError):
            return str(date(1970, 1, 1) + timedelta(seconds=value))
    return f"{value:.6g}"


def range_text(schema: Schema, name: str, values: Sequence[float]) -> str:
    return " to ".join(value_text(schema, name, values[end]) for end in (0, -1))

"""This module summarises each column, for drift and reasons, so that no rare value shows."""

import math
from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.privacy import FEWEST_ROWS, RoundNumbers
from reductions_cli.features.extremes import distances
from reductions_cli.features.schema import ORDERED_TYPES, Schema
from reductions_cli.tables.sample import TableSample

_QUANTILES = 8
_MOST_VALUES = 32  # of a column, as the baseline of reasons has no more rows
_LEAST_SHARE = 0.01
_FEWEST_FOR_MOMENTS = 50
_OUTLIERS = 0.01  # the share at each end that is moved in to the rest
_FENCE = 5  # times the distance of the farthest usual vector


class _Moments(NamedTuple):
    centre: list[float]
    spread: float


def with_distributions(sample: TableSample) -> Schema:
    """Return the schema with each column's common values, quantiles and moments."""
    schema = sample.schema
    categories = filter(sample.has, schema.named("category", "text", "items"))
    shares = {name: _shares(sample, name) for name in categories}
    moments = {}
    radii = {}
    for name in filter(sample.has, schema.named("vector")):
        vectors = sample.vectors(name)
        if found := _moments(vectors):
            moments[name] = found
            farthest = distances(vectors, np.array(found.centre)).max()
            radii[name] = 2.0 ** math.ceil(math.log2(_FENCE * farthest))

    whole_numbers = []
    quantiles = {}
    for name in schema.profile.ranges:
        kind = schema.columns.types[name]
        values = sample.numbers(name)
        values = np.sort(values[~np.isnan(values)])
        if kind == "number" and not (values % 1).any():
            whole_numbers.append(name)
        if kind == "number" and len(np.unique(values)) == 2:
            shares[name] = _common(Counter(map(number_key, values.tolist())), len(values))
        if kind != "date" and (found := _moments(values[:, None])):
            moments[name] = found
        if kind in ORDERED_TYPES and len(values) >= _QUANTILES * FEWEST_ROWS:
            middles = values[(2 * np.arange(_QUANTILES) + 1) * len(values) // (2 * _QUANTILES)]
            numbers = RoundNumbers(values, sample.unit(name))
            quantiles[name] = list(map(numbers.near, middles))
    return schema.with_profile(
        shares=shares,
        whole_numbers=whole_numbers,
        quantiles=quantiles,
        centres={name: each.centre for name, each in moments.items()},
        spreads={name: each.spread for name, each in moments.items()},
        radii=radii,
    )


def _shares(sample: TableSample, name: str) -> dict[str, float]:
    """Return the share of the rows that has each common value, by its feature's name."""
    if sample.schema.columns.types[name] == "items":
        rows = [file.layout.items(name, cell) for file in sample.files for cell in file.cells[name]]
    else:
        rows = [["missing" if value is None else value] for value in sample.values(name)]
    return _common(Counter(chain.from_iterable(rows)), len(rows))


def number_key(number: float) -> str:
    """Return a number as a key of `shares`."""
    return repr(number + 0.0).removesuffix(".0")


def _common(counts: Counter[str], rows: int) -> dict[str, float]:
    fewest = max(FEWEST_ROWS, _LEAST_SHARE * rows)
    common = sorted((-count, value) for value, count in counts.items() if count >= fewest)
    return {value: round(-count / rows, 3) for count, value in common[:_MOST_VALUES]}


def _moments(values: Floats) -> _Moments | None:
    """Return the winsorised mean and standard deviation, to which no rare extreme adds anything."""
    if len(values) < _FEWEST_FOR_MOMENTS:
        return None
    cut = max(FEWEST_ROWS - 1, int(_OUTLIERS * len(values)))
    ordered = np.sort(values, axis=0)
    usual = values.clip(ordered[cut], ordered[-1 - cut])
    spread = math.sqrt(usual.var(axis=0).mean())
    if not (np.ptp(usual, axis=0).any() and spread):
        return None
    digits = 1 - math.floor(math.log10(spread))
    centre = [round(mean, digits) + 0.0 for mean in usual.mean(axis=0).tolist()]
    return _Moments(centre, round(spread, digits))

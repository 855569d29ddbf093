"""A rough summary of each column, for drift and for reasons. No rare value can be read from it."""

import math
from collections import Counter
from itertools import chain

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.privacy import FEWEST_ROWS, RoundNumbers
from reductions_cli.features.extremes import distances
from reductions_cli.features.schema import ORDERED_TYPES
from reductions_cli.tables.sample import TableSample

_QUANTILES = 8
_MOST_VALUES = 32  # of a column, as the baseline of reasons has no more rows
_LEAST_SHARE = 0.01
_FEWEST_FOR_MOMENTS = 50
_OUTLIERS = 0.01  # the share at each end that is moved in to the rest
_FENCE = 5  # times the distance of the farthest usual vector


def describe_distributions(sample: TableSample) -> None:
    schema = sample.schema
    schema.quantiles = {}
    schema.shares = {}
    schema.whole_numbers = []
    schema.centres = {}
    schema.spreads = {}
    schema.radii = {}
    for name in filter(sample.has, schema.named("category", "text", "items")):
        schema.shares[name] = _shares(sample, name)
    for name in filter(sample.has, schema.named("vector")):
        _keep_moments(sample, name, sample.vectors(name))
    for name in schema.ranges:
        values = sample.numbers(name)
        values = np.sort(values[~np.isnan(values)])
        if schema.columns[name] == "number" and not (values % 1).any():
            schema.whole_numbers.append(name)
        if schema.columns[name] != "date":
            _keep_moments(sample, name, values[:, None])
        if schema.columns[name] in ORDERED_TYPES and len(values) >= _QUANTILES * FEWEST_ROWS:
            middles = values[(2 * np.arange(_QUANTILES) + 1) * len(values) // (2 * _QUANTILES)]
            numbers = RoundNumbers(values, sample.unit(name))
            schema.quantiles[name] = list(map(numbers.near, middles))


def _shares(sample: TableSample, name: str) -> dict[str, float]:
    """Return the share of the rows that has each common value, by its feature's name."""
    if sample.schema.columns[name] == "items":
        rows = [file.layout.items(name, cell) for file in sample.files for cell in file.cells[name]]
    else:
        rows = [["missing" if value is None else value] for value in sample.values(name)]
    counts = Counter(chain.from_iterable(rows))
    fewest = max(FEWEST_ROWS, _LEAST_SHARE * len(rows))
    common = sorted((-count, value) for value, count in counts.items() if count >= fewest)
    return {value: round(-count / len(rows), 3) for count, value in common[:_MOST_VALUES]}


def _keep_moments(sample: TableSample, name: str, values: Floats) -> None:
    """Keep the winsorised mean and standard deviation, to which no rare extreme adds anything."""
    if len(values) < _FEWEST_FOR_MOMENTS:
        return
    schema = sample.schema
    cut = max(FEWEST_ROWS - 1, int(_OUTLIERS * len(values)))
    ordered = np.sort(values, axis=0)
    usual = values.clip(ordered[cut], ordered[-1 - cut])
    if not np.ptp(usual, axis=0).any() or not (spread := math.sqrt(usual.var(axis=0).mean())):
        return
    digits = 1 - math.floor(math.log10(spread))
    schema.centres[name] = [round(mean, digits) + 0.0 for mean in usual.mean(axis=0).tolist()]
    schema.spreads[name] = round(spread, digits)
    if schema.columns[name] == "vector":
        farthest = distances(values, np.array(schema.centres[name])).max()
        schema.radii[name] = 2.0 ** math.ceil(math.log2(_FENCE * farthest))

"""What the schema keeps of the training values, to read later cells by and to notice drift."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.privacy import FEWEST_ROWS, RoundNumbers
from reductions_cli.errors import show
from reductions_cli.features.arrow_dates import bulk_times
from reductions_cli.features.cell_reader import code_key
from reductions_cli.features.dates import read_zone
from reductions_cli.features.rare_codes import PATTERN, code_hash, pattern_of
from reductions_cli.features.schema import ORDERED_TYPES, Schema
from reductions_cli.limits import LARGEST
from reductions_cli.tables.distributions import describe_distributions
from reductions_cli.tables.sample import TableSample
from reductions_cli.tables.seasons import find_seasons

# Each column's least and largest numbers, from all rows, by the decimal mark that they need.
Extremes = Mapping[str, Mapping[str, list[float]]]
YEARS = 1800, 2100
_MOST_CODES = 5_000
_ROWS_FOR_TREND = 20  # to tell that a column rises, or that an amount follows it
_FOLLOWS = 0.9  # a correlation from which an amount is mostly its trend
_ZONES_READ = 200  # among cells that are not ISO dates


def describe_training(sample: TableSample, extremes: Extremes) -> None:
    schema = sample.schema
    measure_ranges(sample, extremes)
    find_seasons(sample)
    for name in schema.named("category"):
        _keep_codes(schema, name, Counter(filter(None, sample.values(name))))
    for name in schema.named("date"):
        if zones := _zones(sample, name):
            schema.zones[name] = zones


def measure_ranges(sample: TableSample, extremes: Extremes) -> None:
    schema = sample.schema
    schema.rows = sample.rows
    schema.ranges = {}
    schema.rising = []
    schema.trend = None
    amounts = [*filter(sample.has, schema.named("label"))] * (schema.label_form == "amount")
    for name in schema.named(*ORDERED_TYPES) + amounts:
        values = sample.numbers(name)
        known = []
        if len(values := values[~np.isnan(values)]):
            if schema.columns[name] in ("number", "label"):
                marks = {file.layout.marks[name] for file in sample.files}
                usable = ["", *marks] if len(marks) == 1 else [""]
                known = [each for mark in usable for each in extremes.get(name, {}).get(mark, ())]
            schema.ranges[name] = _range(values, known, sample.unit(name))
            if schema.columns[name] == "number" and (name == schema.time or _counts_time(values)):
                schema.rising.append(name)
    for label in amounts:
        _find_trend(sample, label)
    describe_distributions(sample)


def _range(values: Floats, extremes: Sequence[float], unit: float) -> list[float]:
    """Return the least, the first and last decile of those that are not 0, and the largest.

    Each is rounded outward, unless enough rows have it.
    """
    filled = np.sort(values[values != 0]) if values.any() else values
    ends = np.clip([values.min(), values.max(), *extremes], -LARGEST, LARGEST)
    numbers = RoundNumbers(values, unit)
    first = numbers.below(filled[len(filled) // 10])
    last = numbers.above(filled[-1 - len(filled) // 10])
    least = min(numbers.below(ends.min()), first)
    largest = max(numbers.above(ends.max()), last)
    return [max(-LARGEST, min(each, LARGEST)) for each in (least, first, last, largest)]


def _counts_time(values: Floats) -> bool:
    """Years, or numbers that only rise down the file. Later rows will pass their range."""
    if YEARS[0] <= values.min() and values.max() <= YEARS[1] and not (values % 1).any():
        return True
    return len(values) >= _ROWS_FOR_TREND and bool((np.diff(values) >= 0).all())


def _keep_codes(schema: Schema, name: str, counts: Counter[str]) -> None:
    for code, key in sorted(_codes(counts).items()):
        if counts[code] >= FEWEST_ROWS:
            schema.codes.setdefault(name, []).append(code)
        elif re.match(PATTERN, pattern := pattern_of(code)):
            schema.rare_codes.setdefault(name, {})[code_hash(name, key)] = pattern
    if name in schema.rare_codes:  # or their order would be that of the codes
        schema.rare_codes[name] = dict(sorted(schema.rare_codes[name].items()))


def _codes(counts: Counter[str]) -> dict[str, str]:
    """Return the key of each category that a spreadsheet may respell, unless two share one."""
    codes = {value: key for value, _ in counts.most_common() if (key := code_key(value))}
    flags = [value for value in codes if value.isalpha()]
    if flags and len(counts) > 3:  # among more, n and f are hardly no and false
        codes = {value: key for value, key in codes.items() if value not in flags}
    return dict(islice(codes.items(), _MOST_CODES)) if len({*codes.values()}) == len(codes) else {}


def _zones(sample: TableSample, name: str) -> list[int]:
    """The one zone of a column's times, and any of summer time. Clocks from all over have none."""
    cells = sample.cells(name)
    times, zones = bulk_times(cells)
    counts = Counter(zones[~np.isnan(times + zones)].astype(int).tolist())
    others = cells.take(np.flatnonzero(np.isnan(times))[:_ZONES_READ])
    counts.update(zone for zone in map(read_zone, others) if zone is not None)
    is_one = counts and max(counts) - min(counts) <= 60
    return sorted(counts, key=lambda zone: (-counts[zone], zone)) if is_one else []


def _find_trend(sample: TableSample, label: str) -> None:
    schema = sample.schema
    amounts = sample.numbers(label)
    for name in [schema.time] if schema.time else schema.named("date"):
        times = sample.numbers(name)
        pairs = np.array([times, amounts])[:, ~np.isnan(times + amounts)]
        if pairs.shape[1] < _ROWS_FOR_TREND or not np.ptp(pairs, axis=1).all():
            continue
        if abs(np.corrcoef(pairs)[0, 1]) > _FOLLOWS:
            schema.trend = name
            if name == schema.time:  # so it is the future that will be predicted
                log.warn(
                    f"{show(label)} follows {show(name)} steadily, so later amounts will leave the "
                    "training range, and answers cannot. Predict the change since the last known "
                    "amount instead."
                )
            return

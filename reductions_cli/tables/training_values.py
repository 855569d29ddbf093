"""This module records what training saw, to read later cells by and to notice drift."""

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
from reductions_cli.tables.distributions import with_distributions
from reductions_cli.tables.sample import TableSample
from reductions_cli.tables.seasons import find_seasons

# Each column's least and largest numbers, from all rows, by the decimal mark that they need.
Extremes = Mapping[str, Mapping[str, list[float]]]
YEARS = 1800, 2100
_NEARLY_A_YEAR = 350 * 86_400  # seconds
_MOST_CODES = 5_000
_ROWS_FOR_TREND = 20  # to tell that a column rises, or that a target follows it
_FOLLOWS = 0.9  # a correlation from which a target is mostly its trend
_ZONES_READ = 200  # among cells that are not ISO dates


def with_training_profile(sample: TableSample, extremes: Extremes) -> Schema:
    """Return the sample's schema, with what its rows show of each column."""
    sample = sample.with_schema(with_fills(sample, sample.schema.named(*ORDERED_TYPES)))
    sample = sample.with_schema(with_ranges(sample, extremes))
    schema = sample.schema
    codes = {}
    rare_codes = {}
    for name in schema.named("category"):
        common, rare = _common_and_rare_codes(name, Counter(filter(None, sample.values(name))))
        if common:
            codes[name] = common
        if rare:
            rare_codes[name] = rare
    zones = {name: found for name in schema.named("date") if (found := _zones(sample, name))}
    return schema.with_profile(
        seasons=find_seasons(sample), codes=codes, rare_codes=rare_codes, zones=zones
    )


def with_fills(sample: TableSample, names: Sequence[str]) -> Schema:
    """Return the schema with these columns' medians, which stand in for missing values.

    It also lists those that are dates within one year.
    """
    schema = sample.schema
    fills = dict(schema.profile.fills)
    short_spans = list(schema.profile.short_spans)
    for name in names:
        values = sample.numbers(name)
        known = np.sort(values[~np.isnan(values)])
        if not len(known):
            continue
        fills[name] = RoundNumbers(known, sample.unit(name)).near(known[len(known) // 2])
        if schema.columns.types[name] == "date" and known[-1] - known[0] < _NEARLY_A_YEAR:
            short_spans.append(name)
    return schema.with_profile(fills=fills, short_spans=short_spans)


def with_ranges(sample: TableSample, extremes: Extremes) -> Schema:
    """Return the schema with the range and the distribution of each column, and any trend."""
    schema = sample.schema
    targets = []
    if schema.labels.form == "amount":
        targets = [name for name in schema.named("label") if sample.has(name)]
    ranges = {}
    rising = []
    for name in schema.named(*ORDERED_TYPES) + targets:
        values = sample.numbers(name)
        values = values[~np.isnan(values)]
        if not len(values):
            continue
        ranges[name] = _range(values, _known_extremes(sample, name, extremes), sample.unit(name))
        is_number = schema.columns.types[name] == "number"
        if is_number and (name == schema.columns.time or _counts_time(values)):
            rising.append(name)
    trend = _find_trend(sample, targets[0]) if targets else None
    schema = schema.with_profile(rows=sample.rows, ranges=ranges, rising=rising, trend=trend)
    return with_distributions(sample.with_schema(schema))


def _known_extremes(sample: TableSample, name: str, extremes: Extremes) -> list[float]:
    """Return a column's least and largest numbers, as its files' decimal mark reads them."""
    if sample.schema.columns.types[name] not in ("number", "label"):
        return []
    marks = {layout.marks[name] for layout in sample.layouts}
    usable = ["", *marks] if len(marks) == 1 else [""]
    return [each for mark in usable for each in extremes.get(name, {}).get(mark, ())]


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
    """Return whether these are years or only rise, so that later rows will pass their range."""
    if YEARS[0] <= values.min() and values.max() <= YEARS[1] and not (values % 1).any():
        return True
    return len(values) >= _ROWS_FOR_TREND and bool((np.diff(values) >= 0).all())


def _common_and_rare_codes(name: str, counts: Counter[str]) -> tuple[list[str], dict[str, str]]:
    """Return a column's common codes, and the pattern of each rare one by its hash."""
    common = []
    rare = {}
    for code, key in sorted(_codes(counts).items()):
        if counts[code] >= FEWEST_ROWS:
            common.append(code)
        elif re.match(PATTERN, pattern := pattern_of(code)):
            rare[code_hash(name, key)] = pattern
    return common, dict(sorted(rare.items()))  # or their order would be that of the codes


def _codes(counts: Counter[str]) -> dict[str, str]:
    """Return the key of each category that a spreadsheet may respell, unless two share one."""
    codes = {value: key for value, _ in counts.most_common() if (key := code_key(value))}
    flags = [value for value in codes if value.isalpha()]
    if flags and len(counts) > 3:  # among more, n and f are hardly no and false
        codes = {value: key for value, key in codes.items() if value not in flags}
    return dict(islice(codes.items(), _MOST_CODES)) if len({*codes.values()}) == len(codes) else {}


def _zones(sample: TableSample, name: str) -> list[int]:
    """Return the one zone of a column's times, and any of summer time.

    Clocks from all over have none.
    """
    cells = sample.cells(name)
    times, zones = bulk_times(cells)
    counts = Counter(zones[~np.isnan(times + zones)].astype(int).tolist())
    others = cells.take(np.flatnonzero(np.isnan(times))[:_ZONES_READ])
    counts.update(zone for zone in map(read_zone, others) if zone is not None)
    is_one = counts and max(counts) - min(counts) <= 60
    return sorted(counts, key=lambda zone: (-counts[zone], zone)) if is_one else []


def _find_trend(sample: TableSample, label: str) -> str | None:
    """Return the first column of times that the target follows closely, if there is one."""
    schema = sample.schema
    targets = sample.numbers(label)
    for name in [schema.columns.time] if schema.columns.time else schema.named("date"):
        times = sample.numbers(name)
        pairs = np.array([times, targets])[:, ~np.isnan(times + targets)]
        if pairs.shape[1] < _ROWS_FOR_TREND or not np.ptp(pairs, axis=1).all():
            continue
        if abs(np.corrcoef(pairs)[0, 1]) > _FOLLOWS:
            if name == schema.columns.time:  # so it is the future that will be predicted
                log.warn(
                    f"{show(label)} follows {show(name)} steadily, so later targets will leave "
                    "the training range, which predictions cannot do. Predict the change since "
                    "the last known value instead."
                )
            return name
    return None

"""This module reads dates and times as people write them, and makes features of their parts."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.named_features import FeaturePart

ORDERS = ("dmy", "mdy")
DAY = 86_400
YEAR = 365.25 * DAY
FAR_DATES = 30 * YEAR  # beyond training's range: more than time passing
_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_TH = r"(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)?"
)
_DATES = [
    re.compile(
        rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?{day}(?:(?:t|,? +| at ){_CLOCK})?"
    )
    for day in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<next>\d\d?)(?P=mark){_YEAR}",
        rf"(?P<day>\d\d?){_TH}[- /]?{_MONTH},?[- /]?{_YEAR}",
        rf"{_MONTH}[- ](?P<day>\d\d?){_TH},?[- ]{_YEAR}",
        rf"{_MONTH},?[- ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    )
] + [re.compile(_CLOCK)]


def _parts(cell: str) -> dict[str, Any] | None:
    text = " ".join(cell.lower().split())
    for pattern in _DATES:
        if found := pattern.fullmatch(text):
            return found.groupdict()
    return None


def _day_and_month(first: str, second: str, order: str | None) -> tuple[str, str]:
    return (second, first) if order == "mdy" else (first, second)


def read_time(cell: str, order: str | None, centuries: int = 0) -> float | None:
    """Return seconds since 1970 on the cell's own clock, or since midnight; or else None.

    A year of two digits is from 1969 to 2068, as POSIX has it, or so many `centuries` later.
    """
    if not (parts := _parts(cell)):
        return None
    month = parts.get("month")
    day = parts.get("day", 1)
    if "first" in parts:
        day, month = _day_and_month(parts["first"], parts["next"], order)
    elif "name" in parts:
        month = 1 + _MONTHS.index(parts["name"])
    year = int(parts.get("year", 1970))
    if year <= 99:
        year += (1900 if year > 68 else 2000) + 100 * centuries
    hour = int(parts["hour"] or 0)
    minute = int(parts["minute"] or 0)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    try:
        days = date(year, int(month or 1), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
    seconds = float((parts["second"] or "0").replace(",", "."))
    return days * DAY + hour * 3600 + minute * 60 + seconds if hour < 25 and minute < 60 else None


def read_zone(cell: str) -> int | None:
    """Return the minutes by which a time's clock is ahead of UTC, or None if it does not say."""
    if not (zone := (_parts(cell) or {}).get("zone")):
        return None
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (60 * int(digits[:2]) + int(digits[2:])) * (-1 if "-" in zone else 1)


def is_date(cell: str) -> bool:
    """Return whether a cell is a date, with its day or its month first."""
    return any(read_time(cell, order) is not None for order in ORDERS)


def possible_orders(cell: str) -> set[str] | None:
    """Return the orders of day and month that fit a cell, or None if either reads the same."""
    parts = None if cell[:4].isdecimal() else _parts(cell)
    if not parts or "first" not in parts or int(parts["first"]) == int(parts["next"]):
        return None
    orders = {order for order in ORDERS if read_time(cell, order) is not None}
    return {"dmy"} if len(orders) > 1 and parts["mark"] == "." else orders or None


def with_named_month(cell: str, order: str) -> str:
    """Return a date such as 03/04/2024 with its month's name, so that it has one reading."""

    def named(found: re.Match[str]) -> str:
        day, month = _day_and_month(found[1], found[2], order)
        return f"{day} {_MONTHS[int(month) - 1]} "

    return re.sub(r"(\d\d?)[-/.](\d\d?)[-/.]", named, cell, count=1)


def same_season(days: Ints, span: Sequence[int]) -> Ints:
    """Move each day that is outside the span by whole years, to the nearest that lies in it.

    A time of year that the span lacks goes to its nearer end. A far date stays, to be warned of.
    """
    first, last = span
    year = YEAR / DAY
    beyond = days - days.clip(first, last)
    moved = days - np.rint(np.sign(beyond) * np.ceil(np.abs(beyond) / year) * year).astype(np.int64)
    lacking = moved - moved.clip(first, last)
    is_nearer = np.abs(lacking) <= (year - (last - first)) / 2
    ends = np.where((lacking < 0) == is_nearer, first, last)
    return np.where(np.abs(beyond) * DAY > FAR_DATES, days, np.where(lacking, ends, moved))


def date_features(
    prefix: bytes, times: Floats, seasonal: bool, span: Sequence[int] | None = None
) -> Iterator[FeaturePart]:
    """Yield a trend and each part as a number for trees, and indicators and waves for the rest.

    Unless `seasonal`, there are no waves, as they would run on into months that were never seen.
    With the `span` of a season, a later date has the trend of the same time of year within it.
    """
    days = np.floor(times / DAY).astype(np.int64)
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    day_of_year = (dates - dates.astype("datetime64[Y]")).astype(np.int64)
    hours = (times - days * DAY) / 3600
    angles = day_of_year * (2 * np.pi / 365.25)
    cycles = {b"weekday": (days + 3) % 7 + 1}
    numbers: dict[bytes, Array] = {
        b"trend": same_season(days, span) if span else days,
        b"day": (dates - months).astype(np.int64) + 1,
        b"hour": hours.round(4),
    }
    if seasonal:
        cycles[b"month"] = months.astype(np.int64) % 12 + 1
        numbers[b"day-of-year"] = day_of_year + 1
        numbers[b"season-sine"] = np.sin(angles).round(4)
        numbers[b"season-cosine"] = np.cos(angles).round(4)
    for name, values in (numbers | cycles).items():
        yield FeaturePart.numbers(prefix + name, values)
    # Midnight is left out, so that dates with no time get no feature for it.
    cycles[b"hour"] = np.where(hours >= 1, hours, -1).astype(np.int64)
    if span and not seasonal:
        seen = numbers[b"trend"].astype("datetime64[D]").astype("datetime64[M]")
        cycles[b"month"] = seen.astype(np.int64) % 12 + 1
    for name, codes in cycles.items():
        yield FeaturePart.indicators([b"%s%s=%d" % (prefix, name, n) for n in range(32)], codes)


def features_of_date(
    prefix: bytes, time: float, seasonal: bool, span: Sequence[int] | None = None
) -> dict[bytes, float]:
    """Return what `date_features` gives for one time."""
    days = math.floor(time / DAY)
    day = date.fromordinal(days + _EPOCH)
    hours = (time - days * DAY) / 3600
    trend = days
    if span and not span[0] <= days <= span[1]:
        trend = int(same_season(np.array([days]), span)[0])
    features: dict[bytes, float] = {
        prefix + b"trend": trend,
        prefix + b"day": day.day,
        prefix + b"hour": round(hours * 1e4) / 1e4,
        prefix + b"weekday": day.isoweekday(),
        b"%sweekday=%d" % (prefix, day.isoweekday()): 1,
        b"%shour=%d" % (prefix, hours): float(hours >= 1),
    }
    if seasonal:
        day_of_year = days + _EPOCH - date(day.year, 1, 1).toordinal()
        angle = day_of_year * (2 * math.pi / 365.25)
        features[prefix + b"day-of-year"] = day_of_year + 1
        features[prefix + b"season-sine"] = round(math.sin(angle) * 1e4) / 1e4
        features[prefix + b"season-cosine"] = round(math.cos(angle) * 1e4) / 1e4
        features[prefix + b"month"] = day.month
        features[b"%smonth=%d" % (prefix, day.month)] = 1
    elif span:
        features[b"%smonth=%d" % (prefix, date.fromordinal(trend + _EPOCH).month)] = 1
    return {name: float(value) for name, value in features.items() if value}

"""This module warns of data drift: missing values, unseen categories and shifted numbers.

These are shares of a file. What one row can show is in features/extremes.py.
"""

import math
from collections import Counter
from collections.abc import Container
from itertools import chain

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.classes import as_bytes, unescape
from reductions_cli.errors import listing, show
from reductions_cli.features.escapes import escape
from reductions_cli.features.extremes import range_text
from reductions_cli.features.schema import Schema
from reductions_cli.features.words import word_names
from reductions_cli.randomness import uniform
from reductions_cli.tables.distributions import number_key
from reductions_cli.tables.sample import TableSample

_FEWEST_ROWS = 5
_LEAST_RISE = 0.05  # as a share of the rows
_EVIDENCE = 10  # nats: by Chernoff's bound, chance gives this much once in 20,000 times
_MOST_WARNINGS = 5
_MARGIN = 0.1  # of the range's width
_IN_ONE_TAIL = 0.4  # where training had 0.1. Seasons and the like stay below this
_VARIED = 15  # different values, or the file may be just one month's or one shop's
_SHIFT = 0.75  # of the mean, in standard deviations, so that one of 1 is seldom missed
_AS_WIDE = 0.7  # of training's spread. A narrower file is a part of it, such as one season
_OUTLYING = 4  # standard deviations from the median, to which farther values are moved in
_TEXTS = 2_000  # rows whose words are looked at
_RESCALED = 2  # times the spread of training's vectors, or that much less


def measure_rates(sample: TableSample) -> dict[str, dict[str, float]]:
    """Return the schema's `rates`. That of unseen values is Good and Turing's estimate."""
    rates = {}
    for name in sample.schema.features():
        is_missing = sample.is_missing(name)
        found = {"missing": float(is_missing.mean())}
        if sample.schema.columns.types[name] in ("text", "category"):
            counts = Counter(filter(None, sample.values(name)))
            found |= {
                "unseen": [*counts.values()].count(1) / len(is_missing),
                "values": 1.0 * len(counts),
            }
        if sample.schema.columns.types[name] == "words" and (texts := _texts(sample, name)):
            found["unfamiliar"] = _expected_unfamiliar(texts)
        if kept := {key: round(value, 4) for key, value in found.items() if value}:
            rates[name] = kept
    return rates


def warn_of_drift(
    sample: TableSample, file: str, known: Container[bytes], trained: int
) -> set[str]:
    """Warn of each change from training, and return the columns whose numbers have moved.

    `known` holds the features of a model that learnt from `trained` rows.
    """
    schema = sample.schema
    faults: list[
        tuple[str, str | None]
    ] = []  # each column, with what has changed in it if anything
    if schema.profile.rates is None or not schema.columns.featurize or sample.rows < _FEWEST_ROWS:
        return set()
    numeric = [
        name for name in schema.profile.ranges if name in schema.columns.types and sample.has(name)
    ]
    moved = {name: fault for name in numeric if (fault := _moved(sample, name))}
    vectors = [name for name in schema.named("vector") if name in schema.profile.centres]
    moved |= {name: fault for name in vectors if (fault := _vectors_moved(sample, name))}
    rare = min(0.5, 3 / max(trained, 1))  # the rule of three, for what training never showed
    for name in schema.features():
        rates = schema.profile.rates.get(name, {})
        is_missing = sample.is_missing(name)
        if _is_surprising(
            int(is_missing.sum()), len(is_missing), max(rates.get("missing", 0), rare)
        ):
            fault = (
                f"column {show(name)} has a missing value in {is_missing.mean():.0%} of the rows, "
                f"against {rates.get('missing', 0):.0%} in training. Check how the file was made."
            )
            faults.append((name, fault))
        if schema.columns.types[name] in ("text", "category"):
            # A model that kept few rows, as Costing's does, knows fewer of the values.
            usual = max(rates.get("unseen", 0), rates.get("values", 0) / math.e / max(trained, 1))
            faults.append((name, _unseen(sample, name, known, max(usual, rare), rare)))
        faults.append((name, _new_words(sample, name, known, trained)))
        faults.append((name, _new_share(sample, name)))
    changes = [(name, fault) for name, fault in [*faults, *moved.items()] if fault]
    for name, fault in changes[:_MOST_WARNINGS]:
        log.warn(f"{file}: {fault}", kind=log.Kind.DRIFT, column=name)
    if more := changes[_MOST_WARNINGS:]:
        log.warn(
            f"{file}: there are {len(more):,} more such changes from the training data.",
            kind=log.Kind.DRIFT,
        )
    return set(moved)


def _moved(sample: TableSample, name: str) -> str | None:
    """Describe a column that has left the training range or has shifted, or return None."""
    schema = sample.schema
    low, first_decile, last_decile, high = sample.schema.profile.ranges[name]
    if schema.columns.types[name] == "date" or name in schema.profile.rising or low == high:
        return None
    values = sample.numbers(name)
    values = np.sort(values[~np.isnan(values)])
    # A value just past the range, as the next in a count is, is no news.
    margin = (high - low) * _MARGIN
    rare = min(0.5, 3 / max(1, schema.profile.rows or 0))
    outside = np.count_nonzero((values < low - margin) | (values > high + margin))
    filled = values[values != 0]
    tail = max(np.count_nonzero(filled < first_decile), np.count_nonzero(filled > last_decile))
    if _is_surprising(int(outside), len(values), rare):
        change = f"has left the training range in {outside / len(values):.0%} of the rows: it"
        now = list(values)
        then = [low, high]
    elif len(np.unique(filled)) >= _VARIED and _is_surprising(int(tail), len(filled), _IN_ONE_TAIL):
        change = "has shifted: it mostly"
        now = list(filled[[len(filled) // 10, -1 - len(filled) // 10]])
        then = [first_decile, last_decile]
    elif name in schema.profile.centres and len(values) and _has_shifted(schema, name, values):
        return (
            f"column {show(name)} has shifted: its mean is {values.mean():.4g}, against "
            f"{schema.profile.centres[name][0]:.6g} in training, where its standard deviation was "
            f"{schema.profile.spreads[name]:.6g}. Check its unit, or train again."
        )
    else:
        return None
    remedy = "Check its unit, or train again"
    if schema.columns.types[name] == "label":
        remedy = "Predictions stay within what training saw. Check the unit, or train again"
    return (
        f"column {show(name)} {change} runs from "
        f"{range_text(schema, name, now)}, against {range_text(schema, name, then)} in training. "
        f"{remedy}."
    )


def _has_shifted(schema: Schema, name: str, values: Floats) -> bool:
    distinct = np.unique(values)
    if len(distinct) < 3:
        return False
    # Values that fill a grid, as counts do, repeat by chance. Others may each be one shop's.
    is_filled = np.isclose(steps := np.diff(distinct), steps.min(), atol=0).mean() > 0.5
    shift, width = _against_training(schema, name, values[:, None])
    is_clear = _is_beyond_chance(schema, shift, width, len(values if is_filled else distinct))
    return shift >= _SHIFT and width >= _AS_WIDE and is_clear


def _new_share(sample: TableSample, name: str) -> str | None:
    """Return a warning if a column of two values has them in other proportions than training."""
    schema = sample.schema
    shares = schema.profile.shares.get(name, {})
    values = [value for value in shares if value != "missing"]
    if schema.columns.types[name] == "items" or len(values) != 2 or sum(shares.values()) < 0.99:
        return None
    if schema.columns.types[name] == "number":
        cells = [number_key(number) for number in sample.numbers(name).tolist()]
    else:
        cells = [value or "" for value in sample.values(name)]
    has_rarer = np.array([cell == values[1] for cell in cells if cell in values])
    if has_rarer.all() or not has_rarer.any():  # a part of training's rows, such as one shop's
        return None
    share = float(has_rarer.mean())
    usual = shares[values[1]] / (shares[values[0]] + shares[values[1]])
    spread = math.sqrt(usual * (1 - usual))
    variance = share * (1 - share)
    # Rows that come in long runs, as by shop or by day, count as the runs that they make.
    switches = np.count_nonzero(np.diff(has_rarer))
    units = min(len(has_rarer), math.ceil(switches / (2 * variance)))
    shift = abs(share - usual) / spread
    if shift < _SHIFT or not _is_beyond_chance(schema, shift, math.sqrt(variance) / spread, units):
        return None
    return (
        f"column {show(name)} has shifted: it is {show(unescape(values[1]))} in {share:.0%} of the "
        f"rows, against {usual:.0%} in training. Check how the file was made, or train again."
    )


def _texts(sample: TableSample, name: str) -> list[set[bytes]]:
    """Return the features of the words in some of a column's texts. Duplicates come once."""
    cells = sample.cells(name).take(np.flatnonzero(~sample.is_missing(name))).distinct()[0]
    chosen = cells.take(np.argsort(uniform(np.arange(len(cells))))[:_TEXTS])
    prefix = as_bytes(escape(name))
    return list(filter(None, (word_names(prefix, text) for text in chosen)))


def _count_unfamiliar(texts: list[set[bytes]], known: Container[bytes]) -> int:
    """Return how many of the texts have more unknown words than known ones."""
    unknown = {word for word in set[bytes]().union(*texts) if word not in known}
    return sum(2 * len(words & unknown) > len(words) for words in texts)


def _expected_unfamiliar(texts: list[set[bytes]]) -> float:
    """Return the share of new texts to expect as unfamiliar, by leaving each of these out.

    A model keeps a word that two rows have, unless all of them do.
    """
    rows_with = Counter(chain.from_iterable(texts))
    known = {word for word, rows in rows_with.items() if 2 < rows < len(texts)}
    return min(1.0, (_count_unfamiliar(texts, known) + 3) / len(texts))


def _new_words(sample: TableSample, name: str, known: Container[bytes], trained: int) -> str | None:
    """Return a warning if many texts are mostly of new words, as in another language."""
    profile = sample.schema.profile
    usual = (profile.rates or {}).get(name, {}).get("unfamiliar")
    # A model that kept few rows, as Costing's may, knows fewer words than were measured.
    if not usual or 2 * trained < min(_TEXTS, profile.rows or 0):
        return None
    texts = _texts(sample, name)
    if not _is_surprising(found := _count_unfamiliar(texts, known), len(texts), usual):
        return None
    return (
        f"column {show(name)} has texts that are mostly of words never seen in training: "
        f"{found / len(texts):.0%} of them, against {usual:.0%} in training. Check their language "
        "and their source, or train again."
    )


def _vectors_moved(sample: TableSample, name: str) -> str | None:
    schema = sample.schema
    vectors = sample.vectors(name)
    if (units := len(np.unique(vectors, axis=0))) < _FEWEST_ROWS:
        return None
    shift, width = _against_training(schema, name, vectors)
    length = math.sqrt(np.median((vectors**2).mean(axis=1)))
    usual = math.sqrt(
        np.square(schema.profile.centres[name]).mean() + schema.profile.spreads[name] ** 2
    )
    if shift >= _SHIFT and _is_beyond_chance(schema, shift, width, units):
        change = f"have moved by {shift:.2g} standard deviations from those of training"
    elif units >= _VARIED and (length > _RESCALED * usual or _is_shrunk(vectors, usual)):
        change = f"are {length / usual:.2g} times as long as those of training"
    else:
        return None
    return (
        f"the vectors in column {show(name)} {change}. Check that the same encoder made them, "
        "or train again."
    )


def _is_shrunk(vectors: Floats, usual: float) -> bool:
    """Return whether nearly all are short. Of skewed lengths, half may well be."""
    return bool(np.quantile(np.sqrt((vectors**2).mean(axis=1)), 0.9) < usual / _RESCALED**2)


def _against_training(schema: Schema, name: str, values: Floats) -> tuple[float, float]:
    """Return how far the mean has moved and how wide the values are, in training's spread."""
    standard = (values - np.array(schema.profile.centres[name])) / schema.profile.spreads[name]
    middle = np.median(standard, axis=0)
    usual = standard.clip(middle - _OUTLYING, middle + _OUTLYING)
    return math.sqrt((usual.mean(axis=0) ** 2).mean()), math.sqrt(usual.var(axis=0).mean())


def _is_beyond_chance(schema: Schema, shift: float, width: float, units: int) -> bool:
    variance = max(1, width) ** 2 / units + 1 / max(1, schema.profile.rows or 0)
    return shift**2 / (2 * variance) > _EVIDENCE


def _unseen(
    sample: TableSample, name: str, known: Container[bytes], usual: float, rare: float
) -> str | None:
    values = sample.values(name)
    prefix = f"f|{escape(name)}="
    counts = Counter(filter(None, values))
    new = {v: n for v, n in counts.most_common() if as_bytes(prefix + v) not in known}
    rates = sample.schema.profile.rates or {}
    if rates.get(name) == {"values": 1}:  # a constant, which has no effect
        return None
    common = {value: n for value, n in new.items() if _is_surprising(n, len(values), rare)}
    named = new if _is_surprising(sum(new.values()), len(values), usual) else common
    if not named:
        return None
    written = dict(zip(values, sample.cells(name), strict=True))
    effect = "The learner may not know" if sample.schema.columns.raw else "The model ignores"
    return (
        f"column {show(name)} has values never seen in training in "
        f"{sum(named.values()) / len(values):.0%} of the rows: "
        f"{listing((show(written[value].strip()) for value in named), 3)}. {effect} "
        "them. If they were renamed, use the old names or train again."
    )


def _is_surprising(found: int, rows: int, usual: float) -> bool:
    """Return whether a share is above the usual one by enough to matter, and beyond chance."""
    share = found / max(rows, 1)
    if found < _FEWEST_ROWS or share < usual + max(_LEAST_RISE, min(usual, 1 - usual) / 2):
        return False
    divergence = share * math.log(share / usual)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - usual))
    return rows * divergence > _EVIDENCE

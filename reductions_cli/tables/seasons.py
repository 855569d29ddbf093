"""This module decides whether the label follows dates as a season, which returns, or a trend."""

from collections import Counter

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.features.dates import DAY, YEAR
from reductions_cli.tables.sample import TableSample

_MONTH = YEAR / DAY / 12  # in days
_SHORTEST = 2 * _MONTH
_LONGEST = 24 * _MONTH  # a longer span shows a learner each month twice
_STRAYS = 0.002  # the share of dates at each end that may be placeholders or slips
_MOST_CLASSES = 10
_DAYS_TO_COMPARE = 14  # with the same ones a year before
_NOTABLE = 0.05  # a year's squared change, as a share of the variance between months
_STEADY = 0.9  # the share of the change between months that a straight line explains
_ABRUPT = 0.95  # the same, for one step between two levels
_LASTING = 0.25  # of the span. A level that is briefer may be a peak, such as December's
_BEYOND_CHANCE = 10  # times the noise: an F statistic


def find_seasons(sample: TableSample) -> dict[str, list[int]]:
    """Return the weeks that each column of dates spans, unless the label trends on it."""
    seasons = {}
    schema = sample.schema
    for name in schema.named("date"):
        days = np.floor(sample.numbers(name) / DAY)
        known = np.sort(days[~np.isnan(days)])
        strays = max(FEWEST_ROWS - 1, int(_STRAYS * len(known)))
        if name == schema.profile.trend or len(known) <= 2 * strays:
            continue
        first = int(known[strays])
        last = int(known[-1 - strays])
        if not _SHORTEST <= last - first < _LONGEST:
            continue
        labels = _labels(sample, len(days))
        rows = (days >= first) & (days <= last) & ~np.isnan(labels).any(axis=1)
        if not _is_trend(last - days[rows], labels[rows]):
            seasons[name] = [first // 7 * 7, last // 7 * 7 + 7]
    return seasons


def _labels(sample: TableSample, height: int) -> Floats:
    """Return the target without its outliers, or a column for each common class."""
    schema = sample.schema
    names = [name for name in schema.named("label", "amount") if sample.has(name)]
    if not names or schema.is_log:
        return np.zeros((height, 1))
    if schema.labels.form == "amount" or schema.columns.types[names[0]] == "amount":
        targets = sample.numbers(names[0])[:, None]
        if np.isnan(targets).all():
            return targets
        return targets.clip(np.nanquantile(targets, 0.01), np.nanquantile(targets, 0.99))
    classes = sample.values(names[0])
    common = [each for each, _ in Counter(classes).most_common(_MOST_CLASSES)]
    return np.array([[each == own for each in common] for own in classes], np.float64)


def _is_trend(days_ago: Floats, labels: Floats) -> bool:
    months_ago = days_ago // _MONTH
    months, month_of, sizes = np.unique(months_ago, return_inverse=True, return_counts=True)
    if len(months) < 2:
        return False
    means = np.array([np.bincount(month_of, each) / sizes for each in labels.T]).T
    noise = ((labels - means[month_of]) ** 2).sum() / max(1, len(labels) - len(months))
    changes = means - labels.mean(axis=0)
    times = months - months_ago.mean()
    between = (sizes @ changes**2).sum() - (len(months) - 2) * noise
    if (overlap := days_ago.max() - 365) >= _DAYS_TO_COMPARE:
        # Where a year has changed the same dates, a learner can tell the trend from the season.
        now = labels[days_ago <= overlap]
        then = labels[days_ago >= 365]
        if len(now):
            change = ((now.mean(axis=0) - then.mean(axis=0)) ** 2).sum()
            chance = _BEYOND_CHANCE * noise * (1 / len(now) + 1 / len(then))
            return bool(change > max(chance, _NOTABLE * between / len(labels)))
    # Within a year the two cannot be told apart, and only a steady or a lasting change is a trend.
    linear = (((sizes * times) @ changes) ** 2).sum() / (sizes @ times**2)
    if linear > max(_BEYOND_CHANCE * noise, _STEADY * between):
        return True
    return _is_lasting_step(days_ago, labels, month_of, noise)


def _is_lasting_step(days_ago: Floats, labels: Floats, month_of: Ints, noise: float) -> bool:
    """Return whether the label moved from one level to another, and each level lasted."""
    days, day_of, sizes = np.unique(days_ago, return_inverse=True, return_counts=True)
    changes = labels - labels.mean(axis=0)
    totals = np.array([np.bincount(day_of, each) for each in changes.T]).cumsum(axis=1)[:, :-1]
    later_rows = sizes.cumsum()[:-1]
    explained = (totals**2).sum(axis=0) * len(labels) / later_rows / (len(labels) - later_rows)
    cut = int(explained.argmax())
    if not _LASTING <= (days[cut] + days[cut + 1]) / 2 / days[-1] <= 1 - _LASTING:
        return False
    is_later = day_of <= cut
    levels = changes[is_later].mean(axis=0), changes[~is_later].mean(axis=0)
    residuals = changes - np.where(is_later[:, None], *levels)
    month_sizes = np.bincount(month_of)
    left = sum((np.bincount(month_of, each) ** 2 / month_sizes).sum() for each in residuals.T)
    left -= 2 * len(month_sizes) * noise  # as much as chance may leave
    # The best of many cuts explains more by chance than one line does.
    is_clear = explained[cut] > 2 * _BEYOND_CHANCE * noise
    return bool(is_clear and explained[cut] > _ABRUPT * (explained[cut] + left))

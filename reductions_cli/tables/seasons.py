"""Whether the label follows a column of dates as a season, which returns, or as a trend."""

from collections import Counter

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.features.dates import DAY, YEAR
from reductions_cli.tables.sample import TableSample

_MONTH = YEAR / DAY / 12  # in days
# a longer span shows a learner each month twice
_SHORTEST = 2 * _MONTH
_LONGEST = 24 * _MONTH
_STRAYS = 0.002  # the share of dates at each end that may be placeholders or slips
_MOST_CLASSES = 10
_DAYS_TO_COMPARE = 14  # with the same ones a year before
_NOTABLE = 0.05  # a year's squared change, as a share of the variance between months
_STEADY = 0.9  # the share of the change between months that a straight line explains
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
    """Return the amount without its outliers, or a column for each common class."""
    schema = sample.schema
    names = [name for name in schema.named("label", "amount") if sample.has(name)]
    if not names or schema.is_log:
        return np.zeros((height, 1))
    if schema.labels.form == "amount" or schema.columns.types[names[0]] == "amount":
        amounts = sample.numbers(names[0])[:, None]
        if np.isnan(amounts).all():
            return amounts
        return amounts.clip(np.nanquantile(amounts, 0.01), np.nanquantile(amounts, 0.99))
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
    # Within a year the two cannot be told apart, and only a steady change is taken for a trend.
    linear = (((sizes * times) @ changes) ** 2).sum() / (sizes @ times**2)
    return bool(linear > max(_BEYOND_CHANCE * noise, _STEADY * between))

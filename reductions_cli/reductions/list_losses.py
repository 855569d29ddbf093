"""How well lists are ranked. Tied rows count as they would on average in a random order."""

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, PROPENSITY, Lists

NDCG_AT = 10


def gains(labels: Labels) -> Floats:
    found: Floats = 2 ** labels.target[:, AMOUNT] - 1
    return found


def is_log(labels: Labels) -> bool:
    """Whether these choices come from a log, and not with all their costs."""
    return not np.isnan(labels.target[:, PROPENSITY]).all()


def discounts(lists: Lists) -> Floats:
    return np.where(lists.positions < NDCG_AT, 1 / np.log2(lists.positions + 2), 0)


def dcg(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """Each list's discounted cumulative gain."""
    return lists.sums(true * lists.by_rank(scores, discounts(lists)))


def ndcg(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """A list with no relevant row counts as 1."""
    ideal = dcg(lists, true, true)
    return np.divide(dcg(lists, true, scores), ideal, np.ones(len(lists)), where=ideal > 0)


def misordered(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """Each list's pairs that are in the wrong order, weighted by the difference of their gains."""
    given, ideal = (lists.by_rank(each, lists.positions) for each in (scores, true))
    return lists.sums(true * (given - ideal))

"""This module measures how well lists are ranked. Tied rows count as if in a random order."""

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists

NDCG_AT = 10


def gains(labels: Labels) -> Floats:
    """Return each row's gain, which is 2^grade - 1."""
    found: Floats = 2**labels.list_rows.value - 1
    return found


def is_log(labels: Labels) -> bool:
    """Return whether these choices come from a log, and not with all their costs."""
    return not np.isnan(labels.list_rows.propensity).all()


def discounts(lists: Lists) -> Floats:
    """Return DCG's discount for each position of each list."""
    return np.where(lists.positions < NDCG_AT, 1 / np.log2(lists.positions + 2), 0)


def dcg(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """Return each list's discounted cumulative gain."""
    return lists.sums(true * lists.by_rank(scores, discounts(lists)))


def ndcg(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """Return each list's DCG as a share of the best. A list with no relevant row counts as 1."""
    ideal = dcg(lists, true, true)
    return np.divide(dcg(lists, true, scores), ideal, np.ones(len(lists)), where=ideal > 0)


def misordered(lists: Lists, true: Floats, scores: Floats) -> Floats:
    """Return each list's pairs in the wrong order, weighted by the difference of their gains."""
    given = lists.by_rank(scores, lists.positions)
    ideal = lists.by_rank(true, lists.positions)
    return lists.sums(true * (given - ideal))

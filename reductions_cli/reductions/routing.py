"""Some reductions send an example down a tree, so that a prediction asks few of their branches."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.reductions.base import Reduction

Ask = Callable[[Mapping[int, Ints]], Mapping[int, Floats]]  # many branches, each on its own rows


@dataclass(frozen=True, eq=False)
class Wanted:
    """This says what a search of the tree must find."""

    allowed: Bools | None = None  # the classes that each row may be given
    ranked_labels: int = 0  # how many classes to rank, besides the decision


class Router(Reduction):
    """A router predicts by walking down a tree, and so asks only the branches on its way."""

    must_be_first = True

    @abstractmethod
    def route(self, ask: Ask, rows: int, wanted: Wanted) -> Array:
        """Return each row's decision, as its task would make it from all the branches."""


def ask_each(ask: Ask, branches: Ints, rows: Ints) -> Floats:
    """Return each branch's prediction for the row beside it, asking each branch only once."""
    order = np.lexsort([rows, branches])
    distinct, firsts = np.unique(branches[order], return_index=True)
    asked = dict(zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=True))
    by_branch = ask(asked)
    predictions = np.empty(len(rows))
    predictions[order] = np.concatenate([by_branch[branch] for branch in asked])
    return predictions


def checked_order(stored: list[int], size: int) -> Ints:
    """Return a stored order of the classes, or raise ValueError if it is not one."""
    if sorted(stored) != list(range(size)):
        raise ValueError("its tree does not have each class once")
    return np.array(stored, np.int64)


def in_two_halves(centres: Floats) -> Ints:
    """Order points so that the two halves lie apart: by principal axis, then balanced 2-means."""
    centres = centres - centres.mean(axis=0)
    direction = np.linalg.svd(centres, full_matrices=False)[2][0]
    for _ in range(10):
        order = np.argsort(centres @ direction, kind="stable")
        direction = centres[order[len(order) // 2 :]].mean(axis=0)
    return order

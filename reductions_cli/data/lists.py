"""A list is a run of rows that are ranked, or chosen among, together."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.labels import Labels

# A row's list, its position there from 0, and what `predict` calls it.
_MEMBER = np.dtype([("list", np.int64), ("position", np.int64), ("name", object)])


def members_of(lists: Array, positions: Array, names: Sequence[bytes] | None = None) -> Array:
    """Return a record for each row, of its list, its position and its name."""
    members = np.empty(len(lists), _MEMBER)
    members["list"] = lists
    members["position"] = positions
    members["name"] = names
    return members


def list_labels(members: Array, *columns: Floats) -> Labels:
    """Return the labels of these rows. The columns are the last fields of `ListRows`."""
    return Labels.of(np.column_stack([members["list"], members["position"], *columns]))


class Lists:
    """This says where the lists are among some rows."""

    def __init__(self, lists: Array, positions: Array) -> None:
        """Two files may give a list the same number, so positions that start again part them."""
        begins = np.ones(len(lists), bool)
        begins[1:] = (lists[1:] != lists[:-1]) | (positions[1:] <= positions[:-1])
        self.starts: Ints = np.flatnonzero(begins)
        self.of_row: Ints = np.cumsum(begins) - 1
        self.sizes: Ints = np.diff(self.starts, append=len(lists))

    @classmethod
    def of_members(cls, members: Array) -> "Lists":
        """Return the lists of the rows that `members_of` describes."""
        return cls(members["list"], members["position"])

    @classmethod
    def of_labels(cls, labels: Labels) -> "Lists":
        """Return the lists of a ranking or choice problem's labels."""
        rows = labels.list_rows
        return cls(rows.list_number, rows.position)

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def positions(self) -> Ints:
        """Return the position of each row among those of its list that are here."""
        return np.arange(len(self.of_row)) - self.starts[self.of_row]

    def sums(self, values: Array) -> Floats:
        """Return the sum of the rows' values in each list."""
        return np.bincount(self.of_row, values, len(self)).astype(np.float64)

    def order(self, *keys: Array) -> Ints:
        """Return the rows, with each list sorted by the first key, then by the next."""
        return np.lexsort([*keys[::-1], self.of_row])

    def by_rank(self, scores: Array, values: Array) -> Floats:
        """Give out each list's `values` in turn, from its highest score. Ties share theirs."""
        order = self.order(-scores)
        ranked = scores[order]
        runs = np.cumsum((self.positions == 0) | (ranked != np.roll(ranked, 1))) - 1
        given = np.empty(len(order))
        given[order] = (np.bincount(runs, values) / np.bincount(runs))[runs]
        return given

    def parts(self, rows: int) -> Iterator[slice]:
        """Return slices of whole lists, with about so many rows each."""
        firsts = self.starts[np.diff(self.starts // rows, prepend=-1) > 0].tolist()
        return map(slice, firsts, [*firsts[1:], len(self.of_row)])

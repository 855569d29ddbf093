"""This module makes regression targets of costs, and recovers each class's cost from them.

Each target is in [0, 1] and has a weight (its mass), ready for the threshold sweep.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from reductions_cli.arrays import Bools, Floats, last_result
from reductions_cli.errors import count, printable
from reductions_cli.reductions.codes import make_code


@dataclass
class MinMaxScale:
    """This scales numbers to [0, 1] by their least and largest, and back."""

    least: float = np.inf
    most: float = -np.inf

    def add(self, values: Floats) -> None:
        """Widen the range to hold these values."""
        self.least = float(np.nanmin(values, initial=self.least))
        self.most = float(np.nanmax(values, initial=self.most))

    def target(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the scaled values and their masses, which are 0 if missing or constant."""
        span = self.most - self.least
        known = ~np.isnan(values)
        scaled = np.where(known, values - self.least, 0) / (span or 1)
        return np.clip(scaled, 0, 1), np.where(known, span, 0.0)

    def unscaled(self, target: Floats) -> Floats:
        """Return the values that these targets stand for."""
        return self.least + target * (self.most - self.least)


class SubsetShares:
    """Each target here is the share of an example's total cost on one subset of a code.

    Costs count from the example's least, which changes no regret and admits negative costs. To
    give costs in place of shares, two more means follow: that total, and that least cost.
    """

    def __init__(self, classes: Sequence[str], settings: Mapping[str, Any]) -> None:
        self.classes = classes
        self.code = make_code(settings["code"], len(classes), settings["seed"])
        self.hadamard = self.code.name == "hadamard"
        self.shares = len(self.code)
        self.extents = [MinMaxScale(), MinMaxScale()] if settings["estimate_costs"] else []
        self.gives_costs = bool(self.extents)
        self._excess_total_least = last_result(_excess_total_least)

    def __len__(self) -> int:
        return self.shares + len(self.extents)

    def fit(self, costs: Floats) -> None:
        """Widen the ranges of the total and of the least cost to hold this batch."""
        for extent, values in zip(self.extents, self._excess_total_least(costs)[1:], strict=False):
            extent.add(values)

    def target(self, costs: Floats, row: int) -> tuple[Floats, Floats]:
        """Return one row's target and mass for each example."""
        excess, total, least = self._excess_total_least(costs)
        if row >= self.shares:
            return self.extents[row - self.shares].target(total if row == self.shares else least)
        return _total(excess, self.code.matrix[row]) / np.where(total > 0, total, 1), total

    def costs(self, means: Floats) -> Floats:
        """Return each class's cost, or its share, from the targets' estimated means."""
        shares = self.code.shares(means[:, : self.shares])
        if not self.extents:
            return shares
        total = self.extents[0].unscaled(means[:, -2:-1])
        # A total of 0 would make every class tie, though the shares still rank them.
        total = np.maximum(total, 1e-4 * self.extents[0].most)
        return self.extents[1].unscaled(means[:, -1:]) + total * shares

    def describe(self, row: int) -> str:
        """Return a target in the user's terms."""
        if row < self.shares:
            return self.code.describe(row, self.classes)
        return "the total cost" if row == self.shares else "the least cost"

    def summary(self) -> str:
        """Return a remark on the code."""
        classes = count(len(self.classes), "class", "classes")
        text = f"{self.code.name} code, {count(self.shares, 'row')} for {classes}."
        return text if self.hadamard else f"{text} SECOC's bound holds only for the hadamard code."

    def state(self) -> dict[str, Any]:
        """Return the code and the ranges, as plain values."""
        return self.code.state() | {
            "extents": [[extent.least, extent.most] for extent in self.extents]
        }

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back what `state` gave."""
        self.code = self.code.restored(state)
        for extent, saved in zip(self.extents, state["extents"], strict=True):
            extent.least, extent.most = map(float, saved)


class ClassCosts:
    """Each target here is one class's own cost, from the examples that allow the class.

    A subset's cost is unknown where one of its classes is left out, and any cost put in its place
    would bias that class. So such data cannot use a code.
    """

    code = None
    hadamard = False
    gives_costs = True
    shares = 0

    def __init__(self, classes: Sequence[str], *others: str) -> None:
        """Make a target for each class, and one for each of the `others`, which describe them."""
        self._descriptions = [*(f"the cost of class {printable(c)}" for c in classes), *others]
        self.extents = [MinMaxScale() for _ in self._descriptions]

    def __len__(self) -> int:
        return len(self.extents)

    def fit(self, costs: Floats) -> None:
        """Widen each class's range to hold this batch."""
        for extent, values in zip(self.extents, costs.T, strict=True):
            extent.add(values)

    @cached_property
    def _known(self) -> list[MinMaxScale]:
        """Return each class's fitted range.

        One that no example allows gets the highest cost seen.
        """
        worst = max(extent.most for extent in self.extents)
        return [e if e.least <= e.most else MinMaxScale(worst, worst) for e in self.extents]

    def beyond(self, costs: Floats) -> Floats:
        """Return how far each cost lies outside the range that training saw."""
        least, most = np.array([(extent.least, extent.most) for extent in self._known]).T
        outside: Floats = np.nan_to_num(costs - np.clip(costs, least, most))
        return outside

    def spans(self) -> Floats:
        """Return the width of each class's range."""
        return np.array([extent.most - extent.least for extent in self._known])

    def target(self, costs: Floats, row: int) -> tuple[Floats, Floats]:
        """Return one class's target and mass for each example."""
        return self._known[row].target(costs[:, row])

    def costs(self, means: Floats) -> Floats:
        """Return each class's cost, from the targets' estimated means."""
        pairs = zip(self._known, means.T, strict=True)
        return np.column_stack([extent.unscaled(column) for extent, column in pairs])

    def describe(self, row: int) -> str:
        """Return a target in the user's terms."""
        return self._descriptions[row]

    def summary(self) -> str:
        """Return a remark on why there is no code."""
        return (
            "some examples leave classes out, so no code is used: "
            "each class's cost is learnt from the examples that allow it."
        )

    def state(self) -> dict[str, Any]:
        """Return the ranges, as plain values."""
        return {"extents": [[extent.least, extent.most] for extent in self._known]}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Take back what `state` gave."""
        for extent, saved in zip(self.extents, state["extents"], strict=True):
            extent.least, extent.most = map(float, saved)


Targets: TypeAlias = SubsetShares | ClassCosts


def _excess_total_least(costs: Floats) -> tuple[Floats, Floats, Floats]:
    least = costs.min(axis=1)
    excess = np.asfortranarray(costs - least[:, None])
    return excess, _total(excess, np.ones(costs.shape[1], bool)), least


def _total(costs: Floats, classes: Bools) -> Floats:
    """Sum some columns one by one, as numpy's order of addition varies with the array's shape."""
    total = np.zeros(len(costs))
    for column in np.flatnonzero(classes):
        total += costs[:, column]
    return total

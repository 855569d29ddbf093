"""Growing LightGBM's trees on one subproblem, for as long as held-out rows gain by it."""

import sys
import threading
import time
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Call, Subproblem, Table
from reductions_cli.matrix import Matrix
from reductions_cli.randomness import uniform
from reductions_cli.system.processes import Cancelled

if TYPE_CHECKING:
    from lightgbm import Booster, Dataset

NAME = "lightgbm"
SETTINGS: dict[str, Any] = {
    "objective": "cross_entropy",  # takes a fractional label, so a soft example is one row
    "metric": "kullback_leibler",  # cross-entropy less the part that no model can remove
    "learning_rate": 0.15,
    "num_leaves": 31,
    "lambda_l2": 1,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_MOST_TREES = 500
_PATIENCE = 15  # trees with no gain on the held-out rows
_SMALL = 2_000  # rows, below which one held-out part is too noisy, so three take turns
_LARGE = 50_000  # rows, from which a tenth is enough to hold out and little enough to lose
_TINY = 30  # rows, below which too few can be held out to tell anything
_WIDEST_DENSE = 200
_OPTIONAL = ("sklearn", "pandas", "dask", "pyarrow", "matplotlib", "graphviz")


@cache
def lightgbm_module() -> Any:
    # LightGBM imports these if they are installed, for wrappers that we never call, and they take
    # seconds. They are hidden from it, unless this process uses them anyway.
    hidden = () if any(name in sys.modules for name in _OPTIONAL) else _OPTIONAL
    vars(sys)["modules"].update(dict.fromkeys(hidden))
    try:
        import lightgbm
    except OSError as error:
        raise LearnerError(
            f"LightGBM cannot be loaded ({error}). It needs the OpenMP library: "
            "apt-get install libgomp1, or brew install libomp."
        ) from error
    finally:
        for name in hidden:
            del sys.modules[name]
    return lightgbm


class Rows:
    """A table in memory. Its features are binned once, for every subproblem to take a subset."""

    def __init__(self, table: Table, settings: dict[str, Any]) -> None:
        width = len(table.names)
        if width <= _WIDEST_DENSE:
            self.values: Any = np.zeros((table.height, width), np.float32)
            first = 0
            for block in table.blocks():
                self.values[block.rows + first, block.columns] = block.values
                first += len(block)
        else:
            from scipy.sparse import csr_matrix  # LightGBM itself depends on scipy

            whole = Matrix.join(list(table.blocks()))
            parts = whole.values.astype(np.float32), whole.columns, whole.starts
            self.values = csr_matrix(parts, shape=(table.height, width))
        self._settings = settings
        self._binned: Dataset | None = None
        self._lock = threading.Lock()

    def subset(self, rows: Ints, labels: Floats, weights: Floats) -> "Dataset":
        from lightgbm import Dataset

        with self._lock:
            if self._binned is None:
                self._binned = Dataset(self.values, params=self._settings).construct()
            subset = self._binned.subset(rows.tolist()).construct()
        return subset.set_label(labels).set_weight(weights)


class Fit:
    def __init__(
        self, table: Rows, examples: Subproblem, given: dict[str, str], call: Call
    ) -> None:
        self._table, self._call, self._started = table, call, time.monotonic()
        self._rows, which = np.unique(examples.rows, return_inverse=True)
        weights = np.bincount(which, examples.weights)
        self._labels = np.bincount(which, examples.weights * examples.yes) / weights
        self._weights = weights / weights.mean()
        size = len(self._rows)
        suited = _for_shape(size, table.values.shape[1])
        self._settings = SETTINGS | {"seed": examples.seed} | suited | given
        self._fixed_trees = self._settings.pop("num_iterations", 50 if size < _TINY else None)
        # Ranked by label, then dealt out in turn, so that rare labels reach every fold.
        self._ranks = np.empty(size, np.int64)
        self._ranks[np.lexsort([uniform(examples.seed, self._rows), self._labels])] = np.arange(
            size
        )

    def run(self) -> tuple["Booster", int]:
        """A model, and how many of its trees to keep."""
        if self._fixed_trees:
            trees = int(self._fixed_trees)
        elif len(self._rows) >= _LARGE:
            booster = self._holding_out(self._ranks % 10 == 9)
            return booster, self._best_count([booster])
        elif len(self._rows) >= _SMALL:
            trees = self._best_count([self._holding_out(self._ranks % 5 == 4)])
        else:
            trees = self._best_count([self._holding_out(self._ranks % 3 == i) for i in range(3)])
        booster = self._booster(np.ones(len(self._rows), bool))
        for number in range(1, trees + 1):
            self._add_tree(booster, number)
        return booster, trees

    def _part(self, which: Bools) -> "Dataset":
        return self._table.subset(self._rows[which], self._labels[which], self._weights[which])

    def _booster(self, which: Bools) -> "Booster":
        booster: Booster = lightgbm_module().Booster(dict(self._settings), self._part(which))
        return booster

    def _holding_out(self, held: Bools) -> "Booster":
        return self._booster(~held).add_valid(self._part(held), "held out")

    def _best_count(self, boosters: list["Booster"]) -> int:
        best, least = 0, np.inf
        for trees in range(1, _MOST_TREES + 1):
            for booster in boosters:
                self._add_tree(booster, trees)
            loss = sum(booster.eval_valid()[0][2] for booster in boosters)
            if loss < least * 0.999 - 1e-5:
                best, least = trees, loss
            if trees - best >= _PATIENCE:
                break
        return max(best, 1)

    def _add_tree(self, booster: "Booster", number: int) -> None:
        call = self._call
        if call.stop.is_set():
            raise Cancelled
        if call.timeout and time.monotonic() - self._started > call.timeout:
            raise LearnerError(
                f"on {call.about}, {NAME} was still running at the --timeout of "
                f"{call.timeout:g} seconds."
            )
        if "extra_trees" not in self._settings:
            # Greedy splits find sharp edges, and random ones smooth them, so they take turns.
            booster.reset_parameter({"extra_trees": number % 2 == 0})
        booster.update()


def _for_shape(rows: int, features: int) -> dict[str, Any]:
    # With few features, a tree that sees only half of them may miss every interaction.
    settings = {"feature_fraction": 0.5 if features >= 16 else 1.0}
    if rows >= _LARGE:
        return settings | {"num_leaves": min(127, max(31, rows // 8000)), "min_data_in_leaf": 20}
    return settings | {"min_data_in_leaf": min(10, max(1, rows // 20))}

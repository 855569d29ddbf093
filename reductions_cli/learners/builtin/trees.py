"""Growing LightGBM's trees on one subproblem, for as long as held-out rows gain by it."""

import re
import threading
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints
from reductions_cli.data.folds import find_repeats
from reductions_cli.data.matrix import Matrix
from reductions_cli.errors import LearnerError
from reductions_cli.learners.base import Table
from reductions_cli.learners.builtin.sample import LARGE, Clock, Sample
from reductions_cli.randomness import scramble
from reductions_cli.system.startup import without_optional_imports

if TYPE_CHECKING:
    from lightgbm import Booster, Dataset

NAME = "lightgbm"
QUIETLY: dict[str, Any] = {"num_threads": 1, "verbose": -1}
SETTINGS: dict[str, Any] = {
    "objective": "cross_entropy",  # takes a fractional label, so a soft example is one row
    "metric": "kullback_leibler",  # cross-entropy less the part that no model can remove
    "learning_rate": 0.15,
    "num_leaves": 31,
    "lambda_l2": 1,
    "histogram_pool_size": 32,  # megabytes; with no bound, a wide table's take gigabytes
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}
_MOST_TREES = 500
_PATIENCE = 15  # trees with no gain on the held-out rows
_NEGLIGIBLE = 0.25  # nats, over all the held-out rows
_WIDEST_DENSE = 200
# Statistics that prediction never reads. They are two thirds of a model's text.
_UNUSED = re.compile(
    r"^(?:tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n|^feature_importances:(?s:.*)",
    re.MULTILINE,
)


@cache
def lightgbm_module() -> Any:
    try:
        with without_optional_imports():
            import lightgbm
    except OSError as error:
        raise LearnerError(
            f"LightGBM cannot be loaded ({error}). It needs the OpenMP library: "
            "apt-get install libgomp1, or brew install libomp."
        ) from error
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
        self._settings, self._blocks = settings, table.blocks
        self._repeats: Ints | None = None
        self._binned: Dataset | None = None
        self._lock = threading.Lock()

    def _splittable(self) -> Any:
        """Without the features that too few rows have to fill a leaf: most of a text's words.

        LightGBM would visit each for every tree.
        """
        if isinstance(self.values, np.ndarray):
            return self.values
        fewest = int((_for_shape(*self.values.shape) | self._settings)["min_data_in_leaf"])
        common = self.values.copy()
        common.data[np.bincount(common.indices)[common.indices] < fewest] = 0
        common.eliminate_zeros()
        return common

    def repeats(self) -> Ints:
        with self._lock:
            if self._repeats is None:
                self._repeats = find_repeats(self._blocks)
            return self._repeats

    def _bins(self) -> "Dataset":
        with self._lock:
            if self._binned is None:
                dataset = lightgbm_module().Dataset(self._splittable(), params=self._settings)
                self._binned = dataset.construct()
            return self._binned

    @cached_property
    def can_split(self) -> bool:
        """LightGBM fails on a table in which no feature has two bins."""
        bins = self._bins()
        return any(bins.feature_num_bin(column) > 1 for column in range(bins.num_feature()))

    def subset(self, rows: Ints, labels: Floats, weights: Floats) -> "Dataset":
        bins = self._bins()
        with self._lock:
            subset = bins.subset(rows.tolist()).construct()
        return subset.set_label(labels).set_weight(weights)


class Fit:
    def __init__(self, table: Rows, sample: Sample, given: dict[str, str], clock: Clock) -> None:
        self._table, self._sample, self._clock = table, sample, clock
        suited = _for_shape(len(sample), table.values.shape[1])
        if "bagging_fraction" in given:  # LightGBM ignores it unless it has a frequency
            suited["bagging_freq"] = 1
        self._settings = SETTINGS | {"seed": sample.seed} | suited | given
        self._count = int(self._settings.pop("num_iterations", 0 if sample.folds else 50))
        self._tried: list[Booster] = []
        if not self._count:
            self._tried = [self._holding_out(held) for held in sample.folds]
            self._count = self._best_count(self._tried)

    @cached_property
    def held_out_logits(self) -> Floats:
        """For each fold's rows in turn. None are held out where the number of trees is fixed."""
        logits = [
            booster.predict(
                self._table.values[self._sample.rows[held]],
                num_iteration=self._count,
                raw_score=True,
                **QUIETLY,
            )
            for booster, held in zip(self._tried, self._sample.folds, strict=False)
        ]
        return np.concatenate([np.zeros(0), *logits])

    def text(self) -> bytes:
        """The model, from every row unless they are so many that the held-out ones add little."""
        if self._tried and len(self._sample) >= LARGE:
            booster = self._tried[0]
        else:
            booster = self._booster(np.ones(len(self._sample), bool))
            for number in range(1, self._count + 1):
                self._add_tree(booster, number)
        return _UNUSED.sub("", booster.model_to_string(num_iteration=self._count)).encode()

    def _part(self, which: Bools) -> "Dataset":
        sample = self._sample
        return self._table.subset(sample.rows[which], sample.labels[which], sample.weights[which])

    def _booster(self, which: Bools) -> "Booster":
        booster: Booster = lightgbm_module().Booster(dict(self._settings), self._part(which))
        return booster

    def _holding_out(self, held: Bools) -> "Booster":
        return self._booster(~held).add_valid(self._part(held), "held out")

    def _best_count(self, boosters: list["Booster"]) -> int:
        best, least = 0, np.inf
        # Smaller steps need more of them.
        pace = min(1, max(0.25, float(self._settings["learning_rate"]) / SETTINGS["learning_rate"]))
        # One yes or no more or less would change the held-out loss by far more than this.
        sample = self._sample
        noise = sum(_NEGLIGIBLE / held.sum() for held in sample.folds) / len(sample.folds)
        least_gain = max(1e-5 * pace, noise * np.isin(sample.labels, (0, 1)).all())
        for trees in range(1, round(_MOST_TREES / pace) + 1):
            for booster in boosters:
                self._add_tree(booster, trees)
            loss = sum(booster.eval_valid()[0][2] for booster in boosters)
            if loss < least * (1 - 0.001 * pace) - least_gain:
                best, least = trees, loss
            if trees - best >= _PATIENCE / pace:
                break
        return max(best, 1)

    def _add_tree(self, booster: "Booster", number: int) -> None:
        self._clock.check()
        if "extra_trees" not in self._settings:
            # Greedy splits find sharp edges, and random ones smooth them, so they take turns.
            # A reset starts the random draws again, so each tree needs a seed of its own.
            seed = int(scramble(self._sample.seed, number)[0]) >> 34
            booster.reset_parameter({"extra_trees": number % 2 == 0, "extra_seed": seed})
        booster.update()


class Trees:
    def __init__(self, text: bytes) -> None:
        """Raises ValueError if `text` is damaged."""
        if b"\nend of trees" not in text:  # LightGBM would print its own complaint
            raise ValueError("its trees are cut short")
        try:
            self._booster: Booster = lightgbm_module().Booster(model_str=text.decode())
        except lightgbm_module().basic.LightGBMError as error:
            raise ValueError(error) from error
        self.width = self._booster.num_feature()

    def logits(self, values: Any) -> Floats:
        return np.asarray(self._booster.predict(values, raw_score=True, **QUIETLY))


def _for_shape(rows: int, features: int) -> dict[str, Any]:
    # With few features, a tree that sees only half of them may miss every interaction.
    settings = {"feature_fraction": 0.5 if features >= 16 else 1.0}
    if rows >= LARGE:
        return settings | {"num_leaves": min(127, max(31, rows // 8000)), "min_data_in_leaf": 20}
    fewest = 10 if features <= _WIDEST_DENSE else 4  # a rare word can be a telling one
    return settings | {"min_data_in_leaf": min(fewest, max(1, rows // 20))}

"""This module grows LightGBM's trees on one subproblem, with early stopping."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.privacy import FEWEST_ROWS
from reductions_cli.learners.builtin.arguments import Member
from reductions_cli.learners.builtin.constants import NOISY, TREES, VALIDATION
from reductions_cli.learners.builtin.linear import Linear
from reductions_cli.learners.builtin.memory_table import (
    Binned,
    MemoryTable,
    lightgbm_module,
    with_columns,
)
from reductions_cli.learners.builtin.soft_examples import Clock, SoftExamples
from reductions_cli.learners.builtin.stacking import RareScore
from reductions_cli.learners.builtin.target_statistics import StatisticsFit, TargetStatistics
from reductions_cli.learners.builtin.tree_text import stored_text
from reductions_cli.randomness import scramble

if TYPE_CHECKING:
    from lightgbm import Booster

QUIETLY: dict[str, Any] = {"num_threads": 1, "verbose": -1}
SETTINGS: dict[str, Any] = {
    "objective": "cross_entropy",  # takes a fractional label, so a soft example is one row
    "metric": "kullback_leibler",  # cross-entropy less the part that no model can remove
    "learning_rate": 0.15,
    "num_leaves": 63,
    "lambda_l2": 2,
    "histogram_pool_size": 32,  # megabytes; with no bound, a wide table's take gigabytes
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


class _Validated(NamedTuple):
    """These are trees of one shape, grown on each fold."""

    settings: dict[str, Any]
    first: "Booster"  # of the first fold
    best_count: int
    logits: Floats  # of each fold's validation rows in turn


def for_noise(rows: int, curvature: float = 0.25) -> dict[str, Any]:
    """Return settings for small trees with large leaves. `curvature` is the loss's, for one row."""
    return {
        "num_leaves": NOISY.leaves,
        "learning_rate": NOISY.rate,
        "min_data_in_leaf": max(1, round(NOISY.rows_in_leaf * math.sqrt(rows))),
        "lambda_l2": NOISY.penalty * rows * 4 * curvature,
    }


class TreeFit:
    """This finds how many trees a subproblem needs, and then grows the final ones."""

    def __init__(
        self,
        table: MemoryTable,
        sample: SoftExamples,
        member: Member,
        derived: Sequence[RareScore | StatisticsFit],
        clock: Clock,
    ) -> None:
        self._table = table
        self._sample = sample
        self._clock = clock
        given = member.of_trees
        self._fewest = member.fewest_trees
        self._folds = [] if "num_iterations" in given else sample.folds

        def binned(training: Bools) -> Binned:
            columns = [each.of_rows(training) for each in derived]
            return table.binned(sample, training, np.hstack(columns) if columns else None)

        self._bins = [binned(fold.training) for fold in self._folds]
        self._refits = not self._folds or sample.needs_refit
        self._final = binned(sample.training) if self._refits else self._bins[0]
        self.columns = self._final.columns
        self.can_split = all(bins.can_split for bins in (self._final, *self._bins))
        suited = _for_shape(len(sample), self._final.width)
        if (each := len(sample) // sample.observations) > 1:  # a leaf should hold several groups
            most = max(1, min(TREES.most_rows_in_leaf, len(sample) // 20))
            suited["min_data_in_leaf"] = min(suited["min_data_in_leaf"] * each, most)
        if sample.design.duplicates is not None:  # one classifier meets a row in each subproblem
            suited["bagging_fraction"] = TREES.bagging_of_union
        if "bagging_fraction" in suited | given:  # LightGBM ignores it unless it has a frequency
            suited["bagging_freq"] = 1
        self._settings = SETTINGS | {"seed": sample.seed} | suited | given
        self._fixed_count = int(self._settings.pop("num_iterations", TREES.without_validation))
        self._alternates = "extra_trees" not in given
        self._tried: _Validated | None = None
        if not (self._folds and self.can_split):
            return
        self._tried = self._validated(self._settings)
        is_noisy = sample.validate(self._tried.logits).gain < NOISY.least_explained
        if is_noisy and not (given or sample.is_one_of_many):
            small = self._validated(self._settings | for_noise(len(sample), sample.curvature))
            if sample.held_out_loss(small.logits) < sample.held_out_loss(self._tried.logits):
                self._tried = small

    def _validated(self, settings: dict[str, Any]) -> _Validated:
        boosters = [
            self._booster(settings, bins, fold.training).add_valid(
                bins.subset(self._sample, fold.validation), ""
            )
            for bins, fold in zip(self._bins, self._folds, strict=True)
        ]
        count = self._best_count(boosters, float(settings["learning_rate"]))
        logits = [
            booster.predict(
                bins.values(self._sample.rows[fold.validation]),
                num_iteration=count,
                raw_score=True,
                **QUIETLY,
            )
            for booster, bins, fold in zip(boosters, self._bins, self._folds, strict=True)
        ]
        return _Validated(settings, boosters[0], count, np.concatenate(logits))

    @property
    def held_out_logits(self) -> Floats:
        """Return each fold's validation log-odds. There are none if the trees' number is fixed."""
        return self._tried.logits if self._tried else np.zeros(0)

    def text(self, finely: bool) -> bytes:
        """Return the final trees. If `finely`, a refit takes smaller steps and more of them."""
        if self._tried is None:
            booster = self._grown(self._settings, self._fixed_count)
            count = self._fixed_count
        elif self._refits:
            settings, count = self._for_refit(self._tried, finely)
            booster = self._grown(settings, count)
        else:
            booster = self._tried.first
            count = self._tried.best_count
        return stored_text(booster.model_to_string(num_iteration=count), self._final.column)

    def _for_refit(self, tried: _Validated, finely: bool) -> tuple[dict[str, Any], int]:
        """Return the settings and the number of trees for all the rows."""
        growth = min(1 + 2 * self._sample.recurring_share, TREES.most_growth_for_repeats)
        count = round(tried.best_count * growth)
        if not finely or len(self._sample) >= VALIDATION.large:
            return tried.settings, count
        slowdown = max(TREES.refit_slowdown, TREES.fewest_refitted / count)
        more_rows = 1 / max(fold.training.mean() for fold in self._folds)
        rate = float(tried.settings["learning_rate"]) / slowdown
        count = round(count * slowdown * min(more_rows, TREES.most_refit_growth))
        return tried.settings | {"learning_rate": rate}, count

    def _grown(self, settings: dict[str, Any], count: int) -> "Booster":
        booster = self._booster(settings, self._final, self._sample.training)
        for number in range(1, count + 1):
            self._add_tree(booster, number)
        return booster

    def _booster(self, settings: dict[str, Any], bins: Binned, which: Bools) -> "Booster":
        rows = bins.subset(self._sample, which)
        if float(settings.get("bagging_fraction", 1)) * which.sum() < 1:  # it fails on an empty bag
            settings = settings | {"bagging_fraction": min(1, 1.5 / which.sum())}
        booster: Booster = lightgbm_module().Booster(settings, rows)
        return booster

    def _best_count(self, boosters: list["Booster"], learning_rate: float) -> int:
        """Grow trees until they gain no more, and return their best number."""
        best = 0
        least = np.inf
        # Smaller steps need more of them.
        pace = min(1, max(0.25, learning_rate / SETTINGS["learning_rate"]))
        # One yes or no more or less would change the held-out loss by far more than this.
        noise = sum(TREES.least_gain / fold.validation.sum() for fold in self._folds)
        least_gain = 1e-5 * pace
        if np.isin(self._sample.labels, (0, 1)).all():
            least_gain = max(least_gain, noise / len(self._folds))
        for trees in range(1, round(TREES.most_trees / pace) + 1):
            for booster in boosters:
                self._add_tree(booster, trees)
            if trees < self._fewest:
                continue
            loss = sum(booster.eval_valid()[0][2] for booster in boosters)
            if loss < least * (1 - 0.001 * pace) - least_gain:
                best = trees
                least = loss
            if trees - best >= TREES.patience / pace:
                break
        return max(best, 1)

    def _add_tree(self, booster: "Booster", number: int) -> None:
        self._clock.check()
        if self._alternates:
            # Greedy splits find sharp edges, and random ones smooth them, so they take turns.
            # A reset starts the random draws again, so each tree needs a seed of its own.
            seed = int(scramble(self._sample.seed, number)[0]) >> 34
            booster.reset_parameter({"extra_trees": number % 2 == 0, "extra_seed": seed})
        booster.update()


class Trees:
    """These are stored trees."""

    def __init__(
        self,
        text: bytes,
        columns: Bools | None,
        score: Linear | None = None,
        statistics: TargetStatistics | None = None,
    ) -> None:
        """Read stored trees, or raise ValueError if they are damaged."""
        if b"\nend of trees" not in text:  # LightGBM would print its own complaint
            raise ValueError("its trees are cut short")
        try:
            self.booster: Booster = lightgbm_module().Booster(model_str=text.decode())
        except lightgbm_module().basic.LightGBMError as error:
            raise ValueError(error) from error
        self.score = score
        self.statistics = statistics
        for derived in (score, statistics):
            if derived and (columns is None or derived.width != len(columns)):
                raise ValueError("its derived features do not match its trees")
        added = bool(score) + (statistics.count if statistics else 0)
        self.columns = None if columns is None else np.flatnonzero(columns)
        self.width = self.booster.num_feature() if columns is None else len(columns)
        if columns is not None and columns.sum() + added != self.booster.num_feature():
            raise ValueError("its trees do not match their columns")

    def logits(self, values: Any) -> Floats:
        """Return each row's log-odds."""
        chosen = values if self.columns is None else values[:, self.columns]
        if self.statistics:
            chosen = with_columns(chosen, self.statistics.of_rows(values))
        if self.score:
            chosen = with_columns(chosen, self.score.logits(values)[:, None])
        return np.asarray(self.booster.predict(chosen, raw_score=True, **QUIETLY))


def _for_shape(rows: int, features: int) -> dict[str, Any]:
    # With few features, a tree that sees only half of them may miss every interaction.
    settings = {"feature_fraction": 0.5 if features >= 16 else 1.0}
    if rows >= VALIDATION.large:
        return settings | {"num_leaves": min(127, max(31, rows // 8000)), "min_data_in_leaf": 20}
    return settings | {"min_data_in_leaf": min(FEWEST_ROWS, max(1, rows // 20))}

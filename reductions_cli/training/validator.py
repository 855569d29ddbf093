"""This module validates a multilabel model that has just been trained, to fit its threshold.

It uses the table and the leaves alone, so that a pipe gives the same model as --stack.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.matrix import Matrix
from reductions_cli.decisions.f1_threshold import HeldOut
from reductions_cli.learners.base import FeatureTable, Learner, Subproblem
from reductions_cli.learners.jobs import Executor, Job, RetryPolicy
from reductions_cli.model.trained import UNION, TrainedModel, about_leaf
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform

_SAMPLE = 1000  # rows
_MOST_HELD_OUT = 10_000
_FOLDS = 4


@dataclass(frozen=True)
class Validator:
    """This gives the `ValidationResults` of a model, from its training table."""

    model: TrainedModel
    learner: Learner[Any, Any]
    table: FeatureTable
    subproblems: Callable[[Sequence[int]], Iterable[tuple[int, Subproblem]]]  # but no constant
    executor: Executor
    retry: RetryPolicy

    def predict_sample(self) -> Array:
        """Return the model's predictions for a sample of the training rows."""
        if not self.table.height:
            return np.zeros(0)
        rows = np.sort(np.argsort(uniform(0, np.arange(self.table.height)))[:_SAMPLE])
        parts = []
        first = 0
        for block in self.table.blocks():
            parts.append(block.take(rows[(rows >= first) & (rows < first + len(block))] - first))
            first += len(block)
        raw = self.table.raw.take(rows) if self.table.raw else None
        sample = FeatureTable.of(self.table.names, Matrix.join(parts), raw)
        return Predictor(self.model, self.learner, retry=self.retry).decide_scaled(sample)

    def yes_counts(self) -> Floats:
        """Return each leaf's number of yeses."""
        counts = np.zeros(self.model.stack.leaves)
        for leaf, subproblem in self.subproblems(sorted(self.model.classifiers.keys() - {UNION})):
            counts[leaf] = subproblem.yes.sum()
        return counts

    def validate(self, leaves: Sequence[int]) -> dict[int, HeldOut]:
        """Train these leaves again without a validation set, and predict that set."""
        height = self.table.height
        count = max(_FOLDS, height // _MOST_HELD_OUT)
        strata = np.zeros(height)
        duplicates = find_duplicates(find_repeats(self.table.blocks), strata)
        design = replace(self.table.design, duplicates=duplicates)
        folds = design.folds(count, 1, strata, uniform(1, np.arange(height)))
        if not folds:
            return {}
        training, validation = folds[0]
        constants = self.model.constants
        rows = np.flatnonzero(validation)
        found = {}
        jobs = []
        held_design = design.take(rows)
        for leaf in leaves:
            predictions = np.full(len(rows), constants.get(leaf, 0.0))
            found[leaf] = HeldOut(predictions, np.zeros(len(rows)), held_design)
        for leaf, whole in self.subproblems([leaf for leaf in leaves if leaf not in constants]):
            found[leaf].yes[:] = np.bincount(whole.rows, whole.yes, height)[rows]
            kept = training[whole.rows]
            yes = whole.yes[kept]
            weights = whole.weights[kept]
            if not yes.any() or yes.all():
                found[leaf].predictions[:] = yes.any()
                continue
            part = replace(whole, rows=whole.rows[kept], yes=yes, weights=weights / weights.mean())
            jobs.append(Job(leaf, about_leaf(self.model.stack, leaf), part, rows))
        with self.executor.open(self.learner, self.table, self.retry) as run:
            for result in run(jobs):
                found[result.leaf].predictions[:] = result.predictions
        return found

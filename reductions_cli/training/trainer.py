"""This module fits a classifier to each leaf of a stack, through an executor and the cache."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.sampling_design import INDEPENDENT
from reductions_cli.learners.base import FeatureTable, Learner, Subproblem
from reductions_cli.learners.jobs import Executor, Job, RetryPolicy, RunJobs
from reductions_cli.log import Progress
from reductions_cli.model.classifiers import ClassifierStore, JobResult
from reductions_cli.model.trained import UNION, about_leaf
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.randomness import scramble
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.system.startup import release_freed_memory
from reductions_cli.training import resume
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.rounds import Rounds
from reductions_cli.training.sketching import sketch_rows
from reductions_cli.training.subproblems import Subproblems, as_subproblem, constant_prediction


@dataclass(frozen=True)
class Training:
    """This says how to train. Only `seed` and `one_classifier` can change the model."""

    seed: int = 0
    one_classifier: bool = False
    executor: Executor = field(default_factory=lambda: LocalPool(1))
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    cache: resume.Cache | None = None
    progress: Progress = field(default_factory=Progress)


class Trainer:
    """A trainer arranges the feature table once, and then fits the leaves over it."""

    def __init__(self, plan: Subproblems, learner: Learner[Any, Any], how: Training) -> None:
        self._plan = plan
        self._stack = plan.stack
        self._learner = learner
        self._how = how
        self.adaptive = any(stage.adaptive for stage in plan.stack.stages)
        how.progress.begin("preparing features")
        if self.adaptive:  # which rows its leaves will keep is not known yet
            kept = np.zeros(plan.data.stored, bool)
            kept[plan.data.labels.index] = True
        else:
            plan.fit_stages()
            kept = plan.kept()
        release_freed_memory()  # of reading, as arranging holds the rows twice
        arranged = plan.data.arrange(
            kept, learner.abilities, how.seed, bool(row_maker_of(plan.stack))
        )
        self.space, self.table, self._positions = arranged
        # Only a first stage can make folds of its own.
        makes_folds = self.adaptive and not plan.data.depth
        self._design = plan.data.design_of_examples() if makes_folds else INDEPENDENT
        plan.data.release_features()
        known_depth = plan.data.depth if self.adaptive else len(plan.stack)
        first_subproblem = partial(plan.labels, known_depth, 0)
        self.sketch = sketch_rows(self.table, first_subproblem, self._positions)
        release_freed_memory()
        self.constants: dict[int, float] = {}
        self.classifiers = ClassifierStore()
        self._table_key = b""
        self._schedule = learner.schedule()

    def train_each_leaf(self) -> None:
        """Fit a classifier to each leaf that is not constant."""
        self._key_table(self.table)
        with self._how.executor.open(self._learner, self.table, self._how.retry) as run:
            self._how.progress.begin("training", self._stack.leaves)
            if self.adaptive:
                train = partial(self._predict, run)
                Rounds(self._plan, self.table, self._positions, self._design, train).train()
            else:
                self._train_leaves(run, range(self._stack.leaves))

    def train_one_classifier(self) -> None:
        """Fit one classifier to the examples of all the leaves together."""
        self.classifiers = ClassifierStore()
        if parts := dict(self.subproblems(range(self._stack.leaves))):
            union = Union(self._stack, self.space.names, self._learner.abilities.linear)
            table, subproblem = union.merge(self.table, parts, self._seed(UNION))
            self._key_table(table)
            with self._how.executor.open(self._learner, table, self._how.retry) as run:
                self._how.progress.begin("training one classifier")
                for result in self._train(run, [(UNION, subproblem)]):
                    self.classifiers.put(UNION, result.classifier)

    def _predict(self, run: RunJobs, asked: Mapping[int, Ints | None]) -> dict[int, Floats]:
        predictions = self._train_leaves(run, list(asked), asked)
        for leaf in self.constants.keys() & asked:
            if (rows := asked[leaf]) is not None:
                predictions[leaf] = np.full(len(rows), self.constants[leaf])
        return predictions

    def _train_leaves(
        self, run: RunJobs, leaves: Sequence[int], asked: Mapping[int, Ints | None] | None = None
    ) -> dict[int, Floats]:
        """Train some leaves, and return their predictions for the rows that are `asked`."""

        def fit(some: Sequence[int]) -> Iterator[JobResult]:
            unsettled = [leaf for leaf in some if leaf not in self.constants]
            return self._train(run, self.subproblems(unsettled), asked)

        predictions = {}
        labels = partial(self._plan.labels, len(self._stack))
        for result in self._schedule.run(leaves, labels, fit):
            self.classifiers.put(result.leaf, result.classifier)
            if result.predictions is not None:
                predictions[result.leaf] = result.predictions.astype(np.float32)
            self._how.progress.advance()
        return predictions

    def _seed(self, leaf: int) -> int:
        return int(scramble(self._how.seed, leaf)[0]) >> 33

    def subproblems(self, leaves: Sequence[int]) -> Iterator[tuple[int, Subproblem]]:
        """Yield the subproblems that need a learner, and record the other leaves' constants."""
        for leaf, labels in self._plan.leaves(leaves):
            constant = constant_prediction(
                self._plan.data.for_training(labels), self.space.has_features
            )
            if constant is None:
                subproblem = as_subproblem(labels, self._positions, self._seed(leaf))
                yield leaf, self._schedule.complete(subproblem)
            else:
                self.constants[leaf] = constant
                self._how.progress.advance()

    def _key_table(self, table: FeatureTable) -> None:
        if self._how.cache:
            self._table_key = resume.table_key(table, self._learner.fingerprint())

    def _train(
        self,
        run: RunJobs,
        subproblems: Iterable[tuple[int, Subproblem]],
        asked: Mapping[int, Ints | None] | None = None,
    ) -> Iterator[JobResult]:
        """Yield results in any order, from the cache where it has them."""
        cache = self._how.cache
        keys = {}
        cached = ClassifierStore()

        def missing() -> Iterator[Job]:
            for leaf, subproblem in subproblems:
                rows = asked[leaf] if asked else None
                job = Job(leaf, about_leaf(self._stack, leaf), subproblem, rows)
                if cache:
                    key = resume.subproblem_key(self._table_key, subproblem)
                    job = replace(job, trained=cache.get(key))
                    keys[leaf] = None if job.trained else key
                if job.trained and job.asked is None:
                    cached.put(leaf, job.trained)
                else:
                    yield job

        for result in run(missing()):
            if cache and (key := keys[result.leaf]) and isinstance(result.classifier, bytes):
                cache.put(key, result.classifier)
            yield result
        yield from (JobResult(leaf, classifier, None) for leaf, classifier in cached.items())

"""Training a learner on every leaf of a stack."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.dataset import Dataset
from reductions_cli.data.labels import Labels
from reductions_cli.errors import count
from reductions_cli.io.model import UNION, ClassifierStore, Model, about_leaf
from reductions_cli.learners.base import Learner, Subproblem, Table
from reductions_cli.learners.jobs import Executor, Job, Result, RetryPolicy, RunJobs
from reductions_cli.log import Progress
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.system import archives
from reductions_cli.system.startup import release_freed_memory
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.tasks.registry import task_of
from reductions_cli.training import resume
from reductions_cli.training.calibration import TrainedModel
from reductions_cli.training.cross_fitting import CrossFitting
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.plan import plan_subproblems
from reductions_cli.training.rounds import Rounds
from reductions_cli.training.subproblems import Subproblems, as_subproblem, constant_answer
from reductions_cli.training.training_set import TrainingSet

NO_BETTER_THAN_CONSTANT = (
    "on its validation set the model does no better than a constant answer. "
    "Check that the features say something about the label, or add examples."
)
_CLEAR_GAIN = 0.2


@dataclass(frozen=True)
class Training:
    """How to train. Only `seed`, `one_classifier` and `valid` can change the model."""

    seed: int = 0
    one_classifier: bool = False
    executor: Executor = field(default_factory=lambda: LocalPool(1))
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    cache: resume.Cache | None = None
    progress: Progress = field(default_factory=Progress)
    valid: Dataset | None = None


def train(
    dataset: Dataset,
    options: LabelOptions,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    how: Training,
) -> Model:
    """With no `requests`, plain examples get a stack that suits them and the learner."""
    valid = how.valid if learner.abilities.validates else None
    if how.valid and not valid:
        log.warn(
            f"--valid is not used: {learner.record.name} holds nothing out, and there is no --tune."
        )
    subproblems = plan_subproblems(
        dataset, options, requests, learner, how.seed, how.progress, valid
    )
    model = fit_model(subproblems, learner, how)
    warn_if_constant(model, learner)
    return model


def warn_if_constant(model: Model, learner: Learner[Any, Any]) -> None:
    if not model.classifiers:
        log.warn("no subproblem had two labels and a feature, so every answer will be the same.")
        return
    # Early stopping picks the luckiest round, and the luckiest of many subproblems is luckier yet.
    luck = 1.3 + math.sqrt(2 * math.log(len(model.classifiers)))
    any_validated = False
    for classifier in model.classifiers.values() if learner.abilities.validates else ():
        if validated := learner.validation(archives.unpack(classifier)):
            if validated.standard_errors > luck or validated.gain > _CLEAR_GAIN:
                return
            any_validated = True
    if any_validated:
        log.warn(NO_BETTER_THAN_CONSTANT)


def cross_fitting(learner: Learner[Any, Any], how: Training) -> CrossFitting:
    fit = partial(fit_model, learner=learner, how=replace(how, one_classifier=False))
    return CrossFitting(learner, fit, how.retry, how.seed)


def estimated_costs(
    stack: Stack, data: TrainingSet, learner: Learner[Any, Any], how: Training
) -> Labels:
    """A log as the costs that the stack's estimator makes, by that stage's seed and folds."""
    assert stack.estimator
    fitting = cross_fitting(learner, replace(how, seed=stack.estimator.seed))
    fitting = replace(fitting, folds=stack.estimator.settings["folds"])
    return fitting.doubly_robust_costs(stack, data)


def fit_model(plan: Subproblems, learner: Learner[Any, Any], how: Training) -> Model:
    if plan.stack.estimator:
        plan.data = plan.data.with_only(estimated_costs(plan.stack, plan.data, learner, how))
    learner = learner.for_problem(plan.stack.makes)
    if not learner.abilities.validates:
        plan.data = plan.data.with_only(plan.data.for_training(plan.data.labels))
    trainer = _Trainer(plan, learner, how)
    if trainer.adaptive or not how.one_classifier:
        trainer.train_each_leaf()
    if how.one_classifier:
        trainer.train_one_classifier()
    if how.cache and how.cache.reused:
        log.info(f"reused {count(how.cache.reused, 'subproblem')} from an earlier run.")
    model = Model(
        plan.stack,
        trainer.space,
        learner.record,
        dict(sorted(trainer.constants.items())),
        trainer.classifiers,
        trainer.table.height,
        crossed=how.one_classifier and learner.abilities.linear,
    )
    trained = TrainedModel(
        model, learner, trainer.table, trainer.subproblems, how.executor, how.retry
    )
    task_of(plan.stack).calibrate(trained)
    return model


class _Trainer:
    def __init__(self, plan: Subproblems, learner: Learner[Any, Any], how: Training) -> None:
        self._plan, self._stack, self._learner, self._how = plan, plan.stack, learner, how
        self.adaptive = any(stage.adaptive for stage in plan.stack.stages)
        how.progress.begin("preparing features")
        if self.adaptive:  # which rows its leaves will keep is not known yet
            kept = np.zeros(plan.data.stored, bool)
            kept[plan.data.labels.index] = True
        else:
            plan.fit_stages()
            kept = plan.kept()
        arranged = plan.data.arrange(kept, learner.abilities, how.seed)
        self.space, self.table, self._positions = arranged
        plan.data.release_features()
        release_freed_memory()
        self.constants: dict[int, float] = {}
        self.classifiers = ClassifierStore()
        self._table_key, self._advice = b"", ""

    def train_each_leaf(self) -> None:
        self._key_table(self.table)
        with self._how.executor.open(self._learner, self.table, self._how.retry) as run:
            self._how.progress.begin("training", self._stack.leaves)
            if self.adaptive:
                Rounds(self._plan, self.table, self._positions, partial(self._predict, run)).train()
            else:
                self._train_leaves(run, range(self._stack.leaves))

    def train_one_classifier(self) -> None:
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
        """Returns each leaf's predictions for the rows that it is `asked` about."""
        learner, kept, predictions = self._learner, list[Result](), {}
        if (
            learner.abilities.takes_advice
            and not self._advice
            and (pilots := self._plan.pilots(leaves))
        ):
            self._advice = learner.advise([])
            results = sorted(
                self._train(run, self.subproblems(pilots), asked), key=lambda r: r.leaf
            )
            files = [archives.unpack(result.classifier) for result in results]
            self._advice = learner.advise(files)
            kept = [r for r, own in zip(results, files, strict=True) if learner.keeps_pilot(own)]
        done = {result.leaf for result in kept} | self.constants.keys()
        others = self.subproblems([leaf for leaf in leaves if leaf not in done])
        for result in chain(kept, self._train(run, others, asked)):
            self.classifiers.put(result.leaf, result.classifier)
            if result.answers is not None:
                predictions[result.leaf] = result.answers.astype(np.float32)
            self._how.progress.advance()
        return predictions

    def _seed(self, leaf: int) -> int:
        return int(scramble(self._how.seed, leaf)[0]) >> 33

    def subproblems(self, leaves: Sequence[int]) -> Iterator[tuple[int, Subproblem]]:
        for leaf, labels in self._plan.leaves(leaves):
            constant = constant_answer(self._plan.data.for_training(labels), bool(self.space.names))
            if constant is None:
                subproblem = as_subproblem(labels, self._positions, self._seed(leaf))
                yield leaf, replace(subproblem, advice=self._advice)
            else:
                self.constants[leaf] = constant
                self._how.progress.advance()

    def _key_table(self, table: Table) -> None:
        if self._how.cache:
            self._table_key = resume.table_key(table, self._learner.fingerprint())

    def _train(
        self,
        run: RunJobs,
        subproblems: Iterable[tuple[int, Subproblem]],
        asked: Mapping[int, Ints | None] | None = None,
    ) -> Iterator[Result]:
        """Results in any order, from the cache where it has them."""
        cache, keys, cached = self._how.cache, {}, ClassifierStore()

        def missing() -> Iterator[Job]:
            for leaf, subproblem in subproblems:
                job = Job(
                    leaf, about_leaf(self._stack, leaf), subproblem, asked[leaf] if asked else None
                )
                if cache:
                    key = resume.subproblem_key(self._table_key, subproblem)
                    job = replace(job, trained=cache.get(key))
                    keys[leaf] = None if job.trained else key
                if job.trained and job.asked is None:
                    cached.put(leaf, job.trained)
                else:
                    yield job

        for result in run(missing()):
            if cache and (key := keys[result.leaf]):
                cache.put(key, result.classifier)
            yield result
        yield from (Result(leaf, classifier, None) for leaf, classifier in cached.items())

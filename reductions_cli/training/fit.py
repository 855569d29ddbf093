"""Training a learner on every leaf of a stack."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.dataset import Dataset
from reductions_cli.errors import count
from reductions_cli.io.model import UNION, ClassifierStore, Model, about_leaf
from reductions_cli.learners.base import Learner, Subproblem, Table
from reductions_cli.learners.jobs import Executor, Job, RetryPolicy, RunJobs
from reductions_cli.log import Progress
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system import archives
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.tasks.registry import task_of
from reductions_cli.training import resume
from reductions_cli.training.calibration import TrainedModel
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.plan import plan_subproblems
from reductions_cli.training.rounds import Rounds
from reductions_cli.training.subproblems import PILOTS, Subproblems, as_subproblem, constant_answer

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


def fit_model(plan: Subproblems, learner: Learner[Any, Any], how: Training) -> Model:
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
        self.constants: dict[int, float] = {}
        self.classifiers = ClassifierStore()
        self._table_key, self._advice = b"", ""
        self._latest: dict[int, bytes] = {}  # the store cannot be read while it grows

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
                self._train(run, [(UNION, subproblem)])

    def _predict(self, run: RunJobs, asked: Mapping[int, Ints | None]) -> dict[int, Floats]:
        predictions = self._train_leaves(run, list(asked), asked)
        for leaf in self.constants.keys() & asked:
            if (rows := asked[leaf]) is not None:
                predictions[leaf] = np.full(len(rows), self.constants[leaf])
        return predictions

    def _train_leaves(
        self, run: RunJobs, leaves: Sequence[int], asked: Mapping[int, Ints | None] | None = None
    ) -> dict[int, Floats]:
        predictions, pilots = {}, []
        if self._learner.abilities.takes_advice and not self._advice:
            pilots = self._plan.pilots(leaves)
            self._advice = self._learner.advise([]) if pilots else ""
            predictions = self._train(run, self.subproblems(pilots), asked)
            if trained := [self._latest.pop(leaf) for leaf in pilots if leaf in self._latest]:
                self._advice = self._learner.advise(list(map(archives.unpack, trained)))
        others = [leaf for leaf in leaves if leaf not in pilots]
        return predictions | self._train(run, self.subproblems(others), asked)

    def _keep(self, leaf: int, classifier: bytes) -> None:
        self.classifiers.put(leaf, classifier)
        self._latest[leaf] = classifier
        if len(self._latest) > PILOTS:
            del self._latest[next(iter(self._latest))]
        self._how.progress.advance()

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
    ) -> dict[int, Floats]:
        """Returns each leaf's predictions for the rows that it is `asked` about."""
        cache, keys, predictions = self._how.cache, {}, {}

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
                    self._keep(leaf, job.trained)
                else:
                    yield job

        for result in run(missing()):
            if cache and (key := keys[result.leaf]):
                cache.put(key, result.classifier)
            self._keep(result.leaf, result.classifier)
            if result.answers is not None:
                predictions[result.leaf] = result.answers.astype(np.float32)
        return predictions

"""Training a learner on every leaf of a stack."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.errors import count
from reductions_cli.io.batch import LabelOptions
from reductions_cli.io.examples import open_examples
from reductions_cli.io.model import UNION, ClassifierStore, Model, about_leaf
from reductions_cli.io.source import Source
from reductions_cli.learners.base import Learner, Subproblem, Table
from reductions_cli.learners.jobs import Executor, Job, RetryPolicy, RunJobs
from reductions_cli.log import Progress
from reductions_cli.prediction.one_classifier import Union
from reductions_cli.randomness import scramble
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.system import archives
from reductions_cli.training import resume
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.plan import add_costing, add_stages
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
    """How to train. Only `seed` and `one_classifier` can change the model."""

    seed: int = 0
    one_classifier: bool = False
    executor: Executor = field(default_factory=lambda: LocalPool(1))
    retry: RetryPolicy = field(default_factory=RetryPolicy)
    cache: resume.Cache | None = None
    progress: Progress = field(default_factory=Progress)


def train(
    source: Source,
    reading: LabelOptions,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    how: Training,
) -> Model:
    """With no `requests`, plain examples get a stack that suits them and the learner."""
    tree = plan_subproblems(source, reading, requests, learner, how)
    with closing(tree.data):
        model = fit_model(tree, learner, how)
    warn_if_constant(model, learner)
    return model


def warn_if_constant(model: Model, learner: Learner[Any, Any]) -> None:
    if not model.classifiers:
        log.warn("no subproblem had two labels and a feature, so every answer will be the same.")
        return
    # Early stopping picks the luckiest round, and the luckiest of many subproblems is luckier yet.
    luck = 1.3 + math.sqrt(2 * math.log(len(model.classifiers)))
    for classifier in model.classifiers.values():
        validated = learner.validation(archives.unpack(classifier))
        if not validated or validated.standard_errors > luck or validated.gain > _CLEAR_GAIN:
            return
    log.warn(NO_BETTER_THAN_CONSTANT)


def plan_subproblems(
    source: Source,
    reading: LabelOptions,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    how: Training,
) -> Subproblems:
    """Read the examples, and complete their stack for the learner."""
    examples = open_examples(source, reading, requests[0].name if requests else None)
    stack, depth = examples.stack, len(examples.stack)
    add = partial(
        add_stages, stack, requests, learner.record.name, learner.abilities, how.seed, source.limits
    )
    chooses = requests is None and not depth
    if not chooses:  # a slip in the stack should not wait for the reading
        add()
    data = TrainingSet(examples, depth, how.progress, learner.abilities.ordered)
    if chooses:
        add(data)
    if not add_costing(stack, data, learner, how.seed, source.limits) and chooses:
        log.info(f"a {stack.problem} problem: --task {stack.problem} --stack '{stack.words()}'")
    return Subproblems(stack, data)


def fit_model(tree: Subproblems, learner: Learner[Any, Any], how: Training) -> Model:
    learner = learner.for_problem(tree.stack.makes)
    trainer = _Trainer(tree, learner, how)
    if trainer.adaptive or not how.one_classifier:
        trainer.train_each_leaf()
    if how.one_classifier:
        trainer.train_one_classifier()
    if how.cache and how.cache.reused:
        log.info(f"reused {count(how.cache.reused, 'subproblem')} from an earlier run.")
    return Model(
        tree.stack,
        trainer.space,
        learner.record,
        dict(sorted(trainer.constants.items())),
        trainer.classifiers,
        trainer.table.height,
        crossed=how.one_classifier and learner.abilities.linear,
    )


class _Trainer:
    def __init__(self, tree: Subproblems, learner: Learner[Any, Any], how: Training) -> None:
        self._tree, self._stack, self._learner, self._how = tree, tree.stack, learner, how
        self.adaptive = any(stage.adaptive for stage in tree.stack.stages)
        how.progress.begin("preparing features")
        if self.adaptive:  # which rows its leaves will keep is not known yet
            kept = np.zeros(tree.data.stored, bool)
            kept[tree.data.labels.index] = True
        else:
            tree.fit_stages()
            kept = tree.kept()
        arranged = tree.data.arrange(kept, learner.abilities, how.seed)
        self.space, self.table, self._positions = arranged
        tree.data.close()
        self.constants: dict[int, float] = {}
        self.classifiers = ClassifierStore()
        self._table_key = b""

    def train_each_leaf(self) -> None:
        self._key_table(self.table)
        with self._how.executor.open(self._learner, self.table, self._how.retry) as run:
            self._how.progress.begin("training", self._stack.leaves)
            if self.adaptive:
                Rounds(self._tree, self.table, self._positions, partial(self._hear, run)).grow()
            else:
                self._train(run, self._subproblems(range(self._stack.leaves)))

    def train_one_classifier(self) -> None:
        self.classifiers = ClassifierStore()
        if parts := dict(self._subproblems(range(self._stack.leaves))):
            union = Union(self._stack, self.space.names, self._learner.abilities.linear)
            table, subproblem = union.merge(self.table, parts, self._seed(UNION))
            self._key_table(table)
            with self._how.executor.open(self._learner, table, self._how.retry) as run:
                self._how.progress.begin("training one classifier")
                self._train(run, [(UNION, subproblem)])

    def _hear(
        self, run: RunJobs, leaves: Sequence[int], asked: Callable[[int], Ints] | None
    ) -> dict[int, Floats]:
        heard = self._train(run, self._subproblems(leaves), asked)
        if asked:
            for leaf in self.constants.keys() & leaves:
                heard[leaf] = np.full(len(asked(leaf)), self.constants[leaf])
        return heard

    def _seed(self, leaf: int) -> int:
        return int(scramble(self._how.seed, leaf)[0]) >> 33

    def _subproblems(self, leaves: Sequence[int]) -> Iterator[tuple[int, Subproblem]]:
        for leaf, labels in self._tree.leaves(leaves):
            constant = constant_answer(labels, bool(self.space.names))
            if constant is None:
                yield leaf, as_subproblem(labels, self._positions, self._seed(leaf))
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
        asked: Callable[[int], Ints] | None = None,
    ) -> dict[int, Floats]:
        """Returns each leaf's answers on the rows that it is `asked` about."""
        cache, keys, heard = self._how.cache, {}, {}

        def missing() -> Iterator[Job]:
            for leaf, subproblem in subproblems:
                job = Job(
                    leaf, about_leaf(self._stack, leaf), subproblem, asked(leaf) if asked else None
                )
                if cache:
                    key = resume.subproblem_key(self._table_key, subproblem)
                    job = replace(job, trained=cache.get(key))
                    keys[leaf] = None if job.trained else key
                if job.trained and not asked:
                    self.classifiers.put(leaf, job.trained)
                    self._how.progress.advance()
                else:
                    yield job

        for result in run(missing()):
            if cache and (key := keys[result.leaf]):
                cache.put(key, result.classifier)
            self.classifiers.put(result.leaf, result.classifier)
            if result.answers is not None:
                heard[result.leaf] = result.answers.astype(np.float32)
            self._how.progress.advance()
        return heard

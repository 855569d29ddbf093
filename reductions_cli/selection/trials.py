"""A trial trains and tests one stack and one learner on one data set, with one seed."""

import hashlib
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reductions_cli import __version__, log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.datasets.experiment_checks import check_experiment
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.opening import (
    open_for_model,
    open_for_training,
    with_lists_to_train_on,
)
from reductions_cli.datasets.plain_input import PlainExamples
from reductions_cli.datasets.stack_words import parse_stack
from reductions_cli.datasets.training_input import open_training
from reductions_cli.errors import ReductionsError, UsageError, count, printable
from reductions_cli.evaluation.labelled import LabelledPredictions, warn_of_training_rows
from reductions_cli.evaluation.off_policy import check_logged_propensities
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.formats.source import Source
from reductions_cli.learners.base import Learner
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.learners.external.dependencies import checksums
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.selection.experiment import DataSet, Experiment, LearnerChoice, StackChoice
from reductions_cli.selection.splits import Split, split_into_folds
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.fit import train
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.plan import with_stages_for
from reductions_cli.training.resume import Cache
from reductions_cli.training.trainer import Training
from reductions_cli.user_stages.catalog import StageFinder, code_fingerprint

_OUTCOME_VERSION = 2  # of a trial's entry in a cache


@dataclass(frozen=True)
class Combination:
    """This is one data set, stack, learner and seed that an experiment asks for."""

    data: DataSet
    stack: StackChoice
    learner_name: str
    seed: int

    def __str__(self) -> str:
        names = self.data.name, self.stack.name, self.learner_name
        return printable(f"{', '.join(names)}, seed {self.seed}")


@dataclass(frozen=True)
class Trial(Combination):
    """This is a combination that has been checked, and is ready to run."""

    requests: Sequence[StageRequest] | None
    reading: LabelOptions
    learner: Learner[Any, Any]
    key: str  # changes with anything that could change the outcome


@dataclass(frozen=True)
class Failure(Combination):
    """This is a combination that does not fit together, or whose trial failed."""

    reason: str

    @classmethod
    def of(cls, asked: Combination, error: ReductionsError) -> "Failure":
        """Return the failure with the first line of its error, and warn of the whole error."""
        topic = f"{asked.data.name} {asked.stack.name} {asked.learner_name}"  # once for all seeds
        log.warn(f"the trial of {asked} failed: {error}", topic=topic)
        reason = str(error).partition("\n")[0]
        return cls(asked.data, asked.stack, asked.learner_name, asked.seed, reason)


@dataclass(frozen=True)
class Outcome:
    """This is what a finished trial measured."""

    metric: str
    is_reward: bool  # the loss is a negated reward
    seconds: float  # to train and test, on all folds
    trained: str  # the stack, less its seeds
    stages_added: bool
    fits: float  # in each fold
    constant_loss: float | None
    losses: Floats  # of each example, in the file's order
    units: Floats  # a number above 0 for each example, which it shares with the rest of its unit

    def packed(self) -> bytes:
        """Return the outcome as an entry for a cache."""
        head = {key: value for key, value in vars(self).items() if key not in ("losses", "units")}
        arrays = np.array([self.losses, self.units], "<f8")
        return json.dumps(head).encode() + b"\n" + arrays.tobytes()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Outcome":
        """Return the outcome that an entry of a cache holds."""
        head, _, arrays = packed.partition(b"\n")
        losses, units = np.frombuffer(arrays, "<f8").reshape(2, -1)
        return cls(**json.loads(head), losses=losses, units=units)


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Put a place in front of the message of any error in this block."""
    try:
        yield
    except ReductionsError as error:
        raise type(error)(f"{place}: {error}") from error


def plan(
    experiment: Experiment,
    limits: Limits,
    keep_going: bool = False,
    timeout: float | None = None,
    features: str | None = None,
) -> list[Trial | Failure]:
    """Return every trial. Each is checked here, so that a mistake does not end a long run.

    If `keep_going`, one that cannot run becomes a `Failure`, where it would raise an error.
    """
    trials: list[Trial | Failure] = []
    for data in experiment.data:
        planner = _Planner(data, experiment.folder, limits, StageFinder(timeout=timeout), features)
        for learner, stack, seed in product(data.learners, data.stacks, experiment.seeds):
            try:
                trials.append(planner.trial(learner, stack, seed))
            except ReductionsError as error:
                if not keep_going:
                    raise
                trials.append(Failure.of(Combination(data, stack, learner.name, seed), error))
    return trials


class _Planner:
    """This checks the trials of one data set. It reads the data, and finds each learner, once."""

    def __init__(
        self, data: DataSet, folder: Path, limits: Limits, finder: StageFinder, features: str | None
    ) -> None:
        self._finder = finder
        self._features = features
        self._data = data
        self._folder = folder
        self._limits = limits
        self._learners: dict[LearnerChoice, Learner[Any, Any]] = {}
        self._loss_settings: dict[str, Any] | None = None

    @cached_property
    def _examples(self) -> PlainExamples:
        source = Source.of([self._data.train], limits=self._limits, table=self._data.table)
        # Encoded, a table of nothing but paths would have no features.
        forms = (learner.abilities.raw for learner in self._learners.values())
        source = source.with_raw_features(next(forms))
        with log.warnings_only():
            return PlainExamples(source, self._data.reading)

    @cached_property
    def _data_fingerprint(self) -> object:
        data = self._data
        given = {"train": data.train, "test": data.test, "valid": data.valid}
        paths = {role: Path(path) for role, path in given.items() if path}
        return checksums(paths), data.folds, self._examples.featurizer

    def _learner(self, choice: LearnerChoice) -> Learner[Any, Any]:
        if choice not in self._learners:
            with _at(choice.location):
                self._learners[choice] = learner_to_train(
                    choice.learner, choice.args, self._features
                )
        return self._learners[choice]

    def trial(self, choice: LearnerChoice, stack: StackChoice, seed: int) -> Trial:
        """Return the trial of a learner and a stack, or raise an error if they cannot run."""
        learner = self._learner(choice)
        given = self._examples.stack
        # The task is settled once, or `probe` would be evaluated on squared error beside another
        # stack's error rate.
        reading = replace(self._data.reading, task=given.problem)
        with _at(stack.location), chdir(self._folder):
            requests, said = parse_stack(stack.words, reading, seed, self._finder)
            if said != reading:
                raise UsageError("give task, classes and positive with the data set.")
            complete = with_stages_for(given, requests, learner, seed, self._limits)
            self._check_same_loss(task_of(complete).settings)
        stages = complete.state(), code_fingerprint(complete)
        method = stages, requests is None, stack.one_classifier, learner.fingerprint()
        inputs = __version__, _OUTCOME_VERSION, self._data_fingerprint, reading, method, seed

        key = hashlib.sha256(ascii((inputs, learner.abilities.raw)).encode()).hexdigest()
        return Trial(self._data, stack, choice.name, seed, requests, reading, learner, key)

    def _check_same_loss(self, settings: dict[str, Any]) -> None:
        if self._loss_settings is None:
            self._loss_settings = settings
        if settings != self._loss_settings:
            raise UsageError(
                "two quantiles have different losses, which cannot be compared. "
                "Give each its own data set."
            )


class _Tested(NamedTuple):
    """This is a model that was trained on one split, with its predictions of the test set."""

    split: Split
    stack: Stack
    fits: int
    predictions: LabelledPredictions


@dataclass(frozen=True)
class Runner:
    """This runs trials, and keeps their outcomes in a cache."""

    jobs: int
    retry: RetryPolicy
    limits: Limits
    cache: Cache | None  # of classifiers too, so that a trial that was cut short is not all lost

    def run_all(
        self, trials: Sequence[Trial | Failure], progress: log.Progress, keep_going: bool = False
    ) -> list[Outcome | Failure]:
        """Return each trial's outcome. If `keep_going`, an error becomes a `Failure`."""
        finished = Cache(self.cache.folder, required=False) if self.cache else None
        outcomes: list[Outcome | Failure] = []
        progress.begin("trials", len(trials))
        for trial in trials:
            try:
                outcomes.append(trial if isinstance(trial, Failure) else self._run(trial, finished))
            except ReductionsError as error:
                if not keep_going:
                    error.add_note(f"This was the trial of {trial}.")
                    raise
                outcomes.append(Failure.of(trial, error))
            progress.advance()
        if finished and finished.reused:
            log.info(f"reused {count(finished.reused, 'trial')} from an earlier run.")
        return outcomes

    def _run(self, trial: Trial, finished: Cache | None) -> Outcome:
        if finished and (packed := finished.get(trial.key)):
            return Outcome.unpacked(packed)
        started = time.monotonic()
        source = Source.of([trial.data.train], limits=self.limits, table=trial.data.table)
        source = source.with_raw_features(trial.learner.abilities.raw)
        tested = [self._train_and_test(trial, source, split) for split in _splits(trial, source)]
        outcome = _outcome(trial, tested, time.monotonic() - started)
        if finished:
            finished.put(trial.key, outcome.packed())
        return outcome

    def _train_and_test(self, trial: Trial, source: Source, split: Split) -> _Tested:
        executor = LocalPool(self.jobs)
        how = Training(trial.seed, trial.stack.one_classifier, executor, self.retry, self.cache)
        valid = source.beside(trial.data.valid) if trial.data.valid else None
        with log.warnings_only():
            given = open_training(split.train, trial.reading, trial.requests, valid)
            model = train(given, trial.requests, trial.learner, how)
        predictor = Predictor(model, trial.learner, self.jobs, self.retry)
        test = open_for_model(split.test, model.stack, model.featurizer, labelled=True)
        if split.tested is None:
            check_experiment(test)
        predictions = predict_labelled(predictor, test)
        if model.stack.spec.arms is None:
            check_logged_propensities(predictions, test.name)
        if split.tested is None:
            warn_of_training_rows(predictions, test.name, "the models")
        return _Tested(split, model.stack, len(model.classifiers), predictions)


def _splits(trial: Trial, source: Source) -> Iterable[Split]:
    """Return the trial's training and test sets: its two files, or the folds of one."""
    problem = trial.reading.task
    assert problem
    with log.warnings_only():
        dataset = with_lists_to_train_on(open_for_training(source, trial.reading), problem)
    if trial.data.test is not None:
        return [Split(dataset, source.beside(trial.data.test))]
    return split_into_folds(dataset, trial.data.folds, trial.seed, CODECS[problem])


def _outcome(trial: Trial, tested: Sequence[_Tested], seconds: float) -> Outcome:
    """Join the losses of all the splits, in the file's order, so that trials can be paired."""
    last = tested[-1]
    parts = [each.predictions for each in tested]
    losses = np.concatenate([part.comparable_losses() for part in parts])
    units = last.predictions.design.units
    if last.split.tested is not None:
        rows = np.concatenate([_rows_in_file(each) for each in tested])
        losses = losses[np.argsort(rows)]
        units = None if last.split.units is None else last.split.units[np.sort(rows)]
    if units is None:
        units = np.arange(len(losses))

    metrics = [part.metric for part in parts]
    constants = [each for part in parts if (each := part.constant_losses()) is not None]
    constant_loss = None
    if len(constants) == len(parts):
        constant_loss = float(np.concatenate(constants).mean())
    return Outcome(
        metric="weighted" if "weighted" in metrics else metrics[0],
        is_reward=last.stack.spec.has_rewards,
        seconds=seconds,
        trained=re.sub(rf" --seed {trial.seed}\b", "", last.stack.words()),
        stages_added=trial.requests is None or len(last.stack.every_stage) > len(trial.requests),
        fits=float(np.mean([each.fits for each in tested])),
        constant_loss=constant_loss,
        losses=losses,
        units=1.0 + units,
    )


def _rows_in_file(tested: _Tested) -> Ints:
    """Return the place of each of a fold's test examples among the file's labelled rows."""
    assert tested.split.tested is not None
    leading = leading_rows(tested.predictions.task, tested.predictions.labels)
    return np.flatnonzero(tested.split.tested)[leading]

"""An experiment's trials: one stack and one learner on one data set, with one seed."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from reductions_cli import __version__, log
from reductions_cli.arrays import Floats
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
from reductions_cli.errors import ReductionsError, UsageError, printable
from reductions_cli.evaluation.labelled import warn_of_training_rows
from reductions_cli.evaluation.on_dataset import predict_labelled
from reductions_cli.formats.source import Source
from reductions_cli.learners.base import Learner
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.learners.external.dependencies import checksums
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.selection.experiment import DataSet, Experiment, StackChoice
from reductions_cli.selection.splits import Split, split_into_folds
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.fit import train
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.plan import with_stages_for
from reductions_cli.training.resume import Cache
from reductions_cli.training.trainer import Training

_ROLES = ("train", "test", "valid")


@dataclass(frozen=True)
class Trial:
    data: DataSet
    stack: StackChoice
    learner_name: str
    seed: int
    requests: Sequence[StageRequest] | None
    reading: LabelOptions
    learner: Learner[Any, Any]
    key: str  # changes with anything that could change the outcome

    def __str__(self) -> str:
        names = self.data.name, self.stack.name, self.learner_name
        return printable(f"{', '.join(names)}, seed {self.seed}")


@dataclass(frozen=True)
class Outcome:
    metric: str
    trained: str  # the stack, less its seeds
    stages_added: bool
    fits: float  # in each fold
    constant_loss: float | None
    losses: Floats  # of each example, in the file's order
    units: Floats  # a number above 0 for each example, which it shares with the rest of its unit

    def packed(self) -> bytes:
        head = {key: value for key, value in vars(self).items() if key not in ("losses", "units")}
        arrays = np.array([self.losses, self.units], "<f8")
        return json.dumps(head).encode() + b"\n" + arrays.tobytes()

    @classmethod
    def unpacked(cls, packed: bytes) -> "Outcome":
        head, _, arrays = packed.partition(b"\n")
        losses, units = np.frombuffer(arrays, "<f8").reshape(2, -1)
        return cls(**json.loads(head), losses=losses, units=units)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ReductionsError as error:
        raise type(error)(f"{place}: {error}") from error


def plan(experiment: Experiment, limits: Limits) -> list[Trial]:
    """Every stack and learner is checked here, so that a slip does not end a long run."""
    trials = []
    for data in experiment.data:
        # Settled once, or `probe` would be evaluated on squared error beside another stack's error.
        with log.warnings_only():
            examples = PlainExamples(
                Source.of([data.train], limits=limits, table=data.table), data.reading
            )
        given = examples.stack
        reading = replace(data.reading, task=given.problem)
        paths = {role: Path(path) for role in _ROLES if (path := getattr(data, role))}
        files = checksums(paths), data.folds, examples.featurizer
        settings = set()
        for choice in data.learners:
            with _at(choice.location):
                learner = learner_to_train(choice.learner, choice.args)
            for stack, seed in product(data.stacks, experiment.seeds):
                with _at(stack.location), chdir(experiment.folder):
                    requests, said = parse_stack(stack.words, reading, seed)
                    if said != reading:
                        raise UsageError("give task, classes and positive with the data set.")
                    trying = with_stages_for(given, requests, learner, seed, limits)
                    settings.add(tuple(task_of(trying).settings.items()))
                    if len(settings) > 1:
                        raise UsageError(
                            "two quantiles have different losses, which cannot be compared. "
                            "Give each its own data set."
                        )
                method = (
                    trying.state(),
                    requests is None,
                    stack.one_classifier,
                    learner.fingerprint(),
                    seed,
                )
                key = hashlib.sha256(ascii((__version__, files, reading, method)).encode())
                trials.append(
                    Trial(
                        data, stack, choice.name, seed, requests, reading, learner, key.hexdigest()
                    )
                )
    return trials


@dataclass(frozen=True)
class Runner:
    jobs: int
    retry: RetryPolicy
    limits: Limits
    cache: Cache | None  # of classifiers, so that even a trial that was cut short is not all lost

    def run(self, trial: Trial) -> Outcome:
        how = Training(
            trial.seed, trial.stack.one_classifier, LocalPool(self.jobs), self.retry, self.cache
        )
        data = trial.data
        parts = []
        positions = []
        fits = []
        with log.warnings_only():
            source = Source.of([data.train], limits=self.limits, table=data.table)
            reading = trial.reading
            assert reading.task
            dataset = with_lists_to_train_on(open_for_training(source, reading), reading.task)
        if data.test is None:
            folds = split_into_folds(dataset, data.folds, trial.seed, CODECS[reading.task])
        else:
            folds = iter([Split(dataset, source.beside(data.test))])
        for fold in folds:
            valid = source.beside(data.valid) if data.valid else None
            with log.warnings_only():
                given = open_training(fold.train, reading, trial.requests, valid)
                model = train(given, trial.requests, trial.learner, how)
            predictor = Predictor(model, trial.learner, self.jobs, self.retry)
            test = open_for_model(fold.test, model.stack, model.featurizer, labelled=True)
            if fold.tested is None:
                check_experiment(test)
            parts.append(predict_labelled(predictor, test))
            fits.append(len(model.classifiers))
            if fold.tested is not None:
                leading = leading_rows(predictor.task, parts[-1].labels)
                positions.append(np.flatnonzero(fold.tested)[leading])
        losses = np.concatenate([part.comparable_losses() for part in parts])
        units = parts[0].design.units
        if positions:
            rows = np.concatenate(positions)
            losses = losses[np.argsort(rows)]
            units = None if fold.units is None else fold.units[np.sort(rows)]
        else:
            warn_of_training_rows(parts[0], fold.test.name, "the models")
        numbers = 1.0 + (np.arange(len(losses)) if units is None else units)
        metric = max((part.metric for part in parts), key="weighted".__eq__)
        constants = [each for part in parts if (each := part.constant_losses()) is not None]
        constant = float(np.concatenate(constants).mean()) if len(constants) == len(parts) else None
        trained = re.sub(rf" --seed {trial.seed}\b", "", model.stack.words())
        added = trial.requests is None or len(model.stack.every_stage) > len(trial.requests)
        return Outcome(metric, trained, added, float(np.mean(fits)), constant, losses, numbers)

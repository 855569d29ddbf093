"""The public `train`."""

import functools
import importlib.util
import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.api.arguments import (
    Data,
    PathName,
    as_one_call,
    checked_jobs,
    is_seconds,
    open_data,
    optional_path,
    retry_policy,
    split_words,
)
from reductions_cli.api.model import Model
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.opening import model_dataset, training_dataset
from reductions_cli.datasets.stack_words import LABEL_OPTIONS, label_options, parse_stack
from reductions_cli.datasets.task_options import TASK_OPTIONS, with_task_options
from reductions_cli.datasets.training_input import open_training
from reductions_cli.decisions.promise import Promise
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.features.embedding.embedder import embedding_with
from reductions_cli.formats.model_file import save_model
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.source import Source
from reductions_cli.learners.catalog import (
    DEFAULT,
    LearnerChoice,
    learner_to_train,
)
from reductions_cli.learners.jobs import Executor
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.model.trained import TrainedModel
from reductions_cli.reductions.base import SEED
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training import fit
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.promising import train_with_promise
from reductions_cli.training.resume import open_cache
from reductions_cli.training.trainer import Training
from reductions_cli.workflows.propensities import with_propensities


def train(
    data: Data,
    *,
    output: PathName | None = None,
    stack: str | None = None,
    learner: LearnerChoice = DEFAULT,
    learner_args: str | Sequence[str] | Mapping[str, Any] = (),
    seed: int = 0,
    valid: Data | None = None,
    tune: bool = False,
    budget: float | None = None,
    coverage: float | None = None,
    per_class: bool = False,
    max_error: float | None = None,
    confidence: float | None = None,
    one_classifier: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    cache: PathName | None = None,
    scheduler: object = None,
    estimate_propensities: bool = False,
    partial: bool = False,
    skip_bad_lines: bool = False,
    limit: Mapping[str, int] | None = None,
    progress: Progress | None = None,
    **about_data: Any,
) -> Model:
    """Train a model. The keywords are the flags of `reductions train`, with _ for -.

    With `output`, the model is saved there, and a run that is cut short can be resumed.
    """
    about_labels = {o.name: about_data.pop(o.name, None) for o in (*LABEL_OPTIONS, *TASK_OPTIONS)}
    for name in ("positive", "classes"):  # a frame's classes may be numbers or booleans
        if isinstance(about_labels[name], int | float | np.number | np.bool_):
            about_labels[name] = str(about_labels[name])
    if budget is not None and not (tune and is_seconds(budget)):
        raise UsageError("--budget is the seconds that --tune may take. Give --tune, and a number.")
    promise = Promise.asked(coverage, per_class, max_error, confidence)
    with as_one_call(), ExitStack() as opened:
        dataset = open_data(data, Limits.of(limit or {}), skip_bad_lines, **about_data)
        jobs = checked_jobs(jobs)
        opened.enter_context(embedding_with(jobs, optional_path(cache)))
        options = label_options(about_labels | {"partial": partial})
        requests, options = parse_stack(stack, options, SEED.check(seed))
        options = with_task_options(options, about_labels)
        output = None if output is None else os.fspath(output)
        if output is not None:
            check_model_output(output, dataset.paths if isinstance(dataset, Source) else ())
        args = split_words(learner_args)
        retry = retry_policy(timeout, retries, keep)
        chosen = learner_to_train(learner, args)
        how = Training(
            seed,
            one_classifier,
            opened.enter_context(_executor(scheduler, jobs)),
            retry,
            opened.enter_context(open_cache(optional_path(cache), output or ""))
            if cache or output
            else None,
            progress or Progress(),
        )
        validation = None if valid is None else _like(dataset, valid)
        if estimate_propensities:
            dataset, options, validation = _as_logs(dataset, options, validation, how)
        # Under a guarantee, --valid is the calibration set, and must have no part in training.
        given = open_training(dataset, options, requests, None if promise else validation)

        def fit_to(given: TrainingInput, requests: Sequence[StageRequest] | None) -> TrainedModel:
            is_experiment = given.stack.spec.arms is not None
            if tune and is_experiment:
                log.warn("--tune is not used: an experiment's noise would choose at random.")
            if not tune or is_experiment:
                return fit.train(given, requests, chosen, how)
            from reductions_cli.selection.tune import Tuning, tune_and_train

            make_learner = functools.partial(learner_to_train, learner)
            return tune_and_train(given, Tuning(requests, args, make_learner, budget, jobs), how)

        if promise:
            from reductions_cli.workflows.calibrate import calibrate_model

            on_valid = None
            if validation:
                on_valid = functools.partial(calibrate_model, dataset=validation, asked=promise)
            trained = train_with_promise(
                given, requests, promise, fit_to, chosen, how, options.balanced, on_valid
            )
        else:
            trained = fit_to(given, requests)
        trained = replace(trained, estimates_propensities=estimate_propensities)
        if output is not None:
            how.progress.begin("writing the model")
            save_model(trained, output)
    is_named = isinstance(learner, str | os.PathLike)
    return Model(trained, learner if is_named else chosen, jobs, retry, dataset.limits)


def _as_logs(
    dataset: Dataset, options: LabelOptions, valid: Dataset | None, how: Training
) -> tuple[Dataset, LabelOptions, Dataset | None]:
    """Estimate the propensities of the training examples, and those of --valid."""
    if options.task not in (None, Problem.BANDIT):
        raise UsageError(f"--estimate-propensities is for --task bandit, not {options.task}.")
    dataset, options = training_dataset(dataset, replace(options, estimates_propensities=True))
    logged = with_propensities(dataset, how)
    if valid:
        valid = model_dataset(
            valid, Stack(ProblemSpec(Problem.BANDIT)), dataset.featurizer, labelled=True
        )
        valid = with_propensities(valid, how)
    return logged, options, valid


def _like(dataset: Dataset, data: Data) -> Dataset:
    """More data, to be read with the same options on its layout."""
    other = open_data(data, dataset.limits, dataset.skip_bad_lines)
    if isinstance(dataset, Source) and isinstance(other, Source):
        return dataset.beside(*other.inputs)
    return other


def _executor(scheduler: object, jobs: int) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(LocalPool(jobs))
    if importlib.util.find_spec("distributed") is None:
        raise LearnerError("--scheduler needs Dask. Install it: pip install 'dask[distributed]'")
    from reductions_cli.training.dask_pool import connect

    return connect(scheduler)

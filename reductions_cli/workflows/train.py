"""The `train` verb reads the data, resolves its problem, fits the stack and saves the model."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from reductions_cli import log
from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.opening import open_for_model, open_for_training
from reductions_cli.datasets.stack_words import GivenStack, parse_stack
from reductions_cli.datasets.training_input import open_training
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import LearnerError, UsageError
from reductions_cli.features.embedding.embedder import embedding_with
from reductions_cli.formats.model_file import save_model
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.source import Source
from reductions_cli.learners.base import Learner
from reductions_cli.learners.catalog import LearnerChoice, learner_to_train
from reductions_cli.learners.jobs import Executor, RetryPolicy
from reductions_cli.log import Progress
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.fit import train as train_stack
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.resume import open_cache
from reductions_cli.training.trainer import Training
from reductions_cli.training.with_guarantee import train_with_guarantee
from reductions_cli.user_stages.catalog import StageChoice, StageFinder
from reductions_cli.workflows.calibrate import calibrate_model
from reductions_cli.workflows.propensities import with_propensities


@dataclass(frozen=True)
class TrainOptions:
    """This is what the user asked of training. Each field is a flag of `reductions train`."""

    labels: LabelOptions
    stack: "GivenStack | None"
    stages: Sequence[StageChoice]  # those that a reduced stream has been through
    learner: LearnerChoice
    learner_args: tuple[str, ...]
    features: str | None  # raw or encoded, or None for those that the learner asks for
    seed: int
    one_classifier: bool
    tune: bool
    budget: float | None  # in seconds
    guarantee: Guarantee | None
    output: str | None
    cache: Path | None
    scheduler: object  # a Dask cluster's address or client, or None
    jobs: int
    retry: RetryPolicy


def train(
    given: Input, valid: Input | None, options: TrainOptions, progress: Progress
) -> tuple[TrainedModel, Learner[Any, Any]]:
    """Return the trained model and its learner. With an `output`, the model is saved too."""
    if options.budget is not None and not options.tune:
        raise UsageError("--budget is the seconds that --tune may take. Give --tune, and a number.")
    finder = StageFinder(options.stages, options.retry.timeout)
    requests, labels = parse_stack(options.stack, options.labels, options.seed, finder)
    if requests is None:
        labels = replace(labels, guarantee=options.guarantee)
    if options.output is not None:
        check_model_output(options.output, given.files.paths if isinstance(given, Source) else ())
    learner = learner_to_train(options.learner, options.learner_args, options.features)
    if isinstance(given, Source):
        given = given.with_raw_features(learner.abilities.raw)

    with _training(options, progress) as how:
        if labels.estimates_propensities:
            given, valid = _with_estimated_propensities(given, valid, labels, how)
        fit = partial(_fit, learner=learner, options=options, how=how)
        if options.guarantee:
            # --valid is then the calibration set, and must have no part in training.
            on_valid = _calibrator(valid, options.guarantee) if valid else None
            examples = open_training(given, labels, requests)
            model = train_with_guarantee(
                examples, requests, options.guarantee, fit, learner, how, labels.balanced, on_valid
            )
        else:
            model = fit(open_training(given, labels, requests, valid, finder), requests)
        model = replace(model, estimates_propensities=labels.estimates_propensities)
        if options.output is not None:
            progress.begin("writing the model")
            save_model(model, options.output)
    return model, learner


@contextmanager
def _training(options: TrainOptions, progress: Progress) -> Iterator[Training]:
    """Yield the means to train: the executor, and a cache from which a cut run resumes."""
    with ExitStack() as opened:
        opened.enter_context(embedding_with(options.jobs, options.cache))
        executor = opened.enter_context(_executor(options.scheduler, options.jobs))
        cache = None
        if options.cache or options.output:
            cache = opened.enter_context(open_cache(options.cache, options.output or ""))
        yield Training(
            options.seed, options.one_classifier, executor, options.retry, cache, progress
        )


def _executor(scheduler: object, jobs: int) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(LocalPool(jobs))
    if importlib.util.find_spec("distributed") is None:
        raise LearnerError("--scheduler needs Dask. Install it: pip install 'dask[distributed]'")
    from reductions_cli.training.dask_pool import connect

    return connect(scheduler)


def _with_estimated_propensities(
    given: Input, valid: Input | None, labels: LabelOptions, how: Training
) -> tuple[Dataset, Dataset | None]:
    if labels.task not in (None, Problem.BANDIT):
        raise UsageError(f"--estimate-propensities is for --task bandit, not {labels.task}.")
    dataset = open_for_training(given, labels)
    logged = with_propensities(dataset, how)
    if valid is None:
        return logged, None
    any_log = Stack(ProblemSpec(Problem.BANDIT))
    valid = open_for_model(valid, any_log, dataset.featurizer, labelled=True)
    return logged, with_propensities(valid, how)


def _calibrator(valid: Input, guarantee: Guarantee) -> Callable[[Predictor], TrainedModel]:
    return lambda predictor: calibrate_model(predictor, valid, guarantee)


def _fit(
    examples: TrainingInput,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    options: TrainOptions,
    how: Training,
) -> TrainedModel:
    is_experiment = examples.stack.spec.arms is not None
    if options.tune and is_experiment:
        log.warn(
            "--tune is not used: a randomised experiment is too noisy to choose settings by "
            "validation."
        )
    if is_experiment or not options.tune:
        return train_stack(examples, requests, learner, how)
    from reductions_cli.selection.tune import Tuning, tune_and_train

    make_learner = partial(learner_to_train, options.learner, features=options.features)
    tuning = Tuning(
        requests, tuple(options.learner_args), make_learner, options.budget, options.jobs
    )
    return tune_and_train(examples, tuning, how)

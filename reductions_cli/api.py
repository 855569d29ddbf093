"""The Python interface: `train`, `load` and `Model`. The commands call it too.

>>> model = train("sample_data/vehicle.train.vw.gz", stack="oaa --soft", learner="default:linear")
>>> model.predict("sample_data/vehicle.test.vw.gz").shape
(282,)
"""

import functools
import importlib.util
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array
from reductions_cli.decisions.base import Predictions
from reductions_cli.decisions.exploration import Exploration, propensities_taken
from reductions_cli.decisions.promise import Promise
from reductions_cli.errors import DataError, LearnerError, ReductionsError, UsageError, listing
from reductions_cli.io.cost_rule import cost_rule
from reductions_cli.io.dataset import Dataset
from reductions_cli.io.datasets import model_dataset, training_dataset
from reductions_cli.io.example_reader import ExampleReader
from reductions_cli.io.labels.answers import AnswerCodec, answer_codec
from reductions_cli.io.labels.options import LabelOptions
from reductions_cli.io.model_file import load_model, save_model
from reductions_cli.io.model_output import check_model_output
from reductions_cli.io.source import Source
from reductions_cli.io.stack_words import (
    LABEL_OPTIONS,
    TASK_OPTIONS,
    label_options,
    parse_stack,
    with_task_options,
)
from reductions_cli.io.tables.options import TABLE_KEYWORDS, TableOptions
from reductions_cli.io.training_input import open_training
from reductions_cli.io.typed_files import Frame, is_frame
from reductions_cli.io.unlogged import with_propensities
from reductions_cli.learners.catalog import (
    DEFAULT,
    LearnerChoice,
    learner_of_model,
    learner_to_train,
    learner_words,
)
from reductions_cli.learners.jobs import Executor, RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.prediction.model import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.rules import rule_of
from reductions_cli.reductions.base import SEED
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.system.files import describe_os_error
from reductions_cli.system.startup import cores
from reductions_cli.training import fit
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.local_pool import LocalPool
from reductions_cli.training.promising import train_with_promise
from reductions_cli.training.resume import open_cache
from reductions_cli.training.trainer import Training

__all__ = ["Model", "ReductionsError", "load", "train"]
PathName: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathName | Frame | Sequence[PathName | Frame] | Dataset


@contextmanager
def _call() -> Iterator[None]:
    log.start_run()
    try:
        yield
    except OSError as error:
        failure = DataError(describe_os_error(error))
        failure.__notes__ = getattr(error, "__notes__", [])
        raise failure from error


def _dataset(data: Data, limits: Limits, /, skip_bad_lines: bool = False, **table: Any) -> Dataset:
    if unknown := table.keys() - TABLE_KEYWORDS:
        raise UsageError(f"there is no keyword {listing(sorted(unknown))}. See docs/python.md.")
    if isinstance(data, Dataset):
        return data
    inputs: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    paths = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in inputs]
    if not paths or not all(isinstance(each, str) or is_frame(each) for each in paths):
        raise UsageError(
            f"the data is a {type(data).__name__}. Give a path, a DataFrame, or a list of them."
        )
    return Source(paths, skip_bad_lines=skip_bad_lines, limits=limits, table=TableOptions.of(table))


def _explored(answers: AnswerCodec, parts: Iterable[Predictions]) -> Array:
    drawn = [(answers.values(p), propensities_taken(p)) for p in parts]
    columns = [np.concatenate(each) for each in zip(*drawn, strict=True)] or [np.zeros(0)] * 2
    fields = [("action", columns[0].dtype), ("probability", np.float64)]
    return np.asarray(np.rec.fromarrays(columns, fields))


@dataclass(eq=False, repr=False)
class Model:
    """A trained model, from `train` or `load`. It can be copied, pickled and shared by threads."""

    _trained: TrainedModel
    _learner: LearnerChoice | None
    _jobs: int
    _retry: RetryPolicy
    _limits: Limits

    def __getstate__(self) -> dict[str, Any]:
        """A copy loads its classifiers anew."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @functools.cached_property
    def _predictor(self) -> Predictor:
        learner = learner_of_model(self._trained.learner, self._learner)
        return Predictor(self._trained, learner, self._jobs, self._retry)

    @property
    def classes(self) -> tuple[str, ...]:
        """In the order of the columns of scores. Of two, the positive one is last."""
        return tuple(self._trained.stack.names)

    @property
    def promise(self) -> str | None:
        """What it promises, in a sentence."""
        promise = self._trained.promise
        return promise.sentence(bool(self.classes)) if promise else None

    def predict(
        self,
        data: Data,
        *,
        scores: bool = False,
        top_labels: int | None = None,
        explore: float | None = None,
        seed: int | None = None,
        cost_matrix: PathName | None = None,
        **reading: Any,
    ) -> Array:
        """A prediction for each example or, with `scores`, a row with a column for each class.

        With `explore`, each is a record with the fields `action` and `probability`.
        """
        with _call():
            predictor = self.predictor(cost_matrix)
            rule = predictor.rule.with_top_labels(_count("top_labels", top_labels))
            predictor = predictor.with_rule(rule)
            dataset = _dataset(data, self._limits, **reading)
            exploration = Exploration.of(rule, explore, seed, scores)
            answers = answer_codec(rule, self._trained.featurizer, scores)
            reader = ExampleReader.of(predictor, dataset, labelled=False)
            parts = reader.predictions(predictor, answers.needs_scores)
            if exploration:
                return _explored(answers, exploration.apply(parts))
            none = np.zeros((0, len(rule.stack.classes)) if answers.needs_scores else 0)
            return np.concatenate(list(map(answers.values, parts)) or [none])

    def evaluate(
        self,
        data: Data,
        *,
        top: int | None = None,
        estimate_propensities: bool = False,
        cost_matrix: PathName | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """What `reductions eval --json` prints."""
        from reductions_cli.io.evaluating import evaluate_model

        with _call():
            dataset, predictor = (
                _dataset(data, self._limits, **reading),
                self.predictor(cost_matrix),
            )
            found = evaluate_model(predictor, dataset, _count("top", top), estimate_propensities)
            return found.as_json()

    def explain(
        self, data: Data, *, rows: int | None = None, seed: int = 0, **reading: Any
    ) -> dict[str, Any]:
        """What `reductions explain --json` prints."""
        from reductions_cli.io.evaluating import explain_model

        with _call():
            dataset = _dataset(data, self._limits, **reading)
            return asdict(explain_model(self.predictor(), dataset, _count("rows", rows), seed))

    def calibrate(
        self,
        data: Data,
        *,
        coverage: float | None = None,
        per_class: bool = False,
        max_error: float | None = None,
        confidence: float | None = None,
        **reading: Any,
    ) -> "Model":
        """Another model, which keeps this promise. With none given, its own is renewed."""
        from reductions_cli.io.evaluating import calibrate_model

        with _call():
            asked = Promise.asked(coverage, per_class, max_error, confidence)
            dataset = _dataset(data, self._limits, **reading)
            return replace(self, _trained=calibrate_model(self._predictor, dataset, asked))

    def save(self, path: PathName) -> None:
        """The file appears whole or not at all, and replaces only another model."""
        with _call():
            check_model_output(os.fspath(path))
            save_model(self._trained, os.fspath(path))

    def predictor(
        self, cost_matrix: PathName | None = None, progress: Progress | None = None
    ) -> Predictor:
        """For the commands, which stream their predictions. It is not part of the interface."""
        model = self._trained
        rule = rule_of(model) if cost_matrix is None else cost_rule(os.fspath(cost_matrix), model)
        return self._predictor.with_rule(rule, progress)


def load(
    path: PathName,
    *,
    learner: LearnerChoice | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    limit: Mapping[str, int] | None = None,
) -> Model:
    """Read a model file. The keywords are the flags of `predict`.

    `learner` may also be a classifier object or its class, which allows its package to be loaded.
    """
    with _call():
        limits, retry = Limits.of(limit or {}), _retry(timeout, retries, keep)
        return Model(load_model(os.fspath(path), limits), learner, _jobs(jobs), retry, limits)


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
    scheduler: str | None = None,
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
    if budget is not None and not (tune and _is_seconds(budget)):
        raise UsageError("--budget is the seconds that --tune may take. Give --tune, and a number.")
    promise = Promise.asked(coverage, per_class, max_error, confidence)
    with _call(), ExitStack() as opened:
        dataset = _dataset(data, Limits.of(limit or {}), skip_bad_lines, **about_data)
        jobs = _jobs(jobs)
        options = label_options(about_labels | {"partial": partial})
        requests, options = parse_stack(stack, options, SEED.check(seed))
        options = with_task_options(options, about_labels)
        output = None if output is None else os.fspath(output)
        if output is not None:
            check_model_output(output, dataset.paths if isinstance(dataset, Source) else ())
        args, retry = split_words(learner_args), _retry(timeout, retries, keep)
        chosen = learner_to_train(learner, args)
        how = Training(
            seed,
            one_classifier,
            opened.enter_context(_executor(scheduler, jobs)),
            retry,
            opened.enter_context(open_cache(_path(cache), output or ""))
            if cache or output
            else None,
            progress or Progress(),
        )
        validation = None if valid is None else _like(dataset, valid)
        if estimate_propensities:
            dataset, options, validation = _as_logs(dataset, options, validation, how)
        given = open_training(dataset, options, requests, validation)

        def fit_to(given: TrainingInput, requests: Sequence[StageRequest] | None) -> TrainedModel:
            if not tune:
                return fit.train(given, requests, chosen, how)
            from reductions_cli.selection.tune import Tuning, tune_and_train

            make_learner = functools.partial(learner_to_train, learner)
            return tune_and_train(given, Tuning(requests, args, make_learner, budget, jobs), how)

        if promise:
            trained = train_with_promise(
                given, requests, promise, fit_to, chosen, how, options.balanced
            )
        else:
            trained = fit_to(given, requests)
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
    dataset, options = training_dataset(dataset, options)
    logged = with_propensities(dataset, how)
    if valid:
        valid = model_dataset(valid, Stack(Problem.BANDIT, ()), dataset.featurizer, labelled=True)
        valid = with_propensities(valid, how)
    return logged, options, valid


def _like(dataset: Dataset, data: Data) -> Dataset:
    """More data, to be read with the same options on its layout."""
    other = _dataset(data, dataset.limits, dataset.skip_bad_lines)
    if isinstance(dataset, Source) and isinstance(other, Source):
        return dataset.beside(*other.inputs)
    return other


def split_words(words: str | Sequence[str] | Mapping[str, Any]) -> tuple[str, ...]:
    if isinstance(words, Mapping):
        return learner_words(words)
    try:
        return tuple(shlex.split(words) if isinstance(words, str) else map(str, words))
    except ValueError as error:
        raise UsageError(f"--learner-args cannot be split into words: {error}.") from error


def _path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def _count(keyword: str, given: int | None) -> int | None:
    if given is not None and not (isinstance(given, int) and given > 0):
        raise UsageError(f"{keyword} is {given!r}. Give a whole number above 0.")
    return given


def _is_seconds(given: object) -> bool:
    return isinstance(given, int | float) and given > 0  # which NaN is not


def _retry(timeout: float | None, retries: int, keep: PathName | None) -> RetryPolicy:
    if timeout is not None and not _is_seconds(timeout):
        raise UsageError(f"timeout is {timeout!r}. Give a number of seconds above 0.")
    return RetryPolicy(timeout, _count("retries", retries or None) or 0, _path(keep))


def _jobs(given: int | None) -> int:
    return _count("jobs", given) or cores()


def _executor(scheduler: str | None, jobs: int) -> AbstractContextManager[Executor]:
    if scheduler is None:
        return nullcontext(LocalPool(jobs))
    if importlib.util.find_spec("distributed") is None:
        raise LearnerError("--scheduler needs Dask. Install it: pip install 'dask[distributed]'")
    from reductions_cli.training.dask_pool import connect

    return connect(scheduler)

"""The public `Model`, and `load`."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.api.arguments import (
    Data,
    PathName,
    as_one_call,
    checked_count,
    checked_jobs,
    open_data,
    retry_policy,
)
from reductions_cli.arrays import Array
from reductions_cli.datasets.in_memory import OneLine
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.base import Predictions
from reductions_cli.decisions.exploration import Exploration, propensities_taken
from reductions_cli.decisions.promise import Promise
from reductions_cli.errors import (
    BadLine,
    DataError,
    UsageError,
)
from reductions_cli.formats.model_file import load_model, save_model
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec, check_has_scores
from reductions_cli.formats.typed_files import is_frame
from reductions_cli.learners.catalog import (
    LearnerChoice,
    learner_of_model,
)
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.one_row import predict_row
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.reasons import Reasons
from reductions_cli.prediction.rules import rule_of
from reductions_cli.reductions.problems import Problem
from reductions_cli.workflows.cost_matrix_rule import cost_rule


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
        with as_one_call():
            predictor = self.predictor(cost_matrix)
            rule = predictor.rule.with_top_labels(checked_count("top_labels", top_labels))
            predictor = predictor.with_rule(rule)
            exploration = Exploration.of(rule, explore, seed, scores)
            answers = answer_codec(rule, self._trained.featurizer, scores)
            parts: Iterable[Predictions] = ()
            if not isinstance(data, list) or data:  # a service's batch may have no rows
                dataset = open_data(data, self._limits, **reading)
                reader = ExampleReader.of(predictor, dataset, labelled=False)
                parts = reader.predictions(predictor, answers.needs_scores)
            if exploration:
                return _explored(answers, exploration.apply(parts))
            none = np.zeros((0, len(rule.stack.classes)) if answers.needs_scores else 0)
            return np.concatenate(list(map(answers.values, parts)) or [none])

    def predict_one(
        self, row: Mapping[str, Any] | str, *, scores: bool = False, top_labels: int | None = None
    ) -> Any:
        """One answer, as a plain value. `row` is a dict by column or, for such a model, a VW line.

        With `scores` it is a dict, from each class to its score.
        """
        predictor, answers = self._for_one_row(
            bool(scores), checked_count("top_labels", top_labels)
        )
        featurizer = self._trained.featurizer
        rule = predictor.rule
        log.start_run()
        if isinstance(row, str):
            reader = ExampleReader.of(predictor, OneLine(row, self._limits), labelled=False)
            (part,) = reader.predictions(predictor, answers.needs_scores)
        elif not isinstance(row, Mapping) and (is_frame(row) or not hasattr(row, "to_dict")):
            raise UsageError(
                f"the row is a {type(row).__name__}. Give a dict, by column, or use `predict`."
            )
        elif not featurizer:
            raise UsageError("the model was not trained on a table. Give it a VW line, as text.")
        elif rule.problem is Problem.COST and featurizer.schema.named("cost"):
            # An empty cost forbids that choice, so the row's labels are read too.
            reader = ExampleReader.of(
                predictor, open_data([dict(row)], self._limits), labelled=False
            )
            (part,) = reader.predictions(predictor, answers.needs_scores)
        else:
            try:
                features = featurizer.transform_one(row if isinstance(row, Mapping) else dict(row))
            except BadLine as fault:
                raise DataError(str(fault)) from None
            for warning in featurizer.drift_of_one(features):
                log.warn(warning)
            part = predict_row(predictor, features, answers.needs_scores)
        if not answers.needs_scores:
            return answers.values(part).tolist()[0]
        return dict(
            zip(answers.class_values.tolist(), answers.values(part)[0].tolist(), strict=True)
        )

    def _for_one_row(self, scores: bool, top_labels: int | None) -> tuple[Predictor, AnswerCodec]:
        """Kept, as making them would take longer than the prediction."""
        made = vars(self).setdefault("_made", {})
        if (scores, top_labels) not in made:
            rule = self.predictor().rule.with_top_labels(top_labels)
            if rule.needs_lists:
                raise UsageError(
                    "this model answers a whole list at once. Give its rows to `predict`."
                )
            if scores:
                check_has_scores(rule)
            answers = answer_codec(rule, self._trained.featurizer, scores)
            made[scores, top_labels] = self._predictor.with_rule(rule), answers
        found: tuple[Predictor, AnswerCodec] = made[scores, top_labels]
        return found

    def reasons(self, data: Data, most: int = 3, **reading: Any) -> list[list[str]]:
        """For each row, the columns that did most for its answer."""
        with as_one_call():
            predictor = self.predictor()
            why = Reasons(predictor, checked_count("most", most) or 1)
            reader = ExampleReader.of(predictor, open_data(data, self._limits, **reading), False)
            return [
                names
                for part in reader.read(predictor.row_limits(True)[1])
                for names in why.of(part)
            ]

    def evaluate(
        self,
        data: Data,
        *,
        top: int | None = None,
        against: "Model | None" = None,
        estimate_propensities: bool = False,
        cost_matrix: PathName | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """What `reductions eval --json` prints."""
        from reductions_cli.workflows.evaluate import evaluate_model

        if against is not None and not isinstance(against, Model):
            raise UsageError(f"against is a {type(against).__name__}. Give a Model, from `load`.")
        with as_one_call():
            dataset = open_data(data, self._limits, **reading)
            predictor = self.predictor(cost_matrix)
            other = against.predictor(cost_matrix) if against else None
            found = evaluate_model(
                predictor, dataset, checked_count("top", top), estimate_propensities, other
            )
            return found.as_json()

    def explain(
        self, data: Data, *, rows: int | None = None, seed: int = 0, **reading: Any
    ) -> dict[str, Any]:
        """What `reductions explain --json` prints."""
        from reductions_cli.workflows.explain import explain_model

        with as_one_call():
            dataset = open_data(data, self._limits, **reading)
            return asdict(
                explain_model(self.predictor(), dataset, checked_count("rows", rows), seed)
            )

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
        from reductions_cli.workflows.calibrate import calibrate_model

        with as_one_call():
            asked = Promise.asked(coverage, per_class, max_error, confidence)
            dataset = open_data(data, self._limits, **reading)
            return replace(self, _trained=calibrate_model(self._predictor, dataset, asked))

    def save(self, path: PathName) -> None:
        """The file appears whole or not at all, and replaces only another model."""
        with as_one_call():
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
    encoder: PathName | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    limit: Mapping[str, int] | None = None,
) -> Model:
    """Read a model file. The keywords are the flags of `predict`.

    `learner` may also be a classifier object or its class, which allows its package to be loaded.
    """
    with as_one_call():
        limits = Limits.of(limit or {})
        retry = retry_policy(timeout, retries, keep)
        trained = load_model(os.fspath(path), limits)
        if encoder is not None and trained.featurizer:
            trained = replace(
                trained, featurizer=trained.featurizer.with_encoder(os.fspath(encoder))
            )
        return Model(trained, learner, checked_jobs(jobs), retry, limits)

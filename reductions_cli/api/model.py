"""This module has the public `Model`, and `load`."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from reductions_cli import log
from reductions_cli.api.arguments import (
    ColumnName,
    Data,
    PathName,
    as_one_call,
    checked_count,
    checked_jobs,
    checks_keywords,
    open_data,
    reads_tables,
    retry_policy,
    stage_list,
)
from reductions_cli.arrays import Array
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import UsageError
from reductions_cli.formats.model_file import save_model
from reductions_cli.formats.model_path import check_model_output
from reductions_cli.formats.source import Source
from reductions_cli.formats.typed_files import is_frame
from reductions_cli.learners.catalog import LearnerChoice, learner_of_model
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.user_stages.catalog import StageChoice, StageFinder
from reductions_cli.workflows.calibrate import calibrate_model
from reductions_cli.workflows.cost_matrix_rule import rule_under
from reductions_cli.workflows.gates import OF_EVALUATION, OF_PREDICTION, Gate
from reductions_cli.workflows.predict.arrays import prediction_array
from reductions_cli.workflows.predict.run import PredictionRun, PredictOptions
from reductions_cli.workflows.predict.single_row import SingleRowPredictor


@dataclass(eq=False, repr=False)
class Model:
    """This is a trained model, from `train` or `load`.

    It can be copied, pickled and shared by threads. Its methods take data as `train` does: a path,
    a frame, a list of those, or a list of dicts.
    """

    _trained: TrainedModel
    _learner: LearnerChoice | None
    _jobs: int
    _retry: RetryPolicy
    _limits: Limits

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the loaded classifiers, which a copy loads anew."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def classes(self) -> tuple[str, ...]:
        """Return the classes, in the order of the columns of scores.

        Of two, the positive one is last.
        """
        return tuple(self._trained.stack.names)

    @property
    def promise(self) -> str | None:
        """Return its conformal guarantee in a sentence, or None if it has none."""
        guarantee = self._trained.guarantee
        return guarantee.sentence(bool(self.classes)) if guarantee else None

    @checks_keywords
    @reads_tables
    def predict(
        self,
        data: Data,
        *,
        scores: bool = False,
        top_labels: int | None = None,
        explore: float | None = None,
        seed: int | None = None,
        fail_on: str | Sequence[str] | None = None,
        cost_matrix: PathName | None = None,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> Array:
        """Return an array with a prediction for each example.

        Parameters
        ----------
        scores : bool
            Give each example a row, with a score for each class, in place of its prediction.
        top_labels : int
            Give each example a list of so many of its most likely classes or labels.
        explore : float
            Act at random with this probability. Each prediction is then a record with the
            fields `action` and `probability` or, with `scores`, every action's probability.
        seed : int
            The seed of those random draws. Give each run its own.
        fail_on : str
            With "drift", raise an error if the data differs from the training data.
        cost_matrix : path
            Predict the choice with the least expected cost, by the costs in this table.
        """
        keywords = dict(locals())
        with as_one_call(), Gate.of(fail_on, OF_PREDICTION).watching():
            top_labels = checked_count("top_labels", top_labels)
            options = PredictOptions(scores, top_labels=top_labels, explore=explore, seed=seed)
            run = PredictionRun(self.predictor(cost_matrix), options)
            if isinstance(data, list) and not data:  # a service's batch may have no rows
                return prediction_array(run, None)
            return prediction_array(run, open_data(data, self._limits, keywords))

    @checks_keywords
    @reads_tables
    def predict_table(
        self,
        data: Data,
        *,
        top: int | None = None,
        by: str | float | None = None,
        reasons: int | None = None,
        scores: bool = False,
        fail_on: str | Sequence[str] | None = None,
        cost_matrix: PathName | None = None,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> Any:
        """Return a table's rows with their predictions, in the columns of `predict --join`.

        The result is a pandas frame for a pandas frame, whose index it keeps, and a polars frame
        for a polars frame. For any other data it is an Arrow table.

        Parameters
        ----------
        top : int
            Keep only so many rows, those most worth acting on, with the best first.
        by : str or number
            The class, choice or arm that `top` lists the rows for.
        reasons : int
            Add columns that name so many of the columns that did most for each row's score.
        scores : bool
            Add a column with the score of each class.
        fail_on : str
            With "drift", raise an error if the data differs from the training data.
        cost_matrix : path
            Predict the choice with the least expected cost, by the costs in this table.
        """
        keywords = dict(locals())
        from reductions_cli.workflows.predict.table import prediction_table

        with as_one_call(), Gate.of(fail_on, OF_PREDICTION).watching():
            options = PredictOptions(
                scores=scores,
                top=checked_count("top", top),
                by=None if by is None else str(by),
                reasons=checked_count("reasons", reasons),
            )
            source = open_data(data, self._limits, keywords)
            if not isinstance(source, Source):
                raise UsageError("predict_table needs a table. Give a path or a frame.")
            return prediction_table(PredictionRun(self.predictor(cost_matrix), options), source)

    def predict_one(
        self, row: Mapping[str, Any] | str, *, scores: bool = False, top_labels: int | None = None
    ) -> Any:
        """Return one row's prediction, as a plain value.

        Parameters
        ----------
        row : dict or str
            The row's values by column or, for a model of VW lines, one such line.
        scores : bool
            Return a dict from each class to its score, in place of the prediction.
        top_labels : int
            Return a list of so many of the most likely classes or labels.
        """
        with as_one_call():
            if not isinstance(row, str | Mapping):
                row = _as_dict(row)
            key = bool(scores), checked_count("top_labels", top_labels)
            if key not in self._single_row_predictors:
                options = PredictOptions(scores=key[0], top_labels=key[1])
                predictor = SingleRowPredictor(self.predictor(), options, self._limits)
                self._single_row_predictors[key] = predictor
            return self._single_row_predictors[key](row)

    @checks_keywords
    @reads_tables
    def reasons(
        self,
        data: Data,
        most: int = 3,
        *,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> list[list[str]]:
        """Return, for each row, the columns that did most for its prediction.

        Parameters
        ----------
        most : int
            The most columns to name for a row.
        """
        keywords = dict(locals())
        with as_one_call():
            options = PredictOptions(reasons=checked_count("most", most) or 1)
            parts = PredictionRun(self.predictor(), options).rows(
                open_data(data, self._limits, keywords), all_scores=False
            )
            return [names for part in parts for names in part.reasons or ()]

    @checks_keywords
    @reads_tables
    def evaluate(
        self,
        data: Data,
        *,
        top: int | None = None,
        against: "Model | None" = None,
        by: ColumnName | None = None,
        fail_on: str | Sequence[str] | None = None,
        estimate_propensities: bool = False,
        cost_matrix: PathName | None = None,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> dict[str, Any]:
        """Return the model's metrics on labelled data, with the keys of `reductions eval --json`.

        Parameters
        ----------
        top : int
            The length of the ranked list to measure, by default a tenth of the examples.
        against : Model
            Another model to compare this one with, on the same rows.
        by : column
            Also give the main figures for each value of this column, under the key `segments`.
        fail_on : str or list of str
            Raise an error on finding any of "worse", "drift" and "promise". Without it, they are
            only listed under the key `warnings`.
        estimate_propensities : bool
            Whether to estimate the propensities of a log that has none.
        cost_matrix : path
            Evaluate the least expected cost, by the costs in this table.
        """
        keywords = dict(locals())
        from reductions_cli.workflows.evaluate import evaluate_model

        if against is not None and not isinstance(against, Model):
            raise UsageError(f"against is a {type(against).__name__}. Give a Model, from `load`.")
        with as_one_call(), log.recording() as warnings:
            gate = Gate.of(fail_on, OF_EVALUATION)
            found = evaluate_model(
                self.predictor(cost_matrix),
                open_data(data, self._limits, keywords),
                checked_count("top", top),
                estimate_propensities,
                against.predictor(cost_matrix) if against else None,
                None if by is None else str(by),
            )
            gate.check(warnings)
            return found.as_json(warnings)

    @checks_keywords
    @reads_tables
    def explain(
        self,
        data: Data,
        *,
        rows: int | None = None,
        seed: int = 0,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> dict[str, Any]:
        """Return each column's feature importance, with the keys of `reductions explain --json`.

        Parameters
        ----------
        rows : int
            The labelled examples to sample.
        seed : int
            The seed of the sample and of the shuffles.
        """
        keywords = dict(locals())
        from reductions_cli.workflows.explain import explain_model

        with as_one_call():
            given = open_data(data, self._limits, keywords)
            return asdict(explain_model(self.predictor(), given, checked_count("rows", rows), seed))

    @checks_keywords
    @reads_tables
    def calibrate(
        self,
        data: Data,
        *,
        coverage: float | None = None,
        per_class: bool = False,
        max_error: float | None = None,
        confidence: float | None = None,
        schema: PathName | None = None,
        missing: str | Sequence[str] = (),
        input_format: str | None = None,
        header: bool | None = None,
        delimiter: str | None = None,
        no_quotes: bool = False,
        decimal: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        encoder: PathName | None = None,
        skip_bad_lines: bool = False,
    ) -> "Model":
        """Return a model with a conformal guarantee, from labelled rows that this one has not seen.

        With no guarantee given, the model's own is renewed.

        Parameters
        ----------
        coverage : float
            Predict a set or an interval that holds the truth this often.
        per_class : bool
            Whether that coverage must hold for the rows of each class.
        max_error : float
            Abstain on enough rows that at most this share of the other predictions is wrong.
        confidence : float
            The confidence with which `max_error` holds, by default 0.9.
        """
        keywords = dict(locals())
        with as_one_call():
            asked = Guarantee.asked(coverage, per_class, max_error, confidence)
            given = open_data(data, self._limits, keywords)
            return replace(self, _trained=calibrate_model(self._loaded, given, asked))

    def inspect(self) -> dict[str, Any]:
        """Return how the model was made, with the keys of `reductions inspect --json`."""
        from reductions_cli.workflows.inspect import inspect_model

        return inspect_model(self._trained)

    def save(self, path: PathName) -> None:
        """Write the model's file. It appears whole or not at all, and replaces only a model."""
        with as_one_call():
            check_model_output(os.fspath(path))
            save_model(self._trained, os.fspath(path))

    def predictor(self, cost_matrix: PathName | None = None) -> Predictor:
        """Return the model as the workflows take it. This is not part of the public interface."""
        path = None if cost_matrix is None else os.fspath(cost_matrix)
        return self._loaded.with_rule(rule_under(path, self._trained))

    @functools.cached_property
    def _loaded(self) -> Predictor:
        learner = learner_of_model(self._trained.learner, self._learner)
        return Predictor(self._trained, learner, self._jobs, self._retry)

    @functools.cached_property
    def _single_row_predictors(self) -> dict[tuple[bool, int | None], SingleRowPredictor]:
        return {}


def _as_dict(row: Any) -> dict[str, Any]:
    """Return a row such as a pandas Series as a dict."""
    if is_frame(row) or not hasattr(row, "to_dict"):
        raise UsageError(
            f"the row is a {type(row).__name__}. Give a dict, by column, or use `predict`."
        )
    return dict(row)


@checks_keywords
def load(
    path: PathName,
    *,
    learner: LearnerChoice | None = None,
    stages: Sequence[StageChoice] = (),
    encoder: PathName | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    limit: Mapping[str, int] | None = None,
) -> Model:
    """Return the model in a file.

    Parameters
    ----------
    learner : path, classifier object or class
        The learner file that trained the model, as a model never supplies a command. An object
        or a class allows its package to be loaded.
    stages : list of Reduction objects and stage files
        The stages of your own that the model names, unless they are installed.
    encoder : str or path
        Where the model's encoder of sentence embeddings is, if it has moved.
    jobs : int
        The subproblems to predict at once, by default one for each core.
    timeout : float
        The seconds after which a learner's call counts as failed.
    retries : int
        How often to try a failed call again.
    keep : path
        A folder that keeps a failed call's files.
    limit : dict
        Other limits on sizes, such as {"model_bytes": 2**32}.
    """
    with as_one_call():
        limits = Limits.of(limit or {})
        retry = retry_policy(timeout, retries, keep)
        trained = StageFinder(stage_list(stages), retry.timeout).load_model(os.fspath(path), limits)
        if encoder is not None and trained.featurizer:
            featurizer = trained.featurizer.with_encoder(os.fspath(encoder))
            trained = replace(trained, featurizer=featurizer)
        return Model(trained, learner, checked_jobs(jobs), retry, limits)

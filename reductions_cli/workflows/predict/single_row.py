"""`Model.predict_one` predicts one row, with as little work around the learner as can be."""

from collections.abc import Mapping
from typing import Any

from reductions_cli import log
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.in_memory import OneLine
from reductions_cli.decisions.base import Predictions
from reductions_cli.errors import BadLine, DataError, UsageError
from reductions_cli.features.raw_features import text_row
from reductions_cli.formats.predictions.codecs import answer_codec
from reductions_cli.formats.source import Source
from reductions_cli.limits import Limits
from reductions_cli.prediction.one_row import predict_row
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.problems import Problem
from reductions_cli.workflows.predict.run import PredictionRun, PredictOptions


class SingleRowPredictor:
    """This is a model under some options.

    It is kept, as making one takes longer than a prediction.
    """

    def __init__(self, predictor: Predictor, options: PredictOptions, limits: Limits) -> None:
        self._run = PredictionRun(predictor.serving(), options)
        if self._run.rule.needs_lists:
            raise UsageError(
                "this model predicts a whole list at once. Give its rows to `predict`."
            )
        self._codec = answer_codec(self._run.rule, self._run.featurizer, options.scores)
        self._limits = limits

    def __call__(self, row: Mapping[str, Any] | str) -> Any:
        """Return the prediction for a dict or a VW line, or else a dict of its scores by class."""
        values = self._codec.values(self._predictions(row)).tolist()[0]
        if not self._codec.needs_scores:
            return values
        return dict(zip(self._codec.class_values.tolist(), values, strict=True))

    def _predictions(self, row: Mapping[str, Any] | str) -> Predictions:
        featurizer = self._run.featurizer
        if isinstance(row, str):
            return self._as_a_batch(OneLine(row, self._limits))
        if not featurizer:
            raise UsageError("the model was not trained on a table. Give it a VW line, as text.")
        schema = featurizer.schema
        # An empty cost forbids that choice, so the row's labels are read too.
        has_costs = self._run.rule.problem is Problem.COST and schema.named("cost")
        if has_costs or schema.columns.raw == "frame":
            return self._as_a_batch(Source.of([[dict(row)]], limits=self._limits))
        try:
            features = featurizer.transform_one(row)
            raw = text_row(row, schema) if schema.columns.raw else None
        except BadLine as fault:
            raise DataError(str(fault)) from None
        for warning in featurizer.drift_of_one(features):
            log.warn(warning)
        return predict_row(self._run.predictor, features, self._codec.needs_scores, raw)

    def _as_a_batch(self, given: Input) -> Predictions:
        (rows,) = self._run.rows(given, self._codec.needs_scores)
        return rows.predictions

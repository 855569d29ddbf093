"""The `calibrate` verb gives a model a conformal guarantee, or renews the one that it has."""

from dataclasses import replace

from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.conformal_rules import conformal_rule
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import UsageError
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.conformal_calibration import calibrated
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.rules import rule_without_guarantee


def calibrate_model(predictor: Predictor, dataset: Input, asked: Guarantee | None) -> TrainedModel:
    """Return the model with the guarantee that is `asked` for, or with its own renewed."""
    model = predictor.model
    if not (asked := asked or model.guarantee):
        raise UsageError(
            "the model has no conformal guarantee to renew. Give --coverage or --max-error."
        )
    asked = replace(asked, in_time=bool(model.featurizer and model.featurizer.schema.columns.time))
    predictor = predictor.with_rule(conformal_rule(rule_without_guarantee(model), asked))
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    return calibrated(
        predictor, asked, reader.read(predictor.row_limits(True).to_decode), dataset.name
    )

"""The `calibrate` verb gives a model a conformal guarantee, or renews the one that it has."""

from dataclasses import replace

from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.promise import Promise
from reductions_cli.decisions.promised import promised_rule
from reductions_cli.errors import UsageError
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.calibrating import calibrated
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.rules import unpromised_rule


def calibrate_model(predictor: Predictor, dataset: Input, asked: Promise | None) -> TrainedModel:
    """Return the model with the guarantee that is `asked` for, or with its own renewed."""
    model = predictor.model
    if not (asked := asked or model.promise):
        raise UsageError("the model has no promise to renew. Give --coverage or --max-error.")
    asked = replace(asked, in_time=bool(model.featurizer and model.featurizer.schema.columns.time))
    predictor = predictor.with_rule(promised_rule(unpromised_rule(model), asked))
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    return calibrated(predictor, asked, reader.read(predictor.row_limits(True)[1]), dataset.name)

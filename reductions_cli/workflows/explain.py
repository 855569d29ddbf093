"""The `explain` verb measures each column's feature importance."""

from reductions_cli.datasets.base import Input
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.evaluation.importance import Explanation, explain
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.reductions.options import SEED


def explain_model(predictor: Predictor, dataset: Input, rows: int | None, seed: int) -> Explanation:
    """Return how much the loss rises when each column is shuffled."""
    predictor = predictor.with_rule(predictor.rule.without_guarantee())
    reader = ExampleReader.of(predictor, dataset, labelled=True)
    parts = reader.read(predictor.row_limits(False).to_decode)
    return explain(predictor, reader.task, parts, dataset.name, rows, SEED.check(seed))

"""This module predicts one row of a table, with as little work around the learner as can be."""

from collections.abc import Mapping

import numpy as np

from reductions_cli.data.examples import Examples
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.raw_rows import RawRows
from reductions_cli.decisions.base import Predictions
from reductions_cli.prediction.predictor import Predictor

_MOST_ASKED = 256  # leaves. A tree with more is walked, and else asking them all is quicker


def predict_row(
    predictor: Predictor,
    features: Mapping[bytes, float],
    all_scores: bool,
    raw: RawRows | None = None,
) -> Predictions:
    """Return the predictions for one row, whose `features` are from the model's featurizer."""
    rule = predictor.rule
    columns = predictor.vocabulary.numbers_of(features)
    values = np.fromiter(features.values(), np.float64, len(features))
    known = np.flatnonzero(columns >= 0)
    if not predictor.vocabulary.ordered:
        known = known[columns[known].argsort()]
    matrix = Matrix(np.array([0, len(known)]), columns[known].astype(np.int32), values[known])
    keys = matrix.fingerprints() if rule.can_tie else np.zeros(1, np.uint64)
    asks_all = all_scores or (
        predictor.model.stack.leaves <= _MOST_ASKED and not rule.ranked_labels
    )
    return predictor.predict(Examples(matrix, keys, raw=raw), asks_all)

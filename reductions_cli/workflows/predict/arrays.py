"""`Model.predict` gives its predictions as one numpy array."""

from collections.abc import Iterable

import numpy as np

from reductions_cli.arrays import Array
from reductions_cli.datasets.base import Input
from reductions_cli.decisions.base import Predictions
from reductions_cli.decisions.exploration import propensities_taken
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.workflows.predict.run import PredictionRun


def prediction_array(run: PredictionRun, given: Input | None) -> Array:
    """Return an entry for each example, or for none if `given` is None.

    Under exploration without scores, each is a record with the fields `action` and `probability`.
    """
    codec = answer_codec(run.rule, run.featurizer, run.options.scores)
    rows = run.rows(given, codec.needs_scores) if given else ()
    parts = (each.predictions for each in rows)
    if run.exploration and not run.options.scores:
        return _explored(codec, parts)
    values = [codec.values(part) for part in parts]
    if values:
        return np.concatenate(values)
    return np.zeros((0, len(run.rule.stack.classes)) if codec.needs_scores else 0)


def _explored(codec: AnswerCodec, parts: Iterable[Predictions]) -> Array:
    actions = []
    probabilities = []
    for part in parts:
        actions.append(codec.values(part))
        probabilities.append(propensities_taken(part))
    columns = [np.concatenate(each) if each else np.zeros(0) for each in (actions, probabilities)]
    fields = [("action", columns[0].dtype), ("probability", np.float64)]
    return np.asarray(np.rec.fromarrays(columns, fields))

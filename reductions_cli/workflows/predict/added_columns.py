"""These are the columns that `predict --join` and `predict_table` add to a table."""

from collections.abc import Sequence

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.decisions.base import Predictions
from reductions_cli.errors import listing
from reductions_cli.formats.predictions.codecs import AnswerCodec
from reductions_cli.workflows.predict.run import PredictedRows, PredictionRun


def added_names(run: PredictionRun, codec: AnswerCodec) -> list[str]:
    """Return their names, in order: the prediction's, then the numbers', then the reasons'."""
    names = list(codec.columns)
    if run.rule.gives_gains:
        names.append("expected_gain")
    if run.rule.gives_uplift:
        names.append("uplift")
    if run.options.scores:
        names += codec.score_columns
    if run.exploration:
        names.append("propensity")
    return names + run.reason_columns


def warn_of_repeated_names(added: Sequence[str], heading: Sequence[str], file: str) -> None:
    """Warn if the table has columns of those names already."""
    if repeated := [name for name in added if name in heading]:
        log.warn(f"{file} already has {listing(repeated)}. The new columns are the last.")


def number_columns(run: PredictionRun, codec: AnswerCodec, part: Predictions) -> list[Floats]:
    """Return the gains, scores and propensities. A class that is not allowed has no score."""
    columns = [gains for gains in (part.expected_gains, part.uplift) if gains is not None]
    if run.options.scores:
        scores = codec.shown_scores(part)
        if part.examples.allowed is not None:
            scores = np.where(part.examples.allowed, scores, np.nan)
        columns += list(scores.T)
    if part.propensities is not None:
        columns.append(part.propensities)
    return columns


def reason_columns(run: PredictionRun, rows: PredictedRows) -> list[list[str | None]]:
    """Return a column for each place among the reasons, with None where a row has fewer."""
    return [
        [own[place] if place < len(own) else None for own in rows.reasons or ()]
        for place in range(len(run.reason_columns))
    ]

"""`Model.predict_table` gives the columns of `predict --join` as a frame, with their types."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from reductions_cli.arrays import Array
from reductions_cli.decisions.base import DecisionType, Predictions
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.names import find_columns, unique_names
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.formats.source import Source
from reductions_cli.workflows.predict.added_columns import (
    added_names,
    number_columns,
    reason_columns,
    warn_of_repeated_names,
)
from reductions_cli.workflows.predict.joined_rows import JoinedRows, as_dict_records
from reductions_cli.workflows.predict.run import PredictedRows, PredictionRun

_NUMERIC_TYPES = ("number", "weight", "cost", "amount", "action-cost", "propensity")


def prediction_table(run: PredictionRun, source: Source) -> Any:
    """Return a pandas frame for a pandas frame, a polars frame for one of those, or else Arrow."""
    given, *others = source.files.inputs
    codec = answer_codec(run.rule, run.featurizer)
    if others or isinstance(given, str | list | tuple):
        table = JoinedRows(source, run.predictor.model, as_dict_records)
        parts = list(run.rows(table.dataset, run.options.scores))
        records = [record for part, _ in parts for record in part.examples.records]
        rows = _arrow_table(table.names, records, run.featurizer)
        return _appended(rows, _added_columns(run, codec, parts, table.names, source.name))

    parts = list(run.rows(source, run.options.scores))
    positions = [number - 1 for part, _ in parts for number in part.examples.line_numbers]
    frame: Any = given
    names = list(map(str, getattr(frame, "column_names", frame.columns)))
    added = _added_columns(run, codec, parts, names, source.name)
    if hasattr(frame, "iloc"):
        return frame.iloc[positions].assign(**added)
    polars = sys.modules.get("polars")  # it is loaded already, if the frame is one of its own
    if polars and isinstance(frame, polars.DataFrame):
        columns = [polars.Series(name, _as_arrow(values)) for name, values in added.items()]
        return frame[np.array(positions, np.int64)].with_columns(columns)
    return _appended(pa.table(frame).take(pa.array(positions, pa.int64())), added)


def _added_columns(
    run: PredictionRun,
    codec: AnswerCodec,
    parts: Sequence[PredictedRows],
    own_names: Sequence[str],
    file: str,
) -> dict[str, Array]:
    names = added_names(run, codec)
    warn_of_repeated_names(names, own_names, file)
    names = unique_names([*own_names, *names])[len(own_names) :]
    if not parts:
        return dict.fromkeys(names, np.zeros(0))
    by_part = [
        [
            *_prediction_columns(codec, rows.predictions),
            *number_columns(run, codec, rows.predictions),
            *(np.array(reasons, object) for reasons in reason_columns(run, rows)),
        ]
        for rows in parts
    ]
    columns = map(np.concatenate, zip(*by_part, strict=True))
    return dict(zip(names, columns, strict=True))


def _prediction_columns(codec: AnswerCodec, part: Predictions) -> list[Array]:
    if codec.rule.decision_type is DecisionType.CHOICE:  # 1 on the chosen row of each list
        return [part.decisions.astype(np.int64)]
    values = codec.values(part)
    return list(values.T) if values.ndim > 1 else [values]


def _as_arrow(values: Array) -> Any:
    return pa.array(values.tolist() if values.dtype == object else values, from_pandas=True)


def _appended(table: Any, columns: Mapping[str, Array]) -> Any:
    for name, values in columns.items():
        table = table.append_column(name, _as_arrow(values))
    return table


def _arrow_table(
    names: Sequence[str], records: Sequence[Mapping[str, str]], featurizer: Featurizer | None
) -> Any:
    """Return a file's rows. A cell stays as it was written, unless its column is plain numbers."""
    numeric = featurizer.schema.named(*_NUMERIC_TYPES) if featurizer else []
    numeric_places = set(find_columns(numeric, names))
    columns = []
    for place, name in enumerate(names):
        texts = pa.array([record[name] or None for record in records], pa.string())
        columns.append(_as_numbers(texts) if place in numeric_places else texts)
    return pa.table(columns, names)


def _as_numbers(texts: Any) -> Any:
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return texts

"""`predict --join` and `--top` print a table's rows, each with its prediction."""

import codecs
import math
from collections.abc import Iterator

from reductions_cli.data.classes import as_text
from reductions_cli.decisions.base import Predictions
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.formats.predictions.csv_cells import csv_rows
from reductions_cli.formats.predictions.json_lines import json_lines
from reductions_cli.formats.source import Source
from reductions_cli.workflows.predict.added_columns import (
    added_names,
    number_columns,
    reason_columns,
    warn_of_repeated_names,
)
from reductions_cli.workflows.predict.joined_rows import JoinedRows, as_csv_records, as_dict_records
from reductions_cli.workflows.predict.run import PredictedRows, PredictionRun


def joined_lines(run: PredictionRun, source: Source, as_json: bool) -> Iterator[bytes]:
    """Yield the CSV or the JSON Lines in pieces. The first holds any header."""
    table = JoinedRows(source, run.predictor.model, as_dict_records if as_json else as_csv_records)
    codec = answer_codec(run.rule, run.featurizer)
    added = added_names(run, codec)
    warn_of_repeated_names(added, table.heading, source.name)
    scores = run.options.scores
    if as_json:
        for part, reasons in run.rows(table.dataset, scores):
            yield json_lines(codec, part, scores, reasons, run.reason_columns)
        return

    header = next(csv_rows([name] for name in table.heading + added)) + b"\n"
    if not (table.is_ascii() and "".join(run.rule.stack.names).isascii()):
        header = codecs.BOM_UTF8 + header  # without it, Excel takes UTF-8 for a code page
    for rows in run.rows(table.dataset, scores):
        yield header + _csv_lines(run, codec, rows)
        header = b""
    yield header


def _csv_lines(run: PredictionRun, codec: AnswerCodec, rows: PredictedRows) -> bytes:
    part = rows.predictions
    columns = _prediction_columns(codec, part)
    for numbers in number_columns(run, codec, part):
        columns.append(["" if math.isnan(each) else f"{each:.7g}" for each in numbers.tolist()])
    for reasons in reason_columns(run, rows):
        columns.append([reason or "" for reason in reasons])
    pairs = zip(part.examples.records, csv_rows(columns), strict=True)
    return b"".join(b"%s,%s\n" % pair for pair in pairs)


def _prediction_columns(codec: AnswerCodec, part: Predictions) -> list[list[str]]:
    texts = list(map(as_text, codec.format(part.decisions)))
    if len(codec.columns) > 1:
        return [[text.split()[at] for text in texts] for at in range(len(codec.columns))]
    if codec.stack.spec.from_table:  # a cell may hold the line end that a line may not
        texts = [text.replace("%0A", "\n") for text in texts]
    return [texts]

"""`predict` prints a line for each example: plain text, or a JSON object."""

from collections.abc import Iterator
from dataclasses import replace

from reductions_cli.formats.co_process import CoProcess
from reductions_cli.formats.predictions.codecs import answer_codec
from reductions_cli.formats.predictions.json_lines import json_lines
from reductions_cli.formats.predictions.text_lines import text_lines
from reductions_cli.formats.source import Source
from reductions_cli.workflows.predict.run import PredictionRun


def prediction_lines(
    run: PredictionRun, source: Source, as_json: bool, line_buffered: bool = False
) -> Iterator[bytes]:
    """Yield the output in pieces. If `line_buffered`, each line is answered as it arrives."""
    co_process = CoProcess(source) if line_buffered else None
    if co_process:
        source = replace(source, files=co_process)
    scores = run.options.scores
    if as_json:
        codec = answer_codec(run.rule, run.featurizer)
    else:
        codec = answer_codec(run.rule, scores=scores)
    for part, reasons in run.rows(source, scores if as_json else codec.needs_scores):
        if as_json:
            text = json_lines(codec, part, scores, reasons, run.reason_columns)
        else:
            text = text_lines(codec, part)
        yield co_process.lined_up(text, part.examples.line_numbers) if co_process else text

"""Predictions as CSV beside their rows: all of them in order, or the best few."""

import codecs
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_text
from reductions_cli.errors import listing
from reductions_cli.io.predictions import shown_scores
from reductions_cli.io.source import Source
from reductions_cli.io.tables.joining import JoinedRows, csv_rows
from reductions_cli.prediction.exploration import Exploration
from reductions_cli.prediction.merits import Merits, choose_merits
from reductions_cli.prediction.predictor import Predictions, Predictor
from reductions_cli.tasks.base import Task


def joined_lines(
    predictor: Predictor,
    source: Source,
    scores: bool,
    top: int | None,
    by: str | None,
    exploration: Exploration | None,
) -> Iterator[bytes]:
    """Pieces of the CSV text. The first holds the header."""
    task, rows = predictor.task, JoinedRows(source, predictor.model)
    ranking_scores = choose_merits(task, by, predictor.model.featurizer) if top else None
    added = task.prediction_names + ["expected_gain"] * predictor.knows_amounts
    added += task.score_names * scores + ["propensity"] * bool(exploration)
    if repeated := [name for name in added if name in rows.heading]:
        log.warn(f"{source.name} already has {listing(repeated)}. The new columns are the last.")
    # Without the mark, Excel takes UTF-8 for a code page.
    header = b"" if rows.is_ascii and "".join(task.names).isascii() else codecs.BOM_UTF8
    header += next(csv_rows([name] for name in rows.heading + added)) + b"\n"
    parts = predictor.predict_file(rows.dataset, all_scores=scores or bool(top))
    parts = exploration.apply(parts) if exploration else parts
    pieces: Iterable[list[bytes]] = (_lines(task, part, scores) for part in parts)
    if top and ranking_scores:
        pieces = [_best(task, parts, ranking_scores, scores, top)]
    for lines in pieces:
        yield header + b"\n".join([*lines, b""])
        header = b""
    yield header


def _lines(
    task: Task, part: Predictions, scores: bool, rows: Sequence[int] | None = None
) -> list[bytes]:
    rows = range(len(part.queries)) if rows is None else rows
    which = np.array(rows, np.int64)
    answers = list(map(as_text, task.format(part.decisions[which])))
    # A cell may hold the line end that a line of `predict` may not.
    columns = [
        [text.replace("%0A", "\n") for text in answers] if task.stack.from_table else answers
    ]
    if (width := len(task.prediction_names)) > 1:
        columns = [[text.split()[at] for text in answers] for at in range(width)]
    if part.expected_gains is not None:
        columns.append([f"{gain:.7g}" for gain in part.expected_gains[which].tolist()])
    if scores:
        values, allowed = shown_scores(task, part.scores)[which], part.queries.allowed
        if allowed is not None:
            values = np.where(allowed[which], values, np.nan)
        columns += [["" if v != v else f"{v:.7g}" for v in each] for each in values.T.tolist()]
    if part.propensities is not None:
        columns.append([f"{each:.7g}" for each in part.propensities[which].tolist()])
    records = part.queries.records
    return [records[row] + b"," + text for row, text in zip(rows, csv_rows(columns), strict=True)]


def _best(
    task: Task, parts: Iterable[Predictions], merits_of: Merits, scores: bool, top: int
) -> list[bytes]:
    """The `top` lines, best first. Ties keep the order of the file."""
    lines: list[bytes] = []
    ranking_scores, least, only_yes_or_no = (
        np.zeros(0),
        -np.inf,
        task.predicts_class and task.is_ranked,
    )
    for part in parts:
        own = merits_of(part)
        only_yes_or_no &= bool(np.isin(own, (-1, 0, 1)).all())
        rows = np.argsort(-own, kind="stable")[:top]
        rows = rows[own[rows] > least]
        lines += _lines(task, part, scores, rows.tolist())
        ranking_scores = np.concatenate([ranking_scores, own[rows]])
        if len(ranking_scores) >= 2 * top:  # sorting after every part would be slow for a long list
            order = np.argsort(-ranking_scores, kind="stable")[:top]
            lines, ranking_scores = [lines[at] for at in order.tolist()], ranking_scores[order]
            least = ranking_scores[-1]
    if only_yes_or_no and len(lines) > 1:
        log.warn(
            "the learner said only yes or no, so rows with the same answer are in the file's "
            "order. To rank them, train with --task probability, or with --stack costing."
        )
    return [lines[at] for at in np.argsort(-ranking_scores, kind="stable")[:top].tolist()]

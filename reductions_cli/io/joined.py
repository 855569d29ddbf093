"""Predictions as CSV beside their rows: all of them in order, or the best few."""

import codecs
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reductions_cli import log
from reductions_cli.data.classes import as_text
from reductions_cli.decisions.base import Answer, Predictions
from reductions_cli.decisions.exploration import Exploration
from reductions_cli.errors import listing
from reductions_cli.io.example_reader import ExampleReader
from reductions_cli.io.labels.answers import AnswerCodec, answer_codec
from reductions_cli.io.source import Source
from reductions_cli.io.tables.joining import JoinedRows, csv_rows
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.top_rows import RankingScores, choose_ranking


def joined_lines(
    predictor: Predictor,
    source: Source,
    scores: bool,
    top: int | None,
    by: str | None,
    exploration: Exploration | None,
) -> Iterator[bytes]:
    """Pieces of the CSV text. The first holds the header."""
    rule, rows = predictor.rule, JoinedRows(source, predictor.model)
    answers = answer_codec(rule)
    rank = choose_ranking(rule, by, predictor.model.featurizer) if top else None
    added = answers.columns + ["expected_gain"] * rule.gives_gains
    added += answers.score_columns * scores + ["propensity"] * bool(exploration)
    if repeated := [name for name in added if name in rows.heading]:
        log.warn(f"{source.name} already has {listing(repeated)}. The new columns are the last.")
    # Without the mark, Excel takes UTF-8 for a code page.
    header = b"" if rows.is_ascii and "".join(rule.stack.names).isascii() else codecs.BOM_UTF8
    header += next(csv_rows([name] for name in rows.heading + added)) + b"\n"
    reader = ExampleReader.of(predictor, rows.dataset, labelled=False)
    parts = reader.predictions(predictor, all_scores=scores or bool(top))
    parts = exploration.apply(parts) if exploration else parts
    pieces: Iterable[list[bytes]] = (_lines(answers, part, scores) for part in parts)
    if top and rank:
        pieces = [_best(answers, parts, rank, scores, top)]
    for lines in pieces:
        yield header + b"\n".join([*lines, b""])
        header = b""
    yield header


def _lines(
    answers: AnswerCodec, part: Predictions, scores: bool, rows: Sequence[int] | None = None
) -> list[bytes]:
    rows = range(len(part.examples)) if rows is None else rows
    which = np.array(rows, np.int64)
    texts = list(map(as_text, answers.format(part.decisions[which])))
    # A cell may hold the line end that a line of `predict` may not.
    columns = [[text.replace("%0A", "\n") for text in texts] if answers.stack.from_table else texts]
    if (width := len(answers.columns)) > 1:
        columns = [[text.split()[at] for text in texts] for at in range(width)]
    if part.expected_gains is not None:
        columns.append([f"{gain:.7g}" for gain in part.expected_gains[which].tolist()])
    if scores:
        values, allowed = answers.shown_scores(part)[which], part.examples.allowed
        if allowed is not None:
            values = np.where(allowed[which], values, np.nan)
        columns += [["" if v != v else f"{v:.7g}" for v in each] for each in values.T.tolist()]
    if part.propensities is not None:
        columns.append([f"{each:.7g}" for each in part.propensities[which].tolist()])
    records = part.examples.records
    return [records[row] + b"," + text for row, text in zip(rows, csv_rows(columns), strict=True)]


def _best(
    answers: AnswerCodec, parts: Iterable[Predictions], rank: RankingScores, scores: bool, top: int
) -> list[bytes]:
    """The `top` lines, best first. Ties keep the order of the file."""
    lines: list[bytes] = []
    ranks, least, only_yes_or_no = (
        np.zeros(0),
        -np.inf,
        answers.rule.answer is Answer.CLASS and answers.rule.is_ranked,
    )
    for part in parts:
        own = rank(part)
        only_yes_or_no &= bool(np.isin(own, (-1, 0, 1)).all())
        rows = np.argsort(-own, kind="stable")[:top]
        rows = rows[own[rows] > least]
        lines += _lines(answers, part, scores, rows.tolist())
        ranks = np.concatenate([ranks, own[rows]])
        if len(ranks) >= 2 * top:  # sorting after every part would be slow for a long list
            order = np.argsort(-ranks, kind="stable")[:top]
            lines, ranks = [lines[at] for at in order.tolist()], ranks[order]
            least = ranks[-1]
    if only_yes_or_no and len(lines) > 1:
        log.warn(
            "the learner said only yes or no, so rows with the same answer are in the file's "
            "order. To rank them, train with --task probability, or with --stack costing."
        )
    return [lines[at] for at in np.argsort(-ranks, kind="stable")[:top].tolist()]

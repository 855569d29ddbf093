"""Predictions beside their rows: all of them in order, or the best few."""

import codecs
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_text
from reductions_cli.data.examples import Examples
from reductions_cli.datasets.model_input import ExampleReader
from reductions_cli.decisions.base import Answer, Predictions
from reductions_cli.decisions.exploration import Exploration
from reductions_cli.errors import count, listing
from reductions_cli.formats.predictions.codecs import AnswerCodec, answer_codec
from reductions_cli.formats.predictions.csv_cells import csv_rows
from reductions_cli.formats.predictions.json_lines import json_lines
from reductions_cli.formats.source import Source
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.reasons import Reasons
from reductions_cli.prediction.top_rows import RankingScores, choose_ranking, rule_for_list
from reductions_cli.workflows.predict.joined_rows import JoinedRows


@dataclass(frozen=True)
class Asked:
    """What `predict` is to print beside each answer, and how."""

    scores: bool = False
    reasons: Reasons | None = None
    exploration: Exploration | None = None
    as_json: bool = False


def joined_lines(
    predictor: Predictor, source: Source, asked: Asked, top: int | None, by: str | None
) -> Iterator[bytes]:
    """Pieces of the text. The first holds any header."""
    predictor = predictor.with_rule(rule_for_list(predictor.rule, by))
    rule = predictor.rule
    rows = JoinedRows(source, predictor.model, asked.as_json)
    answers = answer_codec(rule, predictor.model.featurizer)
    rank = choose_ranking(rule, by, predictor.model.featurizer) if top else None
    added = answers.columns + ["expected_gain"] * rule.gives_gains + ["uplift"] * rule.gives_uplift
    added += answers.score_columns * asked.scores + ["propensity"] * bool(asked.exploration)
    added += asked.reasons.columns if asked.reasons else []
    if repeated := [name for name in added if name in rows.heading]:
        log.warn(f"{source.name} already has {listing(repeated)}. The new columns are the last.")
    # Without the mark, Excel takes UTF-8 for a code page.
    header = b"" if rows.is_ascii and "".join(rule.stack.names).isascii() else codecs.BOM_UTF8
    header += next(csv_rows([name] for name in rows.heading + added)) + b"\n"
    header *= not asked.as_json
    reader = ExampleReader.of(predictor, rows.dataset, labelled=False)
    parts = reader.predictions(predictor, all_scores=asked.scores or bool(top))
    parts = asked.exploration.apply(parts) if asked.exploration else parts
    pieces: Iterable[list[bytes]] = (
        _lines(answers, p, asked, np.arange(len(p.examples))) for p in parts
    )
    if top and rank:
        why = asked.reasons and Reasons(predictor, asked.reasons.most, rank)
        pieces = [_best(answers, parts, rank, replace(asked, reasons=why), top)]
    for lines in pieces:
        yield header + b"\n".join([*lines, b""])
        header = b""
    yield header


def _lines(answers: AnswerCodec, part: Predictions, asked: Asked, which: Ints) -> list[bytes]:
    if asked.as_json:
        return json_lines(answers, part, asked.scores, asked.reasons, which)
    texts = list(map(as_text, answers.format(part.decisions[which])))
    # A cell may hold the line end that a line of `predict` may not.
    columns = [
        [text.replace("%0A", "\n") for text in texts] if answers.stack.spec.from_table else texts
    ]
    if (width := len(answers.columns)) > 1:
        columns = [[text.split()[at] for text in texts] for at in range(width)]
    for gains in (part.expected_gains, part.uplift):
        if gains is not None:
            columns.append([f"{gain:.7g}" for gain in gains[which].tolist()])
    if asked.scores:
        values = answers.shown_scores(part)[which]
        allowed = part.examples.allowed
        if allowed is not None:
            values = np.where(allowed[which], values, np.nan)
        columns += [["" if v != v else f"{v:.7g}" for v in each] for each in values.T.tolist()]
    if part.propensities is not None:
        columns.append([f"{each:.7g}" for each in part.propensities[which].tolist()])
    rows = which.tolist()
    records = part.examples.records
    lines = [records[row] + b"," + text for row, text in zip(rows, csv_rows(columns), strict=True)]
    return _with_reasons(lines, part.examples.take(which), asked) if asked.reasons else lines


def _with_reasons(lines: list[bytes], examples: Examples, asked: Asked) -> list[bytes]:
    assert asked.reasons
    found = asked.reasons.of(examples)
    names = asked.reasons.columns
    if asked.as_json:
        return [
            json.dumps(json.loads(line) | dict(zip_longest(names, each))).encode()
            for line, each in zip(lines, found, strict=True)
        ]
    columns = [[each[at] if at < len(each) else "" for each in found] for at in range(len(names))]
    return [line + b"," + text for line, text in zip(lines, csv_rows(columns), strict=True)]


def _best(
    answers: AnswerCodec, parts: Iterable[Predictions], rank: RankingScores, asked: Asked, top: int
) -> list[bytes]:
    """The `top` lines, best first. Ties keep the order of the file."""
    lines: list[bytes] = []
    kept: list[Examples] = []  # reasons are slow to find, so they wait until the list is final
    ranks = np.zeros(0)
    least = -np.inf
    only_yes_or_no = answers.rule.answer is Answer.CLASS and answers.rule.is_ranked
    for part in parts:
        own = rank(part).max(axis=1)
        if answers.rule.gives_uplift:  # a row that is best left alone has no rank
            own = np.where(own > 0, own, -np.inf)
        only_yes_or_no &= bool(np.isin(own, (-1, 0, 1)).all())
        rows = np.argsort(-own, kind="stable")[:top]
        rows = rows[own[rows] > least]
        lines += _lines(answers, part, replace(asked, reasons=None), rows)
        kept += [part.examples.take(rows)] if asked.reasons else []
        ranks = np.concatenate([ranks, own[rows]])
        if len(ranks) >= 2 * top:  # sorting after every part would be slow for a long list
            order = np.argsort(-ranks, kind="stable")[:top]
            lines = [lines[at] for at in order.tolist()]
            ranks = ranks[order]
            least = ranks[-1]
            kept = [Examples.join(kept).take(order)] if kept else []
    if only_yes_or_no and len(lines) > 1:
        log.warn(
            "the learner said only yes or no, so rows with the same answer are in the file's "
            "order. To rank them, train with --task probability, or with --stack costing."
        )
    if answers.rule.gives_uplift and len(lines) < top:
        log.info(f"the list has {count(len(lines), 'row')}, as all others are best left alone.")
    elif answers.rule.gives_uplift and len(lines) > 1 and np.ptp(ranks) <= 1e-9 * ranks.max():
        log.warn("these rows all have the same uplift, so they are in the file's order.")
    order = np.argsort(-ranks, kind="stable")[:top]
    lines = [lines[at] for at in order.tolist()]
    return _with_reasons(lines, Examples.join(kept).take(order), asked) if kept else lines

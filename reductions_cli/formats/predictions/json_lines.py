"""`predict --json`: an object for each example, with all that was asked for."""

import json
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_text, unescape
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import Answer, Predictions
from reductions_cli.formats.predictions.codecs import AnswerCodec
from reductions_cli.prediction.reasons import Reasons


def json_lines(
    answers: AnswerCodec,
    part: Predictions,
    scores: bool,
    reasons: Reasons | None,
    rows: Ints | None = None,
) -> list[bytes]:
    """Of all the examples, or of these `rows`. Under --join, each starts with its row's cells."""
    examples = part.examples
    if answers.rule.answer is Answer.CHOICE:
        return _of_lists(answers, part, scores)
    columns = {"prediction": answers.values(part).tolist()}
    rows = np.arange(len(examples)) if rows is None else rows
    if any(examples.tags):
        columns["tag"] = _tags(answers, examples.tags)
    if part.expected_gains is not None:
        columns["expected_gain"] = part.expected_gains.tolist()
    if (uplift := part.uplift) is not None:
        columns["uplift"] = uplift.tolist()
    if part.propensities is not None:
        columns["propensity"] = part.propensities.tolist()
    objects = [{name: values[row] for name, values in columns.items()} for row in rows.tolist()]
    if scores:
        for each, own in zip(objects, answers.score_dicts(part, rows), strict=True):
            each["scores"] = own
    if reasons:
        for each, names in zip(objects, reasons.of(examples.take(rows)), strict=True):
            each.update(zip_longest(reasons.columns, names))
    if examples.records:
        objects = [
            json.loads(examples.records[row]) | each
            for row, each in zip(rows.tolist(), objects, strict=True)
        ]
    return list(map(_line, objects))


def _of_lists(answers: AnswerCodec, part: Predictions, scores: bool) -> list[bytes]:
    """An object for each list of choices, which under --join has the chosen row's cells."""
    examples = part.examples
    lines = []
    assert examples.members is not None
    lists = Lists.of_members(examples.members).parts(1)
    tags = _tags(answers, examples.tags)
    chosen = zip(
        np.flatnonzero(part.decisions).tolist(), answers.values(part).tolist(), lists, strict=True
    )
    for row, prediction, rows in chosen:
        each = json.loads(examples.records[row]) if examples.records else {}
        each |= {"prediction": prediction} | ({"tag": tags[row]} if tags[row] else {})
        if part.propensities is not None:
            each["propensity"] = float(part.propensities[row])
        if scores:
            names = map(as_text, examples.members["name"][rows])
            each["scores"] = dict(zip(names, part.scores[rows].tolist(), strict=True))
        lines.append(_line(each))
    return lines


def _tags(answers: AnswerCodec, tags: Sequence[bytes]) -> list[str | None]:
    texts = map(as_text, tags)
    return [
        text or None for text in (map(unescape, texts) if answers.stack.spec.from_table else texts)
    ]


def _line(fields: Mapping[str, Any]) -> bytes:
    return json.dumps(fields).encode()

"""`predict --json` prints an object for each example, with all that was asked for."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from reductions_cli.data.classes import as_text
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionType, Predictions
from reductions_cli.formats.predictions.codecs import AnswerCodec


def json_lines(
    codec: AnswerCodec,
    part: Predictions,
    scores: bool,
    reasons: Sequence[Sequence[str]] | None = None,
    reason_keys: Sequence[str] = (),
) -> bytes:
    """Return the lines of some predictions. Under --join, each starts with its row's cells."""
    if codec.rule.decision_type is DecisionType.CHOICE:
        objects = _of_lists(codec, part, scores)
    else:
        objects = _of_rows(codec, part, scores)
        for each, own in zip(objects, reasons or (), strict=reasons is not None):
            each.update(zip_longest(reason_keys, own))
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


def _of_rows(codec: AnswerCodec, part: Predictions, scores: bool) -> list[dict[str, Any]]:
    examples = part.examples
    columns = {"prediction": codec.values(part).tolist()}
    if any(examples.tags):
        columns["tag"] = _tags(codec, examples.tags)
    if part.expected_gains is not None:
        columns["expected_gain"] = part.expected_gains.tolist()
    if (uplift := part.uplift) is not None:
        columns["uplift"] = uplift.tolist()
    if part.propensities is not None:
        columns["propensity"] = part.propensities.tolist()
    if scores:
        columns["scores"] = codec.score_dicts(part, np.arange(len(examples)))
    return [
        _cells(examples, row) | {name: values[row] for name, values in columns.items()}
        for row in range(len(examples))
    ]


def _of_lists(codec: AnswerCodec, part: Predictions, scores: bool) -> list[dict[str, Any]]:
    """Return an object for each list of choices, which under --join has the chosen row's cells."""
    examples = part.examples
    assert examples.members is not None
    lists = Lists.of_members(examples.members).parts(1)
    tags = _tags(codec, examples.tags)
    chosen = np.flatnonzero(part.decisions).tolist()
    objects = []
    for row, prediction, rows in zip(chosen, codec.values(part).tolist(), lists, strict=True):
        each = _cells(examples, row) | {"prediction": prediction}
        if tags[row]:
            each["tag"] = tags[row]
        if part.propensities is not None:
            each["propensity"] = float(part.propensities[row])
        if scores:
            names = map(as_text, examples.members["name"][rows])
            each["scores"] = dict(zip(names, part.scores[rows].tolist(), strict=True))
        objects.append(each)
    return objects


def _cells(examples: Examples, row: int) -> dict[str, Any]:
    return dict(examples.records[row]) if examples.records else {}


def _tags(codec: AnswerCodec, tags: Sequence[bytes]) -> list[str | None]:
    texts = codec.stack.spec.as_written(map(as_text, tags))  # a table's are escaped, as classes are
    return [text or None for text in texts]

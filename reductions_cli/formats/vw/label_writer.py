"""This module prints a table's labels as VW text, which only `convert` needs."""

import math
from typing import Any

import numpy as np

from reductions_cli.arrays import objects
from reductions_cli.data.classes import as_bytes
from reductions_cli.features.cells import number_text
from reductions_cli.formats.label_arrays import LabelArrays


def label_texts(labels: LabelArrays) -> list[bytes]:
    """Return each row's label and weight, or a blank if it has none."""
    if labels.form == "class" and (labels.weights == 1).all():
        words = objects([*map(as_bytes, labels.names), b""])
        return list(words[np.where(labels.known, labels.targets, -1)].tolist())
    rows = zip(labels.targets.tolist(), labels.weights.tolist(), labels.known.tolist(), strict=True)
    return [
        as_bytes(_text(labels, target, weight)) if is_known else b""
        for target, weight, is_known in rows
    ]


def _text(labels: LabelArrays, target: Any, weight: float) -> str:
    match labels.form:
        case "costs":
            costs = zip(labels.names, target, strict=True)
            return " ".join(f"{name}:{cost:.12g}" for name, cost in costs if not math.isnan(cost))
        case "logged":
            numbers = (number_text(each) for each in target[1:] if not math.isnan(each))
            text = ":".join([labels.names[int(target[0])], *numbers])
            # The weight has a point, or it could be taken for an action.
            return text if weight == 1 else f"{text} {weight!r}"
        case "list":  # a lone comma is the empty list, as a blank would be no label
            text = ",".join(labels.names[at] for at in target) or ","
        case "class":
            text = labels.names[target]
        case "amount":
            text = number_text(target)
    return text if weight == 1 else f"{text} {weight:.12g}"

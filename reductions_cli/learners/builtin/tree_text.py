"""This module strips LightGBM's text of all from which a training value could be read."""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from reductions_cli.arrays import Floats

# Statistics that prediction never reads. They are two thirds of a model's text.
_UNUSED = re.compile(
    r"^(?:tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n|^feature_importances:(?s:.*)",
    re.MULTILINE,
)
_RANGES = re.compile(r"^feature_infos=(.*)", re.MULTILINE)  # each feature's least and largest value
_SPLITS = re.compile(r"^split_feature=(.*)\nthreshold=(.*)", re.MULTILINE)
_AT_ZERO = 1e-30  # LightGBM parts 0 from its neighbours with a threshold of 1e-35


def stored_text(text: str, column_values: Callable[[int], Floats]) -> bytes:
    """Return the trees without their statistics, and with rounded thresholds.

    `column_values` gives the values that one of the trees' features had in training.
    """
    text = _UNUSED.sub("", text)
    text = _RANGES.sub(lambda line: "feature_infos=" + re.sub(r"\S+", "none", line[1]), text)

    thresholds = defaultdict[str, set[str]](set)
    for features, values in _SPLITS.findall(text):
        for feature, value in zip(features.split(), values.split(), strict=True):
            if abs(float(value)) > _AT_ZERO:
                thresholds[feature].add(value)
    rounded = {}
    for feature, values in thresholds.items():
        exact = np.array(list(map(float, values)))
        numbers = _rounded_within_gaps(exact, np.sort(column_values(int(feature))))
        for value, number in zip(values, numbers.tolist(), strict=True):
            rounded[feature, value] = repr(number)

    def rewritten(lines: re.Match[str]) -> str:
        splits = zip(lines[1].split(), lines[2].split(), strict=True)
        words = (rounded.get((feature, value), value) for feature, value in splits)
        return f"split_feature={lines[1]}\nthreshold={' '.join(words)}"

    return _SPLITS.sub(rewritten, text).encode()


def _rounded_within_gaps(thresholds: Floats, ordered: Floats) -> Floats:
    """Return a round number from the middle half of the gap that each threshold lies in.

    LightGBM takes the exact midpoint, from which one neighbour gives the other away. Every
    training row stays on its side.
    """
    ordered = ordered.astype(np.float64)
    places = np.searchsorted(ordered, thresholds, "right")
    below = ordered[np.maximum(places - 1, 0)]
    above = ordered[np.minimum(places, len(ordered) - 1)]
    in_gap = below < above
    steps = 2 ** np.floor(np.log2(np.where(in_gap, above - below, 1) / 2))
    return np.where(in_gap, np.round((below + above) / 2 / steps) * steps, thresholds)

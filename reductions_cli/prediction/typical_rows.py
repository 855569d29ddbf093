"""Reasons start from made-up rows, in which values are as common as they were in training."""

from collections.abc import Iterator, Mapping

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.common_features import CommonFeatures
from reductions_cli.data.matrix import Matrix
from reductions_cli.features.batch_features import feature_name, vector_names
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.row_features import Features
from reductions_cli.features.schema import Schema
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform


def typical_rows(predictor: Predictor, groups: Ints, height: int) -> Matrix:
    """Return a Latin hypercube sample of a table's columns or of VW features, with no text."""
    if not (featurizer := predictor.model.featurizer):
        common = predictor.model.common_features
        return _typical_lines(common, groups, height) if common else Matrix.empty(height)
    schema = featurizer.schema
    numbers = predictor.vocabulary.numbers
    columns = schema.features()
    rows = []
    for levels in _levels(height, len(columns)).tolist():
        features = _features(schema, dict(zip(columns, levels, strict=True)))
        rows.append({numbers[name]: value for name, value in features.items() if name in numbers})
    for name in schema.named("category", "text"):
        if name in schema.profile.shares:
            continue
        # A model of format 4 or earlier has no shares, so all its values count the same.
        values = np.flatnonzero(groups == columns.index(name)).tolist()
        if values:
            for turn, row in enumerate(rows):
                row[values[turn * len(values) // height]] = 1
    return Matrix.from_lengths(
        np.array(list(map(len, rows))),
        np.array([column for row in rows for column in row], np.int64),
        np.array([value for row in rows for value in row.values()], np.float64),
    )


def _typical_lines(common: CommonFeatures, groups: Ints, height: int) -> Matrix:
    """Return rows in which the features of one group take turns, as a column's categories do."""
    owners, owner_of = np.unique(groups[common.columns], return_inverse=True)
    levels = _levels(height, len(owners))
    values = np.zeros((height, len(common.columns)))
    for at, (share, quantiles) in enumerate(zip(common.shares, common.quantiles, strict=True)):
        level = levels[:, owner_of[at]]
        has_it = level < share
        values[has_it, at] = quantiles[(level[has_it] / share * len(quantiles)).astype(np.int64)]
        levels[:, owner_of[at]] = (level - share) % 1
    rows, places = np.nonzero(values)
    return Matrix.from_entries(height, rows, common.columns[places], values[rows, places])


def _levels(height: int, width: int) -> Floats:
    """Return evenly spaced levels between 0 and 1, shuffled in each column."""
    return (uniform(1, np.arange(height)[:, None], np.arange(width)).argsort(axis=0) + 0.5) / height


def _features(schema: Schema, levels: Mapping[str, float]) -> Features:
    """Return the row that has each column at that level of its distribution.

    Missing values come first.
    """
    fills = dict(schema.profile.fills)
    others = Features()
    for name, level in levels.items():
        prefix = feature_name(name) + b"="
        missing = (schema.profile.rates or {}).get(name, {}).get("missing", 0)
        if name in schema.profile.shares and schema.columns.types[name] != "number":
            values = _values_at(
                level, schema.profile.shares[name], schema.columns.types[name] == "items"
            )
            others.update((prefix + as_bytes(value), 1.0) for value in values)
        elif level < missing and (
            name in schema.profile.quantiles or name in schema.profile.centres
        ):
            others[prefix + b"missing"] = 1.0
        elif quantiles := schema.profile.quantiles.get(name):
            fills[name] = quantiles[int((level - missing) / (1 - missing) * len(quantiles))]
        elif schema.columns.types[name] == "vector" and (
            centre := schema.profile.centres.get(name)
        ):
            others.update(zip(vector_names(name, len(centre)), centre, strict=True))
    filled = Featurizer(schema.with_profile(fills=fills)).transform_one(dict.fromkeys(levels))
    features = {name: value for name, value in filled.items() if not name.endswith(b"=missing")}
    return features | {name: value for name, value in others.items() if value}


def _values_at(level: float, shares: Mapping[str, float], are_items: bool) -> Iterator[str]:
    """Yield the values whose shares, laid end to end, cover the level. Items go round again."""
    for value, share in shares.items():
        if 0 <= level < share:
            yield value
        level = (level - share) % 1 if are_items else level - share

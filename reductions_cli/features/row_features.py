"""This module makes one row's features in plain Python. Tests hold it to batch_features.py."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from reductions_cli.data.classes import as_bytes
from reductions_cli.errors import BadLine, listing, show
from reductions_cli.features.batch_features import cell_hash, feature_name, vector_names
from reductions_cli.features.cell_reader import CellReader, missing_in_vector
from reductions_cli.features.dates import features_of_date
from reductions_cli.features.embedding.embedder import embedder_of
from reductions_cli.features.escapes import escape
from reductions_cli.features.names import find_keys
from reductions_cli.features.row_notation import respelled
from reductions_cli.features.typed_cells import cell_text
from reductions_cli.features.words import features_of_text
from reductions_cli.limits import LARGEST

Features = dict[bytes, float]  # by `namespace|name`, without those that are 0
_Adder = Callable[[Any, Features], None]  # adds the features of one column's value
_REMEMBERED_CELLS = 1_000  # of each column of categories


class RowFeatures:
    """This is a function from a row to its features, with each column's work prepared."""

    def __init__(self, reader: CellReader) -> None:
        self._reader = reader
        self._adders = {name: _adder(name, reader) for name in reader.schema.features()}

    def __call__(self, row: Mapping[Any, object]) -> Features:
        if not self._adders.keys() <= row.keys():
            row = values_by_column(row, list(self._adders))
        if changed := respelled(row, self._reader):
            row = {**row, **changed}
        features: Features = {}
        for name, add in self._adders.items():
            add(row[name], features)
        return features


def values_by_column(row: Mapping[Any, Any], needed: list[str]) -> dict[str, Any]:
    """Return a row's values under the schema's names, or raise BadLine if one is absent."""
    keys = find_keys(needed, list(row))
    if absent := [name for name in needed if name not in keys]:
        raise BadLine(
            f"there is no column {listing(map(show, absent))}. Add it, with a missing value where "
            "it is not known."
        )
    return {name: row[key] for name, key in keys.items()}


def _adder(name: str, reader: CellReader) -> _Adder:
    add = _ADDERS.get(reader.schema.columns.types[name], _number)(name, reader)
    if not reader.schema.is_read_by_learner(name):
        return add

    def add_any_cell(value: Any, features: Features) -> None:
        try:
            add(value, features)
        except BadLine:
            add(None, features)

    return add_any_cell


def _verbatim(name: str, reader: CellReader) -> _Adder:
    def add(value: Any, features: Features) -> None:
        features[feature_name(name)] = cell_hash(as_bytes(cell_text(value)))

    return add


def _number(name: str, reader: CellReader) -> _Adder:
    read = reader.value_reader(name)
    feature = feature_name(name)
    schema = reader.schema
    fill = schema.profile.fills.get(name, 0.0)
    may_be_missing = bool(reader.blanks.numbers)
    # A stored number has a point, whatever the mark of text is.
    read_stored = replace(reader, marks={name: "."}, sure_marks={name}).value_reader(name)

    def add(value: Any, features: Features) -> None:
        if type(value) in (float, int) and -LARGEST <= value <= LARGEST and not may_be_missing:
            number = value
        elif isinstance(value, str):
            number = read(value)
        else:
            number = read_stored(cell_text(value))
        if number is None:
            number = fill
            if schema.columns.featurize:
                features[feature + b"=missing"] = 1.0
        if number:
            features[feature] = float(number)

    return add


def _date(name: str, reader: CellReader) -> _Adder:
    read = reader.value_reader(name)
    prefix = feature_name(name) + b"="
    schema = reader.schema
    fill = schema.profile.fills.get(name, 0.0)
    seasonal = name not in schema.profile.short_spans
    span = schema.profile.seasons.get(name)

    def add(value: Any, features: Features) -> None:
        time = read(cell_text(value))
        features.update(features_of_date(prefix, fill if time is None else time, seasonal, span))
        if time is None:
            features[prefix + b"missing"] = 1.0

    return add


def _category(name: str, reader: CellReader) -> _Adder:
    prefix = feature_name(name) + b"="
    of_missing = prefix + b"missing" if reader.schema.columns.featurize else None

    @lru_cache(maxsize=_REMEMBERED_CELLS)
    def feature_of(cell: str) -> bytes | None:
        category = reader.category(name, cell)
        return of_missing if category is None else prefix + as_bytes(category)

    def add(value: Any, features: Features) -> None:
        if feature := feature_of(value if type(value) is str else cell_text(value)):
            features[feature] = 1.0

    return add


def _items(name: str, reader: CellReader) -> _Adder:
    prefix = feature_name(name) + b"="

    def add(value: Any, features: Features) -> None:
        for item in reader.items(name, cell_text(value)):
            features[prefix + as_bytes(item)] = 1.0

    return add


def _words(name: str, reader: CellReader) -> _Adder:
    prefix = as_bytes(escape(name))
    char_ngrams = name not in reader.schema.columns.long_texts

    def add(value: Any, features: Features) -> None:
        if not reader.blanks.among_text(text := cell_text(value)):
            features.update(features_of_text(prefix, text, char_ngrams))
            if name in reader.schema.columns.embed:
                (vector,) = embedder_of(reader.schema).vectors([text]).tolist()
                pairs = zip(vector_names(name, len(vector)), vector, strict=True)
                features.update(pair for pair in pairs if pair[1])

    return add


def _vector(name: str, reader: CellReader) -> _Adder:
    names = vector_names(name, reader.schema.columns.vector_lengths[name])

    def add(value: Any, features: Features) -> None:
        if isinstance(value, list | tuple | np.ndarray) and _are_numbers(value):
            reader.check_length(name, len(value))
            if not (np.abs(vector := np.asarray(value, np.float64)) <= LARGEST).all():
                raise missing_in_vector(name)
            numbers = vector.tolist()
        else:
            numbers = reader.vector(name, cell_text(value))
        if numbers is None:
            features[feature_name(name) + b"=missing"] = 1.0
        else:
            features.update(pair for pair in zip(names, numbers, strict=True) if pair[1])

    return add


def _are_numbers(values: Any) -> bool:
    kinds = {type(value) for value in values}
    return bool(kinds) and all(issubclass(k, int | float | np.number | None) for k in kinds)


_ADDERS = {
    "text": _category,
    "category": _category,
    "items": _items,
    "words": _words,
    "verbatim": _verbatim,
    "date": _date,
    "vector": _vector,
}

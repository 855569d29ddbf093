"""This module makes named features of a batch's columns. row_features.py does so for one row."""

import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.classes import as_bytes
from reductions_cli.data.design_features import GROUP, TIME, group_number
from reductions_cli.data.feature_kinds import VECTOR
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.named_features import FeaturePart
from reductions_cli.errors import BadLine, show
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.cells import tidy
from reductions_cli.features.column_values import Faults, read_distinct, read_values, read_vectors
from reductions_cli.features.columns import Column, distinct_cells
from reductions_cli.features.dates import date_features
from reductions_cli.features.embedding.embedder import embedder_of
from reductions_cli.features.escapes import escape
from reductions_cli.features.row_notation import respelled_columns
from reductions_cli.features.words import word_features


def feature_name(column: str) -> bytes:
    """Return the feature name of a numeric column. A category's name goes on with `=`."""
    return b"f|" + as_bytes(escape(column))


@lru_cache(maxsize=64)
def vector_names(column: str, length: int) -> list[bytes]:
    """Return the feature name of each component of a column of vectors."""
    return [b"%s%s|%d" % (as_bytes(escape(column)), VECTOR, at) for at in range(length)]


def cell_hash(cell: bytes) -> float:
    """Return a number between 0 and 1 that tells a verbatim cell from others."""
    return (zlib.crc32(cell) + 0.5) / 2**32


def batch_features(
    columns: Mapping[str, Column], reader: CellReader, faults: Faults, folds: bool
) -> list[FeaturePart]:
    """Return a batch's features. If `folds`, some of them carry each row's group and time."""
    schema = reader.schema
    columns = respelled_columns(columns, reader)
    parts: list[FeaturePart] = []
    apart: list[FeaturePart] = []  # last, as they have namespaces of their own
    for name in schema.features():
        kind = schema.columns.types[name]
        cells = columns[name]
        feature = feature_name(name)
        is_missing = np.zeros(0, bool)
        own_faults = Faults() if schema.is_read_by_learner(name) else faults
        if kind == "verbatim":
            hashes = np.array(list(map(cell_hash, cells.spans)))
            parts.append(FeaturePart.numbers(feature, hashes))
        elif kind == "words":
            texts = ["" if reader.blanks.among_text(cell) else cell for cell in cells]
            apart += word_features(
                as_bytes(escape(name)), texts, name not in schema.columns.long_texts
            )
            if name in schema.columns.embed:
                apart.append(_vector_part(name, embedder_of(schema).vectors(texts)))
        elif kind in ("text", "category"):
            parts.append(_categories(name, cells, reader))
        elif kind == "items":
            parts.append(_items(name, cells, reader))
        elif kind == "vector":
            vectors = read_vectors(name, cells, reader, own_faults)
            is_missing = np.isnan(vectors[:, 0])
            apart.append(_vector_part(name, np.nan_to_num(vectors)))
        else:
            values = read_values(name, cells, reader, own_faults)
            is_missing = np.isnan(values)
            if folds and name == schema.columns.time:
                _reject_missing(name, is_missing, faults)
                apart.append(FeaturePart.numbers(TIME, np.where(is_missing, 0, values)))
            values[is_missing] = schema.profile.fills.get(name, 0)
            if kind == "date":
                times, codes = np.unique(values, return_inverse=True)
                seasonal = name not in schema.profile.short_spans
                span = schema.profile.seasons.get(name)
                of_times = date_features(feature + b"=", times, seasonal, span)
                parts += (part.take(codes) for part in of_times)
            else:
                parts.append(FeaturePart.numbers(feature, values))
        if schema.columns.featurize and is_missing.any():
            parts.append(FeaturePart.numbers(feature + b"=missing", is_missing))
    if folds:
        apart += _groups(columns, reader, faults)
    return parts + apart


def _vector_part(name: str, vectors: Floats) -> FeaturePart:
    rows, places = np.indices(vectors.shape).reshape(2, -1)
    return FeaturePart(vector_names(name, vectors.shape[1]), rows, places, vectors.ravel())


def _groups(
    columns: Mapping[str, Column], reader: CellReader, faults: Faults
) -> Iterator[FeaturePart]:
    for name in filter(columns.__contains__, reader.schema.named("group")):
        groups, of_row = distinct_cells(columns[name])
        _reject_missing(name, np.array([not cell.strip() for cell in groups])[of_row], faults)
        numbers = np.array([group_number(as_bytes(tidy(cell))) for cell in groups], np.float64)
        yield FeaturePart.numbers(GROUP, numbers[of_row])


def _reject_missing(name: str, is_missing: Bools, faults: Faults) -> None:
    for index in np.flatnonzero(is_missing).tolist():
        fault = BadLine(f"column {show(name)} has no value, and every row needs one. Fill it in.")
        faults.setdefault(index, fault)


def _categories(name: str, cells: Column, reader: CellReader) -> FeaturePart:
    """Return a one-hot encoding. Under version 1 of the schema, a missing value has no feature."""
    values, codes = read_distinct(cells, partial(reader.category, name), {})
    prefix = feature_name(name) + b"="
    names = [prefix + as_bytes("missing" if each is None else each) for each in values]
    kept = np.array([reader.schema.columns.featurize or each is not None for each in values])
    return FeaturePart.indicators(names, np.where(kept[codes], codes, -1))


def _items(name: str, cells: Column, reader: CellReader) -> FeaturePart:
    """Return an indicator for each item of a set."""
    sets, codes = read_distinct(cells, partial(reader.items, name), {})
    items, places = distinct_cells(list(chain.from_iterable(sets)))
    lengths = np.array(list(map(len, sets)), np.int64)
    matrix = Matrix.from_lengths(lengths, places, np.ones(len(places))).take(codes)
    prefix = feature_name(name) + b"="
    names = [prefix + as_bytes(item) for item in items]
    return FeaturePart(names, matrix.rows, matrix.columns, matrix.values)

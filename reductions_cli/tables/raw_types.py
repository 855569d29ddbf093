"""This module decides the pandas type that each column has for an object with raw features."""

from collections.abc import Collection

from reductions_cli.features.raw_features import (
    CATEGORY,
    DATE,
    LITERAL,
    TEXT,
    VECTOR,
    type_of_series,
)
from reductions_cli.features.schema import Schema
from reductions_cli.tables.sample import TableSample

_BY_COLUMN_TYPE = {"category": CATEGORY, "verbatim": TEXT, "date": DATE, "vector": VECTOR}


def with_raw_types(sample: TableSample, with_missing_words: Collection[str]) -> Schema:
    """Return the schema with a frame's own types, or else with those that its cells suggest.

    `with_missing_words` are the columns in which the first pass met a word such as NA.
    """
    first = sample.files[0]
    own = first.layout.own_series()
    types = {}
    for name in sample.schema.raw_columns():
        if name in own and sample.schema.columns.types[name] != "vector":
            types[name] = type_of_series(own[name])
        elif name in first.cells and first.cells[name].kind == "boolean":
            types[name] = "bool"
        elif (kind := sample.schema.columns.types[name]) in _BY_COLUMN_TYPE:
            types[name] = _BY_COLUMN_TYPE[kind]
        else:
            types[name] = "int64" if name in sample.schema.profile.whole_numbers else "float64"
        # A typed table has nulls for its missing values, so its words are all values.
        if types[name] in (TEXT, CATEGORY) and first.layout.table.typed:
            words = first.layout.blanks.words - {""}
            if name in with_missing_words or sample.cells(name).among(words).any():
                types[name] = LITERAL + types[name]
    return sample.schema.with_columns(raw_types=types)

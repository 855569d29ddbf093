"""This module decides the pandas type that each column has for an object with raw features."""

from reductions_cli.features.raw_features import CATEGORY, DATE, TEXT, VECTOR, type_of_series
from reductions_cli.features.schema import Schema
from reductions_cli.tables.sample import TableSample

_BY_COLUMN_TYPE = {"category": CATEGORY, "verbatim": TEXT, "date": DATE, "vector": VECTOR}


def with_raw_types(sample: TableSample) -> Schema:
    """Return the schema with a frame's own types, or else with those that its cells suggest."""
    first = sample.files[0]
    own = first.layout.own_series()
    types = {}
    for name in sample.schema.raw_columns():
        if name in own:
            types[name] = type_of_series(own[name])
        elif name in first.cells and first.cells[name].kind == "boolean":
            types[name] = "bool"
        elif (kind := sample.schema.columns.types[name]) in _BY_COLUMN_TYPE:
            types[name] = _BY_COLUMN_TYPE[kind]
        else:
            types[name] = "int64" if name in sample.schema.profile.whole_numbers else "float64"
    return sample.schema.with_columns(raw_types=types)

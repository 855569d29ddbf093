"""This module gives a table's cells to a learner as they are: as text, or as a pandas frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import as_bytes, polarity
from reductions_cli.data.raw_rows import BETWEEN_CELLS, HeldRows, TextRows
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.column_values import Faults, read_numbers, read_values, read_vectors
from reductions_cli.features.columns import Column
from reductions_cli.features.row_features import values_by_column
from reductions_cli.features.schema import Schema
from reductions_cli.features.typed_cells import AS_IN_PYTHON, cell_text

CATEGORY = "category"
_NUMERIC_CATEGORY = "numeric category"
TEXT = "str"
DATE = "datetime"
VECTOR = "vector"


def text_rows(columns: Mapping[str, Column], schema: Schema) -> TextRows:
    """Return a batch's cells for a program."""
    names = schema.raw_columns()
    cells = [columns[name].strings.view(pa.binary()) for name in names]
    records = pc.binary_join_element_wise(*cells, BETWEEN_CELLS)
    return TextRows(names, Column(records.view(pa.string())).spans)


def text_row(row: Mapping[Any, object], schema: Schema) -> TextRows:
    """Return what `text_rows` gives for one dict, or raise BadLine if it lacks a column."""
    names = schema.raw_columns()
    if not row.keys() >= set(names):
        row = values_by_column(row, names)
    cells = [as_bytes(cell_text(row[name], AS_IN_PYTHON)) for name in names]
    return TextRows(names, [BETWEEN_CELLS.join(cells)])


def type_of_series(series: Any) -> str:
    """Return the type of a pandas column, as a schema records it."""
    dtype = series.dtype
    if dtype == CATEGORY:
        return _NUMERIC_CATEGORY if dtype.categories.dtype.kind in "iuf" else CATEGORY
    if dtype.kind in "iufb":
        return str(dtype)
    return DATE if dtype.kind == "M" else TEXT


def frame_rows(
    columns: Mapping[str, Column], own: Mapping[str, Any], reader: CellReader, faults: Faults
) -> HeldRows:
    """Return a batch as a pandas frame whose columns have the types that they had in training.

    `own` holds the batch's pandas columns, if it came from a frame. Those of the right type stay.
    """
    import pandas

    series = []
    for name, wanted in reader.schema.columns.raw_types.items():
        if name in own and type_of_series(own[name]) == wanted:
            series.append(own[name].reset_index(drop=True))
        else:
            series.append(_as_series(name, columns[name], wanted, reader, faults).rename(name))
    return HeldRows.of(reader.schema.raw_columns(), pandas.concat(series, axis=1))


def _as_series(name: str, cells: Column, wanted: str, reader: CellReader, faults: Faults) -> Any:
    import pandas

    if wanted == VECTOR:
        return pandas.Series(list(read_vectors(name, cells, reader, faults)))
    if wanted == DATE:
        seconds = read_values(name, cells, reader, faults)
        return pandas.Series(pandas.to_datetime(seconds, unit="s"))
    if wanted in (TEXT, CATEGORY):
        texts = pandas.Series(list(cells)).mask(cells.among(reader.blanks.words))
        return texts.astype(CATEGORY) if wanted == CATEGORY else texts
    if wanted.startswith("bool"):
        flags = pandas.Series([polarity(cell.strip()) for cell in cells])
        return flags if flags.isna().any() else flags.astype(wanted)
    numbers = read_numbers(name, cells, reader, faults, reader.number_reader(name))
    if wanted == _NUMERIC_CATEGORY:
        return pandas.Series(_whole_if_possible(numbers)).astype(CATEGORY)
    if wanted == "float32":
        return pandas.Series(numbers, dtype=wanted)
    is_float = wanted.lower().startswith(("float", "double"))
    return pandas.Series(numbers if is_float else _whole_if_possible(numbers))


def _whole_if_possible(numbers: Floats) -> Any:
    are_whole = ((numbers == np.trunc(numbers)) & (np.abs(numbers) < 2**53)).all()
    return numbers.astype(np.int64) if are_whole else numbers

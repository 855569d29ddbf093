"""This module gives a table's cells to a learner as they are: as text, or as a pandas frame."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import polarity
from reductions_cli.data.raw_rows import BETWEEN_CELLS, HeldRows, TextRows
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.cells import read_duration, read_number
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
LITERAL = "literal "  # goes before TEXT or CATEGORY, if a word such as NA is a value
_DURATION = "timedelta"
_OBJECT = "object "  # goes before the type of numbers or booleans that pandas holds as objects
_BY_INFERRED_TYPE = {
    "integer": "int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "decimal": "float64",
    "boolean": "bool",
}
_WITH_OFFSET = r"\d:\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d(?::?\d\d)?)$"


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
    # A lone surrogate is replaced, as it might stand for the byte between cells.
    cells = [cell_text(row[name], AS_IN_PYTHON).encode(errors="replace") for name in names]
    return TextRows(names, [BETWEEN_CELLS.join(cells)])


def type_of_series(series: Any) -> str:
    """Return the type of a pandas column, as a schema records it."""
    import pandas

    dtype = series.dtype
    if dtype == CATEGORY:
        return _NUMERIC_CATEGORY if dtype.categories.dtype.kind in "iuf" else CATEGORY
    if dtype.kind in "iufb":
        return str(dtype)
    if dtype.kind == "M":
        zone = getattr(pa.array(series.iloc[:0]).type, "tz", None)
        return f"{DATE} {zone}" if zone else DATE
    if dtype.kind == "m":
        return _DURATION
    held = _BY_INFERRED_TYPE.get(pandas.api.types.infer_dtype(series))
    return _OBJECT + held if held else TEXT


def frame_rows(
    columns: Mapping[str, Column], own: Mapping[str, Any], reader: CellReader, faults: Faults
) -> HeldRows:
    """Return a batch as a pandas frame whose columns have the types that they had in training.

    `own` holds the batch's pandas columns, if it came from a frame. Those of the right type stay.
    """
    import pandas

    series = []
    missing = _own_missing_words(reader)
    for name, wanted in reader.schema.columns.raw_types.items():
        stays = name in own and type_of_series(own[name]) == wanted.removeprefix(LITERAL)
        if stays and not (missing and columns[name].among(missing).any()):
            series.append(own[name].reset_index(drop=True))
        else:
            series.append(_as_series(name, columns[name], wanted, reader, faults).rename(name))
    return HeldRows.of(reader.schema.raw_columns(), pandas.concat(series, axis=1))


def _own_missing_words(reader: CellReader) -> list[str]:
    """Return the words that the user gave to --missing."""
    return [word for word in reader.schema.notation.missing if word]


def _as_series(name: str, cells: Column, wanted: str, reader: CellReader, faults: Faults) -> Any:
    import pandas

    missing = (
        {"", *_own_missing_words(reader)} if wanted.startswith(LITERAL) else reader.blanks.words
    )
    wanted = wanted.removeprefix(LITERAL).removeprefix(_OBJECT)
    if wanted == VECTOR:
        return pandas.Series(list(read_vectors(name, cells, reader, faults)))
    if wanted.startswith(DATE):
        seconds = read_values(name, cells, reader, faults)
        times = pandas.Series(pandas.to_datetime(seconds, unit="s"))
        return times if wanted == DATE else _in_zone(times, cells, wanted.partition(" ")[2])
    if wanted == _DURATION:
        seconds = read_numbers(name, cells, reader, faults, _read_seconds)
        return pandas.Series(pandas.to_timedelta(seconds, unit="s"))
    if wanted in (TEXT, CATEGORY):
        texts = pandas.Series(list(cells)).mask(cells.among(missing))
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


def _in_zone(times: Any, cells: Column, zone: str) -> Any:
    """Return times in a zone. Those whose cells give no offset from UTC are on its clock."""
    import pandas

    texts = pandas.Series(list(cells))
    exact = texts.where(texts.str.contains(_WITH_OFFSET))
    exact = pandas.to_datetime(exact, utc=True, format="ISO8601", errors="coerce")
    # The hour that autumn repeats is taken as summer time.
    local = times.dt.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    return local.dt.as_unit("ns").mask(exact.notna(), exact.dt.as_unit("ns").dt.tz_convert(zone))


def _read_seconds(cell: str) -> float | None:
    seconds = read_number(cell, ".")
    return read_duration(cell) if seconds is None else seconds


def _whole_if_possible(numbers: Floats) -> Any:
    are_whole = ((numbers == np.trunc(numbers)) & (np.abs(numbers) < 2**53)).all()
    return numbers.astype(np.int64) if are_whole else numbers

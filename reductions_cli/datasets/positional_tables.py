"""To scikit-learn, a frame's columns go by position, and its labels are given beside it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.classes import as_bytes
from reductions_cli.features.arrow import pa
from reductions_cli.features.batch_features import cell_hash
from reductions_cli.features.names import unique_names
from reductions_cli.formats.label_arrays import Form
from reductions_cli.formats.table_files.frames import pandas_arrays
from reductions_cli.limits import LARGEST


def as_arrow_table(frame: Any, names: Iterable[object]) -> Any:
    """Return a frame or a 2-D array, under these names. A pandas index is left out."""
    if isinstance(frame, np.ndarray):
        arrays = [pa.array(column.tolist(), from_pandas=True) for column in frame.T]
    elif hasattr(frame, "iloc"):
        arrays = pandas_arrays(frame.reset_index(drop=True))[1]
    else:
        arrays = pa.table(frame).columns
    return pa.table(arrays, unique_names(map(str, names)))


def is_numeric_frame(frame: Any) -> bool:
    """Return whether every column of a frame holds numbers or booleans."""
    if hasattr(frame, "iloc"):
        return all(dtype.kind in "iufb" for dtype in frame.dtypes)
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    return all(any(test(kind) for test in numeric) for kind in pa.table(frame).schema.types)


def stand_in_matrix(data: Any) -> Any:
    """Return finite numbers that tell the rows of any data apart, with hashes for its text."""
    if hasattr(data, "tocsr"):
        matrix = data.tocsr().astype(np.float64)
        np.nan_to_num(matrix.data, copy=False, posinf=LARGEST, neginf=-LARGEST)
        return matrix
    table = np.asarray(data).reshape(data.shape[0], -1)
    if table.dtype.kind not in "iufb":
        table = np.column_stack([_as_numbers(column) for column in table.T])
    return np.nan_to_num(table.astype(np.float64), copy=False, posinf=LARGEST, neginf=-LARGEST)


def _as_numbers(column: Array) -> Array:
    try:
        return column.astype(np.float64)
    except (TypeError, ValueError):
        return np.array([cell_hash(as_bytes(str(cell))) for cell in column])


def with_labels(
    table: Any, form: Form, targets: Array, weights: Floats, groups: Ints | None
) -> tuple[Any, dict[str, Any]]:
    """Return the table with columns for the labels, and the keywords of `train` that name them."""
    columns = list(targets.T) if form == "costs" else [targets]
    wanted = [*(f"target {at}" for at in range(len(columns))), "sample weight", "sample group"]
    *names, weight, group = unique_names([*table.column_names, *wanted])[table.num_columns :]
    for name, column in zip(names, columns, strict=True):
        table = table.append_column(name, pa.array(column))
    costs = [f"{at}={name}" for at, name in enumerate(names)]
    roles: dict[str, Any] = {"cost": costs} if form == "costs" else {"label": names[0]}
    if (weights != 1).any():
        table = table.append_column(weight, pa.array(weights))
        roles["weight"] = weight
    if groups is not None:
        table = table.append_column(group, pa.array(groups))
        roles["group"] = group
    return table, roles

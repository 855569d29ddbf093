"""To scikit-learn, a frame's columns go by position, and its labels are given beside it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.features.arrow import pa
from reductions_cli.features.names import unique_names
from reductions_cli.formats.label_arrays import Form
from reductions_cli.formats.table_files.frames import pandas_arrays


def as_arrow_table(frame: Any, names: Iterable[object]) -> Any:
    """Return a frame or a 2-D array, under these names. A pandas index is left out."""
    if isinstance(frame, np.ndarray):
        arrays = [pa.array(column.tolist(), from_pandas=True) for column in frame.T]
    elif hasattr(frame, "iloc"):
        arrays = pandas_arrays(frame.reset_index(drop=True))[1]
    else:
        arrays = pa.table(frame).columns
    return pa.table(arrays, unique_names(map(str, names)))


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

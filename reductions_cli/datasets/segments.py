"""For `eval --by`, each row of a table carries the number of its segment."""

import math
from collections.abc import Sequence

import numpy as np

from reductions_cli.datasets.base import Dataset, Derived
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.features.cells import read_number, tidy
from reductions_cli.features.columns import distinct_cells
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.names import find_columns
from reductions_cli.formats.table_files.table import RowBatch
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.tables.layout import FileLayout


class SegmentColumn:
    """A segment is the rows that share a value in this column. The value None is a missing one."""

    def __init__(self, name: str, limits: Limits) -> None:
        self._name = tidy(name)
        self._most = limits.segments
        self._numbers: dict[str | None, int] = {}  # of the segments, in the order met

    def known_to(self, featurizer: Featurizer | None) -> Featurizer | None:
        """Return a model's featurizer, changed so that it does not warn of this column as new."""
        if not featurizer or featurizer.schema.notation.header is False:
            return featurizer
        if find_columns([self._name], list(featurizer.schema.columns.types)) != [None]:
            return featurizer
        return Featurizer(featurizer.schema.with_types({self._name: "ignore"}))

    def read_from(self, dataset: Dataset) -> None:
        """Make the dataset's batches carry their rows' segments, as their `records`."""
        while isinstance(dataset, Derived):
            dataset = dataset.origin
        if not isinstance(dataset, TableDataset):
            raise UsageError(
                f"--by names a column, and {dataset.name} is not a table. "
                "Evaluate each segment's lines as a file of their own."
            )
        for layout in dataset.layouts:
            self._place(layout)
        dataset.records_of = self._segments_of

    def in_order(self) -> list[tuple[str | None, int]]:
        """Return each value with its segment's number: numbers, then text, then a missing value."""
        return sorted(self._numbers.items(), key=lambda pair: _sort_key(pair[0]))

    def _place(self, layout: FileLayout) -> int:
        if self._name in layout.places:
            return layout.places[self._name]
        names = layout.table.names
        (place,) = find_columns([self._name], names)
        if place is not None:
            return place
        if self._name in map(str, range(1, len(names) + 1)):
            return int(self._name) - 1
        raise UsageError(
            f"--by is {show(self._name)}, but the columns of {layout.table.name} are "
            f"{listing((name[:40] for name in names), 20)}. Give one of them, or its number."
        )

    def _segments_of(self, rows: RowBatch, layout: FileLayout) -> Sequence[int]:
        cells, of_row = distinct_cells(rows.columns[self._place(layout)])
        numbers = []
        for cell in cells:
            value = None if layout.blanks.among_text(cell) else tidy(cell)
            numbers.append(self._numbers.setdefault(value, len(self._numbers)))
            if len(self._numbers) > self._most:
                raise UsageError(
                    f"{layout.table.name}: column {show(self._name)} has over {self._most:,} "
                    "different values, which is the limit for --by. Give a column with fewer, or "
                    f"raise {how_to_raise('segments')}."
                )
        segments: list[int] = np.array(numbers, np.int64)[of_row].tolist()
        return segments


def _sort_key(value: str | None) -> tuple[bool, float, str]:
    number = None if value is None else read_number(value, ".")
    return value is None, math.inf if number is None else number, value or ""

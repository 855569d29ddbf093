"""A layout says where the schema's columns are in one file, and how its cells are written."""

from dataclasses import dataclass, field
from typing import Any

from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.columns import Column
from reductions_cli.formats.table_files.table import RowBatch, TableFile


@dataclass(frozen=True, kw_only=True)
class FileLayout(CellReader):
    """This is the cell reader of one file, which also knows where the columns are."""

    table: TableFile
    places: dict[str, int]  # the index of each of the schema's columns that the file has
    # An experiment's rows of each arm: those whose shares are this file's propensities, and all.
    arm_rows: dict[str, int] = field(default_factory=dict)
    all_arm_rows: dict[str, int] = field(default_factory=dict)

    def present(self, *types: str) -> list[str]:
        """Return the schema's columns of these types that the file has."""
        return [name for name in self.schema.named(*types) if name in self.places]

    def own_series(self, rows: RowBatch | None = None) -> dict[str, Any]:
        """Return the pandas columns of a batch or the whole file, or none if it is no frame."""
        frame = self.table.frame
        if frame is None:
            return {}
        if rows is not None:
            frame = frame.iloc[rows.lines[0] - 1 : rows.lines[-1]]
        first = self.table.index_levels
        return {name: frame.iloc[:, at - first] for name, at in self.places.items() if at >= first}

    def columns_of(self, rows: RowBatch) -> dict[str, Column]:
        """Return a batch's columns under the schema's names."""
        return {name: rows.columns[at] for name, at in self.places.items()}

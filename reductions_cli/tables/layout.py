"""One file as the first pass found it: where the schema's columns are, and its notation."""

from dataclasses import dataclass, field

from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.columns import Column
from reductions_cli.formats.table_files.table import RowBatch, TableFile


@dataclass(frozen=True, kw_only=True)
class FileLayout(CellReader):
    table: TableFile
    places: dict[str, int]  # the index of each of the schema's columns that the file has
    # An experiment's rows of each arm: those whose shares are this file's propensities, and all.
    arm_rows: dict[str, int] = field(default_factory=dict)
    all_arm_rows: dict[str, int] = field(default_factory=dict)

    def present(self, *types: str) -> list[str]:
        """The schema's columns of these types that the file has."""
        return [name for name in self.schema.named(*types) if name in self.places]

    def columns_of(self, rows: RowBatch) -> dict[str, Column]:
        return {name: rows.columns[at] for name, at in self.places.items()}

"""`predict --join` carries a table's own rows beside their features, to give them back."""

from collections.abc import Callable, Sequence
from typing import Any

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.lists import GroupedDataset
from reductions_cli.datasets.opening import open_for_model
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import UsageError
from reductions_cli.features.names import find_columns
from reductions_cli.formats.predictions.csv_cells import csv_rows
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.table import RowBatch, TableFile
from reductions_cli.model.trained import TrainedModel
from reductions_cli.tables.layout import FileLayout

# Makes a record of each row, from the cells of each column.
MakeRecords = Callable[[Sequence[str], Sequence[Sequence[str]]], Sequence[Any]]


def as_csv_records(names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[bytes]:
    """Return each row as a line of CSV."""
    return list(csv_rows(columns))


def as_dict_records(names: Sequence[str], columns: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    """Return each row as its cells by their columns' names."""
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


class JoinedRows:
    """This table's batches carry their rows as `records`, with the columns of all its files."""

    def __init__(self, source: Source, model: TrainedModel, make_records: MakeRecords) -> None:
        self._source = source
        self._make_records = make_records
        self.dataset = open_for_model(source, model.stack, model.featurizer, labelled=False)
        self._table = _table_of(self.dataset, model)
        self.heading: list[str] = []  # the columns' names as they were written
        self.names: list[str] = []  # the same, but each different
        for layout in self._table.layouts:
            table = layout.table
            found = find_columns(self.names, table.names)
            new = sorted(set(range(len(table.names))).difference(found))
            self.names += [table.names[at] for at in new]
            self.heading += [table.heading[at] for at in new]
        self._places = {
            id(layout): find_columns(self.names, layout.table.names)
            for layout in self._table.layouts
        }
        self._table.records_of = self._records

    def is_ascii(self) -> bool:
        """Return whether all the table's text is ASCII."""
        if not all(block.text.isascii() for block in self._source.files.blocks(last=False)):
            return False
        if not any(layout.table.typed for layout in self._table.layouts):
            return True
        return all(map(_is_ascii, log.quietly(self._table.tables(last=False))))

    def _records(self, rows: RowBatch, layout: FileLayout) -> Sequence[Any]:
        blank = [""] * len(rows)
        places = self._places[id(layout)]
        columns = [blank if at is None else list(rows.columns[at]) for at in places]
        return self._make_records(self.names, columns)


def _table_of(dataset: Dataset, model: TrainedModel) -> TableDataset:
    table = dataset.origin if isinstance(dataset, GroupedDataset) else dataset
    if isinstance(table, TableDataset):
        return table
    if not model.featurizer:
        raise UsageError(
            "--join and --top print a table's own columns, and the model was not trained on a "
            "table. Train on one, or give --schema FILE from `reductions convert --save-schema`. "
            "For VW lines, leave them out: a tag is printed after its prediction."
        )
    raise UsageError(
        f"--join and --top print a table's own columns, and {dataset.name} is not a table. Leave "
        "them out: a line's tag is printed after its prediction."
    )


def _is_ascii(table: TableFile) -> bool:
    columns = (column for rows in table.batches for column in rows.columns)
    texts = (column.text for column in columns if column.kind in ("string", "items"))
    return "".join(table.heading).isascii() and all(text.isascii() for text in texts)

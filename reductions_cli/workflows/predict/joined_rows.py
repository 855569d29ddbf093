"""`predict --join`: a table's rows as they were, carried beside their features, and CSV text."""

import json
from dataclasses import replace

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.lists import GroupedDataset
from reductions_cli.datasets.opening import model_dataset
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import UsageError
from reductions_cli.features.names import find_columns
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.predictions.csv_cells import csv_rows
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.table import RowBatch, TableFile
from reductions_cli.model.trained import TrainedModel
from reductions_cli.tables.layout import FileLayout


def _is_ascii(table: TableFile) -> bool:
    texts = (c for rows in table.batches for c in rows.columns if c.kind in ("string", "items"))
    return "".join(table.heading).isascii() and all(column.text.isascii() for column in texts)


class JoinedRows:
    """Makes a table's batches carry their `records`, with the columns of all its files."""

    def __init__(self, source: Source, model: TrainedModel, as_json: bool = False) -> None:
        self._as_json = as_json
        self.dataset: Dataset = model_dataset(source, model.stack, model.featurizer, labelled=False)
        dataset = self.dataset.origin if isinstance(self.dataset, GroupedDataset) else self.dataset
        if not (model.featurizer or isinstance(dataset, TableDataset)):
            raise UsageError(
                "--join and --top print a table's own columns, and the model was not trained on a "
                "table. Train on one, or give --schema FILE from `reductions convert "
                "--save-schema`. For VW lines, leave them out: a tag is printed after its answer."
            )
        if not isinstance(dataset, TableDataset):
            raise UsageError(
                f"--join and --top print a table's own columns, and {source.name} is not a table. "
                "Leave them out: a line's tag is printed after its answer."
            )
        self.is_ascii = all(block.text.isascii() for block in source.blocks(last=False))
        if self.is_ascii and any(layout.table.typed for layout in dataset.layouts):
            self.is_ascii = all(map(_is_ascii, log.quietly(dataset.tables(last=False))))
        self.heading: list[str] = []
        self._names: list[str] = []
        for table in (layout.table for layout in dataset.layouts):
            found = find_columns(self._names, table.names)
            new = sorted(set(range(len(table.names))).difference(found))
            self._names += [table.names[at] for at in new]
            self.heading += [table.heading[at] for at in new]
        self._places = {id(p): find_columns(self._names, p.table.names) for p in dataset.layouts}
        dataset.annotate = self._with_records

    def _with_records(self, batch: Batch, rows: RowBatch, layout: FileLayout) -> Batch:
        blank = [""] * len(batch)
        places = self._places[id(layout)]
        columns = (blank if at is None else list(rows.columns[at]) for at in places)
        if self._as_json:
            cells = (dict(zip(self._names, row, strict=True)) for row in zip(*columns, strict=True))
            return replace(batch, records=[json.dumps(row).encode() for row in cells])
        return replace(batch, records=list(csv_rows(columns)))

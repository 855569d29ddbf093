"""A table's rows with their labels and tags, and the faults in their cells."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Ints
from reductions_cli.data.dataset import Dataset
from reductions_cli.errors import BadLine, count
from reductions_cli.io.tables.cells import number_text, tidy
from reductions_cli.io.tables.columns import Cell, PackedColumn, distinct_cells, plain_cells
from reductions_cli.io.tables.encoding.labels import OWN_WEIGHT, Answers
from reductions_cli.io.tables.escapes import escape_tag
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Plan, Rows, Table

Faults = dict[int, BadLine]  # by the row's index in its batch
Value = TypeVar("Value")
_REMEMBERED_CELLS, _REMEMBERED_LENGTH = 5_000, 40


class LabelledRows(NamedTuple):
    rows: Rows
    labels: list[str]  # as in a VW line
    tags: list[str]
    faults: Faults


def labelled_rows(table: Table, plan: Plan, schema: Schema) -> Iterator[LabelledRows]:
    answers = Answers(schema, plan, table.own_weights)
    places = plan.places | {OWN_WEIGHT: len(table.names)}
    is_amount = schema.label_form == "amount" and answers.columns == schema.named("label")
    first_unlabelled = unlabelled = 0
    for rows in table.batches:
        faults: Faults = {}
        labels = tags = [""] * len(rows.lines)
        if answers.columns:
            columns = [rows.columns[places[name]] for name in answers.columns]
            if is_amount and isinstance(columns[0], PackedColumn):
                labels = _amounts(columns[0], answers, plan, faults)
            elif len(columns) == 1:
                labels = map_cells(columns[0], lambda cell: answers.label([cell]), faults)
            else:
                labels = map_cells(list(zip(*columns, strict=True)), answers.label, faults)
            if "" in labels:
                first_unlabelled = first_unlabelled or rows.lines[labels.index("")]
                unlabelled += labels.count("") - len(faults)
        for name in places.keys() & schema.named("tag"):
            tags = [escape_tag(tidy(cell)) for cell in rows.columns[places[name]]]
        yield LabelledRows(rows, labels, tags, faults)
    if unlabelled:
        log.warn(
            f"{table.name}:{first_unlabelled}: {count(unlabelled, 'row')} with no label, from "
            "this one on, will not be learnt from or scored. If NA is a class, give --missing ''.",
            topic="no label",
        )


def _amounts(cells: PackedColumn, answers: Answers, plan: Plan, faults: Faults) -> list[str]:
    """Labels that seldom repeat, so the plain ones are read in bulk."""
    mark = plan.marks.get(answers.columns[0], ".")
    plain = plain_cells(cells, mark, plan.blanks).plain
    labels = np.array(list(map(number_text, cells.floats(plain, mark).tolist())), object)
    rest = np.flatnonzero(~plain)
    others, codes = read_distinct(cells.take(rest), lambda c: answers.label([c]), faults, rows=rest)
    labels[rest] = np.array(others, object)[codes]
    return list(labels.tolist())


def read_distinct(
    cells: Sequence[Cell],
    read: Callable[[Cell], Value],
    faults: Faults,
    failed: Any = "",
    rows: Ints | None = None,
) -> tuple[list[Value], Ints]:
    """Read each different cell once. Returns the values, and each cell's index among them.

    A bad cell gives `failed`. The cells are those of these `rows` of the batch, or else of all.
    """
    different, codes = distinct_cells(cells)
    values, bad = [], {}
    for code, cell in enumerate(different):
        try:
            values.append(read(cell))
        except BadLine as fault:
            values.append(failed)
            bad[code] = fault.with_traceback(None)
    for index in np.flatnonzero(np.isin(codes, list(bad))).tolist() if bad else ():
        faults.setdefault(index if rows is None else int(rows[index]), bad[codes[index]])
    return values, codes


def map_cells(cells: Sequence[Cell], read: Callable[[Cell], str], faults: Faults) -> list[str]:
    values, codes = read_distinct(cells, read, faults)
    return list(np.array(values, object)[codes].tolist())


def remembering(read: Callable[[str], Value]) -> Callable[[str], Value]:
    """`read`, which keeps its first results for short cells, as they recur in every batch."""

    class Results(dict[str, Value]):
        def __missing__(self, cell: str) -> Value:
            value = read(cell)
            if len(self) < _REMEMBERED_CELLS and len(cell) <= _REMEMBERED_LENGTH:
                self[cell] = value
            return value

    return Results().__getitem__


def sound_rows(rows: Rows, faults: Faults, file: str, dataset: Dataset) -> list[int]:
    """The indexes of the rows with no fault. The others are rejected."""
    for index in sorted(faults):
        dataset.reject(file, rows.lines[index], faults[index])
    return [index for index in range(len(rows.lines)) if index not in faults]

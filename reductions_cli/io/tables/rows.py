"""A table's rows with their labels and tags, and the faults in their cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from reductions_cli import log
from reductions_cli.data.dataset import Dataset
from reductions_cli.errors import BadLine, count
from reductions_cli.io.tables.cells import tidy
from reductions_cli.io.tables.escapes import escape_tag
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Cell, Plan, Rows, Table
from reductions_cli.io.tables.targets import OWN_WEIGHT, Answers

Faults = dict[int, BadLine]  # by the row's index in its batch
Value = TypeVar("Value")


class LabelledRows(NamedTuple):
    rows: Rows
    labels: list[str]  # as in a VW line
    tags: list[str]
    faults: Faults


def labelled_rows(table: Table, plan: Plan, schema: Schema) -> Iterator[LabelledRows]:
    answers = Answers(schema, plan, table.own_weights)
    places = plan.places | {OWN_WEIGHT: len(table.names)}
    first_unlabelled = unlabelled = 0
    for rows in table.batches:
        faults: Faults = {}
        labels = tags = [""] * len(rows.lines)
        if answers.columns:
            cells = list(zip(*(rows.columns[places[n]] for n in answers.columns), strict=True))
            labels = map_cells(cells, answers.label, faults)
            if "" in labels:
                first_unlabelled = first_unlabelled or rows.lines[labels.index("")]
                unlabelled += labels.count("") - len(faults)
        for name in places.keys() & schema.named("tag"):
            tags = [escape_tag(tidy(cell)) for cell in rows.columns[places[name]]]
        yield LabelledRows(rows, labels, tags, faults)
    if unlabelled:
        log.warn(
            f"{table.name}:{first_unlabelled}: {count(unlabelled, 'row')} with no label, from "
            "this one on, will be left out of training. If NA is a class, give --missing ''.",
            topic="no label",
        )


def map_cells(
    cells: Sequence[Cell],
    read: Callable[[Cell], Value],
    faults: Faults,
    ready: Mapping[Cell, Value] | None = None,
    failed: Any = "",
) -> list[Value]:
    """Read each different cell once, unless it is `ready`. A bad one gives `failed`."""
    values, bad = dict(ready or {}), {}
    for cell in set(cells).difference(values):
        try:
            values[cell] = read(cell)
        except BadLine as fault:
            values[cell], bad[cell] = failed, fault.with_traceback(None)
    if bad:
        for index, cell in enumerate(cells):
            if cell in bad:
                faults.setdefault(index, bad[cell])
    return list(map(values.__getitem__, cells))


def sound_rows(rows: Rows, faults: Faults, file: str, dataset: Dataset) -> list[int]:
    """The indexes of the rows with no fault. The others are rejected."""
    for index in sorted(faults):
        dataset.reject(file, rows.lines[index], faults[index])
    return [index for index in range(len(rows.lines)) if index not in faults]

"""This module reads a row by the decimal mark and the order of dates that it shows itself."""

from collections.abc import Mapping

from reductions_cli.features.cell_reader import OTHER_MARK, CellReader
from reductions_cli.features.cells import read_number
from reductions_cli.features.columns import Column
from reductions_cli.features.dates import possible_orders, with_named_month

_SWAPPED_MARKS = str.maketrans(OTHER_MARK)


def respelled(row: Mapping[str, object], reader: CellReader) -> dict[str, str]:
    """Return those cells that the row's own notation would read otherwise than training's."""
    changed: dict[str, str] = {}
    numbers: dict[str, str] = {}
    orders: dict[str, set[str]] = {}
    for name in reader.noted_by_row:
        if not isinstance(cell := row.get(name), str) or reader.blanks.among_numbers(cell):
            continue
        if reader.schema.columns.types[name] != "date":
            numbers[name] = cell
        elif possible := possible_orders(cell):
            orders[name] = possible
    shown = {min(possible) for possible in orders.values() if len(possible) == 1}
    for name, possible in orders.items():
        if len(own := possible if len(possible) == 1 else shown) == 1:
            changed[name] = with_named_month(str(row[name]), min(own))
    usual = reader.schema.notation.decimal or "."
    if OTHER_MARK[usual] in "".join(numbers.values()):
        marks = {name: _possible_marks(cell) for name, cell in numbers.items()}
        if {each for each in marks.values() if len(each) == 1} == {OTHER_MARK[usual]}:
            either = (name for name in marks if len(marks[name]) == 2)
            changed |= {name: numbers[name].translate(_SWAPPED_MARKS) for name in either}
    return changed


def respelled_columns(columns: Mapping[str, Column], reader: CellReader) -> Mapping[str, Column]:
    """Return the columns, with `respelled` applied to each row."""
    cells = {n: list(columns[n]) for n in reader.noted_by_row if columns[n].kind == "string"}
    changed = set()
    for at, row in enumerate(zip(*cells.values(), strict=True)):
        for name, cell in respelled(dict(zip(cells, row, strict=True)), reader).items():
            cells[name][at] = cell
            changed.add(name)
    return {**columns, **{name: Column.of(cells[name]) for name in changed}}


def _possible_marks(cell: str) -> str:
    return "".join(mark for mark in OTHER_MARK if read_number(cell, mark) is not None)

"""This module decides each column's decimal mark, from its cells, its file or training."""

from collections.abc import Iterable

from reductions_cli import log
from reductions_cli.errors import DataError, show
from reductions_cli.features.cell_reader import CellReader
from reductions_cli.features.cells import MARK_NAMES, read_number
from reductions_cli.features.schema import NUMBERLESS_TYPES, Schema
from reductions_cli.tables.layout import FileLayout

EITHER = "either"  # a cell such as 1,234, which is a different number under each mark
Marks = dict[str, tuple[str, str]]  # for a mark or EITHER, the first place and cell to show it


def settle_marks(
    schema: Schema, files: Iterable[tuple[FileLayout, dict[str, Marks]]], given: str | None
) -> str | None:
    """Give each file's layout its columns' decimal marks, and return the one for the schema."""
    used = set()
    for layout, marks in files:
        numeric = {n: marks[n] for n in marks if schema.columns.types[n] not in NUMBERLESS_TYPES}
        doubtful = {
            n: m for n, m in numeric.items() if not (layout.table.typed and _only_points(m))
        }
        if fixed := "." if layout.table.declared else given:
            layout.marks.update(dict.fromkeys(doubtful, fixed))
        else:
            layout.marks.update(decimal_marks(doubtful, layout.table.delimiter, layout))
        sure = set(doubtful if fixed or _of_file(doubtful) else ())
        sure.update(name for name in numeric if numeric[name].keys() & MARK_NAMES)
        # Where training's range settles a cell, other rows must not, or it would differ alone.
        layout.sure_marks.update(sure if fixed or not schema.notation.reads_by_row else ())
        used |= {layout.marks[name] for name in numeric if numeric[name].keys() - {""}}
    return schema.notation.decimal or given or (used.pop() if len(used) == 1 else None)


def decimal_marks(columns: dict[str, Marks], delimiter: str, reader: CellReader) -> dict[str, str]:
    """Return the decimal mark of each column of one file."""
    of_file = _of_file(columns)
    return {name: _decide(name, columns[name], of_file, delimiter, reader) for name in columns}


def _of_file(columns: dict[str, Marks]) -> str | None:
    shown = {mark for marks in columns.values() for mark in MARK_NAMES if mark in marks}
    return min(shown) if len(shown) == 1 else None


def _only_points(marks: Marks) -> bool:
    cells = [cell for mark, (_, cell) in marks.items() if mark]
    return bool(cells) and "," not in marks and all("." in cell for cell in cells)


def _decide(
    name: str, marks: Marks, of_file: str | None, delimiter: str, reader: CellReader
) -> str:
    own = [mark for mark in marks if mark in MARK_NAMES]
    if len(own) == 2:
        first_place, first = marks[own[0]]
        place, cell = marks[own[1]]
        raise DataError(
            f"{place}: column {show(name)} holds {show(cell)}, but {show(first)} at {first_place} "
            "has the other decimal mark. Write them alike, or give --decimal point or comma."
        )
    if EITHER not in marks:
        return own[0] if own else of_file or "."
    place, cell = marks[EITHER]
    schema = reader.schema
    shown = own[0] if own else of_file
    if schema.notation.reads_by_row and shown:
        other = reader.fitting_mark(name, cell, shown, reader.bounds(name))
        if other != shown:
            log.warn(
                f"{place}: {show(cell)} in column {show(name)} is read as "
                f"{read_number(cell, other):g}, as {read_number(cell, shown):g} is far outside "
                "training's range; --decimal changes that."
            )
            return shown
    if own:
        return own[0]
    # Those who write decimal commas part their cells with something else.
    habit = "." if delimiter == "," or (delimiter != ";" and "." in cell) else None
    readings = {each: read_number(cell, each) or 0.0 for each in ".,"}
    low, high = reader.bounds(name)
    fitting = [each for each, number in readings.items() if low <= number <= high]
    mark = of_file or (fitting[0] if len(fitting) == 1 else schema.notation.decimal or habit)
    if not of_file and name in schema.profile.whole_numbers and reader.stored_schema:
        mark = reader.fitting_mark(name, cell, schema.notation.decimal or ".", (low, high))
    point, comma = (f"{number:g}" for number in readings.values())
    doubt = f"{place}: {show(cell)} in column {show(name)} could be {point} or {comma}"
    if mark is None:
        raise DataError(f"{doubt}. Give --decimal point or --decimal comma.")
    if not (mark == "." and "." in cell and (of_file or delimiter == ",")):
        is_sure = of_file or fitting == [mark] == [reader.schema.notation.decimal]
        tell = log.info if is_sure else log.warn
        tell(f"{doubt}. It is read as {point if mark == '.' else comma}; --decimal changes that.")
    return mark

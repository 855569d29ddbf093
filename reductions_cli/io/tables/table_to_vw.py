"""The second pass: rows of a table as VW lines. Each different cell is worked out once a batch."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from reductions_cli.data.classes import as_bytes
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import (
    ANY_CASE,
    MARK_NAMES,
    NUMBER_REMEDY,
    all_match,
    number_in,
    number_text,
    tidy,
)
from reductions_cli.io.tables.escapes import escape
from reductions_cli.io.tables.rows import Faults, labelled_rows, map_cells, sound_rows
from reductions_cli.io.tables.schema import FEATURE_TYPES, Schema
from reductions_cli.io.tables.table import Plan, Table

_PLAIN = {
    mark: re.compile(rf"-?(?:0|[1-9][0-9]{{0,15}})(?:[{mark}][0-9]{{1,20}})?")
    for mark in MARK_NAMES
}
# In text that is backwards, as a search is quick when it starts with a fixed "\n0".
_LAST_ZEROS = re.compile(r"\n00*(?:\.|(?=[0-9]*\.))")


def table_lines(table: Table, plan: Plan, schema: Schema, source: Source) -> Iterator[bytes]:
    features = {name: _feature_writer(name, schema, plan) for name in schema.named(*FEATURE_TYPES)}
    for rows, labels, tags, faults in labelled_rows(table, plan, schema):
        parts = [
            [label and label + " " for label in labels],
            [tag and f"'{tag} " for tag in tags],
            ["|f"] * len(labels),
            *(write(rows.columns[plan.places[name]], faults) for name, write in features.items()),
        ]
        lines = list(map("".join, zip(*parts, strict=True)))
        if faults:
            lines = [lines[index] for index in sound_rows(rows, faults, table.name, source)]
        yield as_bytes("\n".join([*lines, ""]))


def _feature_writer(
    name: str, schema: Schema, plan: Plan
) -> Callable[[Sequence[str], Faults], list[str]]:
    if schema.columns[name] == "text":
        write = partial(_text_feature, f" {escape(name)}=", plan)
        return lambda cells, faults: map_cells(cells, write, faults)
    return partial(_number_features, name, f" {escape(name)}:", plan)


def _number_features(
    name: str, prefix: str, plan: Plan, cells: Sequence[str], faults: Faults
) -> list[str]:
    mark = plan.marks.get(name, ".")

    def write(cell: str) -> str:
        number = number_in(cell, name, mark, plan.blanks, NUMBER_REMEDY)
        return "" if number is None else prefix + number_text(number)

    # Most numbers need no parsing, only the loss of their last zeros.
    if plan.blanks.words.isdisjoint(cells) and (text := all_match(_PLAIN[mark].pattern, cells)):
        if mark in text:
            text = _LAST_ZEROS.sub("\n", text.replace(",", ".")[::-1])[::-1]
        return [prefix + number for number in text.split()]
    plain = {
        cell: prefix + (cell.rstrip("0").rstrip(mark).replace(",", ".") if mark in cell else cell)
        for cell in filter(_PLAIN[mark].fullmatch, set(cells) - plan.blanks.words)
    }
    return map_cells(cells, write, faults, plain)


def _text_feature(prefix: str, plan: Plan, cell: str) -> str:
    if plan.blanks.among_text(cell):
        return ""
    text = tidy(cell)
    return prefix + (text.lower() if text.lower() in ANY_CASE else escape(text))

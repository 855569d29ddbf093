"""The second pass: rows of a table as VW lines. Each different cell is worked out once a batch."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from reductions_cli import log
from reductions_cli.data.classes import as_bytes
from reductions_cli.errors import BadLine, count
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import (
    ANY_CASE,
    MARK_NAMES,
    all_match,
    number_in,
    number_text,
    tidy,
)
from reductions_cli.io.tables.escapes import escape, escape_tag
from reductions_cli.io.tables.inference import Plan
from reductions_cli.io.tables.schema import FEATURE_TYPES, Schema
from reductions_cli.io.tables.table import Rows, Table
from reductions_cli.io.tables.targets import OWN_WEIGHT, Answers

Cell = TypeVar("Cell", bound=Hashable)
Faults = dict[int, BadLine]  # by the row's index in its batch
_PLAIN = {
    mark: re.compile(rf"-?(?:0|[1-9][0-9]{{0,15}})(?:[{mark}][0-9]{{1,20}})?")
    for mark in MARK_NAMES
}
# In text that is backwards, as a search is quick when it starts with a fixed "\n0".
_LAST_ZEROS = re.compile(r"\n00*(?:\.|(?=[0-9]*\.))")
_NUMBER_REMEDY = ", or give --missing WORD if it means no value, or --text COLUMN if it is all text"


def table_lines(table: Table, plan: Plan, schema: Schema, source: Source) -> Iterator[bytes]:
    answers = Answers(schema, plan, table.own_weights)
    places = plan.places | {OWN_WEIGHT: len(table.names)}
    tags = [name for name in schema.named("tag") if name in places]
    features = {name: _feature_writer(name, schema, plan) for name in schema.named(*FEATURE_TYPES)}
    unlabelled: list[int] = []
    unlabelled_count = 0
    for rows in table.batches:
        faults: Faults = {}
        labels = [""] * len(rows.lines)
        if answers.columns:
            cells = list(zip(*(rows.columns[places[n]] for n in answers.columns), strict=True))
            labels = _each(cells, lambda row: _spaced(answers.label(row)), faults)
            if "" in labels:
                unlabelled = unlabelled or [rows.lines[labels.index("")]]
                unlabelled_count += labels.count("") - len(faults)
        parts = [
            labels,
            *(_each(rows.columns[places[name]], _tag, faults) for name in tags),
            ["|f"] * len(labels),
            *(write(rows.columns[places[name]], faults) for name, write in features.items()),
        ]
        yield _joined(parts, faults, rows, table, source)
    if unlabelled_count:
        log.warn(
            f"{table.name}:{unlabelled[0]}: {count(unlabelled_count, 'row')} with no label, from "
            "this one on, will be left out of training. If NA is a class, give --missing ''."
        )


def _joined(
    parts: list[list[str]], faults: Faults, rows: Rows, table: Table, source: Source
) -> bytes:
    lines = list(map("".join, zip(*parts, strict=True)))
    for index in sorted(faults):
        source.reject(table.name, rows.lines[index], faults[index])
    if faults:
        lines = [line for index, line in enumerate(lines) if index not in faults]
    return as_bytes("\n".join([*lines, ""]))


def _each(
    cells: Sequence[Cell],
    write: Callable[[Cell], str],
    faults: Faults,
    ready: dict[Cell, str] | None = None,
) -> list[str]:
    written = ready or {}
    bad: dict[Cell, BadLine] = {}
    for cell in set(cells).difference(written):
        try:
            written[cell] = write(cell)
        except BadLine as fault:
            written[cell], bad[cell] = "", fault.with_traceback(None)
    if bad:
        for index, cell in enumerate(cells):
            if cell in bad:
                faults.setdefault(index, bad[cell])
    return list(map(written.__getitem__, cells))


def _spaced(label: str) -> str:
    return label and label + " "


def _tag(cell: str) -> str:
    return f"'{escape_tag(tag)} " if (tag := tidy(cell)) else ""


def _feature_writer(
    name: str, schema: Schema, plan: Plan
) -> Callable[[Sequence[str], Faults], list[str]]:
    if schema.columns[name] == "text":
        write = partial(_text_feature, f" {escape(name)}=", plan)
        return lambda cells, faults: _each(cells, write, faults)
    return partial(_number_features, name, f" {escape(name)}:", plan)


def _number_features(
    name: str, prefix: str, plan: Plan, cells: Sequence[str], faults: Faults
) -> list[str]:
    mark = plan.marks.get(name, ".")

    def write(cell: str) -> str:
        number = number_in(cell, name, mark, plan.blanks, _NUMBER_REMEDY)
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
    return _each(cells, write, faults, plain)


def _text_feature(prefix: str, plan: Plan, cell: str) -> str:
    if plan.blanks.among_text(cell):
        return ""
    text = tidy(cell)
    return prefix + (text.lower() if text.lower() in ANY_CASE else escape(text))

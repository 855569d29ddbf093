"""The second pass: rows of a table as VW lines. Each different cell is worked out once a batch."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reductions_cli.data.classes import as_bytes
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import (
    ANY_CASE,
    MARK_NAMES,
    all_match,
    number_in,
    number_remedy,
    number_text,
    tidy,
)
from reductions_cli.io.tables.columns import PackedColumn, plain_cells
from reductions_cli.io.tables.encoding.rows import (
    Faults,
    labelled_rows,
    map_cells,
    read_distinct,
    remembering,
    sound_rows,
)
from reductions_cli.io.tables.escapes import escape
from reductions_cli.io.tables.schema import FEATURE_TYPES, Schema
from reductions_cli.io.tables.table import Plan, Table
from reductions_cli.text.plain_numbers import MOST_DECIMALS, MOST_DIGITS, without_last_zeros
from reductions_cli.text.spans import Spans

_WHOLE = f"-?(?:0|[1-9][0-9]{{0,{MOST_DIGITS - 1}}})"
_PLAIN = {
    mark: re.compile(f"{_WHOLE}(?:[{mark}][0-9]{{1,{MOST_DECIMALS}}})?") for mark in MARK_NAMES
}
# In text that is backwards, as a search is quick when it starts with a fixed "\n0".
_LAST_ZEROS = re.compile(r"\n00*(?:\.|(?=[0-9]*\.))")


def table_lines(table: Table, plan: Plan, schema: Schema, source: Source) -> Iterator[bytes]:
    writers = {
        name: (_TextWriter if schema.columns[name] == "text" else _NumberWriter)(name, plan)
        for name in schema.named(*FEATURE_TYPES)
    }
    for rows, labels, tags, faults in labelled_rows(table, plan, schema):
        columns = [(writer, rows.columns[plan.places[name]]) for name, writer in writers.items()]
        write = _packed_lines if isinstance(rows.columns[0], PackedColumn) else _plain_lines
        lines = write(labels, tags, columns, faults)
        if faults:
            lines = lines.take(np.array(sound_rows(rows, faults, table.name, source), np.int64))
            lines = lines.packed()
        yield lines.text


class _TextWriter:
    def __init__(self, name: str, plan: Plan) -> None:
        self._prefix, self._blanks = f" {escape(name)}=", plan.blanks
        self._feature = remembering(self._work_out)

    def _work_out(self, cell: str) -> str:
        if self._blanks.among_text(cell):
            return ""
        text = tidy(cell)
        return self._prefix + (text.lower() if text.lower() in ANY_CASE else escape(text))

    def features(self, cells: Sequence[str], faults: Faults) -> list[str]:
        return map_cells(cells, self._feature, faults)

    def pieces(self, cells: PackedColumn, faults: Faults) -> list[Any]:
        from reductions_cli.io.tables.arrow_columns import coded

        return [coded(*read_distinct(cells, self._feature, faults))]


class _NumberWriter:
    """Most numbers need no parsing, only the loss of their last zeros."""

    def __init__(self, name: str, plan: Plan) -> None:
        self._name, self._prefix = name, f" {escape(name)}:"
        self._mark, self._blanks = plan.marks.get(name, "."), plan.blanks
        self._remedy = number_remedy(plan.stored_schema)

    def _feature(self, cell: str) -> str:
        mark = self._mark
        if _PLAIN[mark].fullmatch(cell) and cell not in self._blanks.words:
            text = cell.rstrip("0").rstrip(mark).replace(",", ".") if mark in cell else cell
            return self._prefix + text
        number = number_in(cell, self._name, mark, self._blanks, self._remedy)
        return "" if number is None else self._prefix + number_text(number)

    def features(self, cells: Sequence[str], faults: Faults) -> list[str]:
        pattern = _PLAIN[self._mark].pattern
        if not (self._blanks.words.isdisjoint(cells) and (text := all_match(pattern, cells))):
            return map_cells(cells, self._feature, faults)
        if self._mark in text:
            text = _LAST_ZEROS.sub("\n", text.replace(",", ".")[::-1])[::-1]
        return [self._prefix + number for number in text.split()]

    def pieces(self, cells: PackedColumn, faults: Faults) -> list[Any]:
        from reductions_cli.io.tables.arrow_columns import coded, prefixed

        numbers = plain_cells(cells, self._mark, self._blanks)
        short = without_last_zeros(cells.spans, numbers)
        text = short.text.replace(b",", b".")
        pieces = prefixed(self._prefix, Spans(text, short.starts, short.ends))
        if len(rest := np.flatnonzero(~numbers.plain & (cells.spans.lengths > 0))):
            features, codes = read_distinct(cells.take(rest), self._feature, faults, rows=rest)
            every = np.full(len(cells), len(features))
            every[rest] = codes
            pieces.append(coded([*features, ""], every))
        return pieces


_Columns = Sequence[tuple[_TextWriter | _NumberWriter, Any]]


def _plain_lines(labels: list[str], tags: list[str], columns: _Columns, faults: Faults) -> Spans:
    parts = [
        [label and label + " " for label in labels],
        [tag and f"'{tag} " for tag in tags],
        ["|f"] * len(labels),
        *(writer.features(cells, faults) for writer, cells in columns),
        ["\n"] * len(labels),
    ]
    return Spans.of(list(map(as_bytes, map("".join, zip(*parts, strict=True)))))


def _packed_lines(labels: list[str], tags: list[str], columns: _Columns, faults: Faults) -> Spans:
    from reductions_cli.io.tables.arrow_columns import coded, joined

    pieces = [coded(*read_distinct(labels, lambda label: label and label + " ", faults))]
    if any(tags):
        pieces.append(coded([tag and f"'{tag} " for tag in tags], np.arange(len(tags))))
    pieces.append("|f")
    for writer, cells in columns:
        pieces += writer.pieces(cells, faults)
    return joined([*pieces, "\n"])

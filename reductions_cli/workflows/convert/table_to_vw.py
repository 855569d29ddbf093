"""This module writes a table as VW lines without --featurize, with a feature for each cell."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.classes import as_text
from reductions_cli.data.spans import Spans
from reductions_cli.datasets.table import TableDataset
from reductions_cli.features.arrow import pa, pc
from reductions_cli.features.cells import MARK_NAMES, number_text
from reductions_cli.features.column_values import Faults, read_distinct
from reductions_cli.features.columns import Column, arrow_strings
from reductions_cli.features.escapes import escape
from reductions_cli.features.plain_numbers import MOST_DECIMALS, MOST_DIGITS, without_last_zeros
from reductions_cli.features.schema import FEATURE_TYPES
from reductions_cli.formats.vw.label_writer import label_texts
from reductions_cli.tables.layout import FileLayout

_WHOLE = f"-?(?:0|[1-9][0-9]{{0,{MOST_DIGITS - 1}}})"
_PLAIN = {
    mark: re.compile(f"{_WHOLE}(?:[{mark}][0-9]{{1,{MOST_DECIMALS}}})?") for mark in MARK_NAMES
}
_REMEMBERED_CELLS = 5_000
_REMEMBERED_LENGTH = 40


def table_lines(dataset: TableDataset) -> Iterator[bytes]:
    """Yield the lines of each batch."""
    for layout, parts in dataset.files(last=True):
        writers = [
            (_TextWriter if layout.schema.columns.types[name] == "text" else _NumberWriter)(
                name, layout
            )
            for name in layout.schema.named(*FEATURE_TYPES)
        ]
        for rows, labels, tags, faults in parts:
            columns = [(writer, rows.columns[layout.places[writer.name]]) for writer in writers]
            lines = _lines(list(map(as_text, label_texts(labels))), tags, columns, faults)
            if faults:
                sound = dataset.sound_rows(rows, faults, layout.table.name)
                lines = lines.take(np.array(sound, np.int64)).packed()
            yield lines.text


class _TextWriter(dict[str, str]):
    """This gives each cell's feature. It remembers the first short cells, as they recur."""

    def __init__(self, name: str, layout: FileLayout) -> None:
        self.name = name
        self._prefix = f" {escape(name)}="
        self._layout = layout

    def __missing__(self, cell: str) -> str:
        value = self._layout.category(self.name, cell)
        feature = "" if value is None else self._prefix + value
        if len(self) < _REMEMBERED_CELLS and len(cell) <= _REMEMBERED_LENGTH:
            self[cell] = feature
        return feature

    def pieces(self, cells: Column, faults: Faults) -> list[Any]:
        return [_coded(*read_distinct(cells, self.__getitem__, faults))]


class _NumberWriter:
    """This writes numbers. Most need no parsing, only the loss of their last zeros."""

    def __init__(self, name: str, layout: FileLayout) -> None:
        self.name = name
        self._prefix = f" {escape(name)}:"
        self._mark = layout.marks[name]
        self._blanks = layout.blanks
        self._read = layout.number_reader(name)

    def _feature(self, cell: str) -> str:
        mark = self._mark
        if _PLAIN[mark].fullmatch(cell) and cell not in self._blanks.words:
            text = cell.rstrip("0").rstrip(mark).replace(",", ".") if mark in cell else cell
            return self._prefix + text
        number = self._read(cell)
        return "" if number is None else self._prefix + number_text(number)

    def pieces(self, cells: Column, faults: Faults) -> list[Any]:
        numbers = cells.plain_numbers(self._mark, self._blanks)
        short = without_last_zeros(cells.spans, numbers)
        text = short.text.replace(b",", b".")
        pieces = _prefixed(self._prefix, Spans(text, short.starts, short.ends))
        if len(rest := np.flatnonzero(~numbers.plain & (cells.spans.lengths > 0))):
            features, codes = read_distinct(cells.take(rest), self._feature, faults, rest)
            every = np.full(len(cells), len(features))
            every[rest] = codes
            pieces.append(_coded([*features, ""], every))
        return pieces


_Columns = Sequence[tuple[_TextWriter | _NumberWriter, Any]]


def _lines(labels: list[str], tags: list[str], columns: _Columns, faults: Faults) -> Spans:
    pieces = [_coded(*read_distinct(labels, lambda label: label and label + " ", faults))]
    pieces.append(pa.array([f"'{tag} |f" if tag else "|f" for tag in tags]) if any(tags) else "|f")
    for writer, cells in columns:
        pieces += writer.pieces(cells, faults)
    return Column(pc.binary_join_element_wise(*pieces, "\n", "")).spans


def _coded(values: Sequence[str], codes: Ints) -> Any:
    """Return a piece of each line: the value at its code."""
    return pa.array(values, pa.string()).take(codes)


def _prefixed(prefix: str, spans: Spans) -> list[Any]:
    """Return two pieces of each line: the prefix and its span, or nothing where that is empty."""
    if (spans.ends[:-1] == spans.starts[1:]).all():
        cells = arrow_strings(spans.text, np.append(spans.starts, spans.ends[-1]))
    else:  # what lies between the spans is every second string
        bounds = np.empty(2 * len(spans), np.int32)
        bounds[::2] = spans.starts
        bounds[1::2] = spans.ends
        cells = arrow_strings(spans.text, bounds).take(np.arange(0, len(bounds), 2, dtype=np.int32))
    if spans.lengths.all():
        return [prefix, cells]
    offsets = np.zeros(len(spans) + 1, np.int32)
    np.cumsum(spans.lengths > 0, out=offsets[1:])
    encoded = prefix.encode()
    return [arrow_strings(encoded * int(offsets[-1]), offsets * len(encoded)), cells]

"""These formats give a program raw features: the user's own cells, as data."""

import json
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from reductions_cli.data.classes import as_text
from reductions_cli.data.raw_rows import BETWEEN_CELLS, TextRows
from reductions_cli.data.spans import Spans
from reductions_cli.errors import UsageError
from reductions_cli.learners.base import FeatureTable
from reductions_cli.learners.external.formats import (
    FASTTEXT_LABEL,
    FORMATS,
    Csv,
    FastText,
    Format,
    JsonLines,
    Vw,
    csv_cell,
)
from reductions_cli.learners.external.spec import Spec

_OF_LINES = ["features"]  # the one column of VW lines
_NEED_QUOTES = b'",\n\r'


class _RawFormat(Format):
    """This is mixed into a format, and keeps its labels and weights."""

    def texts(self, table: FeatureTable) -> Iterator[list[bytes]]:
        assert table.raw
        for rows in table.raw.blocks():
            assert isinstance(rows, TextRows)
            yield self._raw_rows(rows)

    @abstractmethod
    def _raw_rows(self, rows: TextRows) -> list[bytes]: ...


class _RawCsv(_RawFormat, Csv):
    has_header = True

    def column_names(self) -> list[str]:
        return list(map(as_text, self.names))

    def _raw_rows(self, rows: TextRows) -> list[bytes]:
        records = Spans.of(rows.records)
        text = records.joined()
        # A search for each byte is many times quicker than one regular expression.
        if rows.names and not any(byte in text for byte in _NEED_QUOTES):
            ends = np.cumsum(records.lengths)
            return list(Spans(text.replace(BETWEEN_CELLS, b","), ends - records.lengths, ends))
        return [b",".join(map(csv_cell, cells)) for cells in rows.cells()]


class _RawJsonLines(_RawFormat, JsonLines):
    def _raw_rows(self, rows: TextRows) -> list[bytes]:
        names = list(map(as_text, self.names))
        objects = (dict(zip(names, map(as_text, cells), strict=True)) for cells in rows.cells())
        return [json.dumps(each).encode() for each in objects]


class _RawVw(_RawFormat, Vw):
    def _raw_rows(self, rows: TextRows) -> list[bytes]:
        return [b" |" + record for record in rows.records]


class _RawFastText(_RawFormat, FastText):
    def _raw_rows(self, rows: TextRows) -> list[bytes]:
        texts = (b" " + b" ".join(b" ".join(cells).split()) for cells in rows.cells())
        label = FASTTEXT_LABEL.encode()
        return [text.replace(label, label[1:]) for text in texts]  # or it would be a label


RAW_FORMATS: dict[str, type[Format]] = {
    "csv": _RawCsv,
    "jsonl": _RawJsonLines,
    "vw": _RawVw,
    "fasttext": _RawFastText,
}


def format_of(spec: Spec, table: FeatureTable) -> Format:
    """Return the writer of a table's features, which may be raw, for a learner."""
    if table.raw is None:
        return FORMATS[spec.format](spec, table.names)
    check_takes_raw(spec)
    if table.raw.names and spec.format == "vw":
        raise UsageError(
            f"{spec.name} reads vw, whose raw features are those of VW lines, and this is a "
            "table. Give --features encoded, or a learner that reads csv or jsonl."
        )
    return RAW_FORMATS[spec.format](spec, [name.encode() for name in table.raw.names or _OF_LINES])


def check_takes_raw(spec: Spec) -> None:
    """Refuse raw features for a learner whose format holds only numbers."""
    if spec.format not in RAW_FORMATS:
        raise UsageError(
            f"{spec.name} reads {spec.format}, which holds only numbers, so it cannot take raw "
            f"features. Use a learner that reads one of {', '.join(RAW_FORMATS)}."
        )

"""Write examples as a CSV table that a spreadsheet opens without changing it."""

import codecs
import csv
import re
from dataclasses import replace
from functools import lru_cache
from typing import IO

from reductions_cli import log
from reductions_cli.data.classes import unescape
from reductions_cli.errors import count
from reductions_cli.features.cells import number_text
from reductions_cli.features.escapes import guard
from reductions_cli.features.names import unique_names
from reductions_cli.features.schema import FEATURE_TYPES, Exports, Schema
from reductions_cli.formats.source import Source
from reductions_cli.workflows.convert.parsed_lines import (
    Example,
    check_feature_count,
    read_examples,
)

Column = tuple[str, str]  # a type, and the class or feature that it holds
_PAIR = re.compile(r"([^|]*\|[^=:]+)[=:](.+)")
_pair = lru_cache(maxsize=1 << 15)(_PAIR.fullmatch)
_SAFE_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_SPREADSHEET_COLUMNS = 16_384


def write_csv(source: Source, schema: Schema, out: IO[bytes], *, absent: str) -> Exports:
    """Write the table, and return the schema's exports with its columns.

    `absent` fills the cell of a numeric feature that an example lacks.
    """
    found, only_ascii = _find_columns(source)
    entries = schema.exports.csv_columns
    if entries is None:
        entries = [{kind: name} for kind, name in found]
    columns = [column for entry in entries for column in entry.items()]
    indexes = {column: index for index, column in enumerate(columns)}
    if len(columns) > _SPREADSHEET_COLUMNS:
        log.warn(f"a spreadsheet cannot open {len(columns):,} columns. --to libsvm is smaller.")
    header = _header(columns, schema)
    if not (only_ascii and "".join(header).isascii()):
        out.write(codecs.BOM_UTF8)  # without it, Excel takes UTF-8 for a code page
    writer = csv.writer(codecs.getwriter("utf-8")(out, "surrogateescape"), lineterminator="\n")
    writer.writerow(header)
    empty = [absent if kind == "number" else "" for kind, _ in columns]
    left_out = 0
    for example in read_examples(source, last=True):
        row = empty.copy()
        cells = _label_cells(example)
        for name, value in example.features.items():
            pair = _pair(name) if value == 1 else None
            if pair and ("text", pair[1]) in indexes and ("text", pair[1]) not in cells:
                cells["text", pair[1]] = guard(_plain(pair[2]))
            else:
                cells["number", name] = number_text(value)
        for column, cell in cells.items():
            if column in indexes:
                row[indexes[column]] = cell
            elif (column[0], cell) not in (("weight", "1"), ("number", "0")):
                left_out += 1
        writer.writerow(row)
    if left_out:
        log.warn(f"left out {count(left_out, 'value')} with no column in the schema.")
    return replace(schema.exports, csv_columns=entries)


def _plain(word: str) -> str:
    """Unescape a word. CR becomes LF, as a bare CR would not be quoted and would end the row."""
    return unescape(word).replace("\r", "\n")


def _shown(word: str) -> str:
    """Return the cell for a class, tag or name.

    A number stays bare if a spreadsheet would keep it.
    """
    return word if _SAFE_NUMBER.fullmatch(word) else guard(_plain(word))


def _label_cells(example: Example) -> dict[Column, str]:
    cells = {("cost", name): number_text(cost) for name, cost in example.costs.items()}
    if example.label:
        cells["label", ""] = _shown(example.label)
        cells["weight", ""] = number_text(example.weight)
    if example.tag:
        cells["tag", ""] = _shown(example.tag)
    return cells


def _find_columns(source: Source) -> tuple[list[Column], bool]:
    """Return the columns, and whether all is ASCII. A feature that is always one-hot is text."""
    not_text: set[str] = set()
    while True:
        known = len(not_text)
        answers: dict[Column, None] = {}
        features: dict[Column, None] = {}
        only_ascii = True
        for example in read_examples(source, last=False):
            only_ascii = only_ascii and unescape(example.line.decode("latin-1")).isascii()
            for column, cell in _label_cells(example).items():
                if column[0] != "weight" or cell != "1":
                    answers[column] = None
            texts = set()
            for name, value in example.features.items():
                pair = _pair(name)
                if pair and (value != 1 or pair[1] in texts):
                    not_text.add(pair[1])
                if pair and pair[1] not in not_text:
                    texts.add(pair[1])
                    features["text", pair[1]] = None
                else:
                    features["number", name] = None
            check_feature_count(len(features), source)
        if len(not_text) == known:
            order = ["label", "cost", "weight", "tag"]
            return [*sorted(answers, key=lambda c: order.index(c[0])), *features], only_ascii


def _header(columns: list[Column], schema: Schema) -> list[str]:
    namespaces = {name.partition("|")[0] for kind, name in columns if kind in FEATURE_TYPES}
    names = []
    for kind, name in columns:
        if kind in FEATURE_TYPES:
            names.append(_shown(name.partition("|")[2] if len(namespaces) == 1 else name))
        elif kind == "cost":
            names.append(_shown(name))
        else:
            names.append(guard(next(iter(schema.named(kind)), kind)))
    return unique_names(names)

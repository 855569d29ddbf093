"""This module opens tables with an object for each row: JSON Lines, and a list of dicts.

The columns are the keys of all the rows. A row that lacks one has a missing value there.
"""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from reductions_cli.errors import BadLine, DataError, show
from reductions_cli.features.columns import Column
from reductions_cli.features.typed_cells import AS_IN_PYTHON, LOWER_CASE, Booleans
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.frames import unread_column
from reductions_cli.formats.table_files.spool import Spool
from reductions_cli.formats.table_files.table import BATCH_BYTES, RowBatch, TableFile, batch_height

Row = Mapping[Any, Any]
COMMENT_MARKS = ("#", "//", "/*")
_KEYS_OF_VW = {"_label", "_multi", "_text", "_labelIndex", "_label_cost", "_label_ca", "_slots"}
_HALF_A_CHARACTER = re.compile(r"\\u[dD][89a-fA-F]")
_MOST_KEYS = 100_000  # more are the rows' own names, and would make a huge, empty table
_DICTS_AT_ONCE = 2_000  # whose size is not known, and may be that of a vector each


def read_object(line: str) -> Row:
    """Return the JSON object on a line, or raise BadLine."""
    try:
        row = json.loads(line)
        if _HALF_A_CHARACTER.search(line):
            json.dumps(row, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        if line.lstrip().startswith(COMMENT_MARKS):
            raise BadLine(
                f"{show(line.strip())} is a comment, and JSON Lines has none. Remove the line."
            ) from None
        cause = getattr(error, "msg", "it is nested too deeply, or holds what is not text")
        raise BadLine(
            f"{show(line.strip())} is not JSON ({cause}). Write each row as one object on one line."
        ) from None
    if not isinstance(row, dict):
        raise BadLine(f'{show(line.strip())} is not an object. Write each row as {{"age": 31}}.')
    if not _KEYS_OF_VW.isdisjoint(row):
        raise BadLine(
            f"{show(min(_KEYS_OF_VW.intersection(row)))} is a key of VW's JSON, which is not read. "
            'Write VW text, such as "1 |f height:1.8", or one flat object for each row.'
        )
    return row


def object_rows(
    lines: Sequence[int], rows: Sequence[Row], keys: Sequence[Any], name: str, booleans: Booleans
) -> RowBatch:
    """Return some objects as a batch with a column for each of the `keys`."""
    columns = []
    for key in keys:
        values = [row.get(key) for row in rows]
        if dict in map(type, values):
            columns.append(unread_column(name, str(key), "an object", len(rows)))
            continue
        try:
            columns.append(Column.of_values(values, booleans))
        except UnicodeError as error:
            message = f"{name}: column {show(str(key))} holds half a character. Correct it."
            raise DataError(message) from error
    return RowBatch(lines, columns)


def open_dicts(rows: Sequence[Row], name: str) -> tuple[list[str], list[RowBatch]]:
    """Return their columns' names, and their batches."""
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    step = min(batch_height(len(keys)), _DICTS_AT_ONCE)
    numbers = range(1, len(rows) + 1)
    return list(map(str, keys)), [
        object_rows(numbers[at : at + step], rows[at : at + step], keys, name, AS_IN_PYTHON)
        for at in range(0, len(rows), step)
    ]


def open_json_lines(text: TextFile, source: Source, spool: Spool) -> TableFile | None:
    """Return JSON Lines as a table, or None if the file is empty."""
    lines: Iterator[str] = iter(text)
    if text.index not in spool.json_keys:
        lines = _after_finding_keys(lines, spool.json_keys.setdefault(text.index, []), text.name)
        next(lines)
    keys = spool.json_keys[text.index]
    batches = _batches(lines, keys, text.name, source)
    if not keys:
        list(batches)  # which rejects the lines
        return None
    return TableFile(text.name, keys, batches, typed=True)


def _after_finding_keys(lines: Iterable[str], keys: list[str], name: str) -> Iterator[str]:
    """Yield an empty string once `keys` is filled in, and then the lines again."""
    found: dict[str, Any] = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as copy:
        for line in lines:
            copy.write(line)
            try:
                found.update(read_object(line))
            except BadLine:  # reading it in earnest will say so
                continue
            if len(found) > _MOST_KEYS:
                raise DataError(
                    f"{name}: its objects have over {_MOST_KEYS:,} different keys, and each would "
                    "be a column. Write sparse features as VW lines."
                )
        keys += found
        yield ""
        copy.seek(0)
        yield from copy


def _batches(
    lines: Iterable[str], keys: list[str], name: str, source: Source
) -> Iterator[RowBatch]:
    numbers: list[int] = []
    rows: list[Row] = []
    size = 0
    most = batch_height(len(keys))
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            rows.append(read_object(line))
        except BadLine as fault:
            source.bad_lines.reject(name, number, fault)
            continue
        numbers.append(number)
        size += len(line)
        if size > BATCH_BYTES or len(rows) >= most:
            yield object_rows(numbers, rows, keys, name, LOWER_CASE)
            numbers = []
            rows = []
            size = 0
    if rows:
        yield object_rows(numbers, rows, keys, name, LOWER_CASE)

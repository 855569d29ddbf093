"""This module skips a table's footer: its footnotes and a row of totals."""

import re
from collections.abc import Iterator

from reductions_cli import log
from reductions_cli.errors import show
from reductions_cli.features.cells import is_number
from reductions_cli.formats.table_files.table import Record, RowBatch

_CARRIED_ROWS = 100
# So many rows or cells are searched at the end of the last batch, whichever is more.
_SEARCHED_ROWS = 500
_SEARCHED_CELLS = 20_000
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(?:sources?|(?:foot)?notes?) ?:|[*†‡©]+ ?\w|\(\w\) \w", re.IGNORECASE)


def without_footer(batches: Iterator[RowBatch], name: str) -> Iterator[RowBatch]:
    """Yield the data. Some rows are carried on, as the last batch may hold only the footer."""
    if not (rows := next(batches, None)):
        return
    for following in batches:
        if len(following) <= 2 * _CARRIED_ROWS:
            kept = len(rows) - min(len(rows) // 2, _CARRIED_ROWS)
            rows, following = rows[:kept], rows[kept:] + following
        yield rows
        rows = following
    if (kept := len(rows) - max(_SEARCHED_ROWS, _SEARCHED_CELLS // len(rows.columns))) > 0:
        yield rows[:kept]
        rows = rows[kept:]
    if len(rows) and (kept := _data_length(rows.records(), name)):
        yield rows[:kept]


def _data_length(rows: list[Record], name: str) -> int:
    """Return how many of these last rows are above the footer."""
    end = _first_footnote(rows)
    for record in rows[end:]:
        log.warn(f"{name}:{record[0]}: skipped the row {show(_filled(record)[0])}, as a footnote.")
    last = rows[end - 1]
    word, *rest = _filled(last)
    is_total = _TOTAL.fullmatch(word) and all(map(is_number, rest))
    if not is_total or any(word in earlier for _, earlier in rows[: end - 1]):
        return end
    log.warn(f"{name}:{last[0]}: skipped the last row, {show(word)}, as a row of totals.")
    return end - 1


def _filled(record: Record) -> list[str]:
    return [cell.strip() for cell in record[1] if cell.strip()]


def _first_footnote(rows: list[Record]) -> int:
    """Return the first of the last one-cell rows that is unlike its column, or else the end."""
    end = len(rows)
    while end and len(_filled(rows[end - 1])) == 1:
        end -= 1
    if not 0 < end < len(rows):
        return len(rows)
    above = {cells[0].strip() for _, cells in rows[:end]}
    most_words = max(len(cell.split()) for cell in above)
    marked = any(map(_FOOTNOTE.match, above))
    for index in range(end, len(rows)):
        cell = rows[index][1][0].strip()
        if is_number(cell):
            continue
        if len(cell.split()) > 2 * most_words or (_FOOTNOTE.match(cell) and not marked):
            rest = (cells[0] for _, cells in rows[index:])
            if all(each.strip() and each.strip() not in above for each in rest):
                return index
    return len(rows)

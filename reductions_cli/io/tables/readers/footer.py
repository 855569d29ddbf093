"""Rows below a table that are not data: footnotes and totals."""

import re
from collections.abc import Iterator

from reductions_cli import log
from reductions_cli.errors import show
from reductions_cli.io.tables.cells import is_number
from reductions_cli.io.tables.table import Record, Rows

_CARRIED_ROWS = 100
_SEARCHED_ROWS = 500  # at the end of a batch of the fast reader
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(?:sources?|(?:foot)?notes?) ?:|[*†‡©]+ ?\w|\(\w\) \w", re.IGNORECASE)


def without_footer(
    batches: Iterator[list[Record] | Rows], name: str
) -> Iterator[list[Record] | Rows]:
    """Some rows are carried into the next batch, as the last may hold nothing but the footer."""
    rows = next(batches, list[Record]())
    for following in batches:
        if isinstance(following, Rows) and len(following) > 2 * _CARRIED_ROWS:
            yield rows
            rows = following
        else:
            done, carried = _split(rows, min(len(rows) // 2, _CARRIED_ROWS))
            yield done
            rows = carried + (following.records() if isinstance(following, Rows) else following)
    if isinstance(rows, Rows):
        done, rows = _split(rows, min(len(rows) - 1, _SEARCHED_ROWS))
        yield done
    end = len(rows)
    while end and len(_filled(rows[end - 1])) == 1:
        end -= 1
    if (first := _first_footnote(rows, end)) is not None:
        for record in rows[first:]:
            word = show(_filled(record)[0])
            log.warn(f"{name}:{record[0]}: skipped the row {word}, as a footnote.")
        del rows[first:]
    if rows:
        word, *rest = _filled(rows[-1])
        if (
            _TOTAL.fullmatch(word)
            and all(map(is_number, rest))
            and not any(word in earlier for _, earlier in rows[:-1])
        ):
            line = rows.pop()[0]
            log.warn(f"{name}:{line}: skipped the last row, {show(word)}, as a row of totals.")
    if rows:
        yield rows


def _split(rows: list[Record] | Rows, last: int) -> tuple[list[Record] | Rows, list[Record]]:
    kept = len(rows) - last
    if isinstance(rows, Rows):
        return rows.part(slice(kept)), rows.part(slice(kept, None)).records()
    return rows[:kept], rows[kept:]


def _filled(record: Record) -> list[str]:
    return [cell.strip() for cell in record[1] if cell.strip()]


def _first_footnote(rows: list[Record], end: int) -> int | None:
    """Among the rows from `end` on, which have one cell each: the first unlike its column."""
    if not 0 < end < len(rows):
        return None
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
    return None

"""This module writes CSV cells that a spreadsheet will not run as formulas."""

import re
from collections.abc import Iterable, Iterator, Sequence

from reductions_cli.data.classes import as_bytes
from reductions_cli.features.cells import is_number

_FORMULA = re.compile(r"\s*(?:[=@]|[-+]+[^-+])|[\t\r]")

_MAY_NEED_CARE = re.compile(r'[",\n\r]|\0\s*[-=+@\t]')


def csv_cell(text: str) -> str:
    """Return the text as it was, but for an apostrophe before what a spreadsheet would run."""
    if _FORMULA.match(text) and not is_number(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[",\n\r]', text) else text


def csv_cells(texts: Sequence[str]) -> Sequence[str]:
    """Return `csv_cell` of each text."""
    if not _MAY_NEED_CARE.search("\0" + "\0".join(texts)):
        return texts
    cells = {text: csv_cell(text) for text in set(texts)}
    return list(map(cells.__getitem__, texts))


def csv_rows(columns: Iterable[Sequence[str]]) -> Iterator[bytes]:
    """Return a line of CSV for each row of these columns."""
    return map(as_bytes, map(",".join, zip(*map(csv_cells, columns), strict=True)))

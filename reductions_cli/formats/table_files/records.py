"""This is the plain reader of delimited text, over Python's csv module. It finds the dialect."""

import csv
import importlib.util
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reductions_cli.errors import BadLine, DataError
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.decoding import TextFile
from reductions_cli.formats.table_files.table import Record

_HINT = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
DELIMITERS = "\t;,| "  # commas come after semicolons, because they may be decimal marks
SAMPLE_LINES = 200
_QUOTE_REMEDY = 'Write a quote inside a cell as "", or if quotes are plain text, give --no-quotes.'


def _private_csv() -> Any:
    """Return another instance of the module behind `csv`, which takes cells of any length.

    The limit on a cell belongs to the instance, so the caller's `csv` keeps its own.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _private_csv()
CsvError: type[Exception] = _csv.Error


@dataclass(frozen=True)
class Dialect:
    """This says how a file's cells are delimited and quoted."""

    delimiter: str
    quotes: bool = True

    def cut(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        """Return a reader that cuts lines into cells."""
        return _csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )


def sample(text: TextFile, dialect: Dialect) -> list[Record]:
    """Return the first rows that hold anything."""
    reader = dialect.cut(text.peek(SAMPLE_LINES))
    line = 1
    rows = []
    with suppress(CsvError):  # reading it in earnest will say where
        for cells in reader:
            if "".join(cells).strip() and not (line == 1 and _HINT.fullmatch(text.peek(1)[0])):
                rows.append((line, cells))
            line = reader.line_num + 1
    return rows


def usual_width(rows: list[Record]) -> tuple[int, float]:
    """Return the commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(cells) for _, cells in rows if not cells[0].startswith("#"))
    width = max(widths, key=lambda each: (each > 1, widths[each], each), default=1)
    return width, widths[width] / (widths.total() or 1)


def find_dialect(text: TextFile, quotes: bool, names_in: Callable[[list[str]], int]) -> Dialect:
    """Return the delimiter that shows the expected names, or else cuts the rows most evenly."""
    if hint := _HINT.fullmatch(text.peek(1)[0]):
        return Dialect(hint[1], quotes)

    def fit(dialect: Dialect) -> tuple[int, bool, float, bool]:
        rows = sample(text, dialect)
        width, share = usual_width(rows)
        named, header = max(((names_in(c), len(c)) for _, c in rows[:30]), default=(0, 0))
        splits = width > 1 and share > 0.3 and not (named and header == 1)
        if dialect.delimiter == " ":  # spaces are in titles and in text, so they come last
            return min(named, splits and share > 0.9), False, share, splits
        return named, splits, share, dialect.delimiter == "," and not splits

    return max((Dialect(delimiter, quotes) for delimiter in DELIMITERS), key=fit)


def read_records(text: TextFile, dialect: Dialect, source: Source, start: int) -> Iterator[Record]:
    """Yield the rows from line `start` on."""
    lines = iter(text)
    for _ in range(start - 1):
        next(lines, "")
    line = start  # of the row that is being read

    def bounded_lines() -> Iterator[str]:
        """An open quote would otherwise take the whole file into one cell."""
        size = 0
        for each in lines:
            size = size + len(each) if text.line_number > line else 0
            if size > source.limits.line_bytes:
                raise CsvError("the row is too long")
            yield each

    reader = dialect.cut(bounded_lines(), strict=True)
    while True:
        try:
            for cells in reader:
                yield line, cells
                line = text.line_number + 1
            return
        except CsvError as error:
            # It swallowed other rows, so --skip-bad-lines could not say how many were lost.
            if text.line_number > line or "expected after" not in str(error):
                raise DataError(
                    f"{text.name}:{line}: a quote opens in this row and is never properly closed. "
                    f"Check that the file is whole. {_QUOTE_REMEDY}"
                ) from error
        try:
            yield line, _repaired(text.last_line, dialect)
        except BadLine as fault:
            source.bad_lines.reject(text.name, line, fault)
        line = text.line_number + 1


def _repaired(line: str, dialect: Dialect) -> list[str]:
    """Return the cells of a row with spaces after a closing quote, or a TSV's plain quotes."""
    trimmed = re.sub(rf'" +(?={re.escape(dialect.delimiter)}|$)', '"', line)
    with suppress(CsvError):
        return list(next(dialect.cut([trimmed], strict=True)))
    if dialect.delimiter == "\t":
        return line.removesuffix("\n").split("\t")
    raise BadLine(f"a quoted cell goes on after its closing quote. {_QUOTE_REMEDY}")

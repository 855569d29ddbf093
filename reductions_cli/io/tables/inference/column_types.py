"""Type inference from the sample: categories, free text, dates and row identifiers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import filterfalse

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.dates import is_date, possible_orders
from reductions_cli.features.schema import FEATURE_TYPES, Schema
from reductions_cli.features.words import count_words
from reductions_cli.io.tables.inference.sample import FileSample, Sample

_LONG_TEXT = 250  # characters on average, from which pieces of words add more time than accuracy
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uid|uuid|index|row))$|[a-z](?:Id|ID)$")
_FEWEST_IDENTIFIERS = 20


def refine_types(sample: Sample, guessed: Sequence[str]) -> list[str]:
    """Settle the columns of text, and those that were `guessed` to be numbers.

    Returns the columns that are left out as identifiers.
    """
    schema, identifiers, guesses = sample.schema, [], set(guessed)
    for name in schema.named("text", "number", "words"):
        kind = schema.columns[name]
        counts = Counter[str]()
        for file in sample.files:
            counts.update(filterfalse(file.plan.blanks.words.__contains__, file.cells[name]))
        if name in guesses and _are_dates(counts, kind):
            kind = "date"
        elif kind == "text":
            kind = "words" if _is_free_text(counts) else "category"
        if name in guesses and name != schema.time and _are_identifiers(name, counts, kind):
            identifiers.append(name)
        if kind == "words" and sum(map(len, counts)) > _LONG_TEXT * len(counts):
            schema.long_texts.append(name)
        schema.columns[name] = kind
    if schema.time and schema.time in schema.named("group"):
        raise UsageError(
            f"{show(schema.time)} is given to --group and --time. Pick one: with --time, rows of "
            "the same time already stay together."
        )
    if schema.time and schema.columns[schema.time] not in ("date", "number"):
        raise UsageError(
            f"--time is {show(schema.time)}, which is not a feature that holds dates or numbers. "
            f"Write them as 2024-01-31, or give --date {show(schema.time)} to find a bad one."
        )
    if len(identifiers) == len(schema.named(*FEATURE_TYPES)):  # there is nothing else to learn from
        if identifiers:
            log.warn(
                f"the only features look like row identifiers: {listing(identifiers)}. "
                "They may say nothing of new rows."
            )
        schema.columns |= {
            name: "words" for name in identifiers if schema.columns[name] != "number"
        }
        return []
    schema.columns |= dict.fromkeys(identifiers, "ignore")
    return identifiers


def _are_dates(counts: Counter[str], kind: str) -> bool:
    """A few other cells among dates will be errors. Numbers must all be dates, as 20240131 is."""
    cells = list(counts)[:: 1 + len(counts) // 200]
    if kind == "number":
        return len(cells) > 1 and all(map(is_date, cells))
    dates = sum(counts[cell] for cell in cells if is_date(cell))
    return bool(cells) and dates >= 0.9 * sum(counts[cell] for cell in cells)


def _is_free_text(counts: Counter[str]) -> bool:
    words = sum(map(count_words, counts)) / max(1, len(counts))
    varied = len(counts) > 0.3 * counts.total() or (len(counts) > 50 and words >= 3)
    return (words >= 1.5 and varied) or words >= 6


def _are_identifiers(name: str, counts: Counter[str], kind: str) -> bool:
    size = counts.total()
    if size < _FEWEST_IDENTIFIERS or len(counts) < 0.98 * size:
        return False
    if kind != "number":
        return kind == "category"
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 40 for cell in counts):
        return False
    # Whole numbers that measured something would have met by chance.
    numbers = list(map(int, counts))
    expected_repeats = size**2 / 2 / (max(numbers) - min(numbers) + 1)
    return bool(_ID_NAME.search(name)) or expected_repeats > 10 + 5 * (size - len(counts))


def date_orders(schema: Schema, sample: FileSample, given: str | None) -> dict[str, str]:
    """Whether each column's day comes first: by its own cells, the file's or the schema's."""
    shown: dict[str, dict[str, str]] = defaultdict(dict)  # by column, a cell for each order
    ambiguous: dict[str, str] = {}
    for name in schema.named("date"):
        for cell in dict.fromkeys(sample.cells[name]):
            if (orders := possible_orders(cell)) and len(orders) == 1:
                shown[name].setdefault(min(orders), cell)
            elif orders:
                ambiguous.setdefault(name, cell)

    def at(name: str, cell: str) -> str:
        line = sample.lines[sample.cells[name].index(cell)]
        return f"{sample.plan.table.name}:{line}: column {show(name)} holds {show(cell)}"

    of_file, found = {order for cells in shown.values() for order in cells}, {}
    for name in [*shown, *ambiguous]:
        if len(own := shown.get(name, {})) > 1 and not given:
            raise DataError(
                f"{at(name, own['mdy'])}, which starts with its month, but {show(own['dmy'])} "
                "starts with its day. Write the dates alike."
            )
        order = given or next(iter(own), None) or (min(of_file) if len(of_file) == 1 else None)
        if not (order := order or schema.date_orders.get(name)):
            raise DataError(
                f"{at(name, ambiguous[name])}, and no date there shows whether the day or the "
                "month is first. Give --date-order dmy or --date-order mdy."
            )
        found[name] = order
    return found

"""This module tells categories, sets, text, dates, durations and identifiers apart."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from reductions_cli import log
from reductions_cli.errors import UsageError, listing, show
from reductions_cli.features.cells import listed, read_duration
from reductions_cli.features.columns import count_cells
from reductions_cli.features.dates import is_date
from reductions_cli.features.schema import FEATURE_TYPES, ORDERED_TYPES, Schema
from reductions_cli.features.words import count_words
from reductions_cli.tables.sample import TableSample
from reductions_cli.tables.training_values import YEARS

_LONG_TEXT = 250  # characters on average, from which character n-grams add more time than accuracy
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uid|uuid|index|row))$|[a-z](?:Id|ID)$")
_TIME_NAME = re.compile(
    r"(?:^|[\W_])(?:year|quarter|month|week|day|hour|period|age)s?(?:$|[\W_])", re.I
)
_ROWS_OF_RARE = 10  # the most rows that a rare value has
_FEWEST_IDENTIFIERS = 20
_FEWEST_SETS = 20  # different ones. Fewer serve as well as categories
_SEPARATOR = re.compile("[;|]")


def refined_types(sample: TableSample, guessed: Sequence[str]) -> tuple[Schema, list[str]]:
    """Return the schema with finer types, and the columns that it leaves out as identifiers.

    A column of text gets a finer type, and so may one that was only `guessed` to be numbers.
    """
    schema = sample.schema
    guesses = set(guessed)
    types = {}
    identifiers = []
    long_texts = []
    for name in schema.named("text", "number", "words"):
        counts = _cell_counts(sample, name)
        kind = types[name] = _finer_type(sample, name, counts, name in guesses)
        if name in guesses and name != schema.columns.time and _are_identifiers(name, counts, kind):
            identifiers.append(name)
        if kind == "words" and sum(map(len, counts)) > _LONG_TEXT * len(counts):
            long_texts.append(name)
    schema = schema.with_types(types).with_columns(long_texts=long_texts)
    _check_time_column(schema)
    if len(identifiers) < len(schema.named(*FEATURE_TYPES)):
        return schema.with_types(dict.fromkeys(identifiers, "ignore")), identifiers

    if identifiers:  # they stay, as there is nothing else to learn from
        log.warn(
            f"the only features look like row identifiers: {listing(identifiers)}. "
            "They may say nothing of new rows."
        )
    return schema.with_types({name: "words" for name in identifiers if types[name] != "number"}), []


def types_of_raw_columns(sample: TableSample, guessed: Sequence[str]) -> Schema:
    """Return the schema of a table whose cells go to the learner. No column is left out."""
    schema = sample.schema
    if not schema.features():
        raise UsageError("the table has no column to learn from. Leave one out of the options.")
    types = {}
    for name in schema.named("text", "number", "words"):
        counts = _cell_counts(sample, name)
        kind = schema.columns.types[name]
        is_stored_date = sample.cells(name).kind == "time" and schema.columns.raw == "frame"
        if name in guessed and (name == schema.columns.time or is_stored_date):
            kind = "date" if _are_dates(counts, kind) else kind
        if kind == "text" and not _is_free_text(counts):
            is_unique = _are_identifiers(name, counts, "category")
            # A program reads what a path names, so new ones are no drift, even if paths repeat.
            is_open = schema.columns.raw == "text" and _are_mostly_rare(counts)
            kind = "verbatim" if is_unique or is_open else "category"
        types[name] = "verbatim" if kind in ("text", "words") else kind
    schema = schema.with_types(types)
    _check_time_column(schema)
    return schema


def _are_mostly_rare(counts: Counter[str]) -> bool:
    """Return whether there are many values, with only a few rows for each on average."""
    return len(counts) >= _FEWEST_IDENTIFIERS and counts.total() <= _ROWS_OF_RARE * len(counts)


def _cell_counts(sample: TableSample, name: str) -> Counter[str]:
    counts = Counter[str]()
    for file in sample.files:
        counts.update(count_cells(file.cells[name]))
        for word in file.layout.blanks.words:
            del counts[word]
    return counts


def _finer_type(sample: TableSample, name: str, counts: Counter[str], is_guess: bool) -> str:
    kind = sample.schema.columns.types[name]
    if is_guess and kind == "text" and _are_durations(counts):
        return "duration"
    if is_guess and _are_dates(counts, kind):
        return "date"
    if kind != "text":
        return kind
    kind = "words" if _is_free_text(counts) else "category"
    is_list = any(file.cells[name].kind in ("numbers", "items") for file in sample.files)
    return "items" if is_guess and (is_list or _are_sets(counts, kind)) else kind


def _check_time_column(schema: Schema) -> None:
    time = schema.columns.time
    if time and time in schema.named("group"):
        raise UsageError(
            f"{show(time)} is given to --group and --time. Pick one: with --time, rows of "
            "the same time already stay together."
        )
    if time and schema.columns.types[time] not in ORDERED_TYPES:
        raise UsageError(
            f"--time is {show(time)}, which is not a feature that holds dates or numbers. "
            f"Write them as 2024-01-31, or give --date {show(time)} to find a bad one."
        )


def _are_dates(counts: Counter[str], kind: str) -> bool:
    """Return whether nearly all cells are dates.

    If they are numbers, as 20240131 is, all must be.
    """
    cells = list(counts)[:: 1 + len(counts) // 200]
    if kind == "number":
        return len(cells) > 1 and all(map(is_date, cells))
    dates = sum(counts[cell] for cell in cells if is_date(cell))
    return bool(cells) and dates >= 0.9 * sum(counts[cell] for cell in cells)


def _are_durations(counts: Counter[str]) -> bool:
    """Return whether the cells are durations. Times of day are dates, and 5m alone says little."""
    cells = (
        [cell for cell in counts if read_duration(cell) is not None] if _may_last(counts) else []
    )
    if sum(map(counts.__getitem__, cells)) < 0.9 * counts.total() or all(map(is_date, cells)):
        return False
    return any(":" in cell or len(re.findall("[0-9.]+", cell)) > 1 for cell in cells)


def _may_last(counts: Counter[str]) -> bool:
    return any(read_duration(cell) is not None for cell in islice(counts, 20))


def _are_sets(counts: Counter[str], kind: str) -> bool:
    """Return whether the cells are like fig,mint,rice, whose items recur though cells seldom do."""
    cells = list(counts)[:: 1 + len(counts) // 2_000]
    is_bracketed = all(cell[:1] + cell[-1:] == "[]" for cell in cells)
    if not is_bracketed and (kind == "words" or len(cells) < _FEWEST_SETS):
        return False
    sets = [listed(_SEPARATOR.sub(",", cell)) for cell in cells]
    items = set(chain.from_iterable(sets))
    sizes = set(map(len, sets))
    if len(sizes) < 2 and not is_bracketed and len(counts) < 0.5 * counts.total():
        return False  # as for Portland,OR
    return max(sizes, default=0) > 1 and 2 * len(items) <= sum(map(len, sets))


def report_identifiers(names: list[str]) -> None:
    """Say which columns were left out. One that is named like an identifier needs no warning."""
    for tell, is_named in ((log.info, True), (log.warn, False)):
        if some := [name for name in names if bool(_ID_NAME.search(name)) == is_named]:
            tell(
                f"left out as row identifiers: {listing(some)}. To use one, give --number, "
                "--category or --words; to print it back, --tag; to leave it out quietly, --ignore."
            )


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
    is_years = YEARS[0] <= min(numbers) and max(numbers) <= YEARS[1]
    if (is_years or _TIME_NAME.search(name)) and not _ID_NAME.search(name):
        return False
    expected_repeats = size**2 / 2 / (max(numbers) - min(numbers) + 1)
    return bool(_ID_NAME.search(name)) or expected_repeats > 10 + 5 * (size - len(counts))

"""A first pass over tables, to find each column's type, the decimal marks and the classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from reductions_cli import log
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import Blanks
from reductions_cli.io.tables.column_statistics import ColumnStatistics, Marks, decimal_marks
from reductions_cli.io.tables.labels import settle_classes
from reductions_cli.io.tables.roles import UNKNOWN, Role, assign, check_roles, locate
from reductions_cli.io.tables.schema import Schema
from reductions_cli.io.tables.table import Rows, Table
from reductions_cli.limits import how_to_raise

_NOT_TALLIED = ("label", "tag", "ignore")


@dataclass(frozen=True)
class Plan:
    """How to read one file."""

    places: dict[str, int]
    marks: dict[str, str]
    blanks: Blanks
    stored_schema: bool  # so the rows may be new cases, whose amounts are not yet known


def survey(
    tables: Iterable[Table],
    roles: Sequence[Role],
    schema: Schema,
    source: Source,
    decimal: str | None,
) -> list[Plan]:
    """Complete the schema, and make a plan for each table."""
    tallies: dict[str, ColumnStatistics] = defaultdict(ColumnStatistics)
    labels: Counter[str] = Counter()
    files: list[tuple[Table, Plan, dict[str, Marks]]] = []
    lone_labels: dict[str, str] = {}
    rows, stored_schema = 0, bool(schema.columns)
    for table in tables:
        if not files:
            assign(roles, table, schema)
            check_roles(schema)
        blanks = Blanks([*schema.missing, ""] if table.declared else schema.missing)
        plan = Plan(locate(schema, table), {}, blanks, stored_schema)
        marks: dict[str, Marks] = defaultdict(dict)
        for batch in table.batches:
            rows += len(batch.lines)
            for name, at in plan.places.items():
                if schema.columns[name] == "label":
                    known = len(labels)
                    labels.update(batch.columns[at])
                    for cell in islice(reversed(labels), len(labels) - known):
                        if labels[cell] == 1 and _is_alone(batch, at, cell, table):
                            lone_labels[cell] = f"{table.name}:{batch.place(at, cell)}"
                    _check_classes(labels, name, source)
                elif schema.columns[name] not in _NOT_TALLIED:
                    tallies[name].add(batch, at, table.name, blanks, marks[name])
        labels = Counter({cell: n for cell, n in labels.items() if not blanks.among_text(cell)})
        files.append((table, plan, marks))
    if not rows:
        source.report_skipped()
        raise DataError(f"{source.name}: there are no rows of data. Check the file.")
    _settle_types(schema, tallies)
    settle_classes(labels, schema)
    for cell, place in lone_labels.items():
        if labels[cell] == 1:
            log.warn(
                f"{place}: the class {show(cell)} comes only in this row, which is otherwise "
                "empty. If it is a heading or a note, remove it.",
                topic="lone label",
            )
    shown = set()
    for table, plan, marks in files:
        numeric = {n: marks[n] for n in marks if schema.columns[n] not in ("text", "ignore")}
        if fixed := "." if table.declared else decimal:
            plan.marks.update(dict.fromkeys(numeric, fixed))
        else:
            plan.marks.update(decimal_marks(numeric, table.delimiter, schema.decimal))
        shown |= {plan.marks[name] for name in numeric if numeric[name].keys() - {""}}
    schema.decimal = schema.decimal or decimal or (shown.pop() if len(shown) == 1 else None)
    _report(schema, tallies, files[0][1], rows)
    return [plan for _, plan, _ in files]


def _is_alone(batch: Rows, at: int, cell: str, table: Table) -> bool:
    row = batch.columns[at].index(cell)
    others = (column for index, column in enumerate(batch.columns) if index != at)
    return len(table.names) > 1 and not any(column[row].strip() for column in others)


def _check_classes(labels: Counter[str], name: str, source: Source) -> None:
    if len(labels) > source.limits.classes:
        raise DataError(
            f"{source.name}: column {show(name)} has over {source.limits.classes:,} classes "
            f"({listing(map(show, labels), 3)}). If it is an amount, cut it into ranges or give "
            f"--amount. If they are classes, use {how_to_raise('classes')}."
        )


def _settle_types(schema: Schema, tallies: dict[str, ColumnStatistics]) -> None:
    empty = []
    for name, tally in tallies.items():
        if schema.columns[name] == UNKNOWN:
            schema.columns[name] = tally.type(name)
        if not (tally.numbers or tally.words or tally.no_numbers):
            empty.append(name)
        tally.check(name, schema.columns[name])
    if empty:
        log.warn(f"some columns have no values: {listing(empty)}.")
    doubtful = {
        name: words
        for name in schema.named("text")
        if name in tallies and (words := tallies[name].missing_words.difference(schema.missing))
    }
    if doubtful:
        word = min(next(iter(doubtful.values())))
        log.warn(
            f"{word} is read as no value among the text of {listing(map(show, doubtful))}. "
            f"If it is a value, give --missing ''. If not, --missing {word} says so."
        )


def _report(schema: Schema, tallies: dict[str, ColumnStatistics], plan: Plan, rows: int) -> None:
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in plan.places:
        kind, tally = schema.columns[name], tallies[name]
        blanks = tally.blanks + (tally.no_numbers if kind != "text" else 0)
        detail = f" ({blanks:,} missing)" if blanks else ""
        if kind == "label":
            detail = f" ({listing(schema.classes, 5)})"
        by_type[kind].append(name + detail)
    lines = "".join(f"\n  {kind}: {listing(names, 50)}" for kind, names in by_type.items())
    log.info(f"{count(rows, 'row')}, with these columns:{lines}")

"""A first pass over tables, to find each column's type, the decimal marks and the classes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

from reductions_cli import log
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.io.source import Source
from reductions_cli.io.tables.cells import Blanks
from reductions_cli.io.tables.columns import count_cells
from reductions_cli.io.tables.inference.classes import listed, settle_classes
from reductions_cli.io.tables.inference.column_statistics import (
    ColumnStatistics,
    Marks,
    decimal_marks,
    shows_only_points,
)
from reductions_cli.io.tables.inference.column_types import (
    RowSample,
    Sampled,
    date_orders,
    measure_columns,
    refine_types,
)
from reductions_cli.io.tables.inference.roles import UNKNOWN, assign, check_roles, locate
from reductions_cli.io.tables.schema import NUMBERLESS_TYPES, Schema
from reductions_cli.io.tables.table import Plan, Rows, Table
from reductions_cli.limits import how_to_raise

_BY_CHANCE = 0.001  # from which a few rows' gaps are those that training had too
_NOT_SAMPLED = ("tag", "ignore", "cost", "weight", "propensity")
_NOT_TALLIED = ("tag", "group", "ignore")


def survey(
    tables: Iterable[Table], schema: Schema, source: Source, labelled: bool = True
) -> Sampled:
    """Complete the schema, and give a sample and a plan for each table."""
    tallies: dict[str, ColumnStatistics] = defaultdict(ColumnStatistics)
    labels: Counter[str] = Counter()
    files: list[tuple[Table, Plan, dict[str, Marks]]] = []
    lone_labels: dict[str, str] = {}
    samples: list[RowSample] = []
    rows, stored_schema, decimal = 0, bool(schema.columns), source.table.decimal
    for table in tables:
        if not files:
            assign(source.table.roles, table, schema)
            check_roles(schema)
        blanks = Blanks([*schema.missing, ""] if table.declared else schema.missing)
        places, heading = locate(schema, table, labelled), table.heading or table.names
        plan = Plan(places, {}, blanks, stored_schema, names=table.names, heading=heading)
        marks: dict[str, Marks] = defaultdict(dict)
        sampled = {n: at for n, at in places.items() if schema.columns[n] not in _NOT_SAMPLED}
        samples.append(RowSample(table.name, sampled if schema.featurize else {}))
        for batch in table.batches:
            rows += len(batch.lines)
            samples[-1].add(batch)
            for name, at in plan.places.items():
                if schema.columns[name] == "label" and schema.label_form == "list":
                    labels.update(each for cell in batch.columns[at] for each in listed(cell))
                    _check_classes(labels, name, source)
                elif schema.columns[name] == "label" and schema.label_form == "class":
                    known = len(labels)
                    labels.update(count_cells(batch.columns[at]))
                    for cell in islice(reversed(labels), len(labels) - known):
                        if labels[cell] == 1 and _is_alone(batch, at, cell, table):
                            lone_labels[cell] = f"{table.name}:{batch.place(at, cell)}"
                    _check_classes(labels, name, source)
                elif schema.columns[name] not in _NOT_TALLIED:
                    tallies[name].add(batch, at, table.name, blanks, marks[name])
        labels = Counter({cell: n for cell, n in labels.items() if not blanks.among_text(cell)})
        files.append((table, plan, marks))
    if not rows and labelled:
        source.report_skipped()
        raise DataError(f"{source.name}: there are no rows of data. Check the file.")
    if not files:
        return []
    guessed = schema.named(UNKNOWN)
    _settle_types(schema, tallies, rows, warn=not (stored_schema and schema.featurize))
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
        numeric = {n: marks[n] for n in marks if schema.columns[n] not in NUMBERLESS_TYPES}
        pointed = {name for name in numeric if table.typed and shows_only_points(numeric[name])}
        unsettled = {name: numeric[name] for name in numeric if name not in pointed}
        plan.marks.update(dict.fromkeys(pointed, "."))
        if fixed := "." if table.declared else decimal:
            plan.marks.update(dict.fromkeys(unsettled, fixed))
        else:
            plan.marks.update(decimal_marks(unsettled, table.delimiter, schema.decimal))
        shown |= {plan.marks[name] for name in numeric if numeric[name].keys() - {""}}
    schema.decimal = schema.decimal or decimal or (shown.pop() if len(shown) == 1 else None)
    plans, identifiers = [plan for _, plan, _ in files], []
    if schema.featurize and not stored_schema:
        identifiers = refine_types(schema, guessed, list(zip(samples, plans, strict=True)))
    for sample, plan in zip(samples, plans, strict=True):
        plan.date_orders.update(date_orders(schema, sample, source.table.date_order))
        schema.date_orders = plan.date_orders | schema.date_orders
    if schema.featurize and not stored_schema:
        measure_columns(
            schema, list(zip(samples, plans, strict=True)), schema.named("number", "date")
        )
    _report(schema, tallies, plans[0], rows)
    if identifiers:
        log.info(
            f"left out as row identifiers: {listing(identifiers)}. "
            "To use one, give --number, --category or --words; to print it back, --tag."
        )
    return list(zip(samples, plans, strict=True))


def _is_alone(batch: Rows, at: int, cell: str, table: Table) -> bool:
    row = batch.columns[at].index(cell)
    others = (column for index, column in enumerate(batch.columns) if index != at)
    return len(table.names) > 1 and not any(column[row].strip() for column in others)


def _check_classes(labels: Counter[str], name: str, source: Source) -> None:
    if len(labels) > source.limits.classes:
        raise DataError(
            f"{source.name}: column {show(name)} has over {source.limits.classes:,} classes "
            f"({listing(map(show, labels), 3)}). If it is an amount, give `train` --task mean. "
            f"If they are classes, use {how_to_raise('classes')}."
        )


def _settle_types(
    schema: Schema, tallies: dict[str, ColumnStatistics], rows: int, warn: bool
) -> None:
    empty = []
    for name, tally in tallies.items():
        if schema.columns[name] == UNKNOWN:
            schema.columns[name] = tally.type(name)
        usual = min(1, (schema.rates or {}).get(name, {}).get("missing", 0))
        if not (tally.numbers or tally.words or tally.no_numbers) and usual**rows < _BY_CHANCE:
            empty.append(name)
        if schema.columns[name] not in NUMBERLESS_TYPES:
            tally.check_currencies(name)
        elif schema.columns[name] == "text":
            tally.check_text(name, keeps_spellings=not schema.featurize)
    if empty:
        log.warn(f"some columns have no values: {listing(empty)}.")
    doubtful = {
        name: words
        for name in schema.named("text")
        if name in tallies and (words := tallies[name].missing_words.difference(schema.missing))
    }
    if doubtful and warn:
        word = min(next(iter(doubtful.values())))
        log.warn(
            f"{word} is read as no value among the text of {listing(map(show, doubtful))}. "
            f"If it is a value, give --missing ''. If not, --missing {word} says so."
        )


def _report(schema: Schema, tallies: dict[str, ColumnStatistics], plan: Plan, rows: int) -> None:
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in plan.places:
        kind, tally = schema.columns[name], tallies[name]
        blanks = tally.blanks + (tally.no_numbers if kind not in NUMBERLESS_TYPES else 0)
        detail = f" ({blanks:,} missing)" if blanks else ""
        if kind == "label" and schema.classes:
            classes = (show(each) if "," in each else each for each in schema.classes)
            detail = f" ({listing(classes, 5)})"
        by_type[kind].append(name + detail)
    lines = "".join(f"\n  {kind}: {listing(names, 50)}" for kind, names in by_type.items())
    log.info(f"{count(rows, 'row')}, with these columns:{lines}")

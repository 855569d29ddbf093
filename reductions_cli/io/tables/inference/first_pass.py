"""The first pass over tables, which infers column types, decimal marks and classes."""

from collections import defaultdict
from collections.abc import Iterable

from reductions_cli import log
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.features.cells import Blanks
from reductions_cli.features.schema import NUMBERLESS_TYPES, Schema
from reductions_cli.io.source import Source
from reductions_cli.io.tables.inference.classes import LabelCounts
from reductions_cli.io.tables.inference.column_statistics import (
    ColumnStatistics,
    Marks,
    decimal_marks,
    shows_only_points,
)
from reductions_cli.io.tables.inference.column_types import date_orders, refine_types
from reductions_cli.io.tables.inference.roles import UNKNOWN, assign_roles, locate
from reductions_cli.io.tables.inference.sample import FileSample, Sample
from reductions_cli.io.tables.plan import Plan
from reductions_cli.io.tables.table import Table

_BY_CHANCE = 0.001  # from which a few rows' gaps are those that training had too
_NO_STATISTICS = ("tag", "group", "ignore")


def infer_schema(tables: Iterable[Table], schema: Schema, source: Source, labelled: bool) -> Sample:
    """Complete the schema. Returns a sample of the rows, with a plan for each table."""
    statistics: dict[str, ColumnStatistics] = defaultdict(ColumnStatistics)
    labels, sample = LabelCounts(source), Sample(schema, [])
    marks: list[dict[str, Marks]] = []  # by file, then by column
    rows, stored = 0, bool(schema.columns)
    for table in tables:
        if not sample.files:
            assign_roles(source.table.roles, table, schema)
        blanks = Blanks([*schema.missing, ""] if table.declared else schema.missing)
        plan = Plan(table, schema, locate(schema, table, labelled), blanks, stored)
        sample.files.append(FileSample(plan))
        marks.append(defaultdict(dict))
        for batch in table.batches:
            rows += len(batch)
            if schema.featurize:
                sample.files[-1].add(batch)
            for name, at in plan.places.items():
                if schema.columns[name] == "label" and schema.label_form != "amount":
                    labels.add(batch, name, plan)
                elif schema.columns[name] not in _NO_STATISTICS:
                    statistics[name].add(batch, at, table.name, blanks, marks[-1][name])
        labels.drop_blanks(blanks)
    if not rows and labelled:
        source.report_skipped()
        raise DataError(f"{source.name}: there are no rows of data. Check the file.")
    if not sample.files:
        return sample
    guessed, plans = schema.named(UNKNOWN), [file.plan for file in sample.files]
    _settle_types(schema, statistics, rows, warn=not (stored and schema.featurize))
    labels.settle(schema)
    _settle_marks(schema, zip(plans, marks, strict=True), source.table.decimal)
    is_new = schema.featurize and not stored
    identifiers = refine_types(sample, guessed) if is_new else []
    for file in sample.files:
        file.plan.date_orders.update(date_orders(schema, file, source.table.date_order))
        schema.date_orders = file.plan.date_orders | schema.date_orders
    if is_new:
        sample.measure(schema.named("number", "date"))
    _report(schema, statistics, plans[0], rows)
    if identifiers:
        log.info(
            f"left out as row identifiers: {listing(identifiers)}. "
            "To use one, give --number, --category or --words; to print it back, --tag."
        )
    return sample


def _settle_marks(
    schema: Schema, files: Iterable[tuple[Plan, dict[str, Marks]]], given: str | None
) -> None:
    """Give each plan its columns' decimal marks, and the schema any that all of them share."""
    shown = set()
    for plan, marks in files:
        table = plan.table
        numeric = {n: marks[n] for n in marks if schema.columns[n] not in NUMBERLESS_TYPES}
        doubtful = {n: m for n, m in numeric.items() if not (table.typed and shows_only_points(m))}
        if fixed := "." if table.declared else given:
            plan.marks.update(dict.fromkeys(doubtful, fixed))
        else:
            plan.marks.update(decimal_marks(doubtful, table.delimiter, schema.decimal))
        shown |= {plan.marks[name] for name in numeric if numeric[name].keys() - {""}}
    schema.decimal = schema.decimal or given or (shown.pop() if len(shown) == 1 else None)


def _settle_types(
    schema: Schema, statistics: dict[str, ColumnStatistics], rows: int, warn: bool
) -> None:
    empty = []
    for name, column in statistics.items():
        if schema.columns[name] == UNKNOWN:
            schema.columns[name] = column.type(name)
        usual = min(1, (schema.rates or {}).get(name, {}).get("missing", 0))
        if not (column.numbers or column.words or column.no_numbers) and usual**rows < _BY_CHANCE:
            empty.append(name)
        if schema.columns[name] not in NUMBERLESS_TYPES:
            column.check_currencies(name)
        elif schema.columns[name] == "text":
            column.check_text(name, keeps_spellings=not schema.featurize)
    if empty:
        log.warn(f"some columns have no values: {listing(empty)}.")
    doubtful = {
        name: words
        for name in schema.named("text")
        if name in statistics
        and (words := statistics[name].missing_words.difference(schema.missing))
    }
    if doubtful and warn:
        word = min(next(iter(doubtful.values())))
        log.warn(
            f"{word} is read as no value among the text of {listing(map(show, doubtful))}. "
            f"If it is a value, give --missing ''. If not, --missing {word} says so."
        )


def _report(schema: Schema, statistics: dict[str, ColumnStatistics], plan: Plan, rows: int) -> None:
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in plan.places:
        kind, column = schema.columns[name], statistics[name]
        blanks = column.blanks + (column.no_numbers if kind not in NUMBERLESS_TYPES else 0)
        detail = f" ({blanks:,} missing)" if blanks else ""
        if kind == "label" and schema.classes:
            classes = (show(each) if "," in each else each for each in schema.classes)
            detail = f" ({listing(classes, 5)})"
        by_type[kind].append(name + detail)
    lines = "".join(f"\n  {kind}: {listing(names, 50)}" for kind, names in by_type.items())
    log.info(f"{count(rows, 'row')}, with these columns:{lines}")

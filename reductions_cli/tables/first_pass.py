"""The first pass over tables, which infers column types, decimal marks and classes."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, count, listing, printable, show
from reductions_cli.features.cells import Blanks
from reductions_cli.features.extremes import RARE
from reductions_cli.features.schema import NUMBERLESS_TYPES, ORDERED_TYPES, Schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.table import RowBatch, TableFile
from reductions_cli.tables.arms import count_arms, settle_arms
from reductions_cli.tables.classes import LabelCounts
from reductions_cli.tables.column_statistics import (
    ColumnStatistics,
)
from reductions_cli.tables.column_types import refine_types, report_identifiers
from reductions_cli.tables.date_orders import settle_date_orders
from reductions_cli.tables.decimal_marks import Marks, settle_marks
from reductions_cli.tables.layout import FileLayout
from reductions_cli.tables.roles import UNKNOWN, assign_roles, locate
from reductions_cli.tables.sample import FileSample, TableSample
from reductions_cli.tables.training_values import describe_training

_NO_STATISTICS = ("tag", "group", "ignore")
_DOMINANT = 2 / 3  # of the features' bytes


def infer_schema(
    tables: Iterable[TableFile], schema: Schema, source: Source, labelled: bool
) -> TableSample:
    """Complete the schema. Returns a sample of the rows, with the layout of each table."""
    stored = bool(schema.columns)
    is_new = schema.featurize and not stored
    statistics = defaultdict[str, ColumnStatistics](
        lambda: ColumnStatistics(extremes={} if is_new else None)
    )
    first = _FirstPass(schema, source, statistics, every_column=True)
    sample = first.read(tables, labelled)
    if not sample.files:
        return sample
    guessed = schema.named(UNKNOWN)
    _settle_types(schema, statistics, warn=not (stored and schema.featurize))
    first.settle_notation()
    identifiers = refine_types(sample, guessed) if is_new else []
    settle_date_orders(sample, source.table.date_order)
    if is_new:
        sample.measure(schema.named(*ORDERED_TYPES))
        describe_training(sample, {name: each.extremes or {} for name, each in statistics.items()})
        schema.label_type = first.labels.stored_type(schema)
    _report(schema, statistics, sample.files[0].layout, sample.rows)
    report_identifiers(identifiers)
    if is_new:
        _suggest_vectors(sample)
    return sample


def find_layouts(
    tables: Iterable[TableFile], schema: Schema, source: Source, labelled: bool
) -> TableSample:
    """The first pass for a fitted featurizer, which finds only what is each file's own.

    That is where its columns are, its decimal marks and order of dates, and any new classes.
    """
    first = _FirstPass(schema, source, defaultdict(ColumnStatistics), every_column=False)
    sample = first.read(tables, labelled)
    if sample.files:
        first.settle_notation()
        settle_date_orders(sample, source.table.date_order)
    return sample


class _FirstPass:
    def __init__(
        self,
        schema: Schema,
        source: Source,
        statistics: dict[str, ColumnStatistics],
        every_column: bool,
    ) -> None:
        """Unless `every_column`, only numbers that are written as text get statistics."""
        self.labels = LabelCounts(source)
        self._sample = TableSample(schema, [])
        self._schema = schema
        self._source = source
        self._stored = bool(schema.columns)
        self._statistics = statistics
        self._every_column = every_column
        self._marks: list[dict[str, Marks]] = []  # by file, then by column
        self._is_filled: dict[str, bool] = {}

    def read(self, tables: Iterable[TableFile], labelled: bool) -> TableSample:
        schema = self._schema
        source = self._source
        files = self._sample.files
        for table in tables:
            if not files:
                assign_roles(source.table.roles, table, schema)
            blanks = Blanks([*schema.missing, ""] if table.declared else schema.missing)
            places = locate(schema, table, labelled)
            files.append(
                FileSample(FileLayout(schema, blanks, self._stored, table=table, places=places))
            )
            self._marks.append(defaultdict(dict))
            for batch in table.batches:
                files[-1].add(batch)
                self._add(batch, files[-1].layout)
            self.labels.end_file(blanks)
        if not self._sample.rows and labelled:
            source.report_skipped()
            raise DataError(f"{source.name}: there are no rows of data. Check the file.")
        self._warn_of_empty_columns()
        return self._sample

    def _add(self, batch: RowBatch, layout: FileLayout) -> None:
        for name, at in layout.places.items():
            kind = self._schema.columns[name]
            if kind == "label" and self._schema.label_form != "amount":
                self.labels.add(batch, name, layout)
            elif kind not in _NO_STATISTICS:
                cells = batch.columns[at]
                if not self._is_filled.get(name):
                    self._is_filled[name] = cells.has_value(layout.blanks)
                if self._every_column or (kind not in NUMBERLESS_TYPES and cells.kind == "string"):
                    marks = self._marks[-1][name]
                    self._statistics[name].add(batch, at, layout.table.name, layout.blanks, marks)

    def _warn_of_empty_columns(self) -> None:
        rates = self._schema.rates or {}
        rows = self._sample.rows
        empty = [
            name
            for name, is_filled in self._is_filled.items()
            if not is_filled and min(1, rates.get(name, {}).get("missing", 0)) ** rows < RARE
        ]
        if empty:
            log.warn(f"some columns have no values: {listing(empty)}.")

    def settle_notation(self) -> None:
        for name, column in self._statistics.items():
            if self._schema.columns[name] not in NUMBERLESS_TYPES:
                column.check_currencies(name)
        self.labels.settle(self._schema)
        if self._schema.experiment:
            settle_arms(self._schema, self._source.name)
            experiment = [file.layout for file in self._sample.files]
            count_arms(self._schema, experiment, self.labels.by_file(self._schema))
        layouts = (file.layout for file in self._sample.files)
        files = zip(layouts, self._marks, strict=True)
        settle_marks(self._schema, files, self._source.table.decimal)


def _settle_types(schema: Schema, statistics: dict[str, ColumnStatistics], warn: bool) -> None:
    for name, column in statistics.items():
        if name in schema.embed and column.has_fractions:
            raise UsageError(
                f"--embed is for text, and column {show(name)} holds vectors already. "
                "Leave it out, and they are used as they are."
            )
        if schema.columns[name] == UNKNOWN:
            schema.columns[name] = column.type(name)
            if (length := column.vector_length) and schema.featurize:
                schema.columns[name] = "vector"
                schema.vector_lengths[name] = length
            elif column.has_fractions:
                schema.columns[name] = "ignore"
                log.warn(f"column {show(name)} holds vectors, which only --featurize reads.")
        if schema.columns[name] == "text":
            column.check_text(name, keeps_spellings=not schema.featurize)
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


def _report(
    schema: Schema, statistics: dict[str, ColumnStatistics], layout: FileLayout, rows: int
) -> None:
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in layout.places:
        kind = schema.columns[name]
        column = statistics[name]
        blanks = column.blanks + (column.no_numbers if kind not in NUMBERLESS_TYPES else 0)
        detail = f" ({blanks:,} missing)" if blanks else ""
        if kind == "label" and schema.classes:
            classes = (show(each) if "," in each else each for each in schema.classes)
            detail = f" ({listing(classes, 5)})"
        if schema.experiment:
            kind = {"label": "treatment", "cost": "outcome"}.get(kind, kind)
        by_type[kind].append(name + detail)
    lines = "".join(f"\n  {kind}: {listing(names, 50)}" for kind, names in by_type.items())
    log.info(f"{count(rows, 'row')}, with these columns:{lines}")


def _suggest_vectors(sample: TableSample) -> None:
    """Where one column of text holds most of what the features say."""
    schema = sample.schema
    if schema.embed or schema.named("vector") or not schema.named("words"):
        return
    sizes = {name: len(sample.cells(name).text) for name in schema.features() if sample.has(name)}
    name = max(schema.named("words"), key=lambda name: sizes.get(name, 0))
    if sizes.get(name, 0) > _DOMINANT * sum(sizes.values()):
        log.info(
            f"most of this table is the text in {show(name)}. Its sentence vectors may give fewer "
            f"errors, for more time: add --embed {printable(shlex.quote(name))}."
        )

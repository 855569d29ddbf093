"""The first pass over tables infers their column types, decimal marks and classes."""

import shlex
from collections import defaultdict

from reductions_cli import log
from reductions_cli.errors import DataError, UsageError, count, listing, printable, show
from reductions_cli.features.cells import MARK_NAMES, Blanks
from reductions_cli.features.extremes import RARE
from reductions_cli.features.schema import NUMBERLESS_TYPES, Schema
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.formats.table_files.table import RowBatch
from reductions_cli.tables.arms import count_arms, with_arms_as_spelled
from reductions_cli.tables.classes import LabelCounts
from reductions_cli.tables.column_statistics import ColumnStatistics
from reductions_cli.tables.column_types import (
    refined_types,
    report_identifiers,
    types_of_raw_columns,
)
from reductions_cli.tables.date_orders import with_date_orders
from reductions_cli.tables.decimal_marks import Marks, settle_marks
from reductions_cli.tables.layout import FileLayout
from reductions_cli.tables.raw_types import with_raw_types
from reductions_cli.tables.roles import UNKNOWN, locate, with_roles
from reductions_cli.tables.sample import FileSample, TableSample
from reductions_cli.tables.training_values import with_training_profile

_NO_STATISTICS = ("tag", "group", "ignore")
_DOMINANT = 2 / 3  # of the features' bytes


def infer_schema(reader: TableReader, given: Schema, labelled: bool) -> TableSample:
    """Return a sample of the rows, whose schema completes the `given` one."""
    is_stored = bool(given.columns.types)
    profiles = given.columns.featurize and not is_stored
    statistics = defaultdict[str, ColumnStatistics](
        lambda: ColumnStatistics(extremes={} if profiles else None)
    )
    first_pass = _FirstPass(reader, statistics, every_column=True)
    sample = first_pass.read(given, labelled)
    if not sample.files:
        return sample

    guessed = sample.schema.named(UNKNOWN)
    sample = sample.with_schema(_with_basic_types(sample.schema, statistics))
    keeps_words = given.columns.raw == "text" or (
        given.columns.raw and sample.layouts[0].table.typed
    )
    if not (is_stored and given.columns.featurize) and not keeps_words:
        _warn_of_missing_words(sample.schema, statistics)
    sample = first_pass.with_notation_and_classes(sample)
    identifiers: list[str] = []
    if profiles and given.columns.raw:
        sample = sample.with_schema(types_of_raw_columns(sample, guessed))
    elif profiles:
        schema, identifiers = refined_types(sample, guessed)
        sample = sample.with_schema(schema)
    sample = with_date_orders(sample, reader.source.table.date_order)
    if profiles:
        extremes = {name: column.extremes or {} for name, column in statistics.items()}
        schema = with_training_profile(sample, extremes)
        stored_type = first_pass.labels.stored_type(schema)
        sample = sample.with_schema(schema.with_labels(stored_type=stored_type))
    if profiles and given.columns.raw == "frame":
        with_words = [name for name, column in statistics.items() if column.missing_words]
        sample = sample.with_schema(with_raw_types(sample, with_words))
    if not is_stored and reader.code_page:  # a later file may be too short to show its own
        sample = sample.with_schema(sample.schema.with_notation(code_page=reader.code_page))

    _report(sample, statistics)
    report_identifiers(identifiers)
    if profiles:
        _suggest_embeddings(sample)
    return sample


def find_layouts(reader: TableReader, fitted: Schema, labelled: bool) -> TableSample:
    """Return a sample of a model's input, with only what is each file's own inferred.

    That is where its columns are, its decimal marks and order of dates, and any new classes.
    """
    first_pass = _FirstPass(reader, defaultdict(ColumnStatistics), every_column=False)
    sample = first_pass.read(fitted, labelled)
    if not sample.files:
        return sample
    sample = first_pass.with_notation_and_classes(sample)
    return with_date_orders(sample, reader.source.table.date_order)


class _FirstPass:
    """This reads every row once, for the statistics of each column and a sample of the rows."""

    def __init__(
        self, reader: TableReader, statistics: dict[str, ColumnStatistics], every_column: bool
    ) -> None:
        """Unless `every_column`, only numbers that are written as text get statistics."""
        self.labels = LabelCounts(reader.source)
        self._reader = reader
        self._source = reader.source
        self._statistics = statistics
        self._every_column = every_column
        self._marks: list[dict[str, Marks]] = []  # by file, then by column
        self._is_filled: dict[str, bool] = {}

    def read(self, schema: Schema, labelled: bool) -> TableSample:
        """Return the sample, whose schema has the roles that the options give to columns."""
        is_stored = bool(schema.columns.types)
        files: list[FileSample] = []
        for unopened in self._reader.files(last=False):
            table = self._reader.open(unopened, schema)
            if table is None:
                continue
            if not files:
                schema = with_roles(schema, self._source.table.roles, table)
            missing = schema.notation.missing
            blanks = Blanks([*missing, ""] if table.declared else missing)
            places = locate(schema, table, labelled)
            file = FileSample(FileLayout(schema, blanks, is_stored, table=table, places=places))
            files.append(file)
            self._marks.append(defaultdict(dict))
            for batch in table.batches:
                file.add(batch)
                self._add(batch, file.layout)
            self.labels.end_file(blanks)
        sample = TableSample(schema, files)
        if not sample.rows and labelled:
            self._source.bad_lines.report()
            raise DataError(f"{self._source.name}: there are no rows of data. Check the file.")
        self._warn_of_empty_columns(sample)
        return sample

    def _add(self, batch: RowBatch, layout: FileLayout) -> None:
        for name, at in layout.places.items():
            kind = layout.schema.columns.types[name]
            if kind == "label" and layout.schema.labels.form != "amount":
                self.labels.add(batch, name, layout)
            elif kind not in _NO_STATISTICS:
                cells = batch.columns[at]
                if not self._is_filled.get(name):
                    self._is_filled[name] = cells.has_value(layout.blanks)
                if self._every_column or (kind not in NUMBERLESS_TYPES and cells.kind == "string"):
                    marks = self._marks[-1][name]
                    self._statistics[name].add(batch, at, layout.table.name, layout.blanks, marks)

    def _warn_of_empty_columns(self, sample: TableSample) -> None:
        rates = sample.schema.profile.rates or {}
        empty = []
        for name, is_filled in self._is_filled.items():
            missing_rate = min(1, rates.get(name, {}).get("missing", 0))
            if not is_filled and missing_rate**sample.rows < RARE:
                empty.append(name)
        if empty:
            log.warn(f"some columns have no values: {listing(empty)}.")

    def with_notation_and_classes(self, sample: TableSample) -> TableSample:
        """Return the sample, once its classes, arms and decimal marks are settled."""
        if sample.schema.columns.raw == "text":  # how a number is written is the learner's matter
            for name in filter(sample.schema.is_read_by_learner, list(self._statistics)):
                self._statistics[name].currencies.clear()
                for marks in self._marks:
                    if len(marks.get(name, {}).keys() & MARK_NAMES) != 1:  # and so in doubt
                        marks.pop(name, None)
        for name, column in self._statistics.items():
            if sample.schema.columns.types[name] not in NUMBERLESS_TYPES:
                column.check_currencies(name)
        schema = self.labels.with_classes(sample.schema)
        if schema.labels.experiment:
            schema = with_arms_as_spelled(schema, self._source.name)
            count_arms(schema, sample.layouts, self.labels.by_file(schema))
        files = zip(sample.layouts, self._marks, strict=True)
        decimal = settle_marks(schema, files, self._source.table.decimal)
        return sample.with_schema(schema.with_notation(decimal=decimal))


def _with_basic_types(schema: Schema, statistics: dict[str, ColumnStatistics]) -> Schema:
    """Return the schema in which each column of no given type is numbers, text or vectors."""
    types = dict(schema.columns.types)
    lengths = dict(schema.columns.vector_lengths)
    for name, column in statistics.items():
        if name in schema.columns.embed and column.has_fractions:
            raise UsageError(
                f"--embed is for text, and column {show(name)} holds vectors already. "
                "Leave it out, and they are used as they are."
            )
        if types[name] == UNKNOWN and schema.columns.raw == "text":
            types[name] = "number" if column.numbers and not column.words else "text"
        elif types[name] == UNKNOWN:
            types[name] = column.type(name)
            if types[name] == "ignore" and schema.columns.raw:
                types[name] = "number"  # as pandas reads an empty column
            if column.vector_length and schema.columns.featurize:
                types[name] = "vector"
                lengths[name] = column.vector_length
            elif column.has_fractions:
                types[name] = "ignore"
                log.warn(f"column {show(name)} holds vectors, which only --featurize reads.")
        if types[name] == "text" and not schema.columns.raw:
            column.check_text(name, keeps_spellings=not schema.columns.featurize)
    return schema.with_columns(types=types, vector_lengths=lengths)


def _warn_of_missing_words(schema: Schema, statistics: dict[str, ColumnStatistics]) -> None:
    """Warn if a word such as NA comes among text, where it might be a value."""
    doubtful = {
        name: words
        for name in schema.named("text")
        if name in statistics
        and (words := statistics[name].missing_words.difference(schema.notation.missing))
    }
    if doubtful:
        word = min(next(iter(doubtful.values())))
        log.warn(
            f"{word} is read as a missing value among the text of {listing(map(show, doubtful))}. "
            f"If it is a value, give --missing ''. If not, --missing {word} says so."
        )


def _report(sample: TableSample, statistics: dict[str, ColumnStatistics]) -> None:
    schema = sample.schema
    by_type: dict[str, list[str]] = defaultdict(list)
    for name in sample.layouts[0].places:
        kind = schema.columns.types[name]
        missing = statistics[name].blanks
        if kind not in NUMBERLESS_TYPES:
            missing += statistics[name].no_numbers
        detail = f" ({missing:,} missing)" if missing else ""
        if kind == "label" and schema.labels.classes:
            classes = (show(each) if "," in each else each for each in schema.labels.classes)
            detail = f" ({listing(classes, 5)})"
        by_type[schema.role_of(name)].append(name + detail)
    lines = "".join(f"\n  {kind}: {listing(names, 50)}" for kind, names in by_type.items())
    log.info(f"{count(sample.rows, 'row')}, with these columns:{lines}")


def _suggest_embeddings(sample: TableSample) -> None:
    """Suggest --embed where one column of text holds most of what the features say."""
    schema = sample.schema
    if schema.columns.embed or schema.named("vector") or not schema.named("words"):
        return
    sizes = {name: len(sample.cells(name).text) for name in schema.features() if sample.has(name)}
    name = max(schema.named("words"), key=lambda name: sizes.get(name, 0))
    if sizes.get(name, 0) > _DOMINANT * sum(sizes.values()):
        log.info(
            f"most of this table is the text in {show(name)}. Its sentence embeddings may give "
            f"fewer errors, for more time: add --embed {printable(shlex.quote(name))}."
        )

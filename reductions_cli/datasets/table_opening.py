"""Opening a source that may hold a table or libsvm lines, for training or for a model."""

import csv
import re
from dataclasses import replace

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.experiment_checks import check_arm_sizes, check_propensities
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.libsvm import LibsvmDataset
from reductions_cli.datasets.live_table import open_live
from reductions_cli.datasets.one_row import OneRow
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.embedding.embedder import choose_encoder, name_encoder
from reductions_cli.features.escapes import escape_label
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.schema import Schema
from reductions_cli.formats.co_process import CoProcess
from reductions_cli.formats.cost_matrix import read_cost_matrix
from reductions_cli.formats.schema_file import load_schema
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.detection import TABLE_FORMATS, detect_format
from reductions_cli.formats.table_options import TableOptions
from reductions_cli.reductions.problems import Problem
from reductions_cli.tables.classes import positive_key
from reductions_cli.tables.drift import measure_rates
from reductions_cli.tables.known_amounts import known_beforehand
from reductions_cli.tables.leakage import warn_of_leaks
from reductions_cli.tables.training_values import measure_ranges

_CHOOSE_A_CLASS = (
    Problem.BINARY,
    Problem.WEIGHTED,
    Problem.MULTICLASS,
    Problem.COST,
    Problem.BANDIT,
)
_FEATURIZED_ROLES = {"category", "words", "embed", "date", "group", "time"}


def open_for_training(
    source: Source, options: LabelOptions, label_form: str, needs_label: bool
) -> tuple[Dataset, LabelOptions]:
    schema = starting_schema(source.table, None, featurize=True)
    is_new = not schema.columns
    form = _format(source, schema, any_table=not needs_label)
    if form not in TABLE_FORMATS:
        return open_lines(source, form, schema), options
    schema.label_form = label_form
    if options.positive is not None:
        schema.positive = options.positive
    dataset = TableDataset(source, form, schema)
    if label_form != "class" and schema.named("amount"):
        raise UsageError(
            "--amount is for whether to act. To predict the amount itself, give it to --label."
        )
    if needs_label and not schema.named("label", "cost", "amount"):
        raise UsageError(
            f"{source.name} is a table. Name the column to predict with --label COLUMN: "
            f"{listing(schema.columns, 20)}."
        )
    if schema.positive is not None or schema.named("amount"):
        options = replace(options, positive=_name_sides(schema) if is_new else None)
    if schema.featurize:
        if is_new or source.table.amount_known is not None:
            schema.known_beforehand = known_beforehand(dataset.sample, source.table.amount_known)
            dataset.sample.measure(schema.known_beforehand)
        if not is_new:  # those of the schema's file are not this model's
            measure_ranges(dataset.sample, {})
        schema.rates = measure_rates(dataset.sample)
        schema.reads_by_row = True
        if not schema.experiment:
            warn_of_leaks(dataset.sample)
    if schema.experiment:
        check_arm_sizes(dataset)
        if needs_label and not options.estimates_propensities:
            check_propensities(dataset)
    if schema.knows_amount:  # the model learns the probability, and the gain follows from it
        schema.decides = options.task is None or options.task in _CHOOSE_A_CLASS
        options = replace(options, task=Problem.PROBABILITY)
    if options.classes:
        options = replace(options, classes=_escaped_classes(options.classes, schema))
    dataset.featurizer = Featurizer(schema)
    return dataset, options


def _escaped_classes(text: str, schema: Schema) -> str:
    """--classes as VW words, spelled as in the table. A name with a comma goes in quotes."""
    if re.fullmatch(r"(?:-?[0-9]+\.\.)?[0-9]+", text):
        return text
    spelled = {schema.label_key(name): name for name in schema.classes}
    names = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True))
    return ",".join(
        escape_label(spelled.get(schema.label_key(name), name.strip())) for name in names
    )


def _name_sides(schema: Schema) -> str | None:
    """Keep the user's names for the positive class and the rest. Returns the former, if used."""
    if not schema.named("label") or not (key := positive_key(schema)):
        return None
    others = [name for name in schema.classes if schema.label_key(name) != key]
    (positive,) = set(schema.classes).difference(others)
    schema.negative = others[0] if len(others) == 1 else f"not-{positive}"
    return escape_label(positive)


def open_for_model(
    source: Source, featurizer: Featurizer | None, labelled: bool, groups: bool = False
) -> Dataset:
    if featurizer and not (labelled or groups) and (row := OneRow.of(source, featurizer)):
        return row
    stored = featurizer.schema.copy() if featurizer else None
    schema = starting_schema(source.table, None, featurize=False, stored=stored)
    fitted = featurizer if schema.featurize and not source.table.schema else None
    if isinstance(source, CoProcess):
        return open_live(source, schema, fitted)
    if (form := _format(source, schema)) not in TABLE_FORMATS:
        return open_lines(source, form, schema)
    if not schema.columns:
        raise DataError(
            f"{source.name} is a table, and the model was not trained on one. Give --schema FILE "
            "from `reductions convert --save-schema`, or train on the table itself."
        )
    with log.warnings_only():
        dataset = TableDataset(source, form, schema, labelled, folds=groups, fitted=fitted)
    outcome = schema.named("label", "cost") or schema.named("amount")
    if (
        labelled
        and outcome
        and not any(layout.places.keys() & outcome for layout in dataset.layouts)
    ):
        raise DataError(
            f"{source.name}: there is no column {listing(map(show, outcome))}, so the true answers "
            "are not known. Add it or, for the model's answers alone, use `predict`."
        )
    return dataset


def _format(source: Source, schema: Schema, any_table: bool = False) -> str:
    options = source.table
    is_named = bool(options.roles or schema.columns) or source.starts_typed()
    form = detect_format(source, columns_named=is_named)
    # With nothing to say that it is a table, the reader of VW lines will name the line at fault.
    return "vw" if form == "csv" and not (is_named or any_table or options.input_format) else form


def starting_schema(
    options: TableOptions, positive: str | None, featurize: bool, stored: Schema | None = None
) -> Schema:
    """The schema of --schema, or else the `stored` one or a new one, with the options applied."""
    schema = load_schema(options.schema) if options.schema else stored or Schema()
    if not schema.columns:  # or else it has said how its features are made
        schema.featurize |= featurize or any(role in _FEATURIZED_ROLES for role, _ in options.roles)
    schema.keep_case = options.keep_case or schema.keep_case
    if options.header is not None:
        schema.header = options.header
    if positive is not None:
        schema.positive = positive
    if options.control is not None:
        schema.control = options.control
    if options.missing:
        schema.missing = [word.strip() for word in options.missing]
    if options.cost_matrix:
        schema.cost_matrix = read_cost_matrix(
            options.cost_matrix, options.encoding, options.decimal, schema.keep_case
        )
    if not schema.columns and any(role == "embed" for role, _ in options.roles):
        choose_encoder(schema, options.encoder)
    elif options.encoder:
        if not (schema.columns or stored):
            raise UsageError("--encoder makes the vectors of a text. Give --embed COLUMN too.")
        name_encoder(schema, options.encoder)
    return schema


def open_lines(source: Source, form: str, schema: Schema, groups: bool = True) -> Dataset:
    """VW or libsvm lines. Options on columns are refused, as they have none."""
    options = [kind for kind, _ in source.table.roles if kind != "label"]
    if not schema.columns:
        options += ["control"] * (schema.control is not None)
        options += ["cost-matrix"] * bool(schema.cost_matrix) + ["positive"] * bool(schema.positive)
    if options:
        raise UsageError(
            f"--{options[0]} is for tables, and {source.name} holds {form} lines. "
            "Make a table of them first, with `reductions convert --to csv`."
        )
    if source.table.roles:
        log.warn(f"--label is not needed: {form} lines start with their label.")
    return source if form == "vw" else LibsvmDataset(source, form, groups=groups)

"""This module opens a source that may hold a table or libsvm lines, for training or for a model."""

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.experiment_checks import check_arm_sizes, check_propensities
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.libsvm import LibsvmDataset
from reductions_cli.datasets.live_table import open_live
from reductions_cli.datasets.one_row import OneRow
from reductions_cli.datasets.table import TableDataset
from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import DataError, UsageError, listing, show
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.features.schema import Schema
from reductions_cli.formats.co_process import CoProcess
from reductions_cli.formats.label_arrays import Form
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_files.detection import TABLE_FORMATS, detect_format
from reductions_cli.formats.table_files.reader import TableReader
from reductions_cli.reductions.problems import Problem
from reductions_cli.tables.classes import with_negative_class
from reductions_cli.tables.drift import measure_rates
from reductions_cli.tables.first_pass import find_layouts, infer_schema
from reductions_cli.tables.known_amounts import known_beforehand
from reductions_cli.tables.leakage import warn_of_leaks
from reductions_cli.tables.sample import TableSample
from reductions_cli.tables.starting_schema import starting_schema
from reductions_cli.tables.training_values import with_fills, with_ranges

_CHOOSE_A_CLASS = (
    Problem.BINARY,
    Problem.WEIGHTED,
    Problem.MULTICLASS,
    Problem.COST,
    Problem.BANDIT,
)


def open_training_table(
    source: Source, options: LabelOptions, label_form: Form, needs_label: bool
) -> Dataset:
    """Return the dataset of a table, whose schema is inferred, or of the lines that it holds."""
    given = starting_schema(source.table, featurize=True)
    form = _format(source, given, any_table=not needs_label)
    if form not in TABLE_FORMATS:
        return open_lines(source, form, given, for_training=True)
    positive = given.labels.positive if options.positive is None else options.positive
    given = given.with_labels(form=label_form, positive=positive)
    is_new = not given.columns.types

    reader = TableReader(source, form)
    sample = infer_schema(reader, given, labelled=True)
    _check_has_label(sample.schema, source.name, needs_label)
    if is_new:
        sample = sample.with_schema(with_negative_class(sample.schema))
    if sample.schema.columns.featurize:
        sample = _profiled(sample, is_new, source.table.amount_known)
    if sample.schema.knows_amount:
        decides = options.task is None or options.task in _CHOOSE_A_CLASS
        sample = sample.with_schema(sample.schema.with_labels(decides=decides))

    dataset = TableDataset(reader, sample)
    dataset.featurizer = Featurizer(sample.schema)
    if sample.schema.labels.experiment:
        check_arm_sizes(dataset)
        if needs_label and not options.estimates_propensities:
            check_propensities(dataset)
    return dataset


def _check_has_label(schema: Schema, name: str, needs_label: bool) -> None:
    if schema.labels.form != "class" and schema.named("amount"):
        raise UsageError(
            "--amount is for whether to act. To predict the amount itself, give it to --label."
        )
    if needs_label and not schema.named("label", "cost", "amount"):
        raise UsageError(
            f"{name} is a table. Name the column to predict with --label COLUMN: "
            f"{listing(schema.columns.types, 20)}."
        )


def _profiled(sample: TableSample, is_new: bool, amount_known: bool | None) -> TableSample:
    """Return the sample, with what a model must know of its own training rows in its schema."""
    if is_new or amount_known is not None:
        known = known_beforehand(sample, amount_known)
        sample = sample.with_schema(sample.schema.with_columns(known_beforehand=known))
        sample = sample.with_schema(with_fills(sample, known))
    if not is_new:  # the ranges in a schema's file are not this model's
        sample = sample.with_schema(with_ranges(sample, {}))
    schema = sample.schema.with_profile(rates=measure_rates(sample))
    sample = sample.with_schema(schema.with_notation(reads_by_row=True))
    if not sample.schema.labels.experiment:
        warn_of_leaks(sample)
    return sample


def open_model_table(
    source: Source, featurizer: Featurizer | None, labelled: bool, groups: bool
) -> Dataset:
    """Return the dataset of a table that is read by a stored schema, or of lines."""
    if featurizer and not (labelled or groups) and (row := OneRow.of(source, featurizer)):
        return row
    stored = featurizer.schema if featurizer else None
    schema = starting_schema(source.table, featurize=False, stored=stored)
    fitted = featurizer if schema.columns.featurize and not source.table.schema else None
    fences = fitted.fences if fitted else None
    if isinstance(source.files, CoProcess):
        return open_live(source, source.files, schema, fences)
    form = _format(source, schema)
    if form not in TABLE_FORMATS:
        return open_lines(source, form, schema)
    if not schema.columns.types:
        raise DataError(
            f"{source.name} is a table, and the model was not trained on one. Give --schema FILE "
            "from `reductions convert --save-schema`, or train on the table itself."
        )

    reader = TableReader(source, form)
    first_pass = find_layouts if fitted else infer_schema
    with log.warnings_only():
        sample = first_pass(reader, schema, labelled)
    outcome = schema.named("label", "cost") or schema.named("amount")
    has_outcome = any(layout.places.keys() & outcome for layout in sample.layouts)
    if labelled and outcome and not has_outcome:
        raise DataError(
            f"{source.name}: there is no column {listing(map(show, outcome))}, so the true labels "
            "are not known. Add it or, for predictions alone, use `predict`."
        )
    return TableDataset(reader, sample, labelled, folds=groups, fences=fences)


def _format(source: Source, schema: Schema, any_table: bool = False) -> str:
    options = source.table
    is_named = bool(options.roles or schema.columns.types) or source.files.starts_typed()
    form = detect_format(source, columns_named=is_named)
    # With nothing to say that it is a table, the reader of VW lines will name the line at fault.
    return "vw" if form == "csv" and not (is_named or any_table or options.input_format) else form


def open_lines(
    source: Source, form: str, schema: Schema, groups: bool = True, for_training: bool = False
) -> VwDataset | LibsvmDataset:
    """Return the dataset of VW or libsvm lines. They have no columns, so refuse options on any."""
    unusable = [role for role, _ in source.table.roles if role != "label"]
    if not schema.columns.types:
        given = {
            "control": schema.labels.control is not None,
            "cost-matrix": schema.labels.cost_matrix,
            "positive": schema.labels.positive,
        }
        unusable += [option for option, value in given.items() if value]
    if unusable:
        raise UsageError(
            f"--{unusable[0]} is for tables, and {source.name} holds {form} lines. "
            "Make a table of them first, with `reductions convert --to csv`."
        )
    if source.table.roles:
        log.warn(f"--label is not needed: {form} lines start with their label.")
    if form == "vw":
        return VwDataset(source, for_training)
    return LibsvmDataset(source, form, groups=groups)

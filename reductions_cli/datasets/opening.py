"""This module opens a source as the dataset that its format needs.

The readers of tables are imported only for tables, so that a filter of VW lines starts fast.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.datasets.choice_blocks import BlockDataset, holds_blocks
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.lists import GroupedChoices, GroupedDataset
from reductions_cli.datasets.vw_lines import VwDataset
from reductions_cli.errors import UsageError
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.lines import warn_of_sequences
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.registry import task_of

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

_VW_LINE = re.compile(rb"""(?m)^(?:[^|,;"\n]*\||'@)|[ ']\|""")
_NAMES_ITS_LIST = re.compile(rb"(?m)^[^|'\n]*\bqid:|\|@fold [^|\n]*group:")
_ENOUGH_TO_TELL = 1 << 16  # bytes


def open_for_training(
    given: Input,
    options: LabelOptions,
    first_stage: StageRequest | None = None,
    needs_label: bool = True,
) -> Dataset:
    """Return the dataset of some training data. A table's schema is inferred on the way."""
    if isinstance(given, Dataset):
        return given
    if _is_surely_vw(given):
        return VwDataset(given, for_training=True)
    from reductions_cli.datasets.table_opening import open_training_table

    asked = options.task or (first_stage.kind.takes[0] if first_stage else None)
    label_form = CODECS[asked].column if asked else "class"
    return open_training_table(given, options, label_form, needs_label)


def open_for_model(
    given: Input, stack: Stack, featurizer: Featurizer | None, *, labelled: bool
) -> Dataset:
    """Return the dataset of some data for a model, which has a `featurizer` if it read a table."""
    needs_lists = CODECS[stack.problem].has_lists and (
        labelled or task_of(stack).rule().needs_lists
    )
    if isinstance(given, Dataset):
        dataset = given
    elif not featurizer and _is_surely_vw(given):
        dataset = VwDataset(given)
    else:
        from reductions_cli.datasets.table_opening import open_model_table

        dataset = open_model_table(given, featurizer, labelled, groups=needs_lists)
    return _as_lists(dataset, stack.problem, labelled) if needs_lists else dataset


def _is_surely_vw(source: Source) -> bool:
    options = source.table
    if options.roles or options.schema or options.cost_matrix or options.input_format:
        return False
    if source.files.interactive:
        return True
    if source.files.starts_typed():
        return False
    head = source.files.head()
    return not head or _VW_LINE.search(head) is not None


def holds_choices(dataset: Dataset) -> bool:
    """Return whether these are VW's multi-line examples, or a table with one column of costs."""
    if isinstance(dataset, VwDataset):
        return holds_blocks(dataset.files)
    if not dataset.featurizer:
        return False
    schema = dataset.featurizer.schema
    return len(schema.named("cost")) == 1 and not schema.named("label")


def with_lists_to_train_on(dataset: Dataset, kind: Problem | None) -> Dataset:
    """Return the dataset with its rows gathered into lists, if this kind of problem has them."""
    if kind is None or not CODECS[kind].has_lists:
        if isinstance(dataset, VwDataset):
            warn_of_sequences(dataset.name, dataset.files.head())
        return dataset
    if dataset.featurizer:
        schema = dataset.featurizer.schema
        has_other_costs = schema.labels.cost_matrix or schema.labels.action_cost is not None
        if len(schema.named("label", "cost")) > 1 or has_other_costs:
            raise UsageError(
                f"a {kind} problem has one target for each row. Give one column of them."
            )
        if schema.named("weight"):
            raise UsageError(f"the rows of a {kind} problem take no weights. Leave out --weight.")
    return _as_lists(dataset, kind, labelled=True)


def _as_lists(dataset: Dataset, kind: Problem, labelled: bool) -> Dataset:
    if dataset.has_lists:
        return dataset
    chooses = kind is Problem.CHOICE
    if dataset.interactive and (not chooses or dataset.bad_lines.skips):
        raise UsageError(
            "this model predicts a whole list at once, so --line-buffered can serve only VW's "
            "blocks, and not with --skip-bad-lines. Leave it out."
        )
    if not chooses:
        return GroupedDataset(dataset)
    if isinstance(dataset, VwDataset) and (
        dataset.interactive or not _NAMES_ITS_LIST.search(dataset.files.head(), 0, _ENOUGH_TO_TELL)
    ):
        return BlockDataset(dataset)
    return GroupedChoices(dataset, labelled)

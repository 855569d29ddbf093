"""Opening a source as the dataset that its format and problem need.

The readers of tables are imported only for tables, so that a filter of VW lines starts fast.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.choice_blocks import BlockDataset, holds_blocks
from reductions_cli.datasets.label_codecs.registry import CODECS
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.lists import GroupedChoices, GroupedDataset
from reductions_cli.datasets.stream_input import looks_reduced
from reductions_cli.errors import UsageError
from reductions_cli.formats.source import Source
from reductions_cli.formats.stream_header import SCHEMA, parse_schema
from reductions_cli.formats.vw.lines import warn_of_sequences
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.registry import task_of

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

_VW_LINE = re.compile(rb"""(?m)^(?:[^|,;"\n]*\||'@)|[ ']\|""")
_MAY_MEAN_CHOICES = (None, Problem.COST, Problem.BANDIT)
_NAMES_ITS_LIST = re.compile(rb"(?m)^[^|'\n]*\bqid:|\|@fold [^|\n]*group:")


def training_dataset(
    dataset: Dataset,
    options: LabelOptions,
    first_stage: str | None = None,
    *,
    needs_label: bool = True,
) -> tuple[Dataset, LabelOptions]:
    """The dataset, and the options as they apply to its labels."""
    if not isinstance(dataset, Source):
        return dataset, options
    problem = options.task or (REDUCTIONS[first_stage].takes[0] if first_stage else None)
    if not _is_surely_vw(dataset):
        from reductions_cli.datasets.table_opening import open_for_training

        label_form = CODECS[problem].column if problem else "class"
        dataset, options = open_for_training(dataset, options, label_form, needs_label)
    if isinstance(dataset, Source) and (head := dataset.head()).startswith(SCHEMA):
        dataset.featurizer = parse_schema(head.partition(b"\n")[0], f"{dataset.name}:1")
    return _lists_to_train_on(dataset, options, problem)


def model_dataset(
    dataset: Dataset, stack: Stack, featurizer: Featurizer | None, *, labelled: bool
) -> Dataset:
    """Examples for a model, which has a `featurizer` if it was trained on a table."""
    needs_lists = CODECS[stack.problem].has_lists and (
        labelled or task_of(stack).rule().needs_lists
    )
    if isinstance(dataset, Source) and (featurizer or not _is_surely_vw(dataset)):
        from reductions_cli.datasets.table_opening import open_for_model

        dataset = open_for_model(dataset, featurizer, labelled, groups=needs_lists)
    return _as_lists(dataset, stack.problem, labelled) if needs_lists else dataset


def _is_surely_vw(source: Source) -> bool:
    options = source.table
    if options.roles or options.schema or options.cost_matrix or options.input_format:
        return False
    if source.interactive:
        return True
    if source.starts_typed():
        return False
    return not (head := source.head()) or _VW_LINE.search(head) is not None


def _lists_to_train_on(
    dataset: Dataset, options: LabelOptions, problem: Problem | None
) -> tuple[Dataset, LabelOptions]:
    """Choices are found from VW's blocks, or from a table's one column of costs."""
    schema = dataset.featurizer.schema if dataset.featurizer else None
    columns = list(schema.columns.values()) if schema else []
    answers = [kind for kind in columns if kind in ("label", "cost")]
    if options.task in _MAY_MEAN_CHOICES and (
        holds_blocks(dataset) if isinstance(dataset, Source) else answers == ["cost"]
    ):
        problem = Problem.CHOICE
    if problem is None or not CODECS[problem].has_lists or looks_reduced(dataset):
        if isinstance(dataset, Source):
            warn_of_sequences(dataset.name, dataset.head())
        return dataset, options
    if len(answers) > 1 or (schema and (schema.cost_matrix or schema.action_cost is not None)):
        raise UsageError(
            f"a {problem} problem has one answer for each row. Give one column of them."
        )
    if "weight" in columns:
        raise UsageError(f"the rows of a {problem} problem take no weights. Leave out --weight.")
    return _as_lists(dataset, problem, labelled=True), replace(options, task=problem)


def _as_lists(dataset: Dataset, problem: Problem, labelled: bool) -> Dataset:
    if dataset.has_lists:
        return dataset
    chooses = problem is Problem.CHOICE
    if dataset.interactive and (not chooses or dataset.skip_bad_lines):
        raise UsageError(
            "this model answers a whole list at once, so --line-buffered can serve only VW's "
            "blocks, and not with --skip-bad-lines. Leave it out."
        )
    if not chooses:
        return GroupedDataset(dataset)
    if isinstance(dataset, Source) and (
        dataset.interactive or not _NAMES_ITS_LIST.search(dataset.head(), 0, 1 << 16)
    ):
        return BlockDataset(dataset)
    return GroupedChoices(dataset, labelled)


def check_experiment(dataset: Dataset) -> None:
    """Refuse an experiment's table if its propensities do not match its arms."""
    if dataset.is_experiment:
        from reductions_cli.datasets.experiment_checks import check_propensities
        from reductions_cli.datasets.table import TableDataset

        assert isinstance(dataset, TableDataset)
        check_propensities(dataset)

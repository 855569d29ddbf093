"""Choosing the reader of lists that a dataset and a problem need."""

import re
from dataclasses import replace

from reductions_cli.data.dataset import Dataset
from reductions_cli.errors import UsageError
from reductions_cli.io.grouped import GroupedChoices, GroupedDataset
from reductions_cli.io.source import Source
from reductions_cli.io.stream import looks_reduced
from reductions_cli.io.vw.blocks import BlockDataset, holds_blocks
from reductions_cli.reductions.problems import Problem
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.tasks.registry import TASKS

_MAY_MEAN_CHOICES = (None, Problem.COST, Problem.BANDIT)
_NAMES_ITS_LIST = re.compile(rb"(?m)^[^|'\n]*\bqid:|\|@fold [^|\n]*group:")


def lists_to_train_on(
    dataset: Dataset, options: LabelOptions, problem: Problem | None
) -> tuple[Dataset, LabelOptions]:
    """Choices are found from VW's blocks, or from a table's one column of costs."""
    columns = list((dataset.schema or {}).get("columns", {}).values())
    answers = [kind for kind in columns if kind in ("label", "cost")]
    if options.task in _MAY_MEAN_CHOICES and (
        holds_blocks(dataset) if isinstance(dataset, Source) else answers == ["cost"]
    ):
        problem = Problem.CHOICE
    if problem is None or not TASKS[problem].has_lists:
        return dataset, options
    if isinstance(dataset, Source) and looks_reduced(dataset):
        return dataset, options
    if len(answers) > 1 or (dataset.schema or {}).keys() & {"cost-matrix", "action-cost"}:
        raise UsageError(
            f"a {problem} problem has one answer for each row. Give one column of them."
        )
    if "weight" in columns:
        raise UsageError(f"the rows of a {problem} problem take no weights. Leave out --weight.")
    return as_lists(dataset, problem, labelled=True), replace(options, task=problem)


def as_lists(dataset: Dataset, problem: Problem, labelled: bool) -> Dataset:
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
    if isinstance(dataset, Source) and (dataset.interactive or not _names_lists(dataset)):
        return BlockDataset(dataset)
    return GroupedChoices(dataset, labelled)


def _names_lists(source: Source) -> bool:
    first = next(source.blocks(last=False), None)
    return first is not None and _NAMES_ITS_LIST.search(first.text, 0, 1 << 16) is not None

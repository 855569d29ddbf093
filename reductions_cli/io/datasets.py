"""Opening a source as the dataset that its format needs. VW lines import no reader of tables."""

import re

from reductions_cli.data.dataset import Dataset
from reductions_cli.io.list_datasets import as_lists, lists_to_train_on
from reductions_cli.io.source import Source
from reductions_cli.reductions.registry import REDUCTIONS
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import LabelOptions
from reductions_cli.tasks.registry import TASKS, task_of

_VW_LINE = re.compile(rb"""(?m)^(?:[^|,;"\n]*\||'@)|[ ']\|""")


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
        from reductions_cli.io.tables.opening import open_for_training

        label_form = TASKS[problem].label_form if problem else "class"
        dataset, options = open_for_training(dataset, options, label_form, needs_label)
    return lists_to_train_on(dataset, options, problem)


def model_dataset(dataset: Dataset, stack: Stack, *, labelled: bool) -> Dataset:
    """Examples for a model, whose stack carries the schema of any table that it was trained on."""
    task = task_of(stack)
    needs_lists = task.has_lists and (labelled or task.predicts_from_lists)
    if isinstance(dataset, Source) and (stack.schema or not _is_surely_vw(dataset)):
        from reductions_cli.io.tables.opening import open_for_model

        dataset = open_for_model(dataset, stack.schema, labelled, groups=needs_lists)
    return as_lists(dataset, stack.problem, labelled) if needs_lists else dataset


def _is_surely_vw(source: Source) -> bool:
    options = source.table
    if options.roles or options.schema or options.cost_matrix or options.input_format:
        return False
    if source.interactive:
        return True
    if source.starts_typed():
        return False
    first = next(source.blocks(last=False), None)
    return first is None or _VW_LINE.search(first.text) is not None

"""These are the tasks' own flags. A filter has them from its stage, so it loads no other task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.errors import UsageError
from reductions_cli.tasks.registry import TASKS

TASK_OPTIONS = {option: task.problem for task in TASKS.values() for option in task.options}


def with_task_options(options: LabelOptions, given: Mapping[str, Any]) -> LabelOptions:
    """Return `options` with those of `TASK_OPTIONS` that are given. Each implies its task."""
    for option, problem in TASK_OPTIONS.items():
        if given.get(option.name) is not None:
            if options.task not in (None, problem):
                raise UsageError(f"{option.flag} is for --task {problem}, not {options.task}.")
            settings = {**options.settings, option.name: option.check(given[option.name])}
            options = replace(options, task=problem, settings=settings)
    return options

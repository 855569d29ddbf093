"""Checking the arguments of the Python interface, and turning them into the core's types."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from reductions_cli import log
from reductions_cli.datasets.base import Dataset
from reductions_cli.errors import DataError, UsageError, listing
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_options import TABLE_KEYWORDS, TableOptions
from reductions_cli.formats.typed_files import Frame, is_frame
from reductions_cli.learners.catalog import (
    learner_words,
)
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.system.files import describe_os_error
from reductions_cli.system.startup import cores

PathName: TypeAlias = str | os.PathLike[str]


Data: TypeAlias = PathName | Frame | Sequence[PathName | Frame] | Dataset


@contextmanager
def as_one_call() -> Iterator[None]:
    log.start_run()
    try:
        yield
    except OSError as error:
        failure = DataError(describe_os_error(error))
        failure.__notes__ = getattr(error, "__notes__", [])
        raise failure from error


def open_data(data: Data, limits: Limits, /, skip_bad_lines: bool = False, **table: Any) -> Dataset:
    if unknown := table.keys() - TABLE_KEYWORDS:
        raise UsageError(f"there is no keyword {listing(sorted(unknown))}. See docs/python.md.")
    if isinstance(data, Dataset):
        return data
    inputs: Sequence[Any] = (
        data if isinstance(data, list | tuple) and not is_frame(data) else [data]
    )
    paths = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in inputs]
    if not paths:
        raise UsageError("the data is an empty list. Give at least one row, frame or path.")
    if not all(isinstance(each, str) or is_frame(each) for each in paths):
        raise UsageError(
            f"the data is a {type(data).__name__}. "
            "Give a path, a DataFrame, a list of either, or a list of dicts."
        )
    return Source(paths, skip_bad_lines=skip_bad_lines, limits=limits, table=TableOptions.of(table))


def split_words(words: str | Sequence[str] | Mapping[str, Any]) -> tuple[str, ...]:
    if isinstance(words, Mapping):
        return learner_words(words)
    try:
        return tuple(shlex.split(words) if isinstance(words, str) else map(str, words))
    except ValueError as error:
        raise UsageError(f"--learner-args cannot be split into words: {error}.") from error


def optional_path(name: PathName | None) -> Path | None:
    return None if name is None else Path(name)


def checked_count(keyword: str, given: int | None) -> int | None:
    if given is not None and not (isinstance(given, int | np.integer) and given > 0):
        raise UsageError(f"{keyword} is {given!r}. Give a whole number above 0.")
    return None if given is None else int(given)


def is_seconds(given: object) -> bool:
    return isinstance(given, int | float) and given > 0  # which NaN is not


def retry_policy(timeout: float | None, retries: int, keep: PathName | None) -> RetryPolicy:
    if timeout is not None and not is_seconds(timeout):
        raise UsageError(f"timeout is {timeout!r}. Give a number of seconds above 0.")
    return RetryPolicy(timeout, checked_count("retries", retries or None) or 0, optional_path(keep))


def checked_jobs(given: int | None) -> int:
    return checked_count("jobs", given) or cores()

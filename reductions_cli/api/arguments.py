"""This module checks the arguments of the Python interface, and makes the workflows' types."""

import difflib
import functools
import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from reductions_cli import log
from reductions_cli.api.keywords import with_keywords
from reductions_cli.datasets.base import Dataset, Input
from reductions_cli.errors import DataError, LearnerError, ReductionsError, StageError, UsageError
from reductions_cli.formats.source import Source
from reductions_cli.formats.table_options import TABLE_KEYWORDS, TableOptions
from reductions_cli.formats.typed_files import Frame, is_frame
from reductions_cli.learners.jobs import RetryPolicy
from reductions_cli.limits import Limits
from reductions_cli.system.files import describe_os_error
from reductions_cli.system.startup import cores
from reductions_cli.user_stages.catalog import StageChoice

PathName: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = PathName | Frame | Sequence[PathName | Frame] | Dataset
ColumnName: TypeAlias = str | int  # a name, or a number from 1
ColumnNames: TypeAlias = ColumnName | Sequence[ColumnName]
Function = TypeVar("Function", bound=Callable[..., Any])

_READING_KEYWORDS = """
These keywords say how to read a table. None is for finding out.

schema : path
    A schema from `reductions convert --save-schema`, by which to read the table.
missing : str or list of str
    Words that mean a missing value, as NA does.
input_format : str
    One of csv, tsv, arff, jsonl, libsvm, weighted-libsvm and vw.
header : bool
    Whether a row names the columns.
delimiter : str
    The character between cells, or "tab".
no_quotes : bool
    Whether quotes in cells are plain text.
decimal : str
    The decimal mark: "point" or "comma".
date_order : str
    Whether 03/04/2024 starts with the day, "dmy", or the month, "mdy".
encoding : str
    The code page of a file that is not UTF-8, such as "cp1251".
sheet : str
    The sheet of an xlsx workbook, if it is not the first.
encoder : str or path
    The model that makes sentence embeddings, on the model hub or on disk.
skip_bad_lines : bool
    Whether to leave out a bad row with a warning, in place of raising an error.
"""


def reads_tables(function: Function) -> Function:
    """Add the keywords on reading a table to a function's docstring."""
    function.__doc__ = inspect.cleandoc(function.__doc__ or "") + "\n" + _READING_KEYWORDS
    return function


def checks_keywords(function: Function) -> Function:
    """Make a keyword that a function does not have a `ReductionsError`, as any bad option is."""
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for keyword in keywords.keys() - known.keys():
            close = difflib.get_close_matches(keyword, known, 1)
            remedy = f"Did you mean {close[0]}?" if close else "See its help()."
            raise UsageError(f"{function.__name__} has no keyword {keyword}. {remedy}")
        return function(*arguments, **keywords)

    return cast(Function, checked)


@contextmanager
def as_one_call() -> Iterator[None]:
    """Run one public function, whose failures are all `ReductionsError`s that name keywords."""
    log.start_run()
    try:
        with log.rewording(with_keywords):
            yield
    except OSError as error:
        failure = DataError(describe_os_error(error))
        failure.__notes__ = getattr(error, "__notes__", [])
        raise failure from error
    except ReductionsError as error:
        if not isinstance(error, LearnerError | StageError):  # which quote a program's own flags
            error.args = (with_keywords(str(error)),)
        raise


def open_data(data: Data, limits: Limits, keywords: Mapping[str, Any]) -> Input:
    """Return the source of some data, to be read as a public function's `keywords` say."""
    if isinstance(data, Dataset):
        return data
    is_list_of_inputs = isinstance(data, list | tuple) and not is_frame(data)
    inputs = cast("Sequence[Any]", data) if is_list_of_inputs else [data]
    paths: list[Any] = [
        os.fspath(each) if isinstance(each, os.PathLike) else each for each in inputs
    ]
    if not paths:
        raise UsageError("the data is an empty list. Give at least one row, frame or path.")
    if not all(isinstance(each, str) or is_frame(each) for each in paths):
        raise UsageError(
            f"the data is a {type(data).__name__}. "
            "Give a path, a DataFrame, a list of either, or a list of dicts."
        )
    table = TableOptions.of({name: keywords.get(name) for name in TABLE_KEYWORDS})
    skips = bool(keywords.get("skip_bad_lines"))
    return Source.of(paths, skip_bad_lines=skips, limits=limits, table=table)


def stage_list(stages: StageChoice | Sequence[StageChoice]) -> list[StageChoice]:
    """Return one stage, or several, as a list."""
    return list(stages) if isinstance(stages, list | tuple) else [cast(StageChoice, stages)]


def optional_path(name: PathName | None) -> Path | None:
    """Return a name as a path, if there is one."""
    return None if name is None else Path(name)


def checked_count(keyword: str, given: int | None) -> int | None:
    """Return a whole number above 0, or None. Refuse anything else."""
    if given is not None and not (isinstance(given, int | np.integer) and given > 0):
        raise UsageError(f"{keyword} is {given!r}. Give a whole number above 0.")
    return None if given is None else int(given)


def checked_seconds(keyword: str, given: float | None) -> float | None:
    """Return a number above 0, or None. Refuse anything else, NaN included."""
    if given is not None and not (isinstance(given, int | float) and given > 0):
        raise UsageError(f"{keyword} is {given!r}. Give a number of seconds above 0.")
    return given


def retry_policy(timeout: float | None, retries: int, keep: PathName | None) -> RetryPolicy:
    """Return what is to be done when a learner's call fails."""
    attempts = checked_count("retries", retries or None) or 0
    return RetryPolicy(checked_seconds("timeout", timeout), attempts, optional_path(keep))


def checked_jobs(given: int | None) -> int:
    """Return the number of jobs, which by default is that of the cores."""
    return checked_count("jobs", given) or cores()

"""This module has the public `compare`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from reductions_cli.api.arguments import (
    ColumnName,
    ColumnNames,
    PathName,
    as_one_call,
    checked_count,
    checked_jobs,
    checks_keywords,
    optional_path,
    retry_policy,
)
from reductions_cli.api.training import label_keywords
from reductions_cli.errors import UsageError
from reductions_cli.formats.table_options import TABLE_KEYWORDS, TableOptions
from reductions_cli.limits import Limits
from reductions_cli.log import Progress


@checks_keywords
def compare(
    data: PathName | Sequence[PathName],
    *,
    stacks: str | Sequence[str] = (),
    learners: PathName | Sequence[PathName] = (),
    folds: int | None = None,
    seeds: int | None = None,
    keep_going: bool = False,
    per_seed: bool = False,
    plot: PathName | None = None,
    features: str | None = None,
    label: ColumnName | None = None,
    task: str | None = None,
    classes: str | int | None = None,
    positive: str | float | None = None,
    quantile: float | str | None = None,
    balanced: bool = False,
    weight: ColumnName | None = None,
    keep_case: bool = False,
    cost: ColumnNames | Mapping[str, ColumnName] | None = None,
    reward: ColumnName | None = None,
    cost_matrix: PathName | None = None,
    cost_cap: float | None = None,
    amount: ColumnName | None = None,
    amount_known: bool | None = None,
    action_cost: ColumnName | float | Mapping[str, float] | None = None,
    treatment: ColumnName | None = None,
    outcome: ColumnName | None = None,
    control: str | int | None = None,
    propensity: ColumnName | float | None = None,
    group: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: ColumnNames | None = None,
    tag: ColumnName | None = None,
    text: ColumnNames | None = None,
    number: ColumnNames | None = None,
    category: ColumnNames | None = None,
    words: ColumnNames | None = None,
    embed: ColumnNames | None = None,
    date: ColumnNames | None = None,
    jobs: int | None = None,
    cache: PathName | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    limit: Mapping[str, int] | None = None,
    schema: PathName | None = None,
    missing: str | Sequence[str] = (),
    input_format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    no_quotes: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    encoder: PathName | None = None,
) -> list[dict[str, Any]]:
    """Try every stack with every learner, and return the rows of `reductions compare --json`.

    Parameters
    ----------
    data : path or list of paths
        The data sets to cross-validate on, or one experiment file.
    stacks : list of str
        The stacks to try. The first is the baseline.
    learners : list of str or paths
        The presets and learner files to try.
    folds : int
        The folds of cross-validation, by default 5.
    seeds : int
        How many seeds to run everything with, by default one.
    keep_going : bool
        Whether a failed trial gets a row whose `status` says why, in place of raising an error.
    per_seed : bool
        Whether each seed gets its own row.
    plot : path
        A .png or .svg file in which to draw the losses.
    label, task, classes, positive, quantile, balanced, weight, keep_case, cost, reward
        What the labels are, as for `train`.
    cost_matrix, cost_cap, amount, amount_known, action_cost, treatment, outcome, control
        The costs, and the design of a randomised experiment, as for `train`.
    propensity, group, time, ignore, tag, text, number, category, words, embed, date, features
        The other columns' roles, and what the learners get of them, as for `train`.
    schema, missing, input_format, header, delimiter, no_quotes, decimal, date_order, encoding
        How to read a table, as for `train`. So are `sheet` and `encoder`.
    jobs, cache, timeout, retries, keep, limit
        How to run the trials, as for `train`.
    """
    keywords = dict(locals())
    from reductions_cli.selection.comparison_table import as_record
    from reductions_cli.selection.experiment import Study
    from reductions_cli.workflows import compare as workflow

    with as_one_call():
        if checked_count("folds", folds) == 1:
            raise UsageError("folds is 1. Give 2 or more.")
        if not (paths := _names("data", data)):
            raise UsageError("the data is an empty list. Give at least one path.")
        study = Study(
            _names("stacks", stacks),
            _names("learners", learners),
            folds,
            checked_count("seeds", seeds),
            label_keywords(keywords),
            TableOptions.of({name: keywords.get(name) for name in TABLE_KEYWORDS}),
        )
        options = workflow.CompareOptions(
            jobs=checked_jobs(jobs),
            retry=retry_policy(timeout, retries, keep),
            limits=Limits.of(limit or {}),
            cache=optional_path(cache),
            keep_going=keep_going,
            per_seed=per_seed,
            plot=None if plot is None else os.fspath(plot),
            features=features,
        )
        experiment = workflow.experiment_of(paths, study)
        try:
            results = workflow.run_experiment(experiment, options, Progress())
        except workflow.TrialsFailed as failure:
            results = failure.results
    return [as_record(result) for result in results]


def _names(keyword: str, given: object) -> list[str]:
    """Return one name or path, or a list of them, as a list of text."""
    names = []
    for each in given if isinstance(given, list | tuple) else [given]:
        if not isinstance(each, str | os.PathLike):
            raise UsageError(f"{keyword} has a {type(each).__name__}. Give text or paths.")
        names.append(os.fspath(each))
    return names

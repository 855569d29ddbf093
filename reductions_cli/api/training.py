"""This module has the public `train`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reductions_cli.api.arguments import (
    ColumnName,
    ColumnNames,
    Data,
    PathName,
    as_one_call,
    checked_jobs,
    checked_seconds,
    checks_keywords,
    open_data,
    optional_path,
    reads_tables,
    retry_policy,
    stage_list,
)
from reductions_cli.api.model import Model
from reductions_cli.datasets.base import Input
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.stack_words import label_options
from reductions_cli.datasets.task_options import with_task_options
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.formats.source import Source
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.learners.catalog import LearnerChoice, split_learner_args
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.reductions.options import SEED
from reductions_cli.user_stages.catalog import StageChoice
from reductions_cli.workflows import train as workflow


@checks_keywords
@reads_tables
def train(
    data: Data,
    *,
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
    estimate_propensities: bool = False,
    coverage: float | None = None,
    per_class: bool = False,
    max_error: float | None = None,
    confidence: float | None = None,
    valid: Data | None = None,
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
    stack: str | Sequence[StageChoice] | None = None,
    stages: Sequence[StageChoice] = (),
    learner: LearnerChoice = DEFAULT,
    learner_args: str | Sequence[str] | Mapping[str, Any] = (),
    features: str | None = None,
    one_classifier: bool = False,
    seed: int = 0,
    tune: bool = False,
    budget: float | None = None,
    output: PathName | None = None,
    jobs: int | None = None,
    scheduler: object = None,
    cache: PathName | None = None,
    timeout: float | None = None,
    retries: int = 0,
    keep: PathName | None = None,
    partial: bool = False,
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
    skip_bad_lines: bool = False,
) -> Model:
    """Train a model. The keywords are the flags of `reductions train`, with _ for -.

    A column is given by its name, or by its number from 1.

    Parameters
    ----------
    data : path, frame, list of those, or list of dicts
        A table, VW lines or a reduced stream. A frame is of pandas, polars or Arrow.
    label : column
        The class or the target to predict. In a bandit log it is the action that was taken.
    task : str
        The problem, where the labels do not tell it: binary, weighted, probability, multiclass,
        cost, bandit, mean, quantile, multilabel, ranking or choice.
    classes : str or int
        The classes, which saves a first pass: 26 (for 1 to 26), "0..9" or "cat,dog,fox".
    positive : str or number
        The class that counts as yes.
    quantile : float or str
        The quantile of the target to predict, or several, as "0.1,0.5,0.9".
    balanced : bool
        Whether to weight the examples so that every class counts the same.
    weight : column
        How much each row matters.
    keep_case : bool
        Whether labels that differ in case are different classes.
    cost : columns, or a dict of columns by class
        The cost of choosing each class. With `label`, one column holds that action's cost.
    reward : column
        In a bandit log, in place of `cost`: what the action earned. More is better.
    cost_matrix : path
        A table of costs by true and chosen class.
    cost_cap : float
        The most that a cost counts above its example's least. By default, only extreme costs
        are capped.
    amount : column
        What acting on the row brings in, such as a gift.
    amount_known : bool
        Whether the amount is known before acting, as a bill is and a gift is not.
    action_cost : number, column, or a dict of numbers by arm
        What acting costs, or what each arm of an experiment costs.
    treatment : column
        The arm of a randomised experiment that a row got.
    outcome : column
        What came of the treatment: a number, or yes and no. More is better.
    control : str
        The arm that is doing nothing.
    propensity : column or number
        The probability with which the row's own action or arm was chosen.
    estimate_propensities : bool
        Whether to estimate the propensities of a log that has none.
    coverage : float
        Predict a set or an interval that holds the truth this often, by conformal prediction.
    per_class : bool
        Whether that coverage must hold for the rows of each class.
    max_error : float
        Abstain on enough rows that at most this share of the other predictions is wrong.
    confidence : float
        The confidence with which `max_error` holds, by default 0.9.
    valid : data
        A validation set, which is never trained on. With a guarantee, it is the calibration set.
    group : column
        Rows that share a value stay in one fold, and count as one unit. It is not a feature.
    time : column
        Validate on rows that are later than the training rows.
    ignore : columns
        Columns to leave out.
    tag : column
        A name for each row, which is not a feature.
    text, number, category, words, date : columns
        Columns to read as text, numbers, categories, free text or dates, in place of a guess.
    embed : columns
        Free text that also gets sentence embeddings. It needs the extra `embed`.
    stack : str, or list of words, Reduction objects and stage files
        The reductions to apply, such as "ecoc | probe --grid 10". By default they are chosen.
    stages : list of Reduction objects and stage files
        The stages of your own that a reduced stream names.
    learner : str, path or classifier object
        A preset's name, a learner file, or an object with `fit` and `predict`.
    learner_args : str, list or dict
        Settings for the learner's training.
    features : str
        "raw" gives the learner the table's own columns, and "encoded" gives it numbers. By
        default, an object that selects or encodes columns itself gets them raw.
    one_classifier : bool
        Whether one classifier serves all subproblems, with their identity as features.
    seed : int
        The seed of the learner, and of each stage that has none of its own.
    tune : bool
        Whether to choose the stack and the learner's settings by cross-validation.
    budget : float
        The seconds that tuning and training may take together.
    output : path
        Where to save the model. With it or `cache`, an interrupted run resumes.
    jobs : int
        The subproblems to work on at once, by default one for each core.
    scheduler : str or Dask client
        The Dask cluster to train on, which you must trust.
    cache : path
        A folder that keeps finished work for later runs.
    timeout : float
        The seconds after which a learner's call counts as failed.
    retries : int
        How often to try a failed call again.
    keep : path
        A folder that keeps a failed call's files.
    partial : bool
        Whether to accept a reduced stream that has no end line.
    limit : dict
        Other limits on the input's size, such as {"classes": 20_000}.
    """
    keywords = dict(locals())
    with as_one_call():
        limits = Limits.of(limit or {})
        given = open_data(data, limits, keywords)
        options = workflow.TrainOptions(
            labels=label_keywords(keywords),
            stack=stack,
            stages=stage_list(stages),
            learner=learner,
            learner_args=split_learner_args(learner_args),
            features=features,
            seed=SEED.check(seed),
            one_classifier=one_classifier,
            tune=tune,
            budget=checked_seconds("budget", budget),
            guarantee=Guarantee.asked(coverage, per_class, max_error, confidence),
            output=None if output is None else os.fspath(output),
            cache=optional_path(cache),
            scheduler=scheduler,
            jobs=checked_jobs(jobs),
            retry=retry_policy(timeout, retries, keep),
        )
        validation = None if valid is None else _read_alike(given, valid)
        trained, used = workflow.train(given, validation, options, Progress())
    is_named = isinstance(learner, str | os.PathLike)
    return Model(trained, learner if is_named else used, options.jobs, options.retry, given.limits)


def label_keywords(keywords: dict[str, Any]) -> LabelOptions:
    """Return what a public function's keywords say of the labels."""
    as_text = {  # a frame's classes may be numbers or booleans
        name: str(keywords[name])
        for name in ("positive", "classes")
        if isinstance(keywords[name], int | float | np.number | np.bool_)
    }
    return with_task_options(label_options(keywords | as_text), keywords)


def _read_alike(given: Input, data: Data) -> Input:
    """Return more data, to be read with the same options on its layout."""
    other = open_data(data, given.limits, {"skip_bad_lines": given.bad_lines.skips})
    if isinstance(given, Source) and isinstance(other, Source):
        return given.beside(*other.files.inputs)
    return other

"""This module checks the sizes of an experiment's arms, and its propensities against them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.data.balance import BalanceTest
from reductions_cli.data.design_features import split_design
from reductions_cli.data.duplicates import find_duplicates, find_repeats
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.propensities import units_in_cells
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import Dataset
from reductions_cli.datasets.table import TableDataset
from reductions_cli.errors import DataError, count, listing, show
from reductions_cli.features.batch_features import feature_name
from reductions_cli.features.schema import Schema
from reductions_cli.formats.batch import FileCounter
from reductions_cli.randomness import uniform
from reductions_cli.tables.arms import (
    FEWEST_ARM_ROWS,
    arm_propensities,
    refuse_continuous,
)
from reductions_cli.tables.layout import FileLayout

_SAMPLED_ROWS = 50_000
_SAMPLED_CELLS = 2_000_000
_MOST_COVARIATES = 200


@dataclass(frozen=True)
class _Trial:
    """This is a sample of an experiment's rows that have an arm and an outcome."""

    labels: Labels
    design: SamplingDesign
    features: Matrix
    names: Sequence[bytes]


def check_experiment(dataset: Dataset) -> None:
    """Refuse a model's input if it is an experiment whose propensities do not match its arms."""
    if isinstance(dataset, TableDataset) and dataset.sample.schema.labels.experiment:
        check_propensities(dataset)


def check_arm_sizes(dataset: TableDataset) -> None:
    """Refuse a table that has too few arms, or too few rows of one, to learn effects from."""
    schema = dataset.sample.schema
    rows = dataset.layouts[0].all_arm_rows
    (treatment,) = schema.named("label")
    if len(rows) < 2:
        found = f"only the arm {show(min(rows))}" if rows else "no arm"
        raise DataError(
            f"{dataset.name}: column {show(treatment)} has {found}, so there is nothing to "
            "compare. Give the rows of every arm."
        )
    if few := [f"{show(a)} ({count(n, 'row')})" for a, n in rows.items() if n < FEWEST_ARM_ROWS]:
        refuse_continuous(schema, dataset.name)
        raise DataError(
            f"{dataset.name}: an arm needs {FEWEST_ARM_ROWS} rows for its effect to be learnt, and "
            f"these have too few: {listing(few)}. Fix the spelling, add rows, or remove theirs."
        )


def check_propensities(dataset: TableDataset) -> None:
    """Refuse a table whose arms were not drawn as its propensities say."""
    schema = dataset.sample.schema
    for layout in dataset.layouts:
        _check_stated_propensities(schema, layout)
    trial = _sample_of(dataset)
    if trial is None:
        return
    _check_groups(trial, schema, dataset.name)
    test = BalanceTest(trial.labels, trial.design)
    if test.contradicts_arms():
        raise DataError(
            f"{dataset.name}: column {listing(map(show, schema.named('propensity')))} does not "
            "match how often the arms occur. It must hold the probability of each row's own arm, "
            "so 1 - p where p is that of the treatment and the row is a control. Fix it, or give "
            "--estimate-propensities in place of --propensity."
        )
    columns, covariates = _covariates(trial, schema)
    unbalanced = dict.fromkeys(columns[index] for index in test.unbalanced(covariates))
    if unbalanced:
        by_group = " If whole groups of rows were given one arm, name their column with --group."
        raise DataError(
            f"{dataset.name}: the arms differ in column {listing(map(show, unbalanced))}, beyond "
            "chance, so their effects would be wrong. If that was measured after the treatment, "
            "train without it, by --ignore. If it came before, the arms were not drawn at random: "
            f"give --estimate-propensities.{'' if schema.named('group') else by_group}"
        )


def _check_stated_propensities(schema: Schema, layout: FileLayout) -> None:
    file = layout.table.name
    for column in schema.named("propensity"):
        if column not in layout.places:
            raise DataError(
                f"{file}: there is no column {show(column)}, which holds the propensities that "
                "the model was trained with. Add it, or give --estimate-propensities."
            )
    total = sum(layout.arm_rows.values())
    if schema.named("propensity") or not total:
        return
    for arm, stated in arm_propensities(schema, layout.arm_rows).items():
        share = layout.arm_rows.get(arm, 0) / total
        if abs(share - stated) > 0.01 + 4 * math.sqrt(stated / total):
            log.warn(
                f"{file}: by --propensity, {stated:.1%} of the rows should have the arm "
                f"{show(arm)}, and {share:.1%} do. Leave it out, or check for lost rows.",
                kind=log.Kind.OFF_POLICY,
            )
            return


def _sample_of(dataset: TableDataset) -> _Trial | None:
    """Return a random sample of the rows, or None if it has fewer than two arms."""
    most = min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(dataset.sample.schema.columns.types))
    share = most / max(1, dataset.sample.rows)
    vocabulary = Vocabulary()
    files = FileCounter()
    labels = []
    designs = []
    matrices = []
    for batch in log.quietly(dataset.batches(last=False)):
        file = files.of(batch)[:1]
        is_chosen = uniform(file, np.array(batch.numbers, np.int64)) < share
        batch = batch.take(np.flatnonzero(is_chosen).tolist()).labelled()
        if not batch:
            continue
        matrix, design = split_design(batch.matrix(vocabulary, dataset.bad_lines), vocabulary)
        labels.append(Labels.of(batch.labels.targets, batch.labels.weights))
        designs.append((len(batch), replace(design, files=file.repeat(len(batch)))))
        matrices.append(matrix)
    if not labels:
        return None
    joined = Labels.join(labels)
    arms, _, propensities = joined.logged
    # The reader of labels names the line of a propensity that is out of range.
    if not (np.ptp(arms) and ((propensities > 0) & (propensities <= 1)).all()):
        return None
    duplicates = find_duplicates(find_repeats(lambda: iter(matrices)), joined.target, joined.weight)
    design = replace(SamplingDesign.join(designs), duplicates=duplicates)
    return _Trial(joined, design, Matrix.join(matrices), list(vocabulary.numbers))


def _check_groups(trial: _Trial, schema: Schema, file: str) -> None:
    if trial.design.groups is None or trial.design.units is None:
        return
    arms = np.unique(trial.labels.logged.action, return_inverse=True)[1]
    everywhere = np.zeros(len(arms), np.int64)
    is_one_group = units_in_cells(everywhere, arms, trial.design)[0] == 1
    arms_in_units = len(np.unique(trial.design.units * len(is_one_group) + arms))
    if is_one_group.any() and arms_in_units == trial.design.units.max() + 1:
        raise DataError(
            f"{file}: all the rows of an arm are one group of "
            f"{listing(map(show, schema.named('group')))}, so the arm's effect cannot be told "
            "from that group's own outcome. Give several groups of each arm."
        )


def _covariates(trial: _Trial, schema: Schema) -> tuple[list[str], Floats]:
    """Return the commonest features of numbers and categories, and the column that each is of."""
    by_feature = {feature_name(column): column for column in schema.features()}
    columns = {
        number: column
        for number, name in enumerate(trial.names)
        if (column := by_feature.get(name.partition(b"=")[0])) is not None
    }
    matrix = trial.features
    sizes = np.bincount(matrix.columns, minlength=len(trial.names))
    commonest = Counter({number: sizes[number] for number in columns})
    chosen = [number for number, _ in commonest.most_common(_MOST_COVARIATES)]
    places = np.full(len(trial.names), -1)
    places[chosen] = np.arange(len(chosen))
    matrix = matrix.only(places[matrix.columns] >= 0)
    table = replace(matrix, columns=places[matrix.columns]).dense(len(chosen))
    return [columns[number] for number in chosen], table

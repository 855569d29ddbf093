"""This module self-normalises the propensities of logged bandit feedback (Hájek's estimator)."""

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import SamplingDesign

_FEWEST_UNITS = 10  # of an arm in a file, for the file to be a trial of its own


def strata_of_trial(arms: Ints, design: SamplingDesign) -> Ints:
    """Return each row's file if every file has enough of every arm, and otherwise zeros."""
    if design.files is not None:
        files = np.unique(design.files, return_inverse=True)[1]
        numbers = np.unique(arms, return_inverse=True)[1]
        if units_in_cells(files, numbers, design).min() >= _FEWEST_UNITS:
            return files
    return np.zeros(len(arms), np.int64)


def units_in_cells(strata: Ints, arms: Ints, design: SamplingDesign) -> Ints:
    """Return how many units have each arm in each stratum, as a row for each stratum."""
    shape = int(strata.max()) + 1, int(arms.max()) + 1
    cells = strata * shape[1] + arms
    if design.units is not None:
        size = shape[0] * shape[1]
        cells = np.unique(design.units * size + cells) % size
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def self_normalised(labels: Labels, strata: Ints | None = None) -> Labels:
    """Scale each action's propensities until its examples stand for their stratum's weight.

    An arm's share of a file's rows is not its share once rows are weighted or left out.
    """
    if strata is None:
        strata = np.zeros(len(labels), np.int64)
    logged = labels.logged
    actions = np.unique(logged.action, return_inverse=True)[1]
    cells = strata * (actions.max() + 1) + actions
    totals = np.bincount(cells, labels.weight / logged.propensity)[cells]
    wanted = np.bincount(strata, labels.weight)[strata]
    factors = np.divide(totals, wanted, out=np.ones(len(totals)), where=totals > 0)
    return labels.with_logged(logged._replace(propensity=logged.propensity * factors))

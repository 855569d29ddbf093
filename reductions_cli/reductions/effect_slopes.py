"""This module finds how far to trust estimated effects, by their slopes out of fold.

It is the best linear predictor of Chernozhukov, Demirer, Duflo and Fernández-Val (2018).
"""

import math

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.sampling_design import SamplingDesign

# In standard errors. Folds learn from each other's examples, so noise passes it about once in 10.
_LEAST_SCORE = 2


def centred_in_folds(values: Floats, folds: Ints, weights: Floats) -> Floats:
    """Return the values less their fold's mean.

    A model of the other folds errs against that mean, which says nothing of the rows.
    """
    totals = np.bincount(folds, weights)
    centred: Floats = values - np.bincount(folds, weights * values)[folds] / totals[folds]
    return centred


def slope(targets: Floats, values: Floats, weights: Floats) -> Floats:
    """Return each column of `targets`'s least-squares slope on `values`, through the origin."""
    squares = float(weights @ values**2)
    # Predictions that differ only by rounding would give any slope.
    found: Floats = (weights * values) @ targets / (squares if squares > 1e-20 else math.inf)
    return found


def validated_slopes(
    targets: Floats, predictions: Floats, baseline: Floats, folds: Ints, design: SamplingDesign
) -> tuple[float, Floats]:
    """Return the effects' slope on the learner's `predictions`, and each one's on the `baseline`.

    An effect often grows with the baseline, which is far easier to learn. All are 0 unless they
    predict the `targets` better than chance would.
    """
    weights = design.row_weights(len(targets))
    by_baseline = np.zeros_like(predictions)
    for fold in np.unique(folds).tolist():
        held = folds == fold
        others = slope(targets[~held], baseline[~held], weights[~held])
        by_baseline[held] = np.outer(baseline[held], others)
    models = np.stack([predictions, by_baseline])
    covariances = (models * targets).sum(axis=2) * weights  # of each model, for each example
    products = np.einsum("aik,bik,i->ab", models, models, weights)
    slopes = _non_negative_solution(products, covariances.sum(axis=1))
    each = design.unit_totals(slopes @ covariances)
    score = each.sum() / (math.sqrt(each @ each) or 1)
    slopes *= 1 - 1 / score**2 if score > _LEAST_SCORE else 0  # James and Stein's shrinkage
    return float(slopes[0]), slopes[1] * slope(targets, baseline, weights)


def _non_negative_solution(products: Floats, covariances: Floats) -> Floats:
    """Solve least squares on two predictors.

    If a slope would be negative, use only the better predictor.
    """
    both: Floats = np.linalg.lstsq(products, covariances, rcond=1e-9)[0]
    if both.min() >= 0:
        return both
    alone = np.maximum(covariances, 0) / np.where(products.diagonal() > 0, products.diagonal(), 1)
    better = (alone * covariances).argmax()
    slopes = np.zeros(2)
    slopes[better] = alone[better]
    return slopes

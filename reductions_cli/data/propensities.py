"""Self-normalised propensities (Hájek's estimator) for a log's labels."""

from dataclasses import replace

import numpy as np

from reductions_cli.data.labels import Labels


def self_normalised(labels: Labels) -> Labels:
    """Each action's propensities, scaled until its examples stand for the whole log's weight.

    An arm's share of a file's rows is not its share once rows are weighted or left out.
    """
    actions, target = np.unique(labels.target[:, 0], return_inverse=True)[1], labels.target.copy()
    totals = np.bincount(actions, labels.weight / target[:, 2])[actions]
    target[:, 2] *= np.divide(
        totals, labels.weight.sum(), out=np.ones(len(totals)), where=totals > 0
    )
    return replace(labels, target=target)

"""This module tests an experiment's propensities against its arms.

Weighted by the inverse of the right propensities, every arm looks like the whole trial. Where a
covariate's mean in an arm still differs, the arm was not drawn as the propensities say.
"""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from reductions_cli.arrays import Bools, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.propensities import self_normalised, strata_of_trial
from reductions_cli.data.sampling_design import SamplingDesign

_FALSE_ALARMS = 1e-4  # of sound trials, over all their covariates and arms
_CUTS = (0.125, 0.25, 0.5, 0.75, 0.875)  # the quantiles at which a covariate is cut in two
_TOLERANCE = 0.1  # by which an arm's inverse propensities may miss their total, as when rounded


class BalanceTest:
    """This tests covariates for balance between the arms of one trial."""

    def __init__(self, labels: Labels, design: SamplingDesign) -> None:
        self._design = design
        self._weights = labels.weight
        self._stated = labels.logged.propensity
        self._arms = np.unique(labels.logged.action, return_inverse=True)[1]
        self._count = int(self._arms.max()) + 1
        self._strata = strata_of_trial(self._arms, design)
        self._propensities = self_normalised(labels, self._strata).logged.propensity

    def unbalanced(self, covariates: Floats) -> list[int]:
        """Return the columns that differ between the arms beyond chance, the worst first."""
        scores = np.zeros(covariates.shape[1])
        tests = 0
        # Of two arms, one tells the other.
        arms = [
            _Arm(self._arms == arm, self._propensities, self._count, self._design)
            for arm in range(1 if self._count == 2 else self._count)
        ]
        for column, values in enumerate(covariates.T):
            for side in _sides(values):
                centred = self._weights * (side - self._stratum_means(side))
                scores[column] = max(scores[column], *(arm.score(centred) for arm in arms))
                tests += len(arms)
        limit = _limit(max(1, tests))
        return [column for column in np.argsort(-scores).tolist() if scores[column] > limit]

    def contradicts_arms(self) -> bool:
        """Return whether propensities that vary by row cannot be those of each row's own arm."""
        if not any(np.ptp(self._stated[self._arms == arm]) for arm in range(self._count)):
            return False  # self-normalising replaces them by the arms' shares
        if self._count == 2:
            of_first_arm = np.where(self._arms == 0, self._stated, 1 - self._stated)
            return bool(self.unbalanced(of_first_arm.round(6)[:, None]))
        for arm in range(self._count):
            excess = self._weights * ((self._arms == arm) / self._stated - 1)
            is_far = abs(excess.sum()) > _TOLERANCE * self._weights.sum()
            if is_far and abs(self._design.z_score(excess)) > _limit(self._count):
                return True
        return False

    def _stratum_means(self, values: Bools) -> Floats:
        totals = np.bincount(self._strata, self._weights)
        sums = np.bincount(self._strata, self._weights * values)
        means: Floats = (sums / np.where(totals > 0, totals, 1))[self._strata]
        return means


class _Arm:
    """This holds one arm's inverse-propensity weights, less the 1 that they should average."""

    def __init__(
        self, has_arm: Bools, propensities: Floats, arms: int, design: SamplingDesign
    ) -> None:
        self._design = design
        self._excess = has_arm / propensities - 1
        chances = np.where(has_arm, propensities, (1 - propensities) / (arms - 1))
        self._row_variances = np.where(chances > 1e-6, 1 / np.maximum(chances, 1e-6) - 1, 0)
        totals = design.unit_totals(self._excess)
        sizes = design.unit_totals(np.ones(len(has_arm)))
        self._unit_variance = float(totals @ totals / (sizes @ sizes))

    def score(self, centred: Floats) -> float:
        """Return by how many standard errors a covariate's mean in this arm is off.

        A rare arm may be absent from a small segment by chance, and the observed variance is then
        far too small. So it is at least what drawing the arm by row, or by unit, would give.
        """
        observed = self._design.unit_totals(self._excess * centred)
        by_unit = self._design.unit_totals(centred)
        variance = max(
            float(observed @ observed),
            float(self._row_variances @ centred**2),
            self._unit_variance * float(by_unit @ by_unit),
        )
        return abs(float(observed.sum())) / variance**0.5 if variance > 1e-12 else 0.0


def _sides(values: Floats) -> Iterator[Bools]:
    """Yield ways to cut a covariate in two, so that the test needs no linear relation."""
    cuts = np.quantile(values, _CUTS, method="lower")
    for cut in np.unique(np.minimum(cuts, values[values < values.max()].max(initial=-np.inf))):
        if np.isfinite(cut):
            yield values > cut


def _limit(tests: int) -> float:
    """Return the z-score that chance passes with probability _FALSE_ALARMS, by Bonferroni."""
    return -NormalDist().inv_cdf(_FALSE_ALARMS / tests / 2)

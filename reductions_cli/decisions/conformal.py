"""The thresholds that keep a promise, from calibration rows that the model has not seen."""

import math

import numpy as np

from reductions_cli.arrays import Bools, Floats, Ints

_STEPS = 200  # thresholds that are tested
_STARTS = 3


def rows_for_coverage(coverage: float) -> int:
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def conformal_threshold(nonconformity: Floats, coverage: float) -> float:
    """Split conformal prediction (Vovk, Gammerman and Shafer 2005).

    A new row is as likely to take any rank among n exchangeable ones, so it is at most the
    ceil((n + 1) P)-th smallest with probability P or more. It is infinite if there are too few.
    """
    rank = math.ceil((len(nonconformity) + 1) * coverage - 1e-9)
    return float(np.sort(nonconformity)[rank - 1]) if rank <= len(nonconformity) else math.inf


def rows_for_error(error: float, confidence: float) -> int:
    """So many with no mistake would just keep the promise."""
    return math.ceil(math.log(1 - confidence) / math.log(1 - error))


def selective_threshold(
    doubt: Floats, wrong: Bools, error: float, confidence: float, groups: Ints | None = None
) -> float | None:
    """The most doubt below which answers err at most so often. None if no threshold will do.

    Learn then Test (Angelopoulos and others 2021): ever more rows are answered, and each step is
    an exact binomial test. A sequence that starts among a few rows may stop there by bad luck, so
    there are several starts, each with a share of the risk. One that reaches the next passes its
    share on (Wiens 2003).
    """
    from scipy.special import betainc  # LightGBM itself depends on scipy

    order, size = np.argsort(doubt, kind="stable"), len(doubt)
    beyond, wrong = np.append(doubt[order], math.inf), wrong[order]
    share = (1 - confidence) / _STARTS
    per_group = 1 if groups is None else size / len(np.unique(groups))
    first = min(size, math.ceil(2 * per_group * rows_for_error(error, 1 - share)))
    # Rows that tie are answered together.
    starts, steps = (
        np.searchsorted(beyond, beyond[sizes.round().astype(np.int64) - 1], "right")
        for sizes in (
            np.geomspace(first, max(first, size // 2), _STARTS),
            np.linspace(first, size, _STEPS),
        )
    )
    found, level = None, 0.0
    for answered in np.union1d(starts, steps).tolist():
        level += share * int(np.count_nonzero(starts == answered))
        mistakes = wrong[:answered]
        effect = 1 if groups is None else _design_effect(mistakes, groups[order[:answered]])
        right, mistaken = (~mistakes).sum() / effect, mistakes.sum() / effect
        # The chance of so few mistakes, if their rate were `error`.
        if right and betainc(right, mistaken + 1, 1 - error) <= level:
            found = float(beyond[answered])
        else:
            level = 0
    return found


def _design_effect(wrong: Bools, groups: Ints) -> float:
    """How many rows tell as much as one independent row does (Korn and Graubard 1998)."""
    if wrong.all() or not wrong.any():  # so that nothing shows how alike a group's rows are
        return len(wrong) / len(np.unique(groups))
    residuals = wrong - wrong.mean()
    return max(1.0, float((np.bincount(groups, residuals) ** 2).sum() / (residuals @ residuals)))

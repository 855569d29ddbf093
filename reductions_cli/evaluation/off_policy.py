"""Off-policy evaluation estimates a policy's cost from another policy's log."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import UNSEEN
from reductions_cli.errors import DataError, listing, show
from reductions_cli.evaluation.intervals import Estimate, Jumps, either_way, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions, rare_events
from reductions_cli.reductions.problems import Problem
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.logs import Logged, least_propensity

_FEWEST_EVENTS = 10
_TOLERANCE = 0.1  # by which importance weights may exceed a mean of 1, as when they are rounded
_FALSE_ALARMS = 1e-5  # of sound logs
_CLEARLY_SHARED = 3  # standard errors. A false alarm on draws costs only another run of `predict`


@dataclass(frozen=True)
class OffPolicy:
    """This is the key `off_policy` of `eval --json`."""

    logged_cost: Estimate  # the logging policy's own mean cost
    gain_over_log: Estimate
    self_normalised: float | None  # slightly biased, but within the range of the costs
    matched: int  # examples on which the two policies agree
    effective_examples: float  # as many unweighted examples would tell as much
    mean_weight: float  # near 1, if the log's probabilities are right and cover the policy
    doubly_robust: Estimate | None  # of the loss. None where no cost model was fitted
    doubly_robust_gain: Estimate | None  # over the log
    rare_events: int | None  # the unusual costs that the estimate rests on, if they are few


def off_policy(labelled: LabelledPredictions) -> OffPolicy | None:
    """Return the estimates and their diagnostics, or None if the labels are no log."""
    if (logged := labelled.logged()) is None:
        return None
    _warn_of_heavy_rows(labelled, logged)
    jumps = labelled.jumps()
    design = labelled.weighted_design()
    costs = logged.costs
    weights = logged.weights * logged.agreement / logged.propensities
    total = float(weights.sum())
    robust = labelled.doubly_robust

    def mean(values: Floats, jumps: Jumps = (0, 0)) -> Estimate:
        """Return the weighted mean. The weights' own spread must not widen the interval."""
        centre = float((logged.weights * values).mean())
        return mean_of(centre + logged.weights * (values - centre), design, jumps)

    return OffPolicy(
        logged_cost=mean(costs),
        gain_over_log=mean_of(
            logged.weights * costs - labelled.comparable_losses(), design, either_way(jumps)
        ),
        self_normalised=float(weights @ costs) / total if total else None,
        matched=int(np.count_nonzero(weights)),
        effective_examples=effective_examples(logged),
        mean_weight=total / len(weights),
        doubly_robust=None if robust is None else mean(robust, jumps),
        doubly_robust_gain=None if robust is None else mean(costs - robust, either_way(jumps)),
        rare_events=rare_events(logged),
    )


def effective_examples(logged: Logged) -> float:
    """Return the effective sample size of the importance weights (Kish 1965)."""
    weights = logged.weights * logged.agreement / logged.propensities
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def _excess_of_weights(labelled: LabelledPredictions, agreement: Array) -> float:
    """Return by how many standard errors a policy's importance weights exceed a mean of 1.

    Under the right propensities no policy's can. It is 0 if they are within the tolerance.
    """
    weights = labelled.labels.weight
    excess = weights * (agreement / labelled.labels.logged.propensity - 1)
    return labelled.design.z_score(excess) if excess.sum() > _TOLERANCE * weights.sum() else 0.0


def check_logged_propensities(labelled: LabelledPredictions, name: str) -> None:
    """Refuse a log in which an action occurs more often than its propensities allow.

    One may occur less often, as it need not have been on offer for every example.
    """
    if labelled.task.problem is not Problem.BANDIT or labelled.experiment:
        return
    actions, _, propensities = labelled.labels.logged
    weights = labelled.labels.weight
    names = labelled.task.stack.names
    is_known = actions != UNSEEN
    inverse = (weights / propensities)[is_known]
    totals = np.bincount(actions[is_known].astype(np.int64), inverse, len(names))
    limit = -NormalDist().inv_cdf(_FALSE_ALARMS / len(names))
    for action in np.flatnonzero(totals > (1 + _TOLERANCE) * weights.sum()).tolist():
        if _excess_of_weights(labelled, actions == action) > limit:
            raise DataError(
                f"{name}: the action {show(names[action])} occurs "
                f"{totals[action] / weights.sum():.2g} times as often as its propensities allow, "
                "so every estimate would be biased. Each must be the probability of the row's own "
                "action. Fix them, or leave them out and give --estimate-propensities. If whole "
                "groups of rows got one action, name their column with --group."
            )


def check_independent_draws(labelled: LabelledPredictions, name: str) -> None:
    """Refuse actions that were drawn with the same random numbers as the log's own."""
    logged = labelled.logged()
    if logged and _excess_of_weights(labelled, logged.agreement) > _CLEARLY_SHARED:
        raise DataError(
            f"{name}: these draws agree with the log more than chance allows, so they were made "
            "with its seed, and the estimate would be biased. Give every action's probability, "
            "as `predict --explore EPSILON --scores` prints."
        )


def _warn_of_heavy_rows(labelled: LabelledPredictions, logged: Logged) -> None:
    """Warn of tiny propensities. They are not clipped, as that would bias the estimate."""
    actions = max(2, len(labelled.task.stack.classes))
    heavy = np.flatnonzero(logged.propensities < least_propensity(len(logged.costs), actions))
    if not len(heavy):
        return
    heavy = heavy[np.argsort(logged.propensities[heavy], kind="stable")]
    lines = labelled.line_numbers
    where = "examples" if lines is None else "lines"
    numbers = (
        heavy + 1 if lines is None else lines[leading_rows(labelled.task, labelled.labels)][heavy]
    )
    log.warn(
        f"the {where} {listing(map(str, numbers.tolist()), 5)} have propensities down to "
        f"{logged.propensities.min():.2g}, so one weighs as much as "
        f"{1 / logged.propensities.min():,.0f} examples, and may swamp every estimate and the best "
        "constant's. Check how they were logged.",
        kind=log.Kind.OFF_POLICY,
    )


def reliability_warning(found: OffPolicy, examples: int) -> str | None:
    """Return a warning, if the importance weights show that the estimate may be far off."""
    if found.effective_examples < 30:
        return (
            f"the estimate rests on about {found.effective_examples:.0f} examples, where the "
            "predictions and the log agree. Use a longer log, or one that explores more."
        )
    spread = found.mean_weight * np.sqrt(max(1 / found.effective_examples - 1 / examples, 0))
    if abs(found.mean_weight - 1) > 0.05 + 4 * spread:
        return (
            f"the weights' mean is {found.mean_weight:.2g}, not 1, so the estimate is biased. The "
            "log's probabilities are wrong, or it never tried some of the predicted actions."
        )
    if found.rare_events is not None and found.rare_events < _FEWEST_EVENTS:
        return (
            f"nearly all costs are alike, and the estimate rests on {found.rare_events} others "
            f"among the {found.matched:,} examples where the predictions and the log agree. Use a "
            "longer log."
        )
    return None

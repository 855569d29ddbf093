"""Off-policy evaluation: estimate a policy's cost from another policy's log."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.evaluation.intervals import Estimate, mean_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.tasks.logs import LogTask


@dataclass(frozen=True)
class OffPolicy:
    logged_cost: Estimate  # the logging policy's own mean cost
    gain_over_log: Estimate
    self_normalised: float | None  # slightly biased, but within the range of the costs
    matched: int  # examples on which the two policies agree
    effective_examples: float  # as many unweighted examples would tell as much
    mean_weight: float  # near 1, if the log's probabilities are right and cover the policy
    doubly_robust: Estimate | None  # of the loss. None where no cost model was fitted
    doubly_robust_gain: Estimate | None  # over the log


def off_policy(labelled: LabelledPredictions) -> OffPolicy | None:
    assert isinstance(labelled.task, LogTask)
    if (logged := labelled.task.logged(labelled.labels, labelled.predictions)) is None:
        return None
    costs, weights = logged.costs, logged.weights * logged.agreement / logged.propensities
    total, robust = float(weights.sum()), labelled.doubly_robust

    def mean(values: Floats) -> Estimate:
        """The log's weights have mean 1. Their own spread must not widen the interval."""
        centre = float((logged.weights * values).mean())
        return mean_of(centre + logged.weights * (values - centre))

    return OffPolicy(
        logged_cost=mean(costs),
        gain_over_log=mean_of(logged.weights * costs - labelled.comparable_losses()),
        self_normalised=float(weights @ costs) / total if total else None,
        matched=int(np.count_nonzero(weights)),
        effective_examples=total**2 / float(weights @ weights) if total else 0.0,
        mean_weight=total / len(weights),
        doubly_robust=None if robust is None else mean(robust),
        doubly_robust_gain=None if robust is None else mean(costs - robust),
    )


def reliability_warning(found: OffPolicy, examples: int) -> str | None:
    """A warning, if the importance weights show that the estimate may be far off."""
    if found.effective_examples < 30:
        return (
            f"the estimate rests on about {found.effective_examples:.0f} examples, where the "
            "answers and the log agree. Use a longer log, or one that explores more."
        )
    spread = found.mean_weight * np.sqrt(max(1 / found.effective_examples - 1 / examples, 0))
    if abs(found.mean_weight - 1) > 0.05 + 4 * spread:
        return (
            f"the weights' mean is {found.mean_weight:.2g}, not 1, so the estimate is biased. The "
            "log's probabilities are wrong, or it never tried some actions that are answered."
        )
    return None

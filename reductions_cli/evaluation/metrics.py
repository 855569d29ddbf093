"""The loss of some answers, beside the best constant answer's, and what each field adds to it."""

from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.evaluation.by_class import ClassResult, Confusion, by_class, confusion
from reductions_cli.evaluation.calibration import Calibration, calibration
from reductions_cli.evaluation.intervals import Estimate, Interval, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.off_policy import OffPolicy, off_policy
from reductions_cli.evaluation.profit import Profit, profit
from reductions_cli.io.query_labels import UNSEEN
from reductions_cli.problems import NUMERIC, Problem

_METRICS = {
    Problem.PROBABILITY: "squared",
    Problem.COST: "cost",
    Problem.BANDIT: "ips",  # inverse propensity scoring
    Problem.QUANTILE: "pinball",
}


@dataclass(frozen=True)
class Coverage:
    """Answers are the right quantile where it lies between these two shares of the amounts."""

    quantile: float
    below: Estimate
    at_or_below: Estimate


@dataclass(frozen=True)
class Evaluation:
    metric: str
    loss: float
    examples: int
    constant_loss: float | None  # None if no one class is allowed on every example
    constant_answer: str | float | None
    loss_interval: Interval
    gain_over_constant: Estimate | None
    profit: Profit | None
    calibration: Calibration | None
    by_class: list[ClassResult]
    confusion: list[Confusion]
    off_policy: OffPolicy | None
    coverage: Coverage | None


def metric_of(judged: LabelledPredictions) -> str:
    if judged.problem in _METRICS:
        return _METRICS[judged.problem]
    weighted = judged.problem is Problem.WEIGHTED or (judged.labels.weight != 1).any()
    return "weighted" if weighted else "error"


def best_constant(judged: LabelledPredictions) -> int | float | None:
    """A number, or a class's index. It is chosen with hindsight, on these same examples."""
    labels = judged.labels
    if judged.problem is Problem.COST:
        totals = labels.target.sum(axis=0)
        return None if np.isnan(totals).all() else int(np.nanargmin(totals))
    if judged.problem is Problem.QUANTILE:
        order = np.argsort(labels.target)
        below = np.cumsum(labels.weight[order])
        return float(labels.target[order[np.searchsorted(below, judged.quantile * below[-1])]])
    if judged.problem is Problem.BANDIT:
        actions, costs, propensities = labels.target.T
        totals = {
            int(action): ((costs - costs.mean()) / propensities)[actions == action].sum()
            for action in np.unique(actions[actions != UNSEEN])
        }
        return min(totals, key=totals.__getitem__, default=None)
    known = labels.take(labels.target != UNSEEN)
    weights = np.bincount(known.target, known.weight, len(judged.classes))
    if judged.problem is Problem.PROBABILITY:
        return float(weights[1] / (weights.sum() or 1))
    return int(weights.argmax())


def constant_losses(judged: LabelledPredictions) -> Floats | None:
    constant = best_constant(judged)
    return None if constant is None else judged.steady_losses(np.full(len(judged), constant))


def evaluate(judged: LabelledPredictions) -> Evaluation:
    each, metric, constant = judged.losses(), metric_of(judged), best_constant(judged)
    interval = (
        rate_of(each, judged.labels.weight) if metric == "error" else mean_of(each)
    ).interval
    if interval and metric not in ("cost", "ips"):
        interval = max(interval[0], 0), interval[1]
    of_constant = constant_losses(judged)
    soft = judged.problem is Problem.PROBABILITY
    has_truth = judged.problem not in (*NUMERIC, Problem.BANDIT)
    return Evaluation(
        metric=metric,
        loss=float(each.mean()),
        examples=len(judged),
        constant_loss=None if of_constant is None else float(of_constant.mean()),
        constant_answer=judged.classes[constant] if isinstance(constant, int) else constant,
        loss_interval=interval,
        gain_over_constant=None
        if of_constant is None
        else mean_of(of_constant - judged.steady_losses()),
        profit=profit(judged) if judged.problem in (Problem.BINARY, Problem.WEIGHTED) else None,
        calibration=calibration(judged) if soft else None,
        by_class=by_class(judged) if has_truth else [],
        confusion=confusion(judged) if has_truth else [],
        off_policy=off_policy(judged) if judged.problem is Problem.BANDIT else None,
        coverage=_coverage(judged) if judged.problem is Problem.QUANTILE else None,
    )


def _coverage(judged: LabelledPredictions) -> Coverage:
    amounts, weights = judged.labels.target, judged.labels.weight
    shares = (
        rate_of(under(amounts, judged.answers), weights) for under in (np.less, np.less_equal)
    )
    return Coverage(judged.quantile, *shares)

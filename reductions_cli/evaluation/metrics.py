"""The loss of some predictions beside the best constant's, and the reports that suit the task."""

from dataclasses import dataclass

import numpy as np

from reductions_cli import log
from reductions_cli.data.dataset import Dataset
from reductions_cli.evaluation.by_class import ClassResult, Confusion, by_class, confusion
from reductions_cli.evaluation.calibration import Calibration, calibration
from reductions_cli.evaluation.intervals import Estimate, Interval, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions, gather
from reductions_cli.evaluation.off_policy import OffPolicy, doubt, off_policy
from reductions_cli.evaluation.profit import Profit, profit
from reductions_cli.prediction.predictor import Predictor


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


def evaluate(tested: LabelledPredictions) -> Evaluation:
    each, metric, constant = (
        tested.losses(),
        tested.metric,
        tested.task.best_constant(tested.labels),
    )
    interval = (
        rate_of(each, tested.labels.weight) if metric == "error" else mean_of(each)
    ).interval
    if interval and metric not in ("cost", "ips"):
        interval = max(interval[0], 0), interval[1]
    of_constant = tested.constant_losses()
    reports = tested.task.reports
    found = Evaluation(
        metric=metric,
        loss=float(each.mean()),
        examples=len(tested),
        constant_loss=None if of_constant is None else float(of_constant.mean()),
        constant_answer=tested.task.classes[constant] if isinstance(constant, int) else constant,
        loss_interval=interval,
        gain_over_constant=None
        if of_constant is None
        else mean_of(of_constant - tested.comparable_losses()),
        profit=profit(tested) if "profit" in reports else None,
        calibration=calibration(tested) if "calibration" in reports else None,
        by_class=by_class(tested) if "by_class" in reports else [],
        confusion=confusion(tested) if "by_class" in reports else [],
        off_policy=off_policy(tested) if "off_policy" in reports else None,
        coverage=_coverage(tested) if "coverage" in reports else None,
    )
    if found.off_policy and (reason := doubt(found.off_policy, found.examples)):
        log.warn(reason)
    return found


def _coverage(tested: LabelledPredictions) -> Coverage:
    amounts, weights = tested.labels.target, tested.labels.weight
    shares = (
        rate_of(under(amounts, tested.predictions), weights) for under in (np.less, np.less_equal)
    )
    return Coverage(tested.task.stack.quantile, *shares)


def evaluate_model(predictor: Predictor, dataset: Dataset) -> Evaluation:
    parts = predictor.predict_file(dataset, labelled=True)
    return evaluate(gather(predictor.task, parts, dataset.name))

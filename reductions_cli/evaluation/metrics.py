"""This module evaluates predictions: their loss, the best constant's, and the task's reports."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from reductions_cli import log
from reductions_cli.errors import UsageError
from reductions_cli.evaluation.against import Against
from reductions_cli.evaluation.by_class import ClassResult, Confusion, by_class
from reductions_cli.evaluation.calibration import Calibration, calibration
from reductions_cli.evaluation.guarantee_report import GuaranteeReport
from reductions_cli.evaluation.intervals import Estimate, Interval, either_way, mean_of, rate_of
from reductions_cli.evaluation.labelled import LabelledPredictions
from reductions_cli.evaluation.off_policy import OffPolicy, off_policy, reliability_warning
from reductions_cli.evaluation.profit import Profit, profit
from reductions_cli.evaluation.segments import Segment
from reductions_cli.evaluation.top_of_list import Top, auc_of, ranking_metrics
from reductions_cli.evaluation.uplift import Uplift, uplift
from reductions_cli.tasks.lists import leading_rows


@dataclass(frozen=True)
class Coverage:
    """These are the shares of targets below, and at or below, the prediction.

    They should lie on either side of `quantile`.
    """

    quantile: float
    below: Estimate
    at_or_below: Estimate


@dataclass(frozen=True)
class Evaluation:
    """These are the keys of `eval --json`. A report that does not apply is None or empty."""

    metric: str
    loss: float
    examples: int
    constant_loss: float | None  # None if no one class is allowed on every example
    constant_answer: str | float | list[float] | None
    loss_interval: Interval
    gain_over_constant: Estimate | None
    profit: Profit | None
    calibration: Calibration | None
    by_class: list[ClassResult]
    confusion: list[Confusion]
    off_policy: OffPolicy | None
    coverage: Coverage | None
    auc: float | None
    expected_gain_auc: float | None  # where --top ranks by that, and not by the probability
    top: Top | None
    metrics: dict[str, Any]  # the task's own
    promise: GuaranteeReport | None = None
    against: Against | None = None
    uplift: Uplift | None = None
    training_share: float | None = None  # of the rows, that the model was trained on
    reward: Estimate | None = None  # the negated loss, on a log of rewards
    segments: Sequence[Segment] = ()

    def as_json(self, warnings: Sequence[log.Warned] = ()) -> dict[str, Any]:
        """Return the keys as plain values. The task's and the experiment's are not nested."""
        fields = asdict(self)
        own: dict[str, Any] = fields.pop("metrics")
        experiment: dict[str, Any] = fields.pop("uplift") or {}
        fields["segments"] = list(fields["segments"])
        return fields | own | experiment | {"warnings": [each.as_json() for each in warnings]}


def evaluate(labelled: LabelledPredictions, top: int | None = None) -> Evaluation:
    """Return every report that applies.

    `top` is the length of the list to measure, for two classes or an experiment.
    """
    labelled = labelled.normalised()
    arms = labelled.experiment
    if arms and labelled.logged():
        labelled = labelled.self_normalised()
        gains = uplift(labelled, arms, top)
        return replace(evaluate(replace(labelled, experiment=None)), uplift=gains)
    task = labelled.task
    labels = labelled.labels
    jumps = labelled.jumps()
    design = labelled.weighted_design()
    loss = labelled.mean_loss()
    constant = task.best_constant(labels)
    of_constant = labelled.constant_losses()
    gain = (
        None
        if of_constant is None
        else mean_of(of_constant - labelled.comparable_losses(), design, either_way(jumps))
    )
    if top and "top" not in task.reports:
        raise UsageError(
            f"--top is for two classes or an experiment, and this is a {task.problem} problem."
        )
    auc, best = ranking_metrics(labelled, top) if "top" in task.reports else (None, None)
    classes, confusion = by_class(labelled) if "by_class" in task.reports else ([], [])
    found = Evaluation(
        metric=labelled.metric,
        loss=loss.value,
        examples=len(leading_rows(task, labels)),
        constant_loss=None if of_constant is None else float(of_constant.mean()),
        constant_answer=task.constant_answer(constant),
        loss_interval=loss.interval,
        auc=auc if labelled.outcomes is None else auc_of(*labelled.outcomes.T),
        expected_gain_auc=None if labelled.outcomes is None else auc,
        top=best,
        gain_over_constant=gain,
        profit=profit(labelled) if "profit" in task.reports else None,
        calibration=calibration(labelled) if "calibration" in task.reports else None,
        by_class=classes,
        confusion=confusion,
        off_policy=off_policy(labelled) if "off_policy" in task.reports else None,
        coverage=_coverage(labelled) if "coverage" in task.reports else None,
        metrics=task.metrics(labels, labelled.predictions),
        training_share=labelled.training_share,
        reward=loss.negated() if task.stack.spec.has_rewards else None,
    )
    if found.off_policy and (reason := reliability_warning(found.off_policy, found.examples)):
        log.warn(reason, kind=log.Kind.OFF_POLICY)
    return found


def _coverage(labelled: LabelledPredictions) -> Coverage | None:
    if labelled.predictions.ndim > 1:  # several quantiles are among the task's metrics
        return None
    targets = labelled.labels.target
    design = labelled.weighted_design()
    below = rate_of(targets < labelled.predictions, design)
    at_or_below = rate_of(targets <= labelled.predictions, design)
    return Coverage(labelled.task.settings["quantile"], below, at_or_below)

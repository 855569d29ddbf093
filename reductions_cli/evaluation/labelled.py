"""Every metric starts from a whole file's predictions with their labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.propensities import self_normalised, strata_of_trial
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.decisions.base import Predictions
from reductions_cli.errors import DataError
from reductions_cli.evaluation.intervals import (
    FEW_EVENTS,
    Estimate,
    Jumps,
    loss_jumps,
    mean_of,
    rate_of,
)
from reductions_cli.reductions.problem_spec import Arms
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.lists import leading_rows
from reductions_cli.tasks.logs import Logged, LogTask


@dataclass(frozen=True)
class LabelledPredictions:
    """These are a file's predictions and labels, with the task that judges them."""

    task: Task
    labels: Labels
    predictions: Array
    scores: Floats | None = None  # where the task has one for each example
    ranking_scores: Floats | None = None  # by which --top ranks
    gains: Floats | None = None  # from acting, where amounts are known beforehand
    doubly_robust: Floats | None = None  # each logged example's estimated cost, not weighted
    line_numbers: Ints | None = None
    outcomes: Floats | None = None  # beside expected gains: the probabilities and labels
    uplifts: Floats | None = None
    experiment: Arms | None = None  # its control and its arms' costs
    design: SamplingDesign = INDEPENDENT  # of the examples, so a list has one entry
    training_share: float | None = None  # of the rows, that the model was trained on
    estimated_costs: Floats | None = None  # of each action, by a log's cost model
    segments: Ints | None = None  # the number of each row's segment, under --by

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: Ints, examples: Ints) -> "LabelledPredictions":
        """Return what the losses need of some examples, whose `rows` differ only for lists."""
        return LabelledPredictions(
            self.task,
            self.labels.take(rows),
            self.predictions[rows],
            experiment=self.experiment,
            design=self.design.take(examples),
            estimated_costs=None if self.estimated_costs is None else self.estimated_costs[rows],
        )

    @property
    def metric(self) -> str:
        """Return the name of the loss."""
        return self.task.metric(self.labels)

    def normalised(self) -> "LabelledPredictions":
        """Give a log's weights a mean of 1.

        A line of weight 2 then counts as two, and the estimates stay costs for each one.
        """
        mean = self.labels.weight.mean()
        if not (isinstance(self.task, LogTask) and mean):
            return self
        return replace(self, labels=replace(self.labels, weight=self.labels.weight / mean))

    def self_normalised(self) -> "LabelledPredictions":
        """Return an experiment in which each arm's rows stand for all the rows of their file."""
        strata = strata_of_trial(self.labels.logged.action, self.design)
        return replace(self, labels=self_normalised(self.labels, strata))

    def weighted_design(self) -> SamplingDesign:
        """Return the design under the weights of these labels, which a rule may have made."""
        return self.design.with_weights(self.labels.weight[leading_rows(self.task, self.labels)])

    def losses(self) -> Floats:
        """Return each example's loss, times its weight."""
        return self.task.losses(self.labels, self.predictions)

    def mean_loss(self) -> Estimate:
        """Return the mean of the losses, with its interval."""
        losses = self.losses()
        metric = self.metric
        design = self.weighted_design()
        if metric == "error":
            interval = rate_of(losses, design).interval
        else:
            interval = mean_of(losses, design, self.jumps()).interval
        if interval and interval[0] == interval[1] and metric == "ips":
            interval = None  # the log has no event from which to tell one's size
        if interval and metric not in ("cost", "ips"):
            interval = max(interval[0], 0), interval[1]
        return Estimate(float(losses.mean()), interval)

    def comparable_losses(self) -> Floats:
        """Return losses with the same expectation, and less noise where that can be had."""
        return self.task.comparable_losses(self.labels, self.predictions)

    def constant_losses(self) -> Floats | None:
        """Return the comparable losses of the best constant prediction, if one is allowed."""
        constant = self.task.best_constant(self.labels)
        if constant is None:
            return None
        predictions = np.full((len(self), *np.shape(constant)), constant)
        return self.task.comparable_losses(self.labels, predictions)

    def logged(self) -> Logged | None:
        """Return the log beside the predictions, or None if the labels are no log."""
        if not isinstance(self.task, LogTask):
            return None
        return self.task.logged(self.labels, self.predictions)

    def jumps(self) -> Jumps:
        """Return how far a rare event would move one loss, if too few were seen to tell."""
        if (logged := self.logged()) is None:
            return loss_jumps(self.losses(), *self.loss_range())
        moves = logged.costs - np.median(logged.costs)
        if rare_events(logged) is None:
            return 0, 0
        weight = np.average(1 / logged.propensities, weights=logged.agreement + 1e-12)
        sides = np.maximum(-moves, 0), np.maximum(moves, 0)
        down, up = (float(weight * (each @ each) / (each.sum() or 1)) for each in sides)
        return down, up

    def loss_range(self) -> tuple[Floats, Floats]:
        """Return the least and the most that a prediction could lose on each example."""
        return self.task.loss_range(self.labels, self.predictions)


def warn_of_training_rows(labelled: LabelledPredictions, name: str, whose: str) -> None:
    """Say so if a model is being scored on rows that it was trained on."""
    if labelled.training_share:
        log.warn(
            f"{name}: about {labelled.training_share:.0%} of these rows are training rows of "
            f"{whose}, so it looks better than it is. Evaluate on rows that it has not seen.",
            kind=log.Kind.TRAINING_ROWS,
        )


def rare_events(logged: Logged) -> int | None:
    """Count the unusual costs where the policy agrees with the log, or return None for many."""
    unusual = logged.costs != np.median(logged.costs)
    # Under a stochastic policy, events of tiny weight must not count as if they were whole ones.
    shares = logged.agreement[unusual]
    events = round(shares.sum() ** 2 / (shares @ shares)) if shares.any() else 0
    return events if events < FEW_EVENTS and unusual.mean() < 0.5 else None


def gather(task: Task, predicted: Iterable[Predictions], name: str) -> LabelledPredictions:
    """Join the labelled parts of a file's predictions, and refuse a file that has none."""
    lines = list[Ints]()
    segments = []
    outcomes = []
    uplifts = []
    labels = []
    decisions = []
    scores = []
    ranking_scores = []
    gains = []
    for part in predicted:
        if part.examples.labels is not None:
            labels.append(part.examples.labels)
            decisions.append(part.decisions)
            lines.append(np.asarray(part.examples.line_numbers, np.int64))
            if part.examples.records:
                segments.append(np.array(part.examples.records, np.int32))
            if part.true_classes is not None:
                outcomes.append(np.column_stack([part.scores, part.true_classes]))
            if part.scores.shape == (len(part.examples),):
                scores.append(part.scores if part.expected_gains is None else part.expected_gains)
            if part.ranking_scores is not None:
                ranking_scores.append(part.ranking_scores)
            if part.uplifts is not None:
                uplifts.append(part.uplifts)
            if part.true_gains is not None:
                gains.append(part.true_gains)
    if not labels:
        raise DataError(
            f"{name}: there are no labelled examples to evaluate the model on. For predictions "
            "alone, use `predict`."
        )
    joined = Labels.join(labels)
    return LabelledPredictions(
        task,
        Labels.of(joined.target, joined.weight),
        np.concatenate(decisions),
        _joined(scores),
        _joined(ranking_scores),
        _joined(gains),
        line_numbers=_joined(lines) if len(lines[0]) else None,
        outcomes=_joined(outcomes),
        uplifts=_joined(uplifts),
        segments=_joined(segments),
    )


def _joined(parts: Sequence[Array]) -> Array | None:
    return np.concatenate(parts) if parts else None

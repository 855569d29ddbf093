"""A whole file's predictions with their labels: the input to every metric."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.base import Predictions
from reductions_cli.errors import DataError
from reductions_cli.tasks.base import Task


@dataclass(frozen=True)
class LabelledPredictions:
    task: Task
    labels: Labels
    predictions: Array
    scores: Floats | None = None  # where the task has one for each example
    ranking_scores: Floats | None = None  # by which --top ranks
    gains: Floats | None = None  # from acting, where amounts are known beforehand
    doubly_robust: Floats | None = None  # each logged example's estimated cost, not weighted

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def metric(self) -> str:
        return self.task.metric(self.labels)

    def losses(self) -> Floats:
        return self.task.losses(self.labels, self.predictions)

    def comparable_losses(self) -> Floats:
        return self.task.comparable_losses(self.labels, self.predictions)

    def constant_losses(self) -> Floats | None:
        """The comparable losses of the best constant prediction, if one is allowed."""
        constant = self.task.best_constant(self.labels)
        if constant is None:
            return None
        predictions = np.full((len(self), *np.shape(constant)), constant)
        return self.task.comparable_losses(self.labels, predictions)

    def loss_range(self) -> tuple[Floats, Floats]:
        return self.task.loss_range(self.labels, self.predictions)


def gather(task: Task, predicted: Iterable[Predictions], name: str) -> LabelledPredictions:
    labels, decisions, scores, ranking_scores, gains = [], [], [], [], []
    for part in predicted:
        if part.examples.labels is not None:
            labels.append(part.examples.labels)
            decisions.append(part.decisions)
            if part.scores.shape == (len(part.examples),):
                scores.append(part.scores if part.expected_gains is None else part.expected_gains)
            if part.ranking_scores is not None:
                ranking_scores.append(part.ranking_scores)
            if part.true_gains is not None:
                gains.append(part.true_gains)
    if not labels:
        raise DataError(
            f"{name}: there are no labelled examples to evaluate the model on. "
            "For answers alone, use `predict`."
        )
    joined = Labels.join(labels)
    return LabelledPredictions(
        task,
        Labels.of(joined.target, joined.weight),
        np.concatenate(decisions),
        *(np.concatenate(each) if each else None for each in (scores, ranking_scores, gains)),
    )

"""Answers beside their labels, without the features, for a whole file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.errors import DataError
from reductions_cli.io.query_labels import UNSEEN
from reductions_cli.prediction.predictor import Predictions
from reductions_cli.problems import TWO_CLASS, Labels, Problem, losses
from reductions_cli.reductions.stack import Stack


@dataclass(frozen=True)
class LabelledPredictions:
    problem: Problem
    classes: tuple[str, ...]
    labels: Labels
    answers: Array
    votes: Floats | None = None  # for yes, where there are two classes
    quantile: float = 0.5  # that the answers estimate, where they are amounts

    def __len__(self) -> int:
        return len(self.labels)

    def losses(self, answers: Array | None = None) -> Floats:
        """Of its own answers, or of others. An example of an unseen class is as wrong as can be."""
        answers = self.answers if answers is None else answers
        each = losses(self.problem, self.labels, answers, self.quantile)
        if self.problem in (Problem.COST, Problem.BANDIT, Problem.QUANTILE):
            return each
        return np.where(self.labels.target == UNSEEN, self.labels.weight, each)

    def steady_losses(self, answers: Array | None = None) -> Floats:
        """For comparing. A log's costs count from their mean, or their size would be all noise."""
        if self.problem is not Problem.BANDIT:
            return self.losses(answers)
        mean = self.labels.target[:, 1].mean()
        steady: Floats = mean + self.less(mean).losses(answers)
        return steady

    def less(self, offset: float) -> "LabelledPredictions":
        """A log with `offset` taken from each cost."""
        target = self.labels.target - np.array([0, offset, 0])
        return replace(self, labels=replace(self.labels, target=target))

    def loss_range(self) -> tuple[Floats, Floats]:
        """The least and the most that an answer could lose on each example."""
        if self.problem is Problem.COST:
            return np.nanmin(self.labels.target, axis=1), np.nanmax(self.labels.target, axis=1)
        if self.problem is Problem.BANDIT:
            taken = self.losses(self.labels.target[:, 0]) * (self.labels.target[:, 0] != UNSEEN)
            other = 0 if len(self.classes) > 1 else taken
            return np.minimum(taken, other), np.maximum(taken, other)
        if self.problem is Problem.QUANTILE:  # of answers in the range of these amounts and answers
            seen = np.concatenate([self.labels.target, self.answers])
            ends = (self.losses(np.full(len(self), end)) for end in (seen.min(), seen.max()))
            return np.zeros(len(self)), np.maximum(*ends)
        return np.zeros(len(self)), self.labels.weight


def gather(stack: Stack, answered: Iterable[Predictions], name: str) -> LabelledPredictions:
    problem, parts, answers, votes = stack.problem, [], [], []
    for part in answered:
        if part.queries.labels is not None:
            problem = part.queries.problem or problem
            parts.append(part.queries.labels)
            answers.append(part.answers)
            if stack.problem in TWO_CLASS:
                votes.append(part.scores)
    if not parts:
        raise DataError(
            f"{name}: there are no labelled examples to judge the model on. "
            "For answers alone, use `predict`."
        )
    joined = Labels.join(parts)
    return LabelledPredictions(
        problem,
        stack.classes,
        Labels.of(joined.target, joined.weight),
        np.concatenate(answers),
        np.concatenate(votes) if votes else None,
        stack.quantile,
    )

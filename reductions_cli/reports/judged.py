"""Answers beside their labels, without the features, for a whole file."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.engine.prediction import Answered
from reductions_cli.errors import DataError
from reductions_cli.problems import TWO_CLASS, Labels, Problem, losses
from reductions_cli.reductions.stack import Stack
from reductions_cli.text.queries import UNSEEN


@dataclass(frozen=True)
class Judged:
    problem: Problem
    classes: tuple[str, ...]
    labels: Labels
    answers: Array
    votes: Floats | None = None  # for yes, where there are two classes

    def __len__(self) -> int:
        return len(self.labels)

    def losses(self, answers: Array | None = None) -> Floats:
        """Of its own answers, or of others. An example of an unseen class is as wrong as can be."""
        each = losses(self.problem, self.labels, self.answers if answers is None else answers)
        if self.problem is Problem.COST:
            return each
        return np.where(self.labels.target == UNSEEN, self.labels.weight, each)

    def loss_range(self) -> tuple[Floats, Floats]:
        """The least and the most that an answer could lose on each example."""
        if self.problem is Problem.COST:
            return np.nanmin(self.labels.target, axis=1), np.nanmax(self.labels.target, axis=1)
        return np.zeros(len(self)), self.labels.weight


def gather(stack: Stack, answered: Iterable[Answered], name: str) -> Judged:
    parts, answers, votes = [], [], []
    for part in answered:
        if part.queries.labels is not None:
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
    return Judged(
        stack.problem,
        stack.classes,
        Labels.of(joined.target, joined.weight),
        np.concatenate(answers),
        np.concatenate(votes) if votes else None,
    )

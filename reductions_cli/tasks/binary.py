"""Two classes: yes or no, with or without weights, or the probability of yes."""

from typing import ClassVar

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.errors import BadLine
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import ClassLookup, Context, Task, stage
from reductions_cli.text.numbers import parse_number


class Binary(Task):
    problem = Problem.BINARY
    metric = "error"
    reports: ClassVar[tuple[str, ...]] = ("profit", "by_class", "top")
    can_tie = False

    def encoder_targets(self, targets: Array) -> Array:
        return np.asarray(targets == 1)

    def default_stages(self, context: Context) -> list[StageRequest]:
        return []

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        weighted = context.labels is not None and context.labels.has_uneven_weights
        return stage("costing") + stage("costing", quantile=0.99) if weighted else []

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        return scores > 0.5

    def gives_probabilities(self, learner_does: bool) -> bool:
        return learner_does and not self.stack.stages

    @property
    def is_ranked(self) -> bool:
        return True

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """Costing's rounds are averaged before they vote, as votes would leave many ties."""
        votes = all(stage.name == "costing" for stage in self.stack.stages)
        return leaf_predictions.mean(axis=0) if votes else scores

    def class_scores(self, scores: Floats) -> Floats:
        return np.column_stack([1 - scores, scores])


class Weighted(Binary):
    problem = Problem.WEIGHTED
    metric = "weighted"

    def gives_probabilities(self, learner_does: bool) -> bool:
        return False


class Probability(Binary):
    problem = Problem.PROBABILITY
    metric = "squared"
    reports = ("calibration", "top")
    predicts_class = False

    def default_stages(self, context: Context) -> list[StageRequest]:
        return [] if context.soft else stage("probe")

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        if context.has_trees:  # its own probabilities are as good, in a twentieth of the time
            return []
        return stage("probe") + ([] if context.soft else stage("probe", on_demand=True))

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        return scores

    def gives_probabilities(self, learner_does: bool) -> bool:
        return True

    def format(self, predictions: Array) -> list[bytes]:
        return [b"%.6g" % probability for probability in predictions.tolist()]

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> float:
        number = parse_number(word, "the probability")
        if not 0 <= number <= 1:
            raise BadLine(
                f"the probability is {number:g}. Turn scores into numbers from 0 to 1 first."
            )
        return number

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """An example of an unseen class is as wrong as can be."""
        squared = np.where(labels.target == UNSEEN, 1, (predictions - labels.target) ** 2)
        weighted: Floats = labels.weight * squared
        return weighted

    def best_constant(self, labels: Labels) -> float:
        weights = self._class_weights(labels)
        return float(weights[1] / (weights.sum() or 1))

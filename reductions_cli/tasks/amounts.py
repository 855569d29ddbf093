"""What the tasks whose label is a number share."""

from collections.abc import Iterable, Sequence

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.fast_parsing import read_amounts
from reductions_cli.tasks.base import ClassLookup, LabelOptions, Task
from reductions_cli.text.numbers import parse_number


class Amounts(Task):
    predicts_class = False
    has_scores = False
    can_tie = False
    label_form = "amount"

    @classmethod
    def find_classes(
        cls, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str]:
        if options.classes or options.positive is not None or (cls.has_lists and options.cost_cap):
            raise UsageError(
                f"a {cls.problem} problem has no classes. "
                "Leave out --classes, --positive and --cost-cap."
            )
        return ()

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        batch, amounts, weights = read_amounts(batch, dataset)
        return batch, Labels.of(amounts, weights)

    def encodable(self, labels: Labels) -> Bools:
        return np.ones(len(labels), bool)

    def strata(self, labels: Labels) -> Array:
        return np.zeros(len(labels))

    def class_totals(self, labels: Labels) -> Floats:
        return np.zeros((1, 0))

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        return scores

    @property
    def is_ranked(self) -> bool:
        return True

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """The amount, or the mean of several quantiles."""
        means: Floats = scores.reshape(len(scores), -1).mean(axis=1)
        return means

    def format(self, predictions: Array) -> list[bytes]:
        return [b"%.12g" % amount for amount in predictions.tolist()]

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> float:
        return parse_number(word, "the answer")

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Of predictions within the range of these amounts and predictions."""
        seen = np.concatenate([labels.target, predictions.ravel()])
        ends = (
            self.losses(labels, np.full_like(predictions, end)) for end in (seen.min(), seen.max())
        )
        return np.zeros(len(labels)), np.maximum(*ends)

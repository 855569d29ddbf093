"""Ranking: each row of a list has a grade, and the highest should come first."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, Lists, list_labels
from reductions_cli.errors import BadLine, show
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.parsing import read_each
from reductions_cli.reductions.list_losses import gains, misordered, ndcg
from reductions_cli.reductions.list_pairs import ListPairs
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import ClassLookup, Context, Task, stage
from reductions_cli.tasks.lists import ListTask
from reductions_cli.text.numbers import NUMBER

_HIGHEST_GRADE = 30


def _parse_grade(text: bytes) -> float:
    if not NUMBER.fullmatch(text.strip()):
        raise BadLine(
            f"the label {show(text.strip())} is not a grade. Give one number and no weight, "
            'as in "2 qid:7".'
        )
    if not 0 <= (grade := float(text)) <= _HIGHEST_GRADE:
        raise BadLine(
            f"the grade is {grade:g}, and must be from 0 to {_HIGHEST_GRADE}, as its gain is "
            "2^grade - 1. For an amount, give log2(1 + amount)."
        )
    return grade


def _check_unused(text: bytes) -> None:
    if words := [word for word in text.split() if not word.startswith(b"qid:")]:
        _parse_grade(b" ".join(words))


class Ranking(ListTask):
    problem = Problem.RANKING
    metric = "1 - ndcg"

    @property
    def predicts_from_lists(self) -> bool:
        return self.stack.row_maker is not None

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        batch, grades = read_each(batch, _parse_grade, dataset)
        assert batch.members is not None
        return batch, list_labels(batch.members, np.array(grades, np.float64))

    def check_unused_labels(self, batch: Batch, dataset: Dataset) -> Batch:
        return read_each(batch, _check_unused, dataset)[0]

    def default_stages(self, context: Context) -> list[StageRequest]:
        return stage("gain", soft=context.soft)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        pairs = stage("list-pairs", soft=context.soft, difference=context.linear)
        return pairs + stage("gain", soft=context.soft, cross=True) * context.linear

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        return 1 - ndcg(Lists.of_labels(labels), gains(labels), predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        worst = self.losses(labels, -gains(labels))
        return np.zeros(len(worst)), worst

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        lists, grades = Lists.of_labels(labels), labels.target[:, AMOUNT]
        found = {"ndcg": float(ndcg(lists, gains(labels), predictions).mean()), "rows": len(labels)}
        relevant = 1.0 * (grades == grades.max())
        pairs = lists.sums(relevant) * lists.sums(1 - relevant)
        if len(np.unique(grades)) == 2 and pairs.any():
            wrong = misordered(lists, relevant, predictions)
            found["auc"] = 1 - float((wrong[pairs > 0] / pairs[pairs > 0]).mean())
        return found

    def regret_task(self) -> Task:
        return _Pairwise(self.stack) if isinstance(self.stack.row_maker, ListPairs) else self


class _Pairwise(Ranking):
    """The loss that pairs bound. With two grades, it is 1 - AUC times the number of pairs."""

    metric = "misordered pairs"

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        return misordered(Lists.of_labels(labels), gains(labels), predictions)

"""Ranking: each row of a list has a grade, and the highest should come first."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import AMOUNT, Lists
from reductions_cli.decisions.amounts import RankingScore
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.list_losses import gains, misordered, ndcg
from reductions_cli.reductions.list_pairs import ListPairs
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, Task, stage
from reductions_cli.tasks.lists import ListTask


class RankingTask(ListTask):
    problem = Problem.RANKING
    _metric = "1 - ndcg"

    def default_stages(self, context: Context) -> list[StageRequest]:
        return stage("gain", soft=context.soft)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        pairs = stage("list-pairs", soft=context.soft, difference=context.linear)
        return pairs + stage("gain", soft=context.soft, cross=True) * context.linear

    def rule(self) -> DecisionRule:
        return RankingScore(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        return 1 - ndcg(Lists.of_labels(labels), gains(labels), predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        worst = self.losses(labels, -gains(labels))
        return np.zeros(len(worst)), worst

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        lists = Lists.of_labels(labels)
        grades = labels.target[:, AMOUNT]
        each = ndcg(lists, gains(labels), predictions)
        found: dict[str, Any] = {"ndcg": float(each.mean()), "rows": len(labels)}
        if not (any_relevant := lists.sums(grades) > 0).all():  # each of the others counts as 1
            found["lists_with_nothing_relevant"] = int((~any_relevant).sum())
            found["ndcg_of_the_rest"] = (
                float(each[any_relevant].mean()) if any_relevant.any() else None
            )
        relevant = 1.0 * (grades == grades.max())
        pairs = lists.sums(relevant) * lists.sums(1 - relevant)
        if len(np.unique(grades)) == 2 and pairs.any():
            wrong = misordered(lists, relevant, predictions)
            found["auc"] = 1 - float((wrong[pairs > 0] / pairs[pairs > 0]).mean())
        return found

    def regret_problem(self, labels: Labels) -> tuple[Task, Labels]:
        by_pairs = isinstance(self.stack.row_maker, ListPairs)
        return _Pairwise(self.stack) if by_pairs else self, labels


class _Pairwise(RankingTask):
    """The loss that pairs bound. With two grades, it is 1 - AUC times the number of pairs."""

    _metric = "misordered pairs"

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        return misordered(Lists.of_labels(labels), gains(labels), predictions)

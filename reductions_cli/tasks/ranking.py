"""In a ranking problem, each row of a list has a grade, and the highest should come first."""

from typing import Any

import numpy as np

from reductions_cli.arrays import Array, Floats
from reductions_cli.data.labels import Labels
from reductions_cli.data.lists import Lists
from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.numeric import RankingScore
from reductions_cli.reductions.list_losses import gains, misordered, ndcg
from reductions_cli.reductions.list_pairs import ListPairs
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import Context, Task, stage
from reductions_cli.tasks.lists import ListTask


class RankingTask(ListTask):
    """This task scores the rows of each list, and is judged by 1 - NDCG."""

    problem = Problem.RANKING
    _metric = "1 - ndcg"

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return the regression on each row's gain."""
        return [stage("gain", soft=context.soft)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return pairs and, for a linear learner, gains with products of features."""
        candidates = [stage("list-pairs", soft=context.soft, difference=context.linear)]
        if context.linear:
            candidates.append(stage("gain", soft=context.soft, cross=True))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that gives each row's score."""
        return RankingScore(self.stack)

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Return each list's 1 - NDCG."""
        return 1 - ndcg(Lists.of_labels(labels), gains(labels), predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """Return the losses of the best order and of its reverse."""
        worst = self.losses(labels, -gains(labels))
        return np.zeros(len(worst)), worst

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Return NDCG and, if there are two grades, the mean AUC of a list."""
        lists = Lists.of_labels(labels)
        grades = labels.list_rows.value
        each = ndcg(lists, gains(labels), predictions)
        found: dict[str, Any] = {"ndcg": float(each.mean()), "rows": len(labels)}
        any_relevant = lists.sums(grades) > 0
        if not any_relevant.all():  # each of the others counts as 1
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
        """Return the loss in misordered pairs under `list-pairs`, and otherwise its own."""
        if self.stack.find(ListPairs):
            return _Pairwise(self.stack), labels
        return self, labels


class _Pairwise(RankingTask):
    """Pairs bound this loss. With two grades, it is 1 - AUC times the number of pairs."""

    _metric = "misordered pairs"

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        return misordered(Lists.of_labels(labels), gains(labels), predictions)

"""This module lists every task, by its problem."""

from reductions_cli.decisions.base import DecisionRule
from reductions_cli.lazy_registry import LazyRegistry
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import Task

TASKS = LazyRegistry[Problem, type[Task]](
    __package__,
    {
        Problem.BINARY: "binary.Binary",
        Problem.WEIGHTED: "binary.Weighted",
        Problem.PROBABILITY: "binary.Probability",
        Problem.MULTICLASS: "multiclass.Multiclass",
        Problem.COST: "cost.Cost",
        Problem.BANDIT: "bandit.Bandit",
        Problem.QUANTILE: "quantile.Quantile",
        Problem.MEAN: "mean.MeanTask",
        Problem.MULTILABEL: "multilabel.Multilabel",
        Problem.RANKING: "ranking.RankingTask",
        Problem.CHOICE: "choice.Choice",
    },
)


def task_of(stack: Stack) -> Task:
    """Return the task of a stack's own problem."""
    return TASKS[stack.problem](stack)


def task_judging(rule: DecisionRule) -> Task:
    """Return the task whose loss judges a rule's decisions, which may differ from the stack's."""
    return TASKS[rule.problem](rule.stack)

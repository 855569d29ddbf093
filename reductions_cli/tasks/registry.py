"""Every task, by its problem."""

from reductions_cli.decisions.base import DecisionRule
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.bandit import Bandit
from reductions_cli.tasks.base import Task
from reductions_cli.tasks.binary import Binary, Probability, Weighted
from reductions_cli.tasks.choice import Choice
from reductions_cli.tasks.cost import Cost
from reductions_cli.tasks.mean import Mean
from reductions_cli.tasks.multiclass import Multiclass
from reductions_cli.tasks.multilabel import Multilabel
from reductions_cli.tasks.quantile import Quantile
from reductions_cli.tasks.ranking import Ranking

TASKS: dict[Problem, type[Task]] = {
    task.problem: task
    for task in (
        Binary,
        Weighted,
        Probability,
        Multiclass,
        Cost,
        Bandit,
        Quantile,
        Mean,
        Multilabel,
        Ranking,
        Choice,
    )
}


def task_of(stack: Stack) -> Task:
    return TASKS[stack.problem](stack)


def task_judging(rule: DecisionRule) -> Task:
    """The task whose loss judges a rule's answers, which may differ from the stack's own."""
    return TASKS[rule.problem](rule.stack)

"""One of many classes."""

from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import Likeliest
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import (
    FEW_CLASSES,
    MANY_CLASSES,
    MOST_PAIRED_CLASSES,
    Context,
    Task,
    stage,
)

_ROOMY = 4  # features for each class, from which one against all does as well as pairs


def is_paired(classes: int, context: Context) -> bool:
    """Whether all pairs is the default: two classes are easier to part than one from the rest."""
    return classes <= MOST_PAIRED_CLASSES and (context.linear or not context.soft)


def tries_pairs(classes: int, context: Context) -> bool:
    return classes <= (FEW_CLASSES if context.has_trees else MOST_PAIRED_CLASSES)


def usual_code(classes: int) -> str:
    return "hadamard" if classes <= 2 * MOST_PAIRED_CLASSES else "random"


class Multiclass(Task):
    problem = Problem.MULTICLASS
    _metric = "error"
    reports = ("by_class",)

    def default_stages(self, context: Context) -> list[StageRequest]:
        classes = len(self.stack.classes)
        if is_paired(classes, context):
            return stage("pairs", soft=context.soft)
        if not context.soft:
            return stage("oaa") + stage("probe", grid=5)
        # With few features, a line cannot part a class from all the others around it.
        crowded = context.features is not None and context.features < _ROOMY * classes
        if crowded and context.linear and context.interactive:
            return stage("shortlist")
        return stage("oaa", soft=True)

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        classes = len(self.stack.classes)
        soft = context.soft
        return (
            stage("oaa", soft=soft) * (classes <= MANY_CLASSES)
            + stage("pairs", soft=soft) * tries_pairs(classes, context)
            + stage("ecoc", soft=soft, code=usual_code(classes)) * (classes > 3)
            + stage("filter-tree") * (classes > MOST_PAIRED_CLASSES)
        )

    def rule(self) -> DecisionRule:
        return Likeliest(self.stack)

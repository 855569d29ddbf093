"""In a multiclass problem, the label is one of many classes."""

from reductions_cli.decisions.base import DecisionRule
from reductions_cli.decisions.classes import MostLikely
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
    """Return whether all pairs is the default.

    Two classes are easier to separate than one from the rest.
    """
    return classes <= MOST_PAIRED_CLASSES and (context.linear or not context.soft)


def tries_pairs(classes: int, context: Context) -> bool:
    """Return whether the classes are few enough for --tune to try all pairs."""
    return classes <= (FEW_CLASSES if context.has_trees else MOST_PAIRED_CLASSES)


def usual_code(classes: int) -> str:
    """Return the Hadamard code, unless it would have too many rows."""
    return "hadamard" if classes <= 2 * MOST_PAIRED_CLASSES else "random"


class Multiclass(Task):
    """This task predicts a class, and is judged by its error rate."""

    problem = Problem.MULTICLASS
    _metric = "error"
    reports = ("by_class",)

    def default_stages(self, context: Context) -> list[StageRequest]:
        """Return the stages that suit the learner and the numbers of classes and features."""
        classes = len(self.stack.classes)
        if is_paired(classes, context):
            return [stage("pairs", soft=context.soft)]
        if not context.soft:
            return [stage("oaa"), stage("probe", grid=5)]
        # With few features, a line cannot part a class from all the others around it.
        crowded = context.features is not None and context.features < _ROOMY * classes
        if crowded and context.linear and context.interactive:
            return [stage("shortlist")]
        return [stage("oaa", soft=True)]

    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """Return each multiclass stage that the number of classes allows."""
        classes = len(self.stack.classes)
        candidates = []
        if classes <= MANY_CLASSES:
            candidates.append(stage("oaa", soft=context.soft))
        if tries_pairs(classes, context):
            candidates.append(stage("pairs", soft=context.soft))
        if classes > 3:
            candidates.append(stage("ecoc", soft=context.soft, code=usual_code(classes)))
        if classes > MOST_PAIRED_CLASSES:
            candidates.append(stage("filter-tree"))
        return candidates

    def rule(self) -> DecisionRule:
        """Return the rule that takes the most likely class."""
        return MostLikely(self.stack)

"""One of many classes."""

from reductions_cli.arrays import Array, Bools, Floats
from reductions_cli.reductions.problems import Problem, onto_simplex
from reductions_cli.reductions.stack import StageRequest
from reductions_cli.tasks.base import (
    FEW_CLASSES,
    MANY_CLASSES,
    MOST_PAIRED_CLASSES,
    Context,
    Task,
    best_of,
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
    metric = "error"
    reports = ("by_class",)
    probabilities_need = "--stack 'oaa --soft', or 'oaa | probe'"

    def default_stages(self, context: Context) -> list[StageRequest]:
        classes = len(self.classes)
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
        classes, soft = len(self.classes), context.soft
        return (
            stage("oaa", soft=soft) * (classes <= MANY_CLASSES)
            + stage("pairs", soft=soft) * tries_pairs(classes, context)
            + stage("ecoc", soft=soft, code=usual_code(classes)) * (classes > 3)
            + stage("filter-tree") * (classes > MOST_PAIRED_CLASSES)
        )

    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        return best_of(scores, keys, allowed)

    def gives_probabilities(self, learner_does: bool) -> bool:
        return self.stack.stages[0].makes is Problem.PROBABILITY

    def class_scores(self, scores: Floats) -> Floats:
        return onto_simplex(scores)

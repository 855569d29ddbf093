"""Completing a stack, so that its leaves are problems that the learner can take."""

from collections.abc import Sequence
from typing import Any

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import UsageError
from reductions_cli.learners.base import Abilities, Learner
from reductions_cli.limits import Limits
from reductions_cli.problems import TWO_CLASS, Problem
from reductions_cli.reductions.cost_cap import has_common_offset, has_wide_range
from reductions_cli.reductions.least_cost import MeanCosts
from reductions_cli.reductions.registry import USUAL_STAGE
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.stacking import extend
from reductions_cli.training.training_set import TrainingSet

MOST_PAIRED_CLASSES = 32  # which make 496 subproblems
MANY_CLASSES = 256
_ROOMY = 4  # features for each class, from which one against all does as well as pairs
_LEAST_EXPLAINED = 0.9  # of the costs' variance, by the cheapest class alone


def default_stages(
    stack: Stack, abilities: Abilities, seed: int, data: TrainingSet | None = None
) -> list[StageRequest]:
    """Where the learner gives probabilities, one soft fit does the work of a whole sweep."""
    soft, classes = abilities.gives_probabilities, len(stack.classes)
    paired = classes <= MOST_PAIRED_CLASSES and (abilities.linear or not soft)

    def stage(name: str, **settings: Any) -> list[StageRequest]:
        return [StageRequest(name, settings | {"seed": seed})]

    if stack.problem in TWO_CLASS:
        return stage("probe") if stack.problem is Problem.PROBABILITY and not soft else []
    if stack.problem is Problem.QUANTILE:
        return stage("quanting")
    if stack.problem is Problem.BANDIT:
        if abilities.interactive and not soft:
            return stage("offset-tree")
        return stage("oaa") + ([] if soft else stage("probe"))
    if stack.problem is Problem.MULTICLASS:
        if paired:
            return stage("pairs", soft=soft)
        if not soft:
            return stage("oaa") + stage("probe", grid=5)
        # With few features, a line cannot part a class from all the others around it.
        crowded = abilities.linear and data is not None and data.width < _ROOMY * classes
        return stage("shortlist") if crowded and abilities.interactive else stage("oaa", soft=True)
    labels = data.labels if data else None
    shared = labels is not None and has_common_offset(labels.target)
    # Costing samples a wide range of costs thinly, and a comparison needs fewer rows than a mean.
    starved = labels is not None and not abilities.takes_weights and has_wide_range(labels.target)
    if (starved or (shared and stack.classes_left_out)) and classes <= MOST_PAIRED_CLASSES:
        return stage("wap")
    if not soft:
        return stage("secoc")
    if labels is not None and not stack.classes_left_out and costs_go_by_class(labels.target):
        return stage("least-cost", pairs=paired)
    return stage("oaa", relative=shared and not stack.classes_left_out)


def costs_go_by_class(costs: Floats) -> bool:
    """Whether an example's cheapest choice nearly tells how much dearer the others are."""
    excess = costs - costs.min(axis=1, keepdims=True)
    means = MeanCosts(costs.shape[1])
    means.add(excess)
    unexplained = ((excess - means.matrix()[excess.argmin(axis=1)]) ** 2).mean(axis=0).sum()
    return bool(unexplained <= (1 - _LEAST_EXPLAINED) * excess.var(axis=0).sum())


def add_stages(
    stack: Stack,
    requests: Sequence[StageRequest] | None,
    learner: str,
    abilities: Abilities,
    seed: int,
    limits: Limits,
    data: TrainingSet | None = None,
) -> None:
    """Add the stages that were asked for. With None, and no stages yet, choose them."""
    if requests is None:
        requests = [] if stack.stages else default_stages(stack, abilities, seed, data)
    extend(stack, requests, limits)
    if stack.makes not in TWO_CLASS:
        raise UsageError(
            f"a binary learner cannot take a {stack.makes} problem. "
            f"Start the stack with `{USUAL_STAGE[stack.makes]}`."
        )
    if stack.makes is Problem.PROBABILITY and not abilities.gives_probabilities:
        raise UsageError(
            f"`{stack.words()}` needs probabilities, and {learner} says only yes or no. "
            "Add `probe` to the stack."
        )


def add_costing(
    stack: Stack, data: TrainingSet, learner: Learner[Any, Any], seed: int, limits: Limits
) -> bool:
    """Only where weights would reach a learner that takes none. Returns whether it was added."""
    resampled = len(stack) > data.depth and stack.stages[-1].makes_weights is False
    uneven = not resampled and bool((data.labels.weight != data.labels.weight[:1]).any())
    if learner.abilities.takes_weights or not (stack.makes_weights or uneven):
        return False
    extend(stack, [StageRequest("costing", {"seed": seed})], limits)
    name = learner.record.name
    log.info(f"{name} takes no weights, so Costing was added: --stack '{stack.words()}'")
    return True

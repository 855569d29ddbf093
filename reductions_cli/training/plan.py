"""Completing a stack, so that its leaves are problems that the learner can take."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.errors import count
from reductions_cli.learners.base import Learner
from reductions_cli.learners.objects.learner import CONTRACT
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.bandit import Bandit
from reductions_cli.tasks.base import Context
from reductions_cli.tasks.logs import least_propensity
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.training_set import TrainingSet


def context_of(learner: Learner[Any, Any], data: TrainingSet | None = None) -> Context:
    can = learner.abilities
    context = Context(can.gives_probabilities, can.linear, can.takes_weights, can.interactive)
    if not data:
        return context
    per_row = data.entries / max(1, data.stored)
    context = replace(
        context, is_experiment=bool(data.featurizer and data.featurizer.schema.experiment)
    )
    return replace(context, labels=data.labels, features=data.width, features_per_row=per_row)


def seeded(requests: Iterable[StageRequest], seed: int) -> list[StageRequest]:
    return [StageRequest(each.name, {**each.settings, "seed": seed}) for each in requests]


def default_stages(
    stack: Stack, learner: Learner[Any, Any], seed: int, data: TrainingSet | None = None
) -> list[StageRequest]:
    return seeded(task_of(stack).default_stages(context_of(learner, data)), seed)


def complete(
    stack: Stack,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    seed: int,
    limits: Limits,
    data: TrainingSet | None = None,
) -> bool:
    """Add the stages that were asked for. With None, and no stages yet, choose them.

    Probing follows if a classifier object lacks probabilities that are needed. Given `data`,
    Costing follows if weights would reach a learner that takes none. Returns
    whether it did.
    """
    if requests is None:
        requests = [] if stack.stages else default_stages(stack, learner, seed, data)
    stack.extend(requests, limits)
    if stack.estimator and not stack.stages:
        stack.extend(default_stages(stack, learner, seed, data), limits)
    if (
        learner.record.contract == CONTRACT
        and stack.needs_probabilities
        and not learner.abilities.gives_probabilities
    ):
        stack.extend([StageRequest("probe", {"seed": seed})], limits)
    stack.check_ends_in_binary(learner.record.name, learner.abilities.gives_probabilities)
    if data is None or learner.abilities.takes_weights:
        return False
    resampled = len(stack) > data.depth and stack.stages[-1].makes_weights is False
    if needed := stack.makes_weights or (not resampled and data.labels.has_uneven_weights):
        stack.extend([StageRequest("costing", {"seed": seed})], limits)
    return needed


def plan_subproblems(
    given: TrainingInput,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    seed: int,
    progress: Progress,
) -> Subproblems:
    """Read the examples, and complete their stack for the learner."""
    stack = given.stack
    chooses = requests is None and not given.depth
    if not chooses:  # a slip in the stack should not wait for the reading
        complete(stack, requests, learner, seed, given.limits)
    data = read_training_set(given, learner, progress, learner.abilities.validates)
    if complete(stack, None if chooses else [], learner, seed, given.limits, data):
        name = learner.record.name
        log.info(f"{name} takes no weights, so Costing was added: --stack '{stack.words()}'")
    elif chooses:
        log.info(f"a {stack.problem} problem: --task {stack.problem} --stack '{stack.words()}'")
    return Subproblems(stack, data)


def read_training_set(
    given: TrainingInput,
    learner: Learner[Any, Any],
    progress: Progress,
    validates: bool,
    last: bool = True,
) -> TrainingSet:
    """The examples, with the tiny propensities of a log clipped."""
    data = TrainingSet(given, progress, learner.abilities.ordered, validates, last)
    if given.depth or not isinstance(task_of(given.stack), Bandit):
        return data
    propensities = data.labels.target[:, 2]
    floor = least_propensity(len(propensities), len(given.stack.classes))
    if clipped := int((propensities < floor).sum()):
        log.warn(
            f"{given.name}: {count(clipped, 'propensity', 'propensities')} of under {floor:.2g}, "
            f"down to {propensities.min():.2g}, would drown the other examples, and so will be "
            "clipped there. Check how they were logged."
        )
        np.maximum(propensities, floor, out=propensities)
    return data

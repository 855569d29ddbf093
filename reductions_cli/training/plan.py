"""This module completes a stack, so that its leaves are problems that the learner can take."""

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
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.base import Context
from reductions_cli.tasks.logs import least_propensity
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.training_set import TrainingSet


def context_of(learner: Learner[Any, Any], data: TrainingSet | None = None) -> Context:
    """Return what a task needs to know of the learner and the data, to choose a stack."""
    can = learner.abilities
    context = Context(can.gives_probabilities, can.linear, can.takes_weights, can.interactive)
    if not data:
        return context
    per_row = data.entries / max(1, data.stored)
    return replace(context, labels=data.labels, features=data.width, features_per_row=per_row)


def seeded(requests: Iterable[StageRequest], seed: int) -> list[StageRequest]:
    """Return the requests with this seed."""
    return [replace(each, settings={**each.settings, "seed": seed}) for each in requests]


def default_stages(
    stack: Stack, learner: Learner[Any, Any], seed: int, data: TrainingSet | None = None
) -> list[StageRequest]:
    """Return the stages that the stack's task chooses for this learner and data."""
    return seeded(task_of(stack).default_stages(context_of(learner, data)), seed)


def with_stages_for(
    stack: Stack,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    seed: int,
    limits: Limits,
    data: TrainingSet | None = None,
) -> Stack:
    """Return the stack with the stages that were asked for or, given None, the default ones.

    Probing follows if a classifier object lacks probabilities that are needed.
    """
    if requests is None:
        requests = [] if stack.stages else default_stages(stack, learner, seed, data)
    stack = stack.with_stages(requests, limits)
    if stack.every_stage and not stack.stages:  # `doubly-robust` alone makes no subproblems
        stack = stack.with_stages(default_stages(stack, learner, seed, data), limits)
    if (
        learner.record.contract == CONTRACT
        and stack.needs_probabilities
        and not learner.abilities.gives_probabilities
    ):
        stack = stack.with_stages([StageRequest("probe", {"seed": seed})], limits)
    stack.check_ends_in_binary(learner.record.name, learner.abilities.gives_probabilities)
    return stack


def with_costing_if_needed(
    stack: Stack, learner: Learner[Any, Any], seed: int, data: TrainingSet
) -> Stack:
    """Return the stack with Costing under it, if weights would reach a learner that takes none."""
    if learner.abilities.takes_weights:
        return stack
    is_resampled = len(stack) > data.depth and stack.stages[-1].makes_weights is False
    if stack.makes_weights or (not is_resampled and data.labels.has_uneven_weights):
        return stack.with_stages([StageRequest("costing", {"seed": seed})], data.limits)
    return stack


def complete_stack(
    spec: ProblemSpec,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    seed: int,
    data: TrainingSet,
) -> Stack:
    """Return a stack that takes these plain examples to subproblems that the learner can take."""
    stack = with_stages_for(Stack(spec), requests, learner, seed, data.limits, data)
    return with_costing_if_needed(stack, learner, seed, data)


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
        stack = with_stages_for(stack, requests, learner, seed, given.limits)
    data = read_training_set(given, learner, progress, learner.abilities.validates)
    if chooses:
        stack = with_stages_for(stack, None, learner, seed, given.limits, data)
    without_costing = stack
    stack = with_costing_if_needed(stack, learner, seed, data)
    if stack is not without_costing:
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
    """Return the examples, with the tiny propensities of a log clipped."""
    data = TrainingSet(given, progress, learner.abilities.ordered, validates, last)
    if given.depth or given.stack.problem is not Problem.BANDIT:
        return data
    propensities = data.labels.logged.propensity
    floor = least_propensity(len(propensities), len(given.stack.classes))
    if clipped := int((propensities < floor).sum()):
        log.warn(
            f"{given.name}: {count(clipped, 'propensity', 'propensities')} of under {floor:.2g}, "
            f"down to {propensities.min():.2g}, would drown the other examples, and so will be "
            "clipped there. Check how they were logged."
        )
        np.maximum(propensities, floor, out=propensities)
    return data

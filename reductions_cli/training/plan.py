"""This module completes a stack, so that its leaves are problems that the learner can take."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.errors import UsageError, count
from reductions_cli.learners.base import ALL_VERIFIED, Learner
from reductions_cli.learners.objects.learner import CONTRACT
from reductions_cli.limits import Limits
from reductions_cli.log import Progress
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.base import Context
from reductions_cli.tasks.logs import least_propensity
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.abilities import has_weights, verify_abilities
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet


def context_of(learner: Learner[Any, Any], data: TrainingSet | None = None) -> Context:
    """Return what a task needs to know of the learner and the data, to choose a stack."""
    can = learner.abilities
    context = Context(
        can.gives_probabilities,
        can.linear,
        can.takes_weights,
        can.interactive,
        learns_soft_labels=can.learns_soft_labels,
    )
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

    Probing follows if a classifier object lacks probabilities that are needed, or if a program's
    have failed their test.
    """
    if requests is None:
        requests = [] if stack.stages else default_stages(stack, learner, seed, data)
    stack = stack.with_stages(requests, limits)
    if stack.every_stage and not stack.stages:  # `doubly-robust` alone makes no subproblems
        stack = stack.with_stages(default_stages(stack, learner, seed, data), limits)
    can = learner.abilities
    has_failed = "gives_probabilities" in can.verified and can.verified != ALL_VERIFIED
    gets_probing = has_failed or learner.record.contract == CONTRACT
    if gets_probing and stack.needs_probabilities and not can.gives_probabilities:
        stack = stack.with_stages([StageRequest("probe", {"seed": seed})], limits)
    stack.check_ends_in_binary(learner.record.name, learner.abilities.gives_probabilities)
    return stack


def with_costing_if_needed(
    stack: Stack, learner: Learner[Any, Any], seed: int, data: TrainingSet
) -> Stack:
    """Return the stack with Costing under it, if weights would reach a learner that takes none."""
    if has_weights(stack, data) and not learner.abilities.takes_weights:
        return stack.with_stages([StageRequest("costing", {"seed": seed})], data.limits)
    return stack


def _with_verified_stages(
    given: Stack,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    data: TrainingSet,
    how: Training,
) -> Stack:
    """Return `with_stages_for`, which is planned again whenever the learner fails a test."""
    while True:
        stack = with_stages_for(given, requests, learner, how.seed, data.limits, data)
        if verify_abilities(learner, stack, data, how):
            return stack


def complete_stack(
    spec: ProblemSpec,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    data: TrainingSet,
    how: Training,
) -> Stack:
    """Return a stack that takes these plain examples to subproblems that the learner can take."""
    stack = _with_verified_stages(Stack(spec), requests, learner, data, how)
    return with_costing_if_needed(stack, learner, how.seed, data)


def plan_subproblems(
    given: TrainingInput,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    how: Training,
) -> Subproblems:
    """Read the examples, and complete their stack for the learner."""
    chooses = requests is None and not given.depth
    if not chooses:  # a slip in the stack should not wait for the reading
        with_stages_for(given.stack, requests, learner, how.seed, given.limits)
    data = read_training_set(given, learner, how.progress, learner.abilities.validates)
    stack = _with_verified_stages(given.stack, requests, learner, data, how)
    without_costing = stack
    stack = with_costing_if_needed(stack, learner, how.seed, data)
    if stack is not without_costing:
        name = learner.record.name
        log.info(f"{name} takes no weights, so Costing was added: --stack '{stack.words()}'")
    elif chooses:
        log.info(f"a {stack.problem} problem: --task {stack.problem} --stack '{stack.words()}'")
    return Subproblems(stack, data)


def check_features(given: TrainingInput, learner: Learner[Any, Any]) -> None:
    """Refuse an input whose features, raw or encoded, are not of the kind that a learner takes."""
    can = learner.abilities
    name = learner.record.name
    form = given.featurizer.schema.columns.raw if given.featurizer else can.raw
    if given.is_raw and form != can.raw:
        raise UsageError(
            f"{given.name} has raw features for a program, and {name} does not take them. Give "
            "--features raw to both the first filter and `train`, or to neither."
        )
    if not given.is_raw and not can.encoded:
        remedy = "Give it a table, or --features encoded"
        if given.featurizer:
            remedy = "Give --features raw to the first filter too, or train with --stack"
        raise UsageError(f"{name} takes raw features, and {given.name} has none for it. {remedy}.")


def read_training_set(
    given: TrainingInput,
    learner: Learner[Any, Any],
    progress: Progress,
    validates: bool,
    last: bool = True,
) -> TrainingSet:
    """Return the examples, with the tiny propensities of a log clipped."""
    check_features(given, learner)
    data = TrainingSet(given, progress, learner.abilities.ordered, validates, last)
    if given.depth or given.stack.problem is not Problem.BANDIT:
        return data
    propensities = data.labels.logged.propensity
    floor = least_propensity(len(propensities), len(given.stack.classes))
    if clipped := int((propensities < floor).sum()):
        log.warn(
            f"{given.name}: {count(clipped, 'propensity', 'propensities')} of under {floor:.2g}, "
            f"down to {propensities.min():.2g}, would outweigh the other examples, and so will be "
            "clipped there. Check how they were logged."
        )
        np.maximum(propensities, floor, out=propensities)
    return data

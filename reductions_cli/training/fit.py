"""This module trains a learner on every leaf of a stack."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.data.common_features import CommonFeatures
from reductions_cli.data.labels import Labels
from reductions_cli.decisions.f1_threshold import fit_threshold
from reductions_cli.errors import UsageError, count, show
from reductions_cli.learners.base import ALL_VERIFIED, Learner
from reductions_cli.log import Progress
from reductions_cli.model.classifiers import unpack
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.prediction.stored_rows import HOLDS_SUPPORT_VECTORS, holds_support_vectors
from reductions_cli.reductions.doubly_robust import DoublyRobust
from reductions_cli.reductions.effects import Effects
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.row_maker import row_maker_of
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.training.cross_fitting import CrossFitting
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.plan import plan_subproblems
from reductions_cli.training.sanity import sample_to_check, warn_if_worse_than_constant
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.trainer import Trainer, Training
from reductions_cli.training.training_set import TrainingSet
from reductions_cli.training.validator import Validator

NO_BETTER_THAN_CONSTANT = (
    "on its validation set the model does no better than a constant prediction. Check that the "
    "features say something about the label, or add examples."
)
_CLEAR_GAIN = 0.2


def train(
    given: TrainingInput,
    requests: Sequence[StageRequest] | None,
    learner: Learner[Any, Any],
    how: Training,
) -> TrainedModel:
    """Return a trained model.

    With no `requests`, plain examples get a stack that suits them and the learner.
    """
    if given.has_validation and not learner.abilities.validates:
        log.warn(
            f"--valid is not used: {learner.record.name} holds nothing out, and there is no --tune."
        )
    subproblems = plan_subproblems(given, requests, learner, how)
    # A preset's own probabilities are sound, and the default learner validates them itself.
    is_checked = learner.abilities.verified == ALL_VERIFIED and learner.record.preset
    sample = None
    if subproblems.stack.problem is Problem.PROBABILITY and not (given.depth or is_checked):
        sample = sample_to_check(subproblems.data)
    model = fit_model(subproblems, learner, how)
    warn_about(model, learner)
    if sample and model.classifiers:
        aside = replace(how, cache=None, progress=Progress())
        predictor = Predictor(model, learner, retry=how.retry)
        warn_if_worse_than_constant(predictor, requests, sample, cross_fitting(learner, aside))
    return model


def warn_about(model: TrainedModel, learner: Learner[Any, Any]) -> None:
    """Say what the user should know of a model that has just been trained."""
    if holds_support_vectors(model):
        log.warn(HOLDS_SUPPORT_VECTORS)
    _warn_if_constant(model, learner)


def _warn_if_constant(model: TrainedModel, learner: Learner[Any, Any]) -> None:
    if first := model.stack.find(Effects):
        if first.is_constant:
            tied = np.flatnonzero(first.means == min(first.means)).tolist()
            control = model.stack.spec.arms.control if model.stack.spec.arms else None
            best = model.stack.names[control if control in tied else tied[0]]  # it wins a tie
            log.warn(
                "validation found no difference between rows in what is best for them, so every "
                f"row gets {show(best)}, the best overall."
            )
        return
    if not model.classifiers:
        log.warn(
            "no subproblem had two labels and a feature, so every prediction will be the same."
        )
        return
    if not learner.abilities.validates:
        return
    # Early stopping picks the luckiest round, and the luckiest of many subproblems is luckier yet.
    luck = 1.3 + math.sqrt(2 * math.log(len(model.classifiers)))
    any_validated = False
    for classifier in model.classifiers.values():
        if validated := learner.validation(unpack(classifier)):
            if validated.standard_errors > luck or validated.gain > _CLEAR_GAIN:
                return
            any_validated = True
    if any_validated:
        log.warn(NO_BETTER_THAN_CONSTANT)


def cross_fitting(learner: Learner[Any, Any], how: Training) -> CrossFitting:
    """Return the means to cross-fit models with this learner."""
    fit = partial(fit_model, learner=learner, how=replace(how, one_classifier=False))
    return CrossFitting(learner, fit, how)


def estimated_costs(
    stack: Stack, data: TrainingSet, learner: Learner[Any, Any], how: Training
) -> Labels:
    """Return a log as the costs that the stack's `doubly-robust` stage makes of it."""
    stage = stack.find(DoublyRobust)
    assert stage
    stage.fit([data.for_training(data.labels)])
    fitting = replace(cross_fitting(learner, replace(how, seed=stage.seed)), folds=stage.folds)
    estimates = np.zeros((len(data.labels), len(stack.classes)))
    for rows, scores in fitting.costs(stack, data):
        estimates[rows] = scores
    return stage.costs(data.labels, estimates)


def _common_features(plan: Subproblems, trainer: Trainer) -> CommonFeatures | None:
    """Return the baseline of reasons, for VW lines that are neither lists nor ordered text."""
    table = trainer.table
    if (
        plan.data.featurizer
        or row_maker_of(plan.stack)
        or trainer.space.ordered
        or table.raw
        or not table.unscaled
    ):
        return None
    return CommonFeatures.measure(table.unscaled(), table.height, table.words)


def fit_model(plan: Subproblems, learner: Learner[Any, Any], how: Training) -> TrainedModel:
    """Train a classifier for each of the planned subproblems, and return the model."""
    if plan.stack.find(DoublyRobust):
        plan.data = plan.data.with_only(estimated_costs(plan.stack, plan.data, learner, how))
    if how.one_classifier and plan.data.is_raw:
        raise UsageError(
            "--one-classifier adds each subproblem's identity to the features, so it cannot use "
            "raw ones. Leave it out, or give --features encoded."
        )
    learner = learner.for_stack(plan.stack)
    if any(stage.noisy for stage in plan.stack.stages):
        if how.one_classifier:
            raise UsageError("`effects` needs a classifier for each fold. Drop --one-classifier.")
        learner = learner.for_noisy_labels(len(plan.data.labels))
    if not learner.abilities.validates:
        plan.data = plan.data.with_only(plan.data.for_training(plan.data.labels))
    trainer = Trainer(plan, learner, how)
    if trainer.adaptive or not how.one_classifier:
        trainer.train_each_leaf()
    if how.one_classifier:
        trainer.train_one_classifier()
    if how.cache and how.cache.reused:
        log.info(f"reused {count(how.cache.reused, 'subproblem')} from an earlier run.")
    model = TrainedModel(
        plan.stack,
        trainer.space,
        learner.record,
        dict(sorted(trainer.constants.items())),
        trainer.classifiers,
        trainer.table.height,
        crossed=how.one_classifier and learner.abilities.linear,
        featurizer=plan.data.featurizer,
        sketch=trainer.sketch,
        seed=how.seed,
        common_features=_common_features(plan, trainer),
    )
    trained = Validator(model, learner, trainer.table, trainer.subproblems, how.executor, how.retry)
    fit_threshold(plan.stack, trained)
    return model

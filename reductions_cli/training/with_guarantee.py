"""This module trains with a conformal guarantee, for which it holds out a calibration set."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import SamplingDesign
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.decisions.conformal_rules import conformal_rule
from reductions_cli.decisions.guarantee import Guarantee
from reductions_cli.errors import DataError, UsageError
from reductions_cli.learners.base import Learner
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.conformal_calibration import calibrated, check_unweighted
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.base import FEW_CLASSES, Task, stage
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.input import TrainingInput
from reductions_cli.training.plan import check_features, seeded
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_ONE_IN = 5
_ENOUGH_FOR_COVERAGE = 2_000  # rows, which settle it to within a point or so
_ENOUGH = 20_000
_SPLIT_KEY = 0xCA11B  # so that these rows are not those of any validation set
_FINE_GRID = 20  # Probing's thresholds, where the classes are few
_COARSE_GRID = 10
Train = Callable[[TrainingInput, Sequence[StageRequest] | None], TrainedModel]


class _Stored(TrainingInput):
    """These are some examples of a training set, to be read again."""

    def __init__(self, given: TrainingInput, data: TrainingSet, labels: Labels) -> None:
        super().__init__(given.name, given.limits, given.stack, given.featurizer)
        self.is_raw = given.is_raw
        self._data = data
        self._labels = labels

    def examples(self, vocabulary: Vocabulary, *, last: bool) -> Iterator[Examples]:
        names = self._data.names
        vocabulary.numbers_of(names)
        return self._data.examples(self._labels, names)


def train_with_guarantee(
    given: TrainingInput,
    requests: Sequence[StageRequest] | None,
    asked: Guarantee,
    train: Train,
    learner: Learner[Any, Any],
    how: Training,
    balanced: bool = False,
    calibrate_on_valid: Callable[[Predictor], TrainedModel] | None = None,
) -> TrainedModel:
    """Return a model that keeps the guarantee on rows that it was not trained on.

    They are those of --valid, or else some of the given ones. If the classes are `balanced`,
    their weights are for training alone.
    """
    if given.depth:
        raise UsageError(
            f"{asked.flags} needs the original labels, and this is a reduced stream. Give `train` "
            f"--stack '{given.stack.words()}', or `reductions calibrate` the model afterwards."
        )
    schema = given.featurizer.schema if given.featurizer else None
    if schema and schema.named("amount"):
        raise UsageError(
            f"{asked.flags} is a guarantee for rows of equal weight. Leave out --amount."
        )
    conformal_rule(task_of(given.stack).rule(), asked)
    if requests is None:
        requests = _stages_with_fine_scores(given.stack, learner, how.seed)
    check_features(given, learner)
    data = TrainingSet(given, how.progress, learner.abilities.ordered)
    if balanced:  # the weights then differ between classes, but must not within one
        for target in np.unique(data.labels.target):
            check_unweighted(asked, data.labels.weight[data.labels.target == target], given.name)
    else:
        check_unweighted(asked, data.labels.weight, given.name)
    if calibrate_on_valid:
        model = train(_Stored(given, data, data.labels), requests)
        how.progress.begin("calibrating")
        return calibrate_on_valid(Predictor(model, learner, retry=how.retry))
    training, held, design = _set_aside(data, task_of(given.stack), asked, how.seed, given.name)
    model = train(_Stored(given, data, training), requests)

    how.progress.begin("calibrating")
    asked = replace(asked, in_time=data.design.times is not None)
    predictor = Predictor(model, learner, retry=how.retry)
    predictor = predictor.with_rule(conformal_rule(predictor.rule, asked))
    parts = data.examples(replace(held, weight=np.ones(len(held))), predictor.input_names)
    return calibrated(predictor, asked, parts, given.name, design)


def _stages_with_fine_scores(
    stack: Stack, learner: Learner[Any, Any], seed: int
) -> Sequence[StageRequest] | None:
    """Return stages for many classes, if the default ones would give only votes."""
    if stack.problem is not Problem.MULTICLASS or learner.abilities.gives_probabilities:
        return None
    grid = _FINE_GRID if len(stack.classes) <= FEW_CLASSES else _COARSE_GRID
    return seeded([stage("oaa"), stage("probe", grid=grid)], seed)


def _set_aside(
    data: TrainingSet, task: Task, asked: Guarantee, seed: int, name: str
) -> tuple[Labels, Labels, SamplingDesign]:
    """Return the examples to train on, those to calibrate on, and the latter's design."""
    labels = data.labels
    size = len(data.labels)
    design = data.design_of_examples()
    subsets = [np.ones(size, bool)]
    if asked.per_class:
        subsets = [labels.target == target for target in np.unique(labels.target)]
    fewest = min(int(design.take(rows).effective_units(int(rows.sum())) + 1e-9) for rows in subsets)
    if fewest < 2 * asked.fewest_rows:
        noun = "labelled rows"
        if design.units is not None:
            noun = "different labelled rows" if design.groups is None else "groups of like size"
        of_each = ""
        there_are = "there are"
        if asked.per_class:
            of_each = " of each class"
            there_are = "the rarest has"
        raise DataError(
            f"{name}: {asked.flags} needs at least {2 * asked.fewest_rows:,} {noun}{of_each}, "
            f"half of them to calibrate on, and {there_are} {fewest:,}. Give more, or ask for a "
            "weaker guarantee."
        )
    needed = math.ceil(asked.fewest_rows * size / fewest)
    enough = _ENOUGH_FOR_COVERAGE if asked.coverage and not asked.per_class else _ENOUGH
    one_in = max(2, min(max(_ONE_IN, size // enough), size // (2 * needed)))
    strata = task.strata(labels) if asked.per_class else np.zeros(size)
    folds = design.folds(one_in, 1, strata, uniform(seed, _SPLIT_KEY, labels.row))
    if not folds:
        raise DataError(
            f"{name}: the rows are all of one group, so none can be held out for calibration. "
            "Give --valid."
        )
    training, held = folds[0]
    return labels.take(training), labels.take(held), design.take(held)

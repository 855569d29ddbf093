"""Cross-fitting scores each example with a model that was fitted on the other folds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.examples import Examples
from reductions_cli.data.lists import Lists
from reductions_cli.data.matrix import Matrix
from reductions_cli.learners.base import Learner
from reductions_cli.model.trained import TrainedModel
from reductions_cli.prediction.predictor import Predictor
from reductions_cli.randomness import uniform
from reductions_cli.reductions.doubly_robust import FOLDS
from reductions_cli.reductions.stack import Stack, StageRequest
from reductions_cli.tasks.lists import leading_rows, members_in
from reductions_cli.tasks.logs import LogTask
from reductions_cli.tasks.registry import task_of
from reductions_cli.training.plan import complete_stack, context_of, seeded
from reductions_cli.training.subproblems import Subproblems
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_ROWS_AT_ONCE = 1 << 15
_FOLD_KEY = 0xF01D  # so that these folds are not those of any validation set


@dataclass(frozen=True)
class CrossFitting:
    """This holds the learner, and the way to fit it on each fold's complement."""

    learner: Learner[Any, Any]
    fit: Callable[[Subproblems], TrainedModel]
    how: Training
    folds: int = FOLDS.default
    most_examples: int | None = None  # to fit one model on

    def scores(
        self, given: Stack, requests: Sequence[StageRequest], data: TrainingSet
    ) -> Iterator[tuple[Ints, Floats]]:
        """Yield some positions in `data.labels`, in whole lists, and their scores.

        A group, or a row and its duplicates, share a fold. One with nothing outside it to learn
        from is left out.
        """
        task = task_of(given)
        labels = data.labels
        design = data.design_of_examples()
        units = np.arange(len(labels)) if design.units is None else design.units
        draws = uniform(self.how.seed, _FOLD_KEY, units)
        folds = design.assign_folds(self.folds, np.zeros(len(labels)), draws)
        usable = task.encodable(labels) & (labels.weight > 0)
        if self.most_examples:
            others = len(leading_rows(task, labels)) * (1 - 1 / self.folds)
            usable &= draws * others < self.most_examples
        for fold in np.unique(folds):
            training = data.for_training(labels.take(usable & (folds != fold)))
            if not len(training):
                continue
            part = data.with_only(training)
            stages = seeded(requests, self.how.seed)
            stack = complete_stack(given.spec, stages, self.learner, part, self.how)
            with log.warnings_only():
                model = self.fit(Subproblems(stack, part))
            predictor = Predictor(model, self.learner, retry=self.how.retry)
            yield from _scores(predictor, data, np.flatnonzero(folds == fold))

    def costs(self, given: Stack, data: TrainingSet) -> Iterator[tuple[Ints, Floats]]:
        """Yield the `scores` of a log's cost model."""
        task = task_of(given)
        assert isinstance(task, LogTask)
        return self.scores(given, task.cost_model_stages(context_of(self.learner)), data)


def _scores(predictor: Predictor, data: TrainingSet, held: Ints) -> Iterator[tuple[Ints, Floats]]:
    members = members_in(predictor.task, data.labels.take(held))
    if members is None:
        parts = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(held), _ROWS_AT_ONCE)]
    else:
        parts = list(Lists.of_members(members).parts(_ROWS_AT_ONCE))
    for part in parts:
        labels = data.labels.take(held[part])
        matrix = Matrix.join(list(data.features(labels.index, predictor.input_names)))
        members = members_in(predictor.task, labels)
        examples = Examples(matrix, labels.row, members=members, raw=data.raw_rows(labels.index))
        yield held[part], predictor.predict(examples).scores

"""Estimating the propensities of a log that has none, as a multiclass problem, out of fold."""

from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Floats
from reductions_cli.errors import UsageError
from reductions_cli.io.dataset import Batch, Dataset, Derived
from reductions_cli.io.examples import PlainExamples
from reductions_cli.io.labels.parsing import read_each, split_unlogged
from reductions_cli.learners.catalog import DEFAULT, learner_to_train
from reductions_cli.tasks.base import LabelOptions, stage
from reductions_cli.tasks.multiclass import Multiclass
from reductions_cli.training.fit import cross_fitting
from reductions_cli.training.trainer import Training
from reductions_cli.training.training_set import TrainingSet

_FLOOR = 0.1  # of the propensity that equally likely actions would have
_NEARLY_CERTAIN = 0.95


class _Relabelled(Derived):
    """With no `propensities`, each label is the action alone. With them, it is a whole log's."""

    def __init__(self, origin: Dataset, propensities: Floats | None = None) -> None:
        super().__init__(origin)
        self._propensities = propensities

    def batches(self, *, last: bool) -> Iterator[Batch]:
        done = 0
        for given in self.origin.batches(last=last):
            batch, parts = read_each(self.origin.without_bad_features(given), split_unlogged, self)
            labels = [b""] * len(batch)
            for at, (action, cost, weight) in enumerate(parts):
                if not action:
                    continue
                if self._propensities is None:
                    labels[at] = b"%s %r" % (action, weight)
                else:
                    propensity = self._propensities[done]
                    labels[at] = b"%s:%r:%.7g %r" % (action, cost, propensity, weight)
                done += 1
            yield replace(batch, labels=labels)

    def without_bad_features(self, batch: Batch) -> Batch:
        return batch

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        self.origin.warn_of_drift(known, trained)


def with_propensities(dataset: Dataset, how: Training) -> Dataset:
    """The log that `ACTION:COST` labels make. The default learner gives the probabilities."""
    if dataset.has_lists:
        raise UsageError(
            "--estimate-propensities is for a log with one line for each example. Give each "
            "block's logged line its probability, and leave the flag out."
        )
    examples = PlainExamples(_Relabelled(dataset), LabelOptions(Multiclass.problem))
    data = TrainingSet(examples, 0, how.progress, last=False)
    actions, learner = len(examples.stack.classes), learner_to_train(DEFAULT, ())
    estimates = np.full(data.stored, 1 / actions)
    for rows, scores in cross_fitting(learner, how).scores(
        examples.stack, stage("oaa", soft=True), data
    ):
        labels = data.labels.take(rows)
        estimates[labels.index] = scores[np.arange(len(rows)), labels.target]
    floor = _FLOOR / actions
    log.warn(
        f"{dataset.name}: the propensities are estimates, so the result holds only if the features "
        f"explain how the actions were chosen. {np.mean(estimates < floor):.1%} of them were "
        f"clipped at {floor:.2g}."
    )
    if estimates.mean() > _NEARLY_CERTAIN:
        log.warn(
            f"{dataset.name}: the features all but decide the action, so this log says little "
            "about other choices. Make one with `predict --explore`."
        )
    return _Relabelled(dataset, np.clip(estimates, floor, 1))

"""Under --estimate-propensities, a log that has none becomes a dataset that has estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from reductions_cli.datasets.base import AnyBatch, Dataset, Derived
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.opening import holds_choices
from reductions_cli.datasets.plain_input import PlainExamples
from reductions_cli.errors import UsageError
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.vw.labels import split_unlogged
from reductions_cli.learners.builtin.arguments import DEFAULT
from reductions_cli.learners.catalog import learner_to_train
from reductions_cli.reductions.problems import Problem
from reductions_cli.training.propensities import estimate_propensities
from reductions_cli.training.trainer import Training


class _Relabelled(Derived):
    """This is a log with no propensities, whose batches a subclass gives other labels."""

    def _sound_batches(self, last: bool) -> Iterator[AnyBatch]:
        for batch in self.origin.batches(last=last):
            batch = batch.without_bad_features(self.bad_lines)
            if isinstance(batch, ArrayBatch) and batch.labels.form != "logged":
                raise UsageError(
                    f"{batch.name}: --estimate-propensities is for a log. Give the action's "
                    "column to --label and one to --cost, or leave the flag out."
                )
            yield batch


class _Actions(_Relabelled):
    """Each label is the action alone, so that the actions are a multiclass problem."""

    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        for batch in self._sound_batches(last):
            if isinstance(batch, ArrayBatch):
                actions = batch.labels.classes.astype(np.int64)
                yield replace(batch, labels=replace(batch.labels, form="class", targets=actions))
            else:
                batch, parts = batch.parse_labels(split_unlogged, self.bad_lines)
                labels = [b"%s %r" % (name, weight) if name else b"" for name, _, weight in parts]
                yield replace(batch, labels=labels)


class _WholeLog(_Relabelled):
    """Each label has its action, its cost and an estimate of its propensity."""

    def __init__(self, origin: Dataset, propensities: Sequence[float]) -> None:
        super().__init__(origin)
        self._propensities = propensities

    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        remaining = iter(self._propensities)
        for batch in self._sound_batches(last):
            if isinstance(batch, ArrayBatch):
                known = batch.labels.known
                targets = batch.labels.targets.copy()
                targets[known, 2] = list(islice(remaining, int(known.sum())))
                yield replace(batch, labels=replace(batch.labels, targets=targets))
            else:
                batch, parts = batch.parse_labels(split_unlogged, self.bad_lines)
                labels = [
                    b"%s:%r:%r %r" % (name, cost, next(remaining), weight) if name else b""
                    for name, cost, weight in parts
                ]
                yield replace(batch, labels=labels)


def lacks_propensities(dataset: Dataset) -> bool:
    """Return whether the first labels are those of a log with no propensities."""
    batch = next(LabelledBatches(dataset).read(last=False), None)
    return bool(batch and batch.lacks_propensities())


def with_propensities(dataset: Dataset, how: Training) -> Dataset:
    """Return the log that these actions and costs make. The default learner estimates the rest."""
    if dataset.has_lists or holds_choices(dataset):
        raise UsageError(
            "--estimate-propensities is for a log with one line for each example. Give each "
            "block's logged line its probability, and leave the flag out."
        )
    schema = dataset.featurizer.schema if dataset.featurizer else None
    if schema and not schema.labels.experiment and not lacks_propensities(dataset):
        raise UsageError(
            f"{dataset.name}: --estimate-propensities is for a log that has none. Give the "
            "action's column to --label and one to --cost, with no --propensity."
        )
    actions = PlainExamples(_Actions(dataset), LabelOptions(Problem.MULTICLASS))
    estimates = estimate_propensities(actions, learner_to_train(DEFAULT, ()), how)
    # They are rounded to the digits that `predict --explore` logs.
    return _WholeLog(dataset, [float(f"{each:.7g}") for each in estimates.tolist()])

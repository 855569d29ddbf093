"""A log that has no propensities, as a dataset that has estimates of them."""

from collections.abc import Container, Iterator
from dataclasses import replace

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.classes import as_text
from reductions_cli.datasets.base import Dataset, Derived
from reductions_cli.datasets.label_options import LabelOptions
from reductions_cli.datasets.label_statistics import LabelledBatches
from reductions_cli.datasets.plain_input import PlainExamples
from reductions_cli.errors import UsageError
from reductions_cli.formats.batch import Batch
from reductions_cli.formats.label_arrays import LabelArrays
from reductions_cli.formats.vw.labels import read_each, split_unlogged
from reductions_cli.learners.catalog import DEFAULT, learner_to_train
from reductions_cli.reductions.problems import Problem
from reductions_cli.training.propensities import estimate_propensities
from reductions_cli.training.trainer import Training


class _Relabelled(Derived):
    """With no `propensities`, each label is the action alone. With them, it is a whole log's."""

    def __init__(self, origin: Dataset, propensities: Floats | None = None) -> None:
        super().__init__(origin)
        self._propensities = propensities
        self._is_experiment = origin.is_experiment

    def batches(self, *, last: bool) -> Iterator[Batch]:
        done = 0
        for given in self.origin.batches(last=last):
            batch, labels = self._actions_and_costs(self.origin.without_bad_features(given))
            targets = labels.targets.copy()
            size = int(labels.known.sum())
            if self._propensities is None:
                labels = replace(labels, form="class", targets=targets[:, 0].astype(np.int64))
            else:
                targets[labels.known, 2] = self._propensities[done : (done := done + size)]
                labels = replace(labels, targets=targets)
            yield replace(batch, labels=labels)

    def _actions_and_costs(self, batch: Batch) -> tuple[Batch, LabelArrays]:
        labels = batch.labels
        if (
            isinstance(labels, LabelArrays)
            and labels.form == "logged"
            and (self._is_experiment or np.isnan(labels.targets[labels.known, 2]).all())
        ):
            return batch, labels
        batch, parts = read_each(batch, split_unlogged, self)
        names: dict[bytes, int] = {}
        rows = [
            (names.setdefault(action, len(names)), cost, np.nan, w) for action, cost, w in parts
        ]
        table = np.reshape(rows, (-1, 4))
        known = np.array([bool(p[0]) for p in parts], bool)
        return batch, LabelArrays(
            "logged", [*map(as_text, names)], table[:, :3], table[:, 3], known
        )

    def without_bad_features(self, batch: Batch) -> Batch:
        return batch

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        self.origin.warn_of_drift(known, trained)


def lacks_propensities(dataset: Dataset) -> bool:
    """Return whether the first labels are those of a log with no propensities: `ACTION:COST`."""
    batch = next(LabelledBatches(dataset).read(last=False), None)
    return bool(batch and all(label.count(b":") == 1 for label in batch.labels))


def with_propensities(dataset: Dataset, how: Training) -> Dataset:
    """The log that `ACTION:COST` labels make. The default learner gives the probabilities."""
    if dataset.has_lists:
        raise UsageError(
            "--estimate-propensities is for a log with one line for each example. Give each "
            "block's logged line its probability, and leave the flag out."
        )
    actions = PlainExamples(_Relabelled(dataset), LabelOptions(Problem.MULTICLASS))
    estimates = estimate_propensities(actions, learner_to_train(DEFAULT, ()), how)
    # To the digits that `predict --explore` logs.
    return _Relabelled(dataset, np.array([float(f"{each:.7g}") for each in estimates.tolist()]))

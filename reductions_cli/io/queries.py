"""Reading test examples: their features in a model's numbering, and their labels if needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reductions_cli import log
from reductions_cli.arrays import Array, Bools, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.matrix import Matrix
from reductions_cli.data.scaling import FeatureSpace
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.errors import DataError
from reductions_cli.features.featurizer import Featurizer
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.datasets import model_dataset
from reductions_cli.io.labels.query_labels import QueryLabels
from reductions_cli.io.labels.statistics import LabelledBatches
from reductions_cli.io.stream import looks_reduced
from reductions_cli.reductions.row_maker import source_names
from reductions_cli.reductions.stack import Stack
from reductions_cli.tasks.base import Task


@dataclass(frozen=True)
class Queries:
    """Some examples to predict."""

    matrix: Matrix
    keys: Array  # to break ties by. They come from the features, never from the position
    tags: Sequence[bytes] = ()
    allowed: Bools | None = None  # the classes that each example may be given
    labels: Labels | None = None
    task: Task | None = None  # that the labels pose, which may not be the model's
    line_numbers: Sequence[int] = ()
    records: Sequence[bytes] = ()  # as in a batch
    members: Array | None = None  # likewise

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def join(cls, parts: Sequence["Queries"]) -> "Queries":
        allowed = [part.allowed for part in parts if part.allowed is not None]
        labels = [part.labels for part in parts if part.labels is not None]
        members = [part.members for part in parts if part.members is not None]
        return cls(
            Matrix.join([part.matrix for part in parts]),
            np.concatenate([part.keys for part in parts]),
            [tag for part in parts for tag in part.tags],
            np.concatenate(allowed) if allowed else None,
            Labels.join(labels) if labels else None,
            parts[0].task,
            [number for part in parts for number in part.line_numbers],
            [record for part in parts for record in part.records],
            np.concatenate(members) if members else None,
        )

    def take(self, rows: Ints) -> "Queries":
        """Some rows, without what only printing needs."""
        return Queries(
            self.matrix.take(rows),
            self.keys[rows],
            allowed=None if self.allowed is None else self.allowed[rows],
            labels=None if self.labels is None else self.labels.take(rows),
            task=self.task,
            members=None if self.members is None else self.members[rows],
        )


def input_names(stack: Stack, space: FeatureSpace) -> Sequence[bytes]:
    """The features that a model reads: the learner's, or those that they are made from."""
    return source_names(space.names) if stack.row_maker else space.names


class QueryReader:
    def __init__(
        self,
        dataset: Dataset,
        task: Task,
        featurizer: Featurizer | None,
        space: FeatureSpace,
        labelled: bool,
        lists: bool | None = None,
    ) -> None:
        """If `labelled`, examples with no label are skipped.

        `lists` says whether labels list the classes allowed. None is for finding out.
        """
        self._is_stream = looks_reduced(dataset)
        if not self._is_stream:
            dataset = model_dataset(dataset, task.stack, featurizer, labelled=labelled)
        self._dataset, self._task = dataset, task
        self._labelled = LabelledBatches(dataset, task) if labelled else None
        self._vocabulary = Vocabulary(
            input_names(task.stack, space), grows=False, ordered=space.ordered
        )
        self._labels = QueryLabels(dataset, task, lists)
        self._examples = 0
        self._choices: set[int] = set()  # how many classes an example allows

    def warn_of_drift(self, trained: int) -> None:
        self._dataset.warn_of_drift(self._vocabulary.numbers, trained)

    def read(self, most_rows: int) -> Iterator[Queries]:
        dataset = self._dataset
        if self._is_stream:
            raise DataError(
                f"{dataset.name}: this is a reduced stream, by its header or its tags, and a model "
                "answers the original problem. Give it the examples as they were before `reduce`."
            )
        if self._labelled:
            batches = self._labelled.read(last=True)
        else:
            self._labels.look_ahead()
            batches = map(dataset.without_bad_features, dataset.batches_to_predict())
        for batch in batches:
            yield from filter(None, map(self._read, batch.parts(most_rows)))
        self._report()

    def _read(self, batch: Batch) -> Queries:
        labels = None
        if self._labelled:
            batch, labels = self._labels.truth(batch)
            allowed = (self._labels.posed or self._task).allowed(labels)
        else:
            batch, allowed = self._labels.allowed(batch)
        if allowed is not None:
            self._choices.update(np.unique(allowed.sum(axis=1)).tolist())
            self._examples += len(batch)
        matrix = self._dataset.matrix(batch, self._vocabulary)
        keys = matrix.fingerprints() if self._task.can_tie else np.zeros(len(matrix), np.uint64)
        return Queries(
            matrix,
            keys,
            batch.tags,
            allowed,
            labels,
            self._labels.posed,
            batch.numbers,
            batch.records,
            batch.members,
        )

    def _report(self) -> None:
        name = self._dataset.name
        (self._labelled.report if self._labelled else self._dataset.report_skipped)()
        self._labels.report()
        one_choice = self._choices == {1} and not self._labels.lists
        if one_choice and min(self._examples, len(self._task.classes)) > 1:
            log.warn(
                f"every example of {name} allows one class, so that is its answer. "
                "To a cost model, a label lists the classes allowed: remove it for a free choice."
            )
        seen, unknown = self._vocabulary.seen, self._vocabulary.unknown
        if unknown > 0.9 * seen and self._vocabulary:
            log.warn(
                f"the model knows only {1 - unknown / seen:.0%} of the features in {name}. "
                "It is probably the wrong file, or another namespace."
            )

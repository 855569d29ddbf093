"""Training reads a dataset as batches whose labels have been parsed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.design_features import split_design
from reductions_cli.data.examples import Examples
from reductions_cli.data.labels import Labels
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.datasets.base import AnyBatch, Dataset
from reductions_cli.reductions.stack import Stack
from reductions_cli.training.input import TrainingInput

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer


class LabelledBatch(NamedTuple):
    """This is a batch with its parsed labels."""

    batch: AnyBatch
    labels: Labels  # `index` points into the batch, and examples may share an index


def as_examples(
    batches: Iterable[LabelledBatch], dataset: Dataset, vocabulary: Vocabulary, is_raw: bool
) -> Iterator[Examples]:
    """Yield the batches as `Examples`, with their features in the vocabulary's numbering."""
    done = 0
    for batch, labels in batches:
        matrix, design = split_design(batch.matrix(vocabulary, dataset.bad_lines), vocabulary)
        labels = replace(labels, index=labels.index + done)
        keys = np.zeros(len(matrix), np.uint64)
        raw = batch.raw_rows() if is_raw else None
        yield Examples(matrix, keys, labels, design=design, raw=raw)
        done += len(matrix)


class LabelledInput(TrainingInput):
    """This is training input that comes from a dataset."""

    class_weights: Floats | None = None  # of --balanced

    def __init__(self, dataset: Dataset, stack: Stack, featurizer: Featurizer | None) -> None:
        super().__init__(dataset.name, dataset.limits, stack, featurizer)
        self.dataset = dataset
        self.is_raw = dataset.is_raw

    @abstractmethod
    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        """Read from the start. Only the `last` reading remarks on what it met."""

    def examples(self, vocabulary: Vocabulary, *, last: bool) -> Iterator[Examples]:
        """Yield the examples from the start."""
        return as_examples(self.batches(last=last), self.dataset, vocabulary, self.is_raw)

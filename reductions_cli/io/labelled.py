"""The interface of training examples: batches with their labels read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.reductions.stack import Stack

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer


class LabelledBatch(NamedTuple):
    batch: Batch
    labels: Labels  # `index` points into the batch, and examples may share an index


class Examples(ABC):
    dataset: Dataset
    stack: Stack  # the problem, and the stages that these examples have been through
    featurizer: Featurizer | None = None
    class_weights: Floats | None = None  # of --balanced

    @abstractmethod
    def batches(self, *, last: bool) -> Iterator[LabelledBatch]:
        """Read from the start. Only the `last` reading remarks on what it met."""

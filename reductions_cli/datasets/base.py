"""A dataset is an opened source. It yields batches, whose labels a label codec then reads."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from reductions_cli.arrays import Ints
from reductions_cli.formats.array_batch import ArrayBatch
from reductions_cli.formats.bad_lines import BadLines
from reductions_cli.formats.source import Source
from reductions_cli.formats.vw.text_batch import TextBatch
from reductions_cli.limits import Limits

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer

# Code that reads labels matches on these two, and needs no third case.
AnyBatch: TypeAlias = TextBatch | ArrayBatch


class Dataset(ABC):
    """These rows can be read more than once."""

    interactive = False  # its writer waits for each prediction, so nothing may look ahead
    has_lists = False  # its batches have `members`
    is_raw = False  # training takes its raw features
    featurizer: Featurizer | None = None  # of the table that it is, or was made from

    def __init__(self, name: str, bad_lines: BadLines, limits: Limits) -> None:
        self.name = name
        self.bad_lines = bad_lines
        self.limits = limits

    @abstractmethod
    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        """Yield the rows from the start. Only the `last` reading may use a pipe up."""

    def batches_to_predict(self) -> Iterator[AnyBatch]:
        """Yield the last reading, and warn if predictions will not line up with the lines."""
        return self.batches(last=True)

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:  # noqa: B027
        """Compare it with the `trained` rows of a model that has the `known` features."""


class Derived(Dataset):
    """This is a dataset that is read from another."""

    def __init__(self, origin: Dataset) -> None:
        super().__init__(origin.name, origin.bad_lines, origin.limits)
        self.origin = origin
        self.featurizer = origin.featurizer
        self.has_lists = origin.has_lists
        self.is_raw = origin.is_raw

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        """Leave that to the other dataset."""
        self.origin.warn_of_drift(known, trained)


class Subset(Derived):
    """These are some lines of one file. Messages still name that file and its lines."""

    def __init__(self, whole: Dataset, line_numbers: Ints) -> None:
        super().__init__(whole)
        self._numbers = line_numbers

    def batches(self, *, last: bool) -> Iterator[AnyBatch]:
        """Yield the chosen lines of each batch."""
        for batch in self.origin.batches(last=last):
            yield batch.take(np.flatnonzero(np.isin(batch.numbers, self._numbers)).tolist())

    def warn_of_drift(self, known: Container[bytes], trained: int) -> None:
        """Give no warning, as a fold comes from the file that its model was trained on."""


# What a workflow is given: a source that it must open, or a dataset that Python already holds.
Input: TypeAlias = Source | Dataset

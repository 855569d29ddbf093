"""This module is the interface between the readers and training."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reductions_cli.data.examples import Examples
from reductions_cli.data.vocabulary import Vocabulary
from reductions_cli.limits import Limits
from reductions_cli.reductions.stack import Stack

if TYPE_CHECKING:
    from reductions_cli.features.featurizer import Featurizer


class TrainingInput(ABC):
    """These are labelled examples, plain or already reduced, which can be read more than once."""

    has_validation = False
    is_raw = False  # its examples have raw features

    def __init__(
        self, name: str, limits: Limits, stack: Stack, featurizer: Featurizer | None
    ) -> None:
        """`stack` has the problem, and the stages that the examples have been through."""
        self.name = name
        self.limits = limits
        self.stack = stack
        self.featurizer = featurizer
        self.depth = len(stack)  # training adds stages under those

    @abstractmethod
    def examples(self, vocabulary: Vocabulary, *, last: bool) -> Iterator[Examples]:
        """Read from the start. Only the `last` reading may use a pipe up.

        A label's `index` counts the rows of all the matrices so far. Labels of a reduced stream
        share rows, whose `keys` then order those that have one row number.
        """

    def validation(self, vocabulary: Vocabulary, trained: int) -> Iterator[Examples]:
        """Yield the examples of --valid, after `trained` rows have filled the vocabulary."""
        return iter(())

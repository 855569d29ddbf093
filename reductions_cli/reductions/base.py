"""This module says what every reduction declares, and has its parts: encode, decode and bound."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.reductions.codes import Code
from reductions_cli.reductions.options import Option
from reductions_cli.reductions.problems import PREDICTION_FOR, PredictionType, Problem

Predict = Callable[[int, Ints], Floats]  # a branch's predictions for the examples at some indexes


@dataclass(frozen=True)
class StageContext:
    """A context says where a stage stands in a stack."""

    problem: Problem  # what it is asked to solve
    classes: tuple[str, ...]  # of that problem. Under a two-class stage they are the original's
    depth: int = 0  # the stages above it
    nodes: int = 1  # the subproblems that they hand to it
    classes_left_out: bool = False  # by some examples of a cost problem


class Stage(ABC):
    """A stage is one word of --stack, with its settings and what it found in the data.

    It declares four types, which `Stack` checks. Labels go down: it `takes` a problem, and `makes`
    another. Predictions come up: it `needs` one type from below, and `gives` one to what is above.
    """

    name: str
    takes: ClassVar[tuple[Problem, ...]]  # the first is what plain data is read as
    makes: Problem
    options: ClassVar[tuple[Option, ...]]
    example: ClassVar[str]  # a command for --help
    must_be_first = False  # it learns from one problem, so no stage may hand it several
    needs_fit = False  # it needs statistics of its whole input before it can encode
    adaptive = False  # it needs the learner's predictions before it has made all its subproblems
    sequential = False  # it observes each round's predictions once, the last round's too
    noisy = False  # its subproblems' labels are nearly all noise

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        self.context = context
        self.settings = {
            option.name: option.check(settings.get(option.name)) for option in self.options
        }
        self.seed: int = self.settings["seed"]

    @property
    def needs(self) -> PredictionType:
        """Return the type of prediction that it needs for each problem that it makes."""
        return PREDICTION_FOR[self.makes]

    @property
    @abstractmethod
    def gives(self) -> PredictionType:
        """Return the type of prediction that it gives for the problem that it takes."""

    @property
    def made_classes(self) -> tuple[str, ...]:
        """Return the classes of the problems that it makes, if those have more than two."""
        return self.context.classes

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find the statistics of the nodes in `batches`, whatever their order and size."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """Return what was found in the data, as plain values that `load_state` takes back."""
        return {}

    def load_state(self, state: Mapping[str, Any]) -> None:  # noqa: B027
        """Take back what `state` gave, or raise ValueError if it is something else."""

    def record(self) -> dict[str, Any]:
        """Return all that a model or a stream stores of this stage, as plain values."""
        return {"name": self.name, "settings": self.settings, "figures": self.state()}

    def words(self) -> str:
        """Return this stage in the words of --stack."""
        words = [self.name]
        for option in self.options:
            value = self.settings[option.name]
            if value != option.default:
                words += [option.flag] if option.kind is bool else [option.flag, str(value)]
        return " ".join(words)


class Reduction(Stage):
    """A reduction turns each problem that it is given into `fanout` simpler ones.

    The problem is called a node, and the simpler ones are its branches.
    """

    shape: tuple[int, ...]  # the branches, as the tags of a stream number them
    makes_weights: bool | None = None  # None passes on those that it is given

    @property
    def fanout(self) -> int:
        """Return the number of branches of each node."""
        return math.prod(self.shape)

    @property
    def grid_cells(self) -> int:
        """Return the cells of the grid to which it rounds an estimate, or 0 if it has none."""
        return 0

    @abstractmethod
    def encode(self, labels: Labels, branch: int) -> Labels:
        """Return one branch's examples. `labels` may mix nodes, and come in batches of any size."""

    @abstractmethod
    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return what it `gives` for each example, from its branches' predictions.

        Those have a row for each example and a column for each branch. If a branch has many
        classes, there is a third axis for them.
        """

    @abstractmethod
    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """Return the most regret on `labels`, given each branch's, or None if no theorem applies.

        Regrets are weighted sums over the examples, on the problems that `expected` gives.
        """

    @abstractmethod
    def describe(self, node: int, branch: int) -> str:
        """Return a branch in the user's terms."""

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """Return a branch's identity as features, for the one-classifier trick."""
        return {f"row={branch}": 1}

    def expected(self, labels: Labels, branch: int) -> Labels:
        """Return the problem that a branch's examples are a sample of."""
        return self.encode(labels, branch)

    def threshold(self, predictions: Floats) -> Floats:
        """Round the branches' predictions to yes or no, unless it needs probabilities.

        An empty subproblem abstains with 1/2.
        """
        if self.needs is not PredictionType.YES_OR_NO:
            return predictions
        rounded: Floats = (np.sign(predictions - 0.5) + 1) / 2
        return rounded

    def rounds(self) -> Iterator[Sequence[int]]:
        """Yield branches that can be trained together.

        An adaptive stage observes after each round.
        """
        yield range(self.fanout)

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        """Return a node's examples for its first round.

        `centres` gives each class's mean features. The `design` says which examples share a fold.
        """
        return labels

    def observed(self, labels: Labels, branch: int) -> Labels:
        """Return the examples whose predictions `observe` needs from a branch."""
        return self.encode(labels, branch)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Plan a node's next round from the branches `trained` so far, and return its examples."""
        return labels

    def replayed(self, labels: Labels, predict: Predict) -> Labels:
        """Return new examples as `expected` takes them, if that depends on their predictions."""
        return labels

    def joined(self, parts: Sequence[Labels]) -> Labels:
        """Return the `replayed` examples of several batches as one batch."""
        return Labels.join(parts)

    def expect_probabilities(self) -> None:
        """Use the probabilities that the stage below gives.

        A stage with no --soft just rounds them.
        """
        if "soft" in self.settings and self.makes is Problem.BINARY:
            self.makes = Problem.PROBABILITY

    def summary(self, examples_in: int, examples_out: int) -> str | None:
        """Return what the user should know about this stage, once it has seen all the data."""
        return None

    def output_code(self) -> Code | None:
        """Return the output code whose rows are its first subproblems, if it has one."""
        return None

    def scores_are(self) -> str | None:
        """Return what `predict --scores` prints under this stage, if not probabilities or costs."""
        return None

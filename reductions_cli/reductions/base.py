"""What every reduction declares, and its three pure parts: encode, decode and bound."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from reductions_cli.arrays import Floats, Ints
from reductions_cli.data.labels import Labels
from reductions_cli.data.sampling_design import INDEPENDENT, SamplingDesign
from reductions_cli.errors import UsageError
from reductions_cli.reductions.problems import Problem


@dataclass(frozen=True)
class Option:
    """A setting of a reduction: a flag of its filter, and a word in --stack."""

    name: str
    kind: type
    default: Any
    help: str
    above: float = -math.inf
    most: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def check(self, value: Any) -> Any:
        if value is None:
            return self.default
        if not isinstance(value, (int, float) if self.kind is float else self.kind):
            raise UsageError(f"{self.flag} cannot be {value!r}.")
        if self.choices and value not in self.choices:
            raise UsageError(f"{self.flag} must be one of {', '.join(self.choices)}.")
        if isinstance(value, int | float) and not self.above < value <= self.most:
            raise UsageError(
                f"{self.flag} is {value}, and must be above {self.above:g} "
                f"and at most {self.most:g}."
            )
        return value


SEED = Option("seed", int, 0, "Seed of this stage's random choices.", above=-1, most=2**63)


Predict = Callable[[int, Ints], Floats]  # a branch's predictions for the examples at some indexes


@dataclass(frozen=True)
class StageContext:
    """Where a reduction stands in a stack."""

    problem: Problem  # what it is asked to solve
    classes: tuple[str, ...]  # of the original problem
    depth: int = 0  # the stages above it
    nodes: int = 1  # the subproblems that they hand to it
    classes_left_out: bool = False  # by some examples of a cost problem


class Stage:
    """One word of --stack, with its settings and what it found in the data."""

    name: ClassVar[str]
    takes: ClassVar[tuple[Problem, ...]]  # the first is what plain data is read as
    options: ClassVar[tuple[Option, ...]]
    example: ClassVar[str]  # a command for --help
    gives_probabilities: ClassVar[bool] = False  # from yes/no answers
    makes: Problem
    needs_fit = False  # needs statistics of its whole input before it can encode
    adaptive = False  # needs the learner's answers before it has made all its subproblems
    sequential = False  # observes each round's answers once, the last round's too
    noisy = False  # its subproblems' labels are nearly all noise

    def __init__(self, context: StageContext, settings: Mapping[str, Any]) -> None:
        self.context = context
        self.settings = {
            option.name: option.check(settings.get(option.name)) for option in self.options
        }
        self.seed: int = self.settings["seed"]

    def fit(self, batches: Iterable[Labels]) -> None:
        """Find the statistics of the nodes in `batches`, whatever their order and size."""
        raise NotImplementedError

    def state(self) -> dict[str, Any]:
        """What was found in the data, as plain values that `load_state` takes back."""
        return {}

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Raises ValueError if it is not what `state` gives."""

    def words(self) -> str:
        """This stage in the words of --stack."""
        words = [self.name]
        for option in self.options:
            value = self.settings[option.name]
            if value != option.default:
                words += [option.flag] if option.kind is bool else [option.flag, str(value)]
        return " ".join(words)


class Reduction(Stage, ABC):
    """Turns each problem that it is given (a node) into `fanout` simpler ones (its branches)."""

    shape: tuple[int, ...]  # the branches, as the tags of a stream number them
    makes_weights: bool | None = None  # None passes on those that it is given

    @property
    def fanout(self) -> int:
        return math.prod(self.shape)

    @abstractmethod
    def encode(self, labels: Labels, branch: int) -> Labels:
        """One branch's examples. `labels` may mix nodes, and come in chunks of any size."""

    @abstractmethod
    def decode(self, answers: Floats, node: int) -> Floats:
        """From answers in [0, 1], a column per branch, to one in [0, 1] or a score per class."""

    @abstractmethod
    def bound(self, labels: Labels, regrets: Floats, node: int) -> float | None:
        """The most regret on `labels`, given each branch's; None if no theorem covers it.

        Regrets are weighted sums over the examples, on the problems that `expected` gives.
        """

    @abstractmethod
    def describe(self, node: int, branch: int) -> str:
        """A branch in the user's terms."""

    def traits(self, node: int, branch: int) -> dict[str, float]:
        """A branch's identity as features, for the one-classifier trick."""
        return {f"row={branch}": 1}

    def expected(self, labels: Labels, branch: int) -> Labels:
        """The problem that a branch's examples are a sample of."""
        return self.encode(labels, branch)

    def threshold(self, answers: Floats) -> Floats:
        """Branch predictions as yes or no, unless it asked for probabilities.

        An empty subproblem abstains with 1/2.
        """
        return answers if self.makes is Problem.PROBABILITY else (np.sign(answers - 0.5) + 1) / 2

    def rounds(self) -> Iterator[Sequence[int]]:
        """Branches that can be trained together. An adaptive stage observes after each round."""
        yield range(self.fanout)

    def start(
        self,
        labels: Labels,
        centres: Callable[[Ints], Floats] | None = None,
        design: SamplingDesign = INDEPENDENT,
    ) -> Labels:
        """A node's examples for its first round.

        `centres` gives each class's mean features. The `design` says which examples share a fold.
        """
        return labels

    def observed(self, labels: Labels, branch: int) -> Labels:
        """The examples whose predictions `observe` needs from a branch."""
        return self.encode(labels, branch)

    def observe(
        self, labels: Labels, trained: Sequence[int], predict: Predict, node: int
    ) -> Labels:
        """Plan a node's next round from the branches `trained` so far. Returns its examples."""
        return labels

    def expect_probabilities(self) -> None:
        """The stage below answers with probabilities. A stage with no --soft just rounds them."""
        if "soft" in self.settings and self.makes is Problem.BINARY:
            self.makes = Problem.PROBABILITY

    def summary(self, examples_in: int, examples_out: int) -> str | None:
        """What the user should know about this stage, once it has seen all the data."""
        return None

    def scores_are(self) -> str | None:
        """What `predict --scores` prints under this stage, if not probabilities or costs."""
        return None

"""A stack: reductions, one under another.

A subproblem is a node: branch b of node n is node n * fanout + b one level down. The nodes under
the last stage are the leaves, which the learner gets.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError, printable
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.reductions.base import Reduction, Stage, StageContext
from reductions_cli.reductions.doubly_robust import DoublyRobust
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import TWO_CLASS, WITHOUT_CLASSES, Problem
from reductions_cli.reductions.registry import REDUCTIONS, USUAL_STAGE
from reductions_cli.reductions.routing import Router
from reductions_cli.reductions.row_maker import RowMaker
from reductions_cli.reductions.tournament import Tournament


@dataclass(frozen=True)
class StageRequest:
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)


def as_printed(weights: Floats) -> Floats:
    """Single precision prints short and reads back exactly, so a pipe and --stack agree."""
    return np.minimum(weights, 3e38).astype(np.float32).astype(np.float64)


def mismatch(name: str, problem: Problem, given_by: str) -> UsageError:
    takes = REDUCTIONS[name].takes[0]
    if problem in TWO_CLASS:
        remedy = f"`{name}` can only come first. On two classes use `costing` or `probe`"
    else:
        remedy = f"Use `{USUAL_STAGE[problem]}` " + ("first" if takes in TWO_CLASS else "instead")
    return UsageError(
        f"`{name}` takes a {takes} problem, but {given_by} a {problem} one. {remedy}."
    )


def stored_problem(state: Any) -> ProblemSpec:
    """Return the problem in what `Stack.state` gave, or raise ValueError."""
    try:
        kind = Problem(state["problem"])
        classes = state["classes"]
    except (LookupError, TypeError) as error:
        raise ValueError(f"its stack is incomplete or wrong: {error}") from error
    are_names = isinstance(classes, list) and all(isinstance(name, str) for name in classes)
    if (
        not are_names
        or bool(classes) == (kind in WITHOUT_CLASSES)
        or (kind in TWO_CLASS and len(classes) != 2)
    ):
        raise ValueError("its classes are not a list of names")
    return ProblemSpec(kind, tuple(classes), bool(state.get("classes_left_out")))


@dataclass(frozen=True, eq=False)
class Stack:
    """A problem, and the stages that reduce it. Adding a stage makes a new stack."""

    spec: ProblemSpec
    stages: tuple[Reduction, ...] = ()
    estimator: DoublyRobust | None = None  # turns a log into costs for the stages

    @property
    def problem(self) -> Problem:
        """The kind of the original problem."""
        return self.spec.kind

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes of the original problem."""
        return self.spec.classes

    def __len__(self) -> int:
        return len(self.stages)

    @property
    def every_stage(self) -> list[Stage]:
        """As the user writes them. An estimator has no branches, so is not among `stages`."""
        return [self.estimator, *self.stages] if self.estimator else [*self.stages]

    @property
    def makes(self) -> Problem:
        return self.every_stage[-1].makes if self.every_stage else self.problem

    @property
    def needs_probabilities(self) -> bool:
        return self.makes is Problem.PROBABILITY

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(size for stage in self.stages for size in stage.shape)

    @property
    def leaves(self) -> int:
        return self.stages[-1].context.nodes * self.stages[-1].fanout if self.stages else 1

    @property
    def makes_weights(self) -> bool:
        said = [stage.makes_weights for stage in self.stages if stage.makes_weights is not None]
        return bool(said) and said[-1]

    @property
    def tournament(self) -> Tournament | None:
        """Only a first stage can be one."""
        first = self.stages[0] if self.stages else None
        return first if isinstance(first, Tournament) else None

    @property
    def router(self) -> Router | None:
        first = self.stages[0] if self.stages else None
        return first if isinstance(first, Router) else None

    @property
    def names(self) -> list[str]:
        """The classes, as the user wrote them."""
        return self.spec.names

    @property
    def row_maker(self) -> RowMaker | None:
        first = self.stages[0] if self.stages else None
        return first if isinstance(first, RowMaker) and first.makes_rows else None

    def leaves_under(self, branch: int) -> range:
        """Of a branch of the first stage."""
        each = self.leaves // self.stages[0].fanout
        return range(branch * each, (branch + 1) * each)

    def with_stage(self, request: StageRequest) -> "Stack":
        """Return this stack with one more stage under it, or refuse one that does not fit."""
        kind = REDUCTIONS[request.name]
        if self.makes not in kind.takes:
            above = self.every_stage
            given_by = f"`{above[-1].name}` makes" if above else "the data is"
            raise mismatch(request.name, self.makes, given_by)
        stack = self
        if self.stages and kind.gives_probabilities:
            last = copy.copy(self.stages[-1])
            last.expect_probabilities()
            stack = replace(self, stages=(*self.stages[:-1], last))
        context = StageContext(
            stack.makes, self.classes, len(self), self.leaves, self.spec.classes_left_out
        )
        added = kind(context, self._settings_of(request))
        if isinstance(added, DoublyRobust):
            return replace(stack, estimator=added)
        assert isinstance(added, Reduction)
        return replace(stack, stages=(*stack.stages, added))

    def _settings_of(self, request: StageRequest) -> dict[str, Any]:
        """Return a new stage's settings. The first stage has the problem's own too."""
        settings = dict(request.settings)
        if self.stages:
            return settings
        for option in REDUCTIONS[request.name].options:
            value = self.spec.settings.get(option.name)
            if value is None:
                continue
            own = settings.get(option.name)
            if own is not None and option.check(own) != value:
                raise UsageError(f"{option.flag} differs from that in --stack. Give it once.")
            settings[option.name] = value
        return settings

    def with_stages(self, requests: Iterable[StageRequest], limits: Limits) -> "Stack":
        """Return this stack with more stages under it, within the limit on subproblems."""
        stack = self
        for request in requests:
            stack = stack.with_stage(request)
            if stack.leaves > limits.subproblems:
                raise UsageError(
                    f"`{stack.words()}` makes {stack.leaves:,} subproblems, and the limit is "
                    f"{limits.subproblems:,}. Use a smaller --grid, fewer --rounds or --code "
                    f"random, or allow them with {how_to_raise('subproblems')}."
                )
        return stack

    def check_ends_in_binary(self, learner: str, gives_probabilities: bool) -> None:
        if self.makes not in TWO_CLASS:
            raise UsageError(
                f"a binary learner cannot take a {self.makes} problem. "
                f"Start the stack with `{USUAL_STAGE[self.makes]}`."
            )
        if self.needs_probabilities and not gives_probabilities:
            raise UsageError(
                f"`{self.words()}` needs probabilities, and {learner} says only yes or no. "
                "Add `probe` to the stack."
            )

    def encode(self, labels: Labels, depth: int, branch: int) -> Labels:
        stage = self.stages[depth]
        made = stage.encode(labels, branch)
        made = made.relabel(made.target, as_printed(made.weight))
        return replace(made, node=made.node * stage.fanout + branch)

    def expand(self, labels: Labels, depth: int, stop: int) -> Iterator[Labels]:
        """Take labels that stand above stage `depth` down every branch, to above stage `stop`."""
        if depth == stop:
            yield labels
            return
        for branch in range(self.stages[depth].fanout):
            yield from self.expand(self.encode(labels, depth, branch), depth + 1, stop)

    def decode(
        self, leaf_predictions: Callable[[int], Floats], depth: int = 0, node: int = 0
    ) -> Floats:
        """A node's answers, from those of the leaves under it."""
        if depth == len(self):
            return leaf_predictions(node)
        stage = self.stages[depth]
        answers = self.branch_predictions(leaf_predictions, depth, node, range(stage.fanout))
        return stage.decode(answers, node)

    def branch_predictions(
        self,
        leaf_predictions: Callable[[int], Floats],
        depth: int,
        node: int,
        branches: Sequence[int],
    ) -> Floats:
        """The predictions of some of a node's branches, a column each, as its stage takes them."""
        stage = self.stages[depth]
        below = (
            self.decode(leaf_predictions, depth + 1, node * stage.fanout + b) for b in branches
        )
        return stage.threshold(np.column_stack(list(below)).astype(np.float64, copy=False))

    def steps(self, leaf: int) -> list[tuple[Reduction, int, int]]:
        """The stage, node and branch at each step down to a leaf."""
        steps = []
        for stage in reversed(self.stages):
            leaf, branch = divmod(leaf, stage.fanout)
            steps.append((stage, leaf, branch))
        return steps[::-1]

    def tag(self, leaf: int) -> str:
        """A leaf as a stream writes it, such as 3/17/0."""
        return "/".join(map(str, np.unravel_index(leaf, self.shape or (1,))))

    def describe(self, leaf: int) -> str:
        parts = [stage.describe(node, branch) for stage, node, branch in self.steps(leaf)]
        return printable(", ".join(self.spec.as_written(parts))) or "the whole problem"

    def words(self) -> str:
        return " | ".join(stage.words() for stage in self.every_stage) or "none"

    def state(self) -> dict[str, Any]:
        """All that decoding needs, as plain values."""
        state: dict[str, Any] = {"problem": str(self.problem), "classes": list(self.classes)}
        if self.spec.classes_left_out:
            state["classes_left_out"] = True
        state["stages"] = [
            {"name": stage.name, "settings": stage.settings, "figures": stage.state()}
            for stage in self.every_stage
        ]
        return state

    @classmethod
    def from_state(cls, spec: ProblemSpec, state: Any, most_leaves: int) -> "Stack":
        """Return the stack whose `state()` this is, or raise ValueError."""
        stack = cls(spec)
        try:
            for stage in state["stages"]:
                if stage["name"] not in REDUCTIONS:
                    raise ValueError(f"this version has no stage {stage['name']!r}")
                stack = stack.with_stage(StageRequest(stage["name"], stage["settings"]))
                added = stack.every_stage[-1]
                if stack.leaves > most_leaves:
                    raise ValueError("it has too many subproblems for --limit subproblems=N")
                added.load_state(stage["figures"])
                added.needs_fit = False
        except (LookupError, TypeError, AttributeError, OverflowError, UsageError) as error:
            raise ValueError(f"its stack is incomplete or wrong: {error}") from error
        if stack.makes not in TWO_CLASS:
            raise ValueError("its stack does not end in two classes")
        return stack

"""A stack is a problem with reductions under it, one under another.

A subproblem is a node: branch b of node n is node n * fanout + b one level down. The nodes under
the last stage are the leaves, which the learner gets.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from reductions_cli.arrays import Floats
from reductions_cli.data.labels import Labels
from reductions_cli.errors import UsageError, printable
from reductions_cli.limits import Limits, how_to_raise
from reductions_cli.reductions.base import Reduction, Stage, StageContext
from reductions_cli.reductions.problem_spec import ProblemSpec
from reductions_cli.reductions.problems import (
    PREDICTION_FOR,
    TWO_CLASS,
    WITHOUT_CLASSES,
    PredictionType,
    Problem,
)
from reductions_cli.reductions.registry import REDUCTIONS, STAGE_THAT_GIVES, USUAL_STAGE

if TYPE_CHECKING:
    from reductions_cli.reductions.user_stage import UserStageKind

Kind = TypeVar("Kind", bound=Stage)


@dataclass(frozen=True)
class StageRequest:
    """A request names a stage and its settings, before it has a place in a stack."""

    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    users_own: "UserStageKind | None" = None  # if it is not built in

    @property
    def kind(self) -> "type[Stage] | UserStageKind":
        """Return what makes the stage, and says which problems and options it takes."""
        return self.users_own or REDUCTIONS[self.name]


def as_printed(weights: Floats) -> Floats:
    """Round weights to single precision.

    That prints short and reads back exactly, so a pipe and --stack agree.
    """
    return np.minimum(weights, 3e38).astype(np.float32).astype(np.float64)


def mismatch(request: StageRequest, problem: Problem, given_by: str) -> UsageError:
    """Return the error for a stage that is given a problem that it does not take."""
    name = request.name
    takes = request.kind.takes[0]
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


def _stored_request(record: Mapping[str, Any]) -> StageRequest:
    """Return the request for a stage whose `record` this is. A user's own comes with no code."""
    name = record["name"]
    if "outline" in record:
        from reductions_cli.reductions.user_stage import UserStageKind

        return StageRequest(name, record["settings"], UserStageKind.stored(name, record["outline"]))
    if name not in REDUCTIONS:
        raise ValueError(f"this version has no stage {name!r}")
    return StageRequest(name, record["settings"])


@dataclass(frozen=True, eq=False)
class Stack:
    """A stack holds a problem, and the stages that reduce it. Adding a stage makes a new stack."""

    spec: ProblemSpec
    every_stage: tuple[Stage, ...] = ()  # as the user writes them

    @cached_property
    def stages(self) -> tuple[Reduction, ...]:
        """Return the stages that have branches. `doubly-robust` only rewrites the labels."""
        return tuple(stage for stage in self.every_stage if isinstance(stage, Reduction))

    def find(self, kind: type[Kind]) -> Kind | None:
        """Return the first stage of this class, if there is one."""
        return next((stage for stage in self.every_stage if isinstance(stage, kind)), None)

    @property
    def problem(self) -> Problem:
        """Return the kind of the original problem."""
        return self.spec.kind

    @property
    def classes(self) -> tuple[str, ...]:
        """Return the classes of the original problem."""
        return self.spec.classes

    def __len__(self) -> int:
        return len(self.stages)

    @property
    def makes(self) -> Problem:
        """Return the kind of problem that the learner, or a further stage, would get."""
        return self.every_stage[-1].makes if self.every_stage else self.problem

    @property
    def needs_probabilities(self) -> bool:
        """Return whether the learner must give probabilities."""
        if not self.every_stage:
            return self.problem is Problem.PROBABILITY
        return self.every_stage[-1].needs is PredictionType.PROBABILITY

    @property
    def shape(self) -> tuple[int, ...]:
        """Return the number of values that each part of a leaf's tag can take."""
        return tuple(size for stage in self.stages for size in stage.shape)

    @property
    def leaves(self) -> int:
        """Return the number of subproblems that the learner gets."""
        return self.stages[-1].context.nodes * self.stages[-1].fanout if self.stages else 1

    @property
    def makes_weights(self) -> bool:
        """Return whether the stages give the learner weights of their own."""
        said = [stage.makes_weights for stage in self.stages if stage.makes_weights is not None]
        return bool(said) and said[-1]

    @property
    def names(self) -> list[str]:
        """Return the classes, as the user wrote them."""
        return self.spec.names

    def leaves_under(self, branch: int) -> range:
        """Return the leaves under a branch of the first stage."""
        each = self.leaves // self.stages[0].fanout
        return range(branch * each, (branch + 1) * each)

    def with_stage(self, request: StageRequest) -> "Stack":
        """Return this stack with one more stage, which must take the problems that it makes."""
        self._check_labels_fit(request)
        stack = self
        added = self._made_under(request)
        if self.stages and added.gives is PredictionType.PROBABILITY:
            # The stage above may now ask for probabilities, which is another problem for this one.
            above = copy.copy(self.stages[-1])
            above.expect_probabilities()
            stack = replace(self, every_stage=(*self.every_stage[:-1], above))
            added = stack._made_under(request)
        return replace(stack, every_stage=(*stack.every_stage, added))

    def _made_under(self, request: StageRequest) -> Stage:
        """Return a new stage for the problems that this stack makes."""
        classes = self.every_stage[-1].made_classes if self.every_stage else self.classes
        context = StageContext(
            self.makes, classes, len(self), self.leaves, self.spec.classes_left_out
        )
        return request.kind(context, self._settings_of(request))

    def _check_labels_fit(self, request: StageRequest) -> None:
        """Refuse a stage that does not take the problems that this stack makes."""
        kind = request.kind
        if self.makes not in kind.takes:
            given_by = f"`{self.every_stage[-1].name}` makes" if self.every_stage else "the data is"
            raise mismatch(request, self.makes, given_by)
        if kind.must_be_first and self.stages:
            raise UsageError(
                f"`{kind.name}` can only come first. Under `{self.stages[-1].name}`, use `oaa`."
            )

    def _check_predictions_fit(self) -> None:
        """Refuse a stage that does not give the predictions that the stage above it needs.

        A stage's own type may depend on those under it, so this waits for them all.
        """
        needed = PREDICTION_FOR[self.problem]
        needed_by = f"a {self.problem} problem"
        for stage in self.every_stage:
            if not stage.gives.serves_as(needed):
                raise UsageError(
                    f"{needed_by} needs {needed}, but `{stage.words()}` gives {stage.gives}. "
                    f"Use `{STAGE_THAT_GIVES[needed]}` in its place."
                )
            needed = stage.needs
            needed_by = f"`{stage.name}`"

    def _settings_of(self, request: StageRequest) -> dict[str, Any]:
        """Return a new stage's settings. The first stage has the problem's own too."""
        settings = dict(request.settings)
        if self.stages:
            return settings
        for option in request.kind.options:
            value = self.spec.settings.get(option.name)
            if value is None:
                continue
            own = settings.get(option.name)
            if own is not None and option.check(own) != value:
                raise UsageError(f"{option.flag} differs from that in --stack. Give it once.")
            settings[option.name] = value
        return settings

    def with_stages(self, requests: Iterable[StageRequest], limits: Limits) -> "Stack":
        """Return this stack with more stages under it. Refuse types that do not fit."""
        stack = self
        for request in requests:
            stack = stack.with_stage(request)
            if stack.leaves > limits.subproblems:
                raise UsageError(
                    f"`{stack.words()}` makes {stack.leaves:,} subproblems, and the limit is "
                    f"{limits.subproblems:,}. Use a smaller --grid, fewer --rounds or --code "
                    f"random, or allow them with {how_to_raise('subproblems')}."
                )
        stack._check_predictions_fit()
        return stack

    def check_ends_in_binary(self, learner: str, gives_probabilities: bool) -> None:
        """Refuse a learner that does not take the stack's problems, or give what it needs."""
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
        """Return one branch's examples, as a stream would hold them, with their new nodes."""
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
        """Return a node's predictions, from those of the leaves under it."""
        if depth == len(self):
            return leaf_predictions(node)
        stage = self.stages[depth]
        predictions = self.branch_predictions(leaf_predictions, depth, node, range(stage.fanout))
        return stage.decode(predictions, node)

    def branch_predictions(
        self,
        leaf_predictions: Callable[[int], Floats],
        depth: int,
        node: int,
        branches: Sequence[int],
    ) -> Floats:
        """Return the predictions of some of a node's branches, as its `decode` takes them."""
        stage = self.stages[depth]
        first = node * stage.fanout
        below = [self.decode(leaf_predictions, depth + 1, first + branch) for branch in branches]
        if stage.makes not in TWO_CLASS:  # each has a column for each class
            return np.stack(below, axis=1)
        return stage.threshold(np.column_stack(below).astype(np.float64, copy=False))

    def steps(self, leaf: int) -> list[tuple[Reduction, int, int]]:
        """Return the stage, node and branch at each step down to a leaf."""
        steps = []
        for stage in reversed(self.stages):
            leaf, branch = divmod(leaf, stage.fanout)
            steps.append((stage, leaf, branch))
        return steps[::-1]

    def tag(self, leaf: int) -> str:
        """Return a leaf as a stream writes it, such as 3/17/0."""
        return "/".join(map(str, np.unravel_index(leaf, self.shape or (1,))))

    def describe(self, leaf: int) -> str:
        """Return a leaf in the user's terms."""
        parts = [stage.describe(node, branch) for stage, node, branch in self.steps(leaf)]
        return printable(", ".join(self.spec.as_written(parts))) or "the whole problem"

    @property
    def only_resamples(self) -> bool:
        """Return whether it has no stage but Costing, so that its leaves keep the labels."""
        return all(stage.name == "costing" for stage in self.stages)

    def words(self) -> str:
        """Return the stack in the words of --stack."""
        return " | ".join(stage.words() for stage in self.every_stage) or "none"

    def state(self) -> dict[str, Any]:
        """Return all that decoding needs, as plain values."""
        state: dict[str, Any] = {"problem": str(self.problem), "classes": list(self.classes)}
        if self.spec.classes_left_out:
            state["classes_left_out"] = True
        state["stages"] = [stage.record() for stage in self.every_stage]
        return state

    @classmethod
    def from_state(cls, spec: ProblemSpec, state: Any, most_leaves: int) -> "Stack":
        """Return the stack whose `state()` this is, or raise ValueError."""
        stack = cls(spec)
        try:
            for stage in state["stages"]:
                stack = stack.with_stage(_stored_request(stage))
                added = stack.every_stage[-1]
                if stack.leaves > most_leaves:
                    raise ValueError("it has too many subproblems for --limit subproblems=N")
                added.load_state(stage["figures"])
                added.needs_fit = False
            stack._check_predictions_fit()
        except (LookupError, TypeError, AttributeError, OverflowError, UsageError) as error:
            raise ValueError(f"its stack is incomplete or wrong: {error}") from error
        if stack.makes not in TWO_CLASS:
            raise ValueError("its stack does not end in two classes")
        return stack

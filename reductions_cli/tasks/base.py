"""A task: one kind of problem's labels, decision rule, loss and defaults."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, Ints
from reductions_cli.data.classes import as_bytes, as_text, typed_classes
from reductions_cli.data.labels import UNSEEN, Labels
from reductions_cli.errors import UsageError
from reductions_cli.io.dataset import Batch, Dataset
from reductions_cli.io.labels.fast_parsing import are_sound_classes, read_classes
from reductions_cli.io.labels.parsing import check_label, read_each
from reductions_cli.randomness import uniform
from reductions_cli.reductions.base import Option
from reductions_cli.reductions.problems import Problem
from reductions_cli.reductions.stack import Stack, StageRequest

MOST_PAIRED_CLASSES = 32  # which make 496 subproblems
MANY_CLASSES = 256
FEW_CLASSES = 8  # up to which a stack may copy each example for every pair


@dataclass(frozen=True)
class LabelOptions:
    """What the user said about the labels."""

    task: Problem | None = None
    classes: str | None = None
    positive: str | None = None
    partial: bool = False
    cost_cap: float | None = None
    balanced: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)  # of the task's own `options`


@dataclass(frozen=True)
class PredictOptions:
    """What the user wants of each prediction."""

    scores: bool = False
    top_labels: int | None = None


@dataclass(frozen=True)
class Context:
    """What the choice of a stack depends on: the learner's abilities, and the data once read."""

    soft: bool  # the learner gives probabilities
    linear: bool = False
    takes_weights: bool = True
    interactive: bool = True  # it can predict before the next subproblems are made
    has_trees: bool = False
    labels: Labels | None = None
    features: int | None = None
    features_per_row: float | None = None


class ClassLookup(Protocol):
    strict: bool  # an unknown class is an error, and not UNSEEN

    def __call__(self, name: str) -> int:
        """The index of a class. Raises BadLine."""


class HeldOut(NamedTuple):
    """A leaf on the held-out examples. One that it does not concern counts as a no."""

    predictions: Floats
    yes: Floats


class Logged(NamedTuple):
    """A policy beside a log, for each logged example."""

    agreement: Floats  # the probability that the policy takes the logged action
    costs: Floats
    propensities: Floats
    weights: Floats


class ValidationResults(Protocol):
    """What can be found out about a model that has just been trained."""

    def predict_sample(self) -> Array:
        """Its predictions for some of the training examples."""

    def yes_counts(self) -> Floats:
        """For each leaf. It is 0 for one with no classifier of its own."""

    def validate(self, leaves: Sequence[int]) -> dict[int, HeldOut]:
        """Train these again, with the same examples held out. Empty if none can be."""


def stage(name: str, **settings: Any) -> list[StageRequest]:
    return [StageRequest(name, settings)]


class Task(ABC):
    """The defaults suit a task whose label and prediction are each one class."""

    problem: ClassVar[Problem]
    metric: ClassVar[str]
    reports: ClassVar[tuple[str, ...]] = ()  # the parts of evaluation/ that apply
    predicts_class: ClassVar[bool] = True  # as its index
    restricts_choices: ClassVar[bool] = False  # a label may list the classes that are allowed
    has_scores: ClassVar[bool] = True
    scores_are_costs: ClassVar[bool] = False  # so the least wins
    can_tie: ClassVar[bool] = True  # so that its decision needs each example's key
    has_lists: ClassVar[bool] = False  # an example is several rows, and has one loss
    label_form: ClassVar[str] = "class"  # what a table's label column holds: or "amount", or "list"
    options: ClassVar[tuple[Option, ...]] = ()  # its own flags, which its first stages have too
    likeliest = 0  # how many classes a prediction ranks, besides its decision
    probabilities_need = "class labels and, for two classes, --task probability"

    def __init__(self, stack: Stack) -> None:
        self.stack, self.classes = stack, stack.classes

    @classmethod
    def find_classes(
        cls, batches: Iterable[Batch], dataset: Dataset, options: LabelOptions
    ) -> Sequence[str] | None:
        """None leaves it to the label statistics."""
        return None

    @classmethod
    def labelled(cls, batch: Batch) -> Batch:
        """The examples that have a label."""
        return batch.labelled()

    @property
    def settings(self) -> dict[str, Any]:
        """The values of its `options`."""
        given = self.stack.stages[0].settings if self.stack.stages else self.stack.task_settings
        return {option.name: option.check(given.get(option.name)) for option in self.options}

    @property
    def names(self) -> list[str]:
        """The classes as the user wrote them: those of a table are stored as escaped VW words."""
        return self.stack.as_written(self.classes)

    @property
    def chooses_action(self) -> bool:
        """Whether a prediction is one of a few actions, as in a log."""
        return self.predicts_class

    @property
    def label_width(self) -> int:
        """The numbers in one example's target."""
        return 1

    @property
    def predicts_from_lists(self) -> bool:
        """Whether a row's prediction depends on the rest of its list."""
        return False

    def members(self, labels: Labels) -> Array | None:
        """Each row's list, as in a batch."""
        return None

    def leading_rows(self, labels: Labels) -> Ints:
        """The first row of each example. `losses` has an entry for each of these."""
        return np.arange(len(labels))

    def read_labels(
        self, batch: Batch, lookup: ClassLookup, dataset: Dataset
    ) -> tuple[Batch, Labels]:
        """The examples whose labels are sound, and those labels. The others are rejected."""
        batch, indexes, kinds, weights = read_classes(batch, lookup, dataset)
        return batch, Labels.of(np.array(indexes, np.int64)[kinds], weights)

    def check_unused_labels(self, batch: Batch, dataset: Dataset) -> Batch:
        """Prediction needs no label, but a malformed one shows that a line is not what it seems."""
        return batch if are_sound_classes(batch) else read_each(batch, check_label, dataset)[0]

    def encoder_targets(self, targets: Array) -> Array:
        """Targets in the form that the stack encodes."""
        return targets

    def finish_reading(self) -> None:  # noqa: B027
        """Warn of what only all the training labels could show."""

    def encodable(self, labels: Labels) -> Bools:
        return np.asarray(labels.target != UNSEEN)

    def strata(self, labels: Labels) -> Array:
        """What each fold should hold in proportion."""
        return labels.target

    def allowed(self, labels: Labels) -> Bools | None:
        """The classes that each labelled example may be given, if not all."""
        return None

    def class_totals(self, labels: Labels) -> Floats:
        """A row with each class's examples and, if there are costs, a row with their sum."""
        return np.bincount(labels.target, minlength=len(self.classes))[None].astype(np.float64)

    @abstractmethod
    def default_stages(self, context: Context) -> list[StageRequest]: ...

    @abstractmethod
    def candidate_stages(self, context: Context) -> list[StageRequest]:
        """The first stages for --tune to try, the likeliest first."""

    def calibrate(self, validation: ValidationResults) -> None:  # noqa: B027
        """Fit the decision rule to a model that has just been trained."""

    def ask_for(self, options: PredictOptions) -> bool:
        """Shape later predictions. Returns whether to give `class_scores` in their place."""
        if options.top_labels is not None:
            raise UsageError(f"--top-labels is for a multilabel model, not a {self.problem} one.")
        if options.scores and not self.has_scores:
            raise UsageError(f"a {self.problem} model has no scores. Leave out --scores.")
        return options.scores

    @abstractmethod
    def decide(self, scores: Floats, keys: Array, allowed: Bools | None = None) -> Array:
        """Predictions from the stack's scores. An example's key breaks its ties."""

    def decide_in_lists(self, scores: Floats, keys: Array, members: Array) -> Array:
        """`decide`, for rows that come in whole lists."""
        return self.decide(scores, keys)

    def class_probabilities(self, leaf_predictions: Floats) -> Floats:
        """A column for each class, where `gives_probabilities`."""
        return self.class_scores(self.stack.decode(leaf_predictions.__getitem__))

    def gives_probabilities(self, learner_does: bool) -> bool:
        """`learner_does` is whether its learner gives them even when asked for yes or no."""
        return False

    @property
    def is_ranked(self) -> bool:
        """Whether examples have `ranking_scores`."""
        return False

    def ranking_scores(self, scores: Floats, leaf_predictions: Floats) -> Floats:
        """The number for each example by which --top ranks it, where `is_ranked`."""
        return scores

    def class_scores(self, scores: Floats) -> Floats:
        """What `predict --scores` prints: a column for each class."""
        return scores

    @property
    def prediction_names(self) -> list[str]:
        """The columns that `predict --join` adds: one, or one for each word of `format`."""
        return ["prediction"]

    @property
    def score_names(self) -> list[str]:
        """The columns that `predict --join --scores` adds."""
        return self.names

    def format(self, predictions: Array) -> list[bytes]:
        # Only a line end stays escaped, so that there is a line for each example.
        names = [as_bytes(name).replace(b"\n", b"%0A") for name in self.names]
        return [names[index] for index in predictions.tolist()]

    def printed(
        self, predictions: Array, scores: Floats, tags: Sequence[bytes], members: Array | None
    ) -> tuple[list[bytes], Sequence[bytes]]:
        """The lines of `predict`, and their tags."""
        return self.format(predictions), tags

    def values(self, predictions: Array, members: Array | None = None) -> Array:
        """Predictions for the Python interface."""
        if not self.predicts_class:
            return predictions
        return self.class_values().take(predictions.astype(np.int64))

    def class_values(self) -> Array:
        """Classes that are plain integers stay integers, and a table's booleans stay booleans."""
        if self.stack.from_table and sorted(map(str.lower, self.names)) == ["false", "true"]:
            return np.array([name.lower() == "true" for name in self.names])
        return typed_classes(self.names)

    def split_prediction(self, line: bytes) -> list[bytes]:
        """A line of another program's output: the prediction, then any other words."""
        return line.split()

    def parse_prediction(self, word: bytes, lookup: ClassLookup, target: Array) -> Any:
        """Another program's prediction for the example with this target. Raises BadLine."""
        return lookup(as_text(word))

    def metric_name(self, labels: Labels) -> str:
        return "weighted" if self.metric == "error" and (labels.weight != 1).any() else self.metric

    def losses(self, labels: Labels, predictions: Array) -> Floats:
        """Each example's loss, times its weight."""
        weighted: Floats = labels.weight * (predictions != labels.target)
        return weighted

    def metrics(self, labels: Labels, predictions: Array) -> dict[str, Any]:
        """Further keys of `eval --json`: each a number, or a list of rows."""
        return {}

    def logged(self, labels: Labels, predictions: Array) -> Logged | None:
        """What off-policy evaluation needs, if the labels are a log."""
        return None

    def cost_model_stages(self, context: Context) -> list[StageRequest]:
        """For a log: the stages whose scores estimate each action's cost."""
        raise NotImplementedError

    def doubly_robust(self, labels: Labels, predictions: Array, estimates: Floats) -> Floats:
        """For a log: each example's cost by a model's `estimates`, corrected where it is known."""
        raise NotImplementedError

    def comparable_losses(self, labels: Labels, predictions: Array) -> Floats:
        """Losses with the same expectation, and less noise where that can be had."""
        return self.losses(labels, predictions)

    def loss_range(self, labels: Labels, predictions: Array) -> tuple[Floats, Floats]:
        """The least and the most that a prediction could lose on each example."""
        return np.zeros(len(labels)), labels.weight

    def regret_task(self) -> "Task":
        """The task in whose loss the stack's bound counts regret."""
        return self

    def regret_labels(self, labels: Labels) -> Labels:
        """The labels on which the stack's bound counts regret."""
        return labels

    def best_constant(self, labels: Labels) -> Any:
        """One prediction for all, chosen with hindsight. None if no constant is allowed."""
        return int(self._class_weights(labels).argmax())

    def constant_answer(self, constant: Any) -> Any:
        """The best constant, as `eval` shows it."""
        return self.names[constant] if isinstance(constant, int) else constant

    def true_classes(self, labels: Labels, predictions: Array) -> Ints:
        """For the confusion matrix. UNSEEN goes last."""
        return labels.target % (len(self.classes) + 1)

    def _class_weights(self, labels: Labels) -> Array:
        known = labels.take(labels.target != UNSEEN)
        return np.bincount(known.target.astype(np.int64), known.weight, len(self.classes))


def best_of(ranking_scores: Floats, keys: Array, allowed: Bools | None) -> Array:
    """Each row's best allowed column. Ties are broken at random, by the row's key."""
    # Sums that are equal on paper differ in their last bits. A huge rival must not widen that.
    near_zero = 1e-12 * np.minimum(np.abs(ranking_scores).max(axis=1, keepdims=True), 1)
    if allowed is not None:
        ranking_scores = np.where(allowed, ranking_scores, -np.inf)
    top = ranking_scores.max(axis=1, keepdims=True)
    best = ranking_scores >= top - 1e-14 * np.abs(top) - near_zero
    pick = (uniform(keys) * best.sum(axis=1)).astype(np.int64)
    chosen: Array = (best.cumsum(axis=1) > pick[:, None]).argmax(axis=1)
    return chosen

"""This module adapts a user's reduction to the stack, and checks all that it returns."""

import copy
import re
import traceback
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from reductions_cli.arrays import Array, Bools, Floats, last_result
from reductions_cli.data.labels import Labels
from reductions_cli.errors import (
    DataError,
    ReductionsError,
    StageError,
    UsageError,
    count,
    printable,
    show,
)
from reductions_cli.limits import LARGEST
from reductions_cli.reductions.base import Reduction, Stage, StageContext
from reductions_cli.reductions.grammar import STAGES
from reductions_cli.reductions.options import SEED
from reductions_cli.reductions.problems import (
    PREDICTION_FOR,
    TWO_CLASS,
    PredictionType,
    Problem,
    class_predictions_from,
)
from reductions_cli.reductions.user_reduction import Reduction as UserReduction

STAGE_NAME = r"[A-Za-z][A-Za-z0-9_-]{0,63}"
TAKES = {
    "multiclass": (Problem.MULTICLASS,),
    "cost": (Problem.COST,),
    "probability": (Problem.PROBABILITY, Problem.BINARY, Problem.WEIGHTED),
    "mean": (Problem.MEAN,),
}
MAKES = ("binary", "weighted", "probability")
RESERVED = (*STAGES, "none", "default", "reduce")  # words that --stack and `compare` have already

_CELLS_AT_ONCE = 1 << 20
_TRIAL_LABELS = 16
_SLACK = 1e-3  # by which a probability may lie outside [0, 1], as printed numbers are rounded


class Outline(NamedTuple):
    """This is what a stack must know of a user's stage, and all that a model stores of it."""

    takes: str
    makes: str
    subproblems: int
    has_weights: bool
    signs: int  # a checksum of those that `encode` gives, which tells it from a changed stage


class UserStageKind:
    """This stands where a built-in stage has its class: it makes the stage for a context.

    One that was read from a model or a stream has an outline, but no reduction to run.
    """

    options = (SEED,)
    must_be_first = False

    def __init__(self, name: str, takes: str, reduction: UserReduction | None) -> None:
        self.name = name
        self.takes = TAKES[takes]
        self.reduction = reduction
        self._outline: Outline | None = None
        self._by_classes: dict[int, tuple[CheckedReduction, Outline]] = {}

    @classmethod
    def of(cls, reduction: UserReduction) -> "UserStageKind":
        """Return the kind of a reduction, or refuse one whose attributes are wrong."""
        owner = type(reduction).__name__
        name = getattr(reduction, "name", None)
        if not (isinstance(name, str) and re.fullmatch(STAGE_NAME, name)):
            raise UsageError(f"{owner}.name is {name!r}. Give a word of letters, digits, - and _.")
        if name in RESERVED:
            raise UsageError(f"{owner}.name is {name!r}, which is built in. Choose another.")
        for attribute, choices in (("takes", tuple(TAKES)), ("makes", MAKES)):
            value = getattr(reduction, attribute, None)
            if not (isinstance(value, str) and value in choices):
                raise UsageError(
                    f"{owner}.{attribute} is {value!r}. Give one of {', '.join(choices)}."
                )
        return cls(name, reduction.takes, reduction)

    @classmethod
    def stored(cls, name: str, state: Mapping[str, Any]) -> "UserStageKind":
        """Return the kind that a model or a stream outlines, or raise ValueError."""
        outline = Outline(**state)
        is_sound = (
            re.fullmatch(STAGE_NAME, name)
            and outline.makes in MAKES
            and isinstance(outline.subproblems, int)
            and outline.subproblems > 0
        )
        if not is_sound:
            raise ValueError("its outline of a user's stage is wrong")
        kind = cls(name, outline.takes, None)
        kind._outline = outline
        return kind

    def __call__(self, context: StageContext, settings: Mapping[str, Any]) -> "UserStage":
        """Return the stage for this place in a stack."""
        if self._outline:
            return UserStage(context, settings, self.name, self._outline, None)
        assert self.reduction
        if context.classes_left_out and context.problem is Problem.COST:
            raise UsageError(
                f"`{self.name}` needs every class's cost on every example, and some examples "
                "leave classes out. Give those a cost, or use `oaa`."
            )
        # A two-class stage under another has two classes, whatever the original problem has.
        classes = 2 if context.problem in TWO_CLASS else len(context.classes)
        if classes not in self._by_classes:  # a search makes many stacks, and they share programs
            checked = CheckedReduction(self.reduction, classes)
            self._by_classes[classes] = checked, checked.outline()
        checked, outline = self._by_classes[classes]
        return UserStage(context, settings, self.name, outline, checked)


class CheckedReduction:
    """This calls a copy of a user's reduction, and raises StageError at anything wrong."""

    def __init__(self, reduction: UserReduction, classes: int) -> None:
        self.original = reduction
        self._own = copy.copy(reduction)
        object.__setattr__(self._own, "classes", classes)  # even on a frozen dataclass
        self._width: int | None = None
        self._unconfirmed: Floats | None = None  # the trial labels' weights, until they recur

    def outline(self) -> Outline:
        """Find the number of subproblems, and what weights they have, on a few made-up labels."""
        own = self._own
        labels = self._trial_labels()
        weights = self._encode(labels)
        self._unconfirmed = weights
        signs = zlib.crc32(np.sign(weights).astype(np.int8).tobytes())
        has_weights = own.makes != "binary"
        if own.makes == "probability" and own.takes in ("multiclass", "probability"):
            if own.classes > _TRIAL_LABELS:
                weights = self.encode(np.arange(own.classes))
            has_weights = not _are_signs(weights)
        return Outline(own.takes, own.makes, weights.shape[1], has_weights, signs)

    def _trial_labels(self) -> Array:
        classes = self._own.classes
        if self._own.takes == "mean":
            return np.array([1.0, 0.5, 10.0, 1000.0])
        indexes = np.arange(min(classes, _TRIAL_LABELS))
        if classes == 1:
            indexes = np.zeros(2, np.int64)  # so that a second call has one left
        if self._own.takes == "cost":
            return np.where(indexes[:, None] == np.arange(classes), 0.0, 1.0)
        return indexes

    def encode(self, y: Array) -> Array:
        """Return the signed weights of any number of labels, in as little memory as they need."""
        assert self._width
        self._check_repeatable()
        step = max(1, _CELLS_AT_ONCE // max(self._width, y[0].size))
        parts = []
        for first in range(0, len(y), step):
            weights = self._encode(y[first : first + step])
            # Transposed, so that each subproblem's weights lie together.
            parts.append(weights.T.astype(np.int8 if _are_signs(weights) else np.float32, "C"))
        by_subproblem: Array = np.concatenate(parts, axis=1)
        return by_subproblem.T

    def _check_repeatable(self) -> None:
        """Refuse weights that depend on chance or on the batch, as a pipe would then differ."""
        expected = self._unconfirmed
        self._unconfirmed = None
        if expected is None:
            return
        # They come in other places and, without the last, have another largest and mean.
        some = slice(-2, None, -1) if len(expected) > 2 else slice(1, None)
        if not np.allclose(self._encode(self._trial_labels()[some]), expected[some]):
            raise self._error(
                "encode gave one label different weights on two calls. It must depend on nothing "
                "but that label."
            )

    def _encode(self, y: Array) -> Floats:
        weights = self._call("encode", self._own.encode, y)
        if not weights.shape[1]:
            raise self._error("encode gave no weights. Give one for each subproblem.")
        self._width = self._width or weights.shape[1]
        if weights.shape[1] != self._width:
            raise self._error(
                f"encode gave {count(self._width, 'weight')} for each label, and then "
                f"{weights.shape[1]:,}. Give the same number every time, with 0 to leave one out."
            )
        if self._own.makes == "binary" and not _are_signs(weights):
            example = _first_example(y, weights, ~np.isin(weights, (-1, 0, 1)))
            raise self._error(
                f"encode gave {example}, but it makes binary subproblems, whose weights are 1, -1 "
                "or 0. Change `makes` to weighted."
            )
        return weights

    def decode(self, predictions: Floats) -> Floats:
        """Return a column for each class or, if the problem has one number, just that."""
        has_classes = self._own.takes in ("multiclass", "cost")
        width = self._own.classes if has_classes else 1
        if not len(predictions):
            return np.zeros((0, width) if has_classes else 0)
        decoded = self._call("decode", self._own.decode, predictions)
        if decoded.shape[1] != width:
            wanted = f"{width:,}, one for each class" if has_classes else "one"
            raise self._error(
                f"decode gave {count(decoded.shape[1], 'number')} for each example. Give {wanted}."
            )
        if self._own.takes == "probability":
            is_outside = (decoded < -_SLACK) | (decoded > 1 + _SLACK)
            if is_outside.any():
                example = _first_example(predictions, decoded, is_outside)
                raise self._error(f"decode gave {example}. Give a probability, from 0 to 1.")
            decoded = decoded.clip(0, 1)
        return decoded if has_classes else decoded[:, 0]

    def _call(self, method: str, function: Callable[[Array], Any], given: Array) -> Floats:
        """Return a function's result as a table of finite numbers, with a row for each example."""
        try:
            with np.errstate(all="ignore"):  # a NaN is reported below, with its input
                result = function(given.copy())
        except (ReductionsError, MemoryError):
            raise
        except Exception as error:  # the user's code may raise anything
            raise self._error(f"{method} {describe_exception(error)}") from error
        table = self._as_table(method, result)
        if len(table) != len(given):
            raise self._error(
                f"{method} gave {count(len(table), 'row')} for {count(len(given), 'example')}. "
                "Give one for each."
            )
        is_sound = np.abs(table) <= LARGEST
        if not is_sound.all():
            example = _first_example(given, table, ~is_sound)
            raise self._error(f"{method} gave {example}. Give finite numbers, below {LARGEST:g}.")
        return table

    def _as_table(self, method: str, result: object) -> Floats:
        try:
            table = np.asarray(result)
        except ValueError as error:
            raise self._error(
                f"{method} gave rows of different lengths. Make them alike."
            ) from error
        if method == "encode" and table.dtype == bool:
            raise self._error(
                "encode gave True and False, and 0 would leave an example out. Give 1 and -1, "
                "as np.where(condition, 1, -1) does."
            )
        if table.dtype.kind not in "biuf" or table.ndim not in (1, 2):
            raise self._error(
                f"{method} gave {show(repr(result))}. Give an array of numbers, with a row for "
                "each example."
            )
        if table.ndim == 1:
            table = table[:, None]
        return table.astype(np.float64, copy=False)

    def _error(self, problem: str) -> StageError:
        return StageError(f"stage {self._own.name}: {problem}")


def describe_exception(error: Exception) -> str:
    """Return what the user's code raised, and where, in words that follow that code's name."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = frames[min(1, len(frames) - 1)]  # the first is our own call
    text = f"raised {type(error).__name__} at {frame.filename}:{frame.lineno}: {error}"
    return printable(text)


def _are_signs(weights: Array) -> bool:
    return bool((weights == np.sign(weights)).all())


def _first_example(given: Array, result: Floats, is_bad: Bools) -> str:
    """Return the first bad number with the input that it came from, for a message."""
    row, column = np.argwhere(is_bad)[0]
    line = " ".join(f"{number:g}" for number in np.atleast_1d(given[row]).tolist())
    return f"{result[row, column]:g} in column {column + 1} for the input {show(line)}"


class UserStage(Reduction):
    """A user's stage has a branch for each column of the signed weights that it gives."""

    options = (SEED,)

    def __init__(
        self,
        context: StageContext,
        settings: Mapping[str, Any],
        name: str,
        outline: Outline,
        code: CheckedReduction | None,
    ) -> None:
        super().__init__(context, settings)
        self.name = name
        self.outline = outline
        self.code = code
        self.makes = Problem(outline.makes)
        self.shape = (outline.subproblems,)
        if outline.has_weights:
            self.makes_weights = True
        self._weights = last_result(self._signed_weights)

    @property
    def gives(self) -> PredictionType:
        """Return the type that `takes` asks of `decode`."""
        if self.outline.takes == "multiclass":
            return class_predictions_from(self.needs)
        if self.outline.takes == "cost":
            return PredictionType.COSTS
        return PREDICTION_FOR[Problem(self.outline.takes)]

    @property
    def grid_cells(self) -> int:
        """Return the thresholds that each estimate can have.

        Probabilities need none, except for a mean, whose targets are rounded to signs.
        """
        if self.makes is Problem.PROBABILITY and self.outline.takes != "mean":
            return 0
        if self.outline.takes in ("probability", "mean"):
            return self.fanout
        cells = self.fanout // len(self.context.classes)
        return cells if self.makes is Problem.WEIGHTED and cells > 1 else 0

    def _code(self) -> CheckedReduction:
        if not self.code:
            raise stage_needed(self.name)
        return self.code

    def _signed_weights(self, targets: Array) -> Array:
        has_numbers = self.outline.takes in ("cost", "mean")
        return self._code().encode(targets.astype(np.float64 if has_numbers else np.int64))

    def encode(self, labels: Labels, branch: int) -> Labels:
        """Take each example's label from the sign in this column, and its weight from the size."""
        if not len(labels):
            return labels.relabel(np.zeros(0, bool), labels.weight)
        signed = self._weights(labels.target)[:, branch]
        return labels.relabel(signed > 0, labels.weight * np.abs(signed))

    def threshold(self, predictions: Floats) -> Floats:
        """Round the predictions to 0 or 1, unless it needs probabilities."""
        if self.makes is Problem.PROBABILITY:
            return predictions
        return (predictions > 0.5).astype(np.float64)

    def decode(self, predictions: Floats, node: int) -> Floats:
        """Return what the user's `decode` gives."""
        return self._code().decode(predictions)

    def bound(self, labels: Labels, regrets: Floats, node: int) -> None:
        """Return None, as no theorem is known for a user's stage."""

    def describe(self, node: int, branch: int) -> str:
        """Name the column of `encode`."""
        return f"column {branch + 1} of {self.name}"

    def record(self) -> dict[str, Any]:
        """Return its name and its outline, and never its code."""
        return super().record() | {"outline": self.outline._asdict()}

    def scores_are(self) -> str | None:
        """Say that class scores from yes or no are not known to be probabilities."""
        if self.gives is PredictionType.CLASS_SCORES:
            return f"the scores of `{self.name}`, shifted and clipped to add up to 1"
        return None


def user_stages_of(stages: Iterable[Stage]) -> list[UserStage]:
    """Return those of some stages that are a user's own."""
    return [stage for stage in stages if isinstance(stage, UserStage)]


def stage_needed(name: str, folder: str = "~/.config/reductions/stages") -> DataError:
    """Return the error for a model or a stream whose stage has not been found."""
    return DataError(
        f"the stage `{name}` is needed, and a model never supplies commands or code. Give it with "
        f"--stage FILE, or copy that file into {folder}. If it is a Python class, install its "
        "package, or give its object to `load`."
    )
